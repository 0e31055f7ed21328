#include "gaussians/plan.h"

#include "base/parallel.h"
#include "gaussians/field.h"
#include "play/elastic.h"

enum { PACKETS_PER_RANGE = 256, PACKETS_PER_TILE = SS_GAUSSIANS_PER_TILE / SS_PACKET };

// Thinner axes than this, and smaller Gaussians, would make denormals.
static const float THINNEST = 1e-5F, SMALLEST = 1e-9F;
// No gap counts as narrower than one over this, in units.
static const float STEEPEST = 100;

typedef struct {
    uint32_t row;
    const uint32_t *blocks;
    const float *levels;
    const vec3s *slopes;
    bool is_padding;
} node_field;

static node_field field_of(const ss_gaussian_plan *plan, size_t node) {
    const ss_gaussian_model *model = &plan->model;
    const size_t soft = model->discs.soft_count, first_rim = plan->soft_packets * SS_PACKET;
    const bool is_soft = node < first_rim;
    const size_t wanted = is_soft ? node : node - first_rim,
                 end = is_soft ? soft : model->rim_count;
    const size_t index = wanted < end ? wanted : end - 1, at = is_soft ? index : soft + index;
    return (node_field){
        is_soft ? (uint32_t)index : model->rims[index],
        (is_soft ? model->discs.weight_blocks : model->rim_blocks) + SS_FIELD_BLOCKS * index,
        model->levels + SS_FIELD_BLOCKS * at, model->slopes + SS_FIELD_BLOCKS * at, wanted >= end};
}

static bool has_say(const node_field *field, int k) {
    return k == 0 || field->levels[k] > 0 || v3_length2(field->slopes[k]) > 0;
}

// At the centre, or with `rises` that many sigmas along one axis.
static void levels_at(const node_field *field, const vec3s *rises, int axis, float along,
                      float *levels) {
    for (int k = 0; k < SS_FIELD_BLOCKS; k++)
        levels[k] = glm_clamp_zo(field->levels[k] + (rises ? along * rises[k].raw[axis] : 0));
}

static void find_modes(const ss_gaussian_plan *plan, const node_field *field, ss_mode_set *set) {
    float levels[SS_FIELD_BLOCKS];
    set->count = 0;
    if (field->row >= plan->model.discs.soft_count) return;
    levels_at(field, NULL, 0, 0, levels);
    ss_find_modes(&plan->blocks.elastic.gaps, field->blocks, levels, set);
    for (int k = 0; k < set->count; k++)
        set->modes[k] += (uint32_t)plan->model.discs.block_count;
}

static uint32_t list_blocks(const ss_gaussian_plan *plan, size_t packet, uint32_t *blocks) {
    uint32_t count = 0;
    for (size_t lane = 0; lane < SS_PACKET; lane++) {
        const node_field field = field_of(plan, SS_PACKET * packet + lane);
        for (int k = 0; k < SS_FIELD_BLOCKS; k++)
            if (has_say(&field, k) && ss_place_in(blocks, count, field.blocks[k]) == count)
                blocks[count++] = field.blocks[k];
        ss_mode_set set;
        find_modes(plan, &field, &set);
        for (int k = 0; k < set.count; k++)
            if (ss_place_in(blocks, count, set.modes[k]) == count) blocks[count++] = set.modes[k];
    }
    return count;
}

static void count_blocks(void *context, size_t begin, size_t end) {
    const ss_gaussian_plan *plan = context;
    uint32_t blocks[SS_PACKET * (SS_FIELD_BLOCKS + SS_MOST_MODES)];
    for (size_t packet = begin; packet < end; packet++)
        plan->starts[packet + 1] = list_blocks(plan, packet, blocks);
}

// Returns the node's size.
static float pack_shape(const ss_gaussian_plan *plan, uint32_t row, ss_gaussian_packet *packet,
                        size_t lane) {
    const ss_gaussian_model *model = &plan->model;
    const vec3s position = ss_to_plan(&plan->blocks, model->discs.positions[row]);
    const vec3s scales = v3_scale(model->scales[row], (float)(1 / plan->blocks.unit));
    const float size = glm_max(glms_vec3_max(scales), SMALLEST);
    packet->size[lane] = size;
    for (size_t k = 0; k < 3; k++) {
        packet->position[k][lane] = position.raw[k];
        packet->shape[k][lane] = glm_max(scales.raw[k] / size, THINNEST);
    }
    for (size_t k = 0; k < 4; k++)
        packet->rotation[k][lane] = model->rotations[4 * (size_t)row + (k + 1) % 4];
    return size;
}

// One motion's part in one node. The vectors are over one sigma of each axis.
typedef struct {
    uint32_t motion;
    float weight, level;
    vec3s change, rise;
} node_pull;

static void add_pull(const ss_gaussian_plan *plan, size_t packet, size_t lane, node_pull own) {
    const uint32_t first = plan->starts[packet], count = plan->starts[packet + 1] - first;
    const size_t slot = first + ss_place_in(plan->block_list + first, count, own.motion);
    plan->pulls[slot].weight[lane] += own.weight;
    plan->levels[slot].level[lane] += own.level;
    for (int axis = 0; axis < 3; axis++) {
        plan->pulls[slot].change[axis][lane] +=
            glm_clamp(own.change.raw[axis], -STEEPEST, STEEPEST);
        plan->levels[slot].rise[axis][lane] += own.rise.raw[axis];
    }
}

// Copies take a mode's weight for an eased level, like a block's.
static void pack_modes(const ss_gaussian_plan *plan, size_t packet, size_t lane,
                       const node_field *field, const vec3s *rises) {
    ss_mode_set set;
    find_modes(plan, field, &set);
    if (!set.count) return;
    float own[SS_MOST_MODES], ends[3][2][SS_MOST_MODES], levels[SS_FIELD_BLOCKS];
    levels_at(field, NULL, 0, 0, levels);
    ss_weigh_modes(&set, levels, own);
    for (int k = 0; k < 6; k++) {
        levels_at(field, rises, k / 2, k % 2 ? SS_GAUSSIAN_REACH : -SS_GAUSSIAN_REACH, levels);
        ss_weigh_modes(&set, levels, ends[k / 2][k % 2]);
    }
    for (int k = 0; k < set.count; k++) {
        vec3s change;
        for (int axis = 0; axis < 3; axis++)
            change.raw[axis] = (ends[axis][1][k] - ends[axis][0][k]) / (2 * SS_GAUSSIAN_REACH);
        const float level = ss_unease(own[k]), size = plan->packets[packet].size[lane];
        const float slope = glm_max(6 * level * (1 - level), sqrtf(3 * v3_length(change)) + 1e-6F);
        add_pull(plan, packet, lane,
                 (node_pull){set.modes[k], own[k], level, v3_scale(change, 1 / size),
                             v3_scale(change, 1 / slope)});
    }
}

// A weight's change is its secant across the whole Gaussian, which may be wider than the gap.
static void pack_node(const ss_gaussian_plan *plan, size_t packet, size_t lane) {
    const node_field field = field_of(plan, SS_PACKET * packet + lane);
    plan->rows[SS_PACKET * packet + lane] = field.row;
    const float size = pack_shape(plan, field.row, &plan->packets[packet], lane);
    vec3s axes[3], rises[SS_FIELD_BLOCKS], changes[SS_FIELD_BLOCKS], all_changes = {0};
    ss_gaussian_axes(plan->model.rotations + 4 * (size_t)field.row, plan->model.scales[field.row],
                     axes);
    float weights[SS_FIELD_BLOCKS], total = 0;
    for (int k = 0; k < SS_FIELD_BLOCKS; k++) {
        for (int axis = 0; axis < 3; axis++)
            rises[k].raw[axis] = field.is_padding ? 0 : v3_dot(field.slopes[k], axes[axis]);
        const float level = field.levels[k], span = SS_GAUSSIAN_REACH * v3_length(rises[k]) + 1e-3F;
        changes[k] =
            v3_scale(rises[k], (ss_ease(level + span) - ss_ease(level - span)) / (2 * span));
        all_changes = v3_add(all_changes, changes[k]);
        total += weights[k] = ss_ease(level) + (k == 0 ? 1e-9F : 0);
    }
    for (int k = 0; k < SS_FIELD_BLOCKS; k++) {
        const vec3s change = v3_madd(changes[k], all_changes, -weights[k] / total);
        if (has_say(&field, k))
            add_pull(plan, packet, lane,
                     (node_pull){field.blocks[k], weights[k] / total, field.levels[k],
                                 glms_vec3_divs(change, total * size), rises[k]});
    }
    pack_modes(plan, packet, lane, &field, rises);
}

static void pack_nodes(void *context, size_t begin, size_t end) {
    const ss_gaussian_plan *plan = context;
    for (size_t packet = begin; packet < end; packet++) {
        list_blocks(plan, packet, plan->block_list + plan->starts[packet]);
        for (size_t lane = 0; lane < SS_PACKET; lane++)
            pack_node(plan, packet, lane);
    }
}

static ss_status make_tiles(ss_arena *arena, ss_gaussian_plan *plan) {
    plan->soft_tiles = ss_range_count(plan->soft_packets, PACKETS_PER_TILE);
    plan->tile_count = plan->soft_tiles +
                       ss_range_count(plan->packet_count - plan->soft_packets, PACKETS_PER_TILE);
    uint32_t *last_tiles;
    SS_ALLOC(arena, plan->tiles, plan->tile_count + 1);
    // Most of this is never touched.
    SS_ALLOC(arena, plan->tile_blocks, plan->starts[plan->packet_count]);
    SS_ALLOC(arena, last_tiles, plan->blocks.motion_count);
    for (uint32_t index = 1; index <= plan->tile_count; index++) {
        ss_gaussian_tile *next = &plan->tiles[index];
        const size_t begin = next[-1].first_packet;
        const size_t end = index <= plan->soft_tiles ? plan->soft_packets : plan->packet_count;
        *next = (ss_gaussian_tile){end - begin < PACKETS_PER_TILE ? end : begin + PACKETS_PER_TILE,
                                   next[-1].first_block};
        for (size_t k = plan->starts[begin]; k < plan->starts[next->first_packet]; k++) {
            const uint32_t block = plan->block_list[k];
            if (last_tiles[block] != index) plan->tile_blocks[next->first_block++] = block;
            last_tiles[block] = index;
        }
    }
    ss_arena_release(arena, last_tiles);
    return SS_OK;
}

ss_status ss_gaussian_plan_build(ss_job *job, ss_arena *arena, const ss_gaussian_model *model,
                                 ss_gaussian_plan *plan) {
    const ss_model *discs = &model->discs;
    *plan = (ss_gaussian_plan){.model = *model};
    SS_TRY(ss_plan_blocks(job, arena, discs, &plan->blocks));
    if (model->rim_count > discs->surfel_count - discs->soft_count ||
        !ss_all_below(model->rims, model->rim_count, discs->surfel_count) ||
        !ss_all_below(model->rim_blocks, SS_FIELD_BLOCKS * model->rim_count, discs->block_count))
        return ss_damaged_model(job);
    SS_TRY(ss_plan_elastic(job, arena, model->slopes, &plan->blocks));
    plan->soft_packets = ss_range_count(discs->soft_count, SS_PACKET);
    const size_t count = plan->soft_packets + ss_range_count(model->rim_count, SS_PACKET);
    plan->packet_count = count;
    SS_ALLOC(arena, plan->starts, count + 1);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, count_blocks, plan));
    ss_running_sum32(plan->starts, count);
    SS_ALLOC(arena, plan->packets, count);
    SS_ALLOC(arena, plan->rows, SS_PACKET * count);
    SS_ALLOC(arena, plan->block_list, plan->starts[count]);
    SS_ALLOC(arena, plan->pulls, plan->starts[count]);
    SS_ALLOC(arena, plan->levels, plan->starts[count]);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, pack_nodes, plan));
    return make_tiles(arena, plan);
}
