#include "play/plan.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "geometry/aabb.h"
#include "geometry/sets.h"
#include "play/controls.h"
#include "play/edges.h"
#include "play/elastic.h"
#include "play/fill.h"

#include <string.h>

enum { GRAIN = 8192 };

static bool blocks_are_sound(const ss_model *model) {
    const size_t soft = model->soft_count, blocks = model->block_count;
    return soft <= model->surfel_count && model->surfel_count < INT32_MAX / 2 && blocks > 0 &&
           model->spacing > 1e-30 && model->spacing < 1e30 &&
           ss_all_below(model->block + soft, model->surfel_count - soft, blocks) &&
           ss_all_below(model->weight_blocks, SS_WEIGHTS * soft, blocks) &&
           ss_all_below(model->neighbors, 2 * model->neighbor_count, blocks);
}

static bool links_are_sound(const ss_model *model) {
    const size_t soft = model->soft_count;
    return model->link_count < INT32_MAX / 2 &&
           (model->riding_count == 0 || model->riding_count == soft) &&
           ss_all_below(model->chords, 4 * soft, model->surfel_count) &&
           ss_all_below(model->links, 3 * model->link_count, model->surfel_count) &&
           ss_all_below(model->feature_block, model->feature_count, model->block_count);
}

// A model around the origin stays there, so that its rest pose comes out bit for bit.
static void choose_frame(ss_plan *plan) {
    const ss_model *model = &plan->model;
    plan->unit = exp2(round(log2(model->spacing)));
    const ss_aabb box = ss_aabb_union(ss_aabb_at(model->centers[0]),
                                      ss_aabb_of(model->positions, model->surfel_count));
    const vec3s low = box.low, high = box.high;
    const vec3s middle = glms_vec3_center(low, high);
    if (v3_length(middle) > v3_distance(low, high)) plan->centre = middle;
    plan->reach =
        glms_vec3_max(glms_vec3_maxv(v3_sub(high, plan->centre), v3_sub(plan->centre, low)));
}

// Gives in `node_of` one more than each surfel's node, or zero.
static void number_nodes(ss_plan *plan, uint32_t *node_of) {
    const ss_model *model = &plan->model;
    for (size_t i = 0; i < 3 * model->link_count; i++)
        node_of[model->links[i]] = 1;
    for (size_t i = 0; i < 4 * model->soft_count; i++)
        node_of[model->chords[i]] = 1;
    uint32_t count = 0;
    for (size_t i = 0; i < model->surfel_count; i++)
        if (i < model->soft_count || node_of[i]) node_of[i] = ++count;
    plan->node_count = ss_whole_packets(count);
}

static void fill_nodes(ss_plan *plan, const uint32_t *node_of) {
    const ss_model *model = &plan->model;
    for (size_t node = 0; node < plan->node_count; node++)
        plan->influences[node].weights[0] = 1;
    for (size_t i = 0; i < model->surfel_count; i++) {
        if (!node_of[i]) continue;
        const size_t node = node_of[i] - 1;
        plan->rest[node] =
            glms_vec4(ss_to_plan(plan, model->positions[i]), (float)(model->radii[i] / plan->unit));
        plan->looks[node].normal = model->normals[i];
        memcpy(plan->looks[node].color, model->colors + 3 * i, 3);
        ss_influences *influences = &plan->influences[node];
        if (i < model->soft_count) {
            memcpy(influences->blocks, model->weight_blocks + SS_WEIGHTS * i,
                   sizeof influences->blocks);
            memcpy(influences->weights, model->weights + SS_WEIGHTS * i,
                   sizeof influences->weights);
        } else {
            influences->blocks[0] = model->block[i];
        }
    }
}

static vec3s rest_at(const ss_plan *plan, uint32_t node) {
    return glms_vec3(plan->rest[node]);
}

typedef struct {
    ss_plan *plan;
    const uint32_t *node_of;
} measuring;

static void measure_chords(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const measuring *)context)->plan;
    const uint32_t *node_of = ((const measuring *)context)->node_of;
    for (size_t node = begin; node < end; node++) {
        uint32_t *ends = plan->chords[node].ends;
        for (size_t k = 0; k < 4; k++)
            ends[k] = node_of[plan->model.chords[4 * node + k]] - 1;
        const vec3s t = v3_sub(rest_at(plan, ends[0]), rest_at(plan, ends[1]));
        const vec3s s = v3_sub(rest_at(plan, ends[2]), rest_at(plan, ends[3]));
        const vec3s across = v3_cross(t, s), normal = plan->looks[node].normal;
        const float facing = v3_dot(normal, v3_unit(across)), radius = plan->rest[node].w;
        if (v3_length(across) > 0.02F * radius * radius && fabsf(facing) > 0.3F)
            plan->chords[node].terms =
                (vec4s){{v3_dot(normal, t) / radius, v3_dot(normal, s) / radius, facing, 0}};
    }
}

static void measure_links(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const measuring *)context)->plan;
    const uint32_t *node_of = ((const measuring *)context)->node_of;
    for (size_t i = begin; i < end; i++) {
        ss_link *link = &plan->links[i];
        for (size_t k = 0; k < 3; k++)
            link->corners[k] = node_of[plan->model.links[3 * i + k]] - 1;
        for (size_t k = 0; k < 3; k++) {
            const uint32_t a = link->corners[k], b = link->corners[(k + 1) % 3];
            const float length = v3_distance(rest_at(plan, a), rest_at(plan, b));
            const float covered = SS_COVERED * glm_min(plan->rest[a].w, plan->rest[b].w);
            const float radii = glm_max(length, covered) * 2 / (plan->rest[a].w + plan->rest[b].w);
            const float steps = glm_min(ceilf(radii * SS_REST_STEPS), (1 << SS_REST_BITS) - 1);
            link->rest |= (uint32_t)glm_max(steps, 0) << SS_REST_BITS * k;
        }
    }
}

static bool starts_run(const ss_model *model, size_t surfel) {
    return surfel == model->soft_count || surfel % GRAIN == 0 ||
           model->block[surfel] != model->block[surfel - 1];
}

static ss_status find_hard_runs(ss_arena *arena, ss_plan *plan) {
    const ss_model *model = &plan->model;
    size_t most = 1;
    for (size_t i = model->soft_count; i < model->surfel_count; i++)
        most += starts_run(model, i);
    SS_ALLOC(arena, plan->hard_runs, most);
    for (size_t i = model->soft_count; i < model->surfel_count; i++)
        if (starts_run(model, i)) plan->hard_runs[plan->hard_run_count++] = (uint32_t)i;
    plan->hard_runs[plan->hard_run_count] = (uint32_t)model->surfel_count;
    return SS_OK;
}

// The spanning tree of the strongest joins, by Kruskal's method.
static ss_status grow_tree(ss_plan *plan) {
    SS_SCRATCH(scratch);
    const ss_model *model = &plan->model;
    uint32_t *sets;
    ss_keyed *arcs;
    SS_TRY(ss_sets_new(scratch, model->block_count, &sets));
    SS_ALLOC(scratch, arcs, 2 * model->block_count);
    size_t arc_count = 0, placed = 0;
    for (size_t i = 0; i < model->neighbor_count; i++) {
        const uint32_t a = model->neighbors[2 * i], b = model->neighbors[2 * i + 1];
        if (!ss_sets_join(sets, a, b)) continue;
        arcs[arc_count++] = (ss_keyed){a, b};
        arcs[arc_count++] = (ss_keyed){b, a};
    }
    SS_TRY(ss_sort_keyed(arcs, arc_count));
    for (uint32_t root = 0; root < model->block_count; root++) {
        if (sets[root] != root) continue;
        plan->parents[root] = SS_NONE;
        plan->tree_order[placed] = root;
        for (size_t visited = placed++; visited < placed; visited++) {
            const uint32_t block = plan->tree_order[visited];
            for (size_t i = ss_search_keyed(arcs, arc_count, block);
                 i < arc_count && arcs[i].key == block; i++) {
                if (arcs[i].value == plan->parents[block]) continue;
                plan->parents[arcs[i].value] = block;
                plan->tree_order[placed++] = arcs[i].value;
            }
        }
    }
    return SS_OK;
}

static ss_status seat_riders(ss_job *job, ss_arena *arena, ss_plan *plan) {
    const ss_model *model = &plan->model;
    const ss_cage *cage = &plan->cage;
    SS_TRY(ss_plan_cage(job, arena, plan));
    if (!ss_all_below(model->cage_corners, 3 * model->riding_count,
                      cage->subdivision.refined.vertex_count))
        return ss_damaged_model(job);
    ss_cage_refine(cage);
    SS_ALLOC(arena, plan->riders, plan->node_count);
    for (uint32_t node = 0; node < model->riding_count; node++) {
        const float *weights = model->cage_weights + 3 * (size_t)node;
        ss_rider *rider = &plan->riders[node];
        // Smaller shares change nothing, and their squares would be slow denormals.
        if (weights[0] + weights[1] + weights[2] < 1e-7F) continue;
        for (size_t k = 0; k < 3; k++) {
            rider->corners[k] = model->cage_corners[3 * (size_t)node + k];
            rider->weights.raw[k] = weights[k];
            rider->share += weights[k];
            const vec3s corner = glms_vec3(cage->refined[rider->corners[k]].position);
            rider->offset = v3_madd(rider->offset, v3_sub(rest_at(plan, node), corner), weights[k]);
        }
    }
    return SS_OK;
}

ss_status ss_plan_blocks(ss_job *job, ss_arena *arena, const ss_model *model, ss_plan *plan) {
    *plan = (ss_plan){.model = *model, .motion_count = model->block_count};
    if (!blocks_are_sound(model)) return ss_damaged_model(job);
    choose_frame(plan);
    SS_TRY(find_hard_runs(arena, plan));
    SS_ALLOC(arena, plan->tree_order, model->block_count);
    SS_ALLOC(arena, plan->parents, model->block_count);
    return grow_tree(plan);
}

ss_status ss_plan_build(ss_job *job, ss_arena *arena, const ss_model *model, ss_plan *plan) {
    SS_TRY(ss_plan_blocks(job, arena, model, plan));
    plan->caged = model->riding_count > 0;
    SS_SCRATCH(scratch);
    if (!links_are_sound(model)) return ss_damaged_model(job);
    uint32_t *node_of;
    SS_ALLOC(scratch, node_of, model->surfel_count);
    number_nodes(plan, node_of);
    plan->link_count = ss_whole_packets(model->link_count);
    SS_ALLOC(arena, plan->rest, plan->node_count);
    SS_ALLOC(arena, plan->influences, plan->node_count);
    SS_ALLOC(arena, plan->chords, plan->node_count);
    SS_ALLOC(arena, plan->looks, plan->node_count);
    SS_ALLOC(arena, plan->links, plan->link_count);

    fill_nodes(plan, node_of);
    measuring task = {plan, node_of};
    SS_TRY(ss_parallel_job(job, model->soft_count, GRAIN, measure_chords, &task));
    SS_TRY(ss_parallel_job(job, model->link_count, GRAIN, measure_links, &task));
    SS_TRY(ss_find_link_edges(job, arena, scratch, plan));

    return plan->caged ? seat_riders(job, arena, plan) : ss_plan_elastic(job, arena, NULL, plan);
}

void ss_plan_trim(ss_arena *arena, ss_plan *plan) {
    ss_arena_release(arena, plan->rest);
    ss_arena_release(arena, plan->chords);
    ss_arena_release(arena, plan->riders);
    plan->rest = NULL, plan->chords = NULL, plan->riders = NULL;
}
