// Joins the coarse surfels into one graph: along their links, over cracks, and from part to part.
// Each gets an edge to all that its links reach nearby, so that shortest paths are nearly straight.
#include "autorig/body.h"

#include "geometry/sets.h"

#include <string.h>

enum { MAX_VISITED = 64, MAX_OVER_CRACKS = 24, MIN_SURFELS = 50 };
static const float REACH = 1.9F, WIDEST_CRACK = 1.6F;
// Shares of the body's area, and of the side of a square of that area.
static const float SPECK = 0.003F, MAX_LEFT_OUT = 0.3F, WIDEST_GAP = 0.12F;

typedef struct {
    ss_arena *arena;
    ss_coarse *coarse;
    ss_graph_edge *pairs; // with no weight where one is only a short cut
    size_t pair_count, room;
    uint32_t *sets;
    float *set_areas, area;
    uint32_t largest;
    ss_kdtree tree; // of the surfels that have an area
} joiner;

static ss_status add_pair(joiner *join, uint32_t a, uint32_t b, bool conducts) {
    if (join->pair_count == join->room) {
        ss_graph_edge *pairs;
        join->room = 2 * join->room + 10 * (size_t)SS_MESH_SURFELS;
        SS_ALLOC(join->arena, pairs, join->room);
        if (join->pairs) memcpy(pairs, join->pairs, join->pair_count * sizeof *pairs);
        ss_arena_release(join->arena, join->pairs);
        join->pairs = pairs;
    }
    const float length = v3_distance(join->coarse->positions[a], join->coarse->positions[b]);
    join->pairs[join->pair_count++] =
        (ss_graph_edge){{a, b}, conducts ? 1 / glm_max(length, 0.2F) : 0};
    return SS_OK;
}

static ss_status follow_links(joiner *join) {
    const ss_coarse *coarse = join->coarse;
    uint32_t *visitors; // one more than the surfel whose search came by last
    SS_ALLOC(join->arena, visitors, coarse->count);
    for (uint32_t from = 0; from < coarse->count; from++) {
        if (coarse->areas[from] == 0) continue;
        uint32_t queue[MAX_VISITED];
        bool is_direct[MAX_VISITED]; // no other surfel with an area is on the way
        queue[0] = from;
        is_direct[0] = true;
        visitors[from] = from + 1;
        for (size_t next = 0, count = 1; next < count; next++) {
            const uint32_t *row = coarse->linked + queue[next] * coarse->width;
            for (size_t k = 0; k < coarse->width && count < MAX_VISITED; k++) {
                const uint32_t to = row[k];
                if (visitors[to] == from + 1) continue;
                visitors[to] = from + 1;
                const bool is_near =
                    v3_distance2(coarse->positions[from], coarse->positions[to]) < REACH * REACH;
                is_direct[count] = is_direct[next] && coarse->areas[to] == 0;
                if (is_near) queue[count++] = to;
                if ((is_near || next == 0) && to > from && coarse->areas[to] > 0)
                    SS_TRY(add_pair(join, from, to, is_direct[next]));
            }
        }
    }
    return SS_OK;
}

// Afterwards each surfel's entry is the root of its set.
static ss_status find_sets(joiner *join) {
    const ss_coarse *coarse = join->coarse;
    ss_arena_release(join->arena, join->sets);
    SS_TRY(ss_sets_new(join->arena, coarse->count, &join->sets));
    for (size_t p = 0; p < join->pair_count; p++)
        if (coarse->areas[join->pairs[p].ends[0]] > 0 && coarse->areas[join->pairs[p].ends[1]] > 0)
            ss_sets_join(join->sets, join->pairs[p].ends[0], join->pairs[p].ends[1]);
    memset(join->set_areas, 0, coarse->count * sizeof *join->set_areas);
    join->area = 0;
    join->largest = 0;
    for (uint32_t i = 0; i < coarse->count; i++) {
        const uint32_t set = join->sets[i] = ss_sets_find(join->sets, i);
        join->set_areas[set] += coarse->areas[i];
        join->area += coarse->areas[i];
        if (join->set_areas[set] > join->set_areas[join->largest]) join->largest = set;
    }
    return SS_OK;
}

static ss_status build_tree(joiner *join) {
    const ss_coarse *coarse = join->coarse;
    bool *is_empty;
    SS_ALLOC(join->arena, is_empty, coarse->count);
    for (size_t i = 0; i < coarse->count; i++)
        is_empty[i] = !(coarse->areas[i] > 0);
    return ss_kdtree_of(join->arena, coarse->positions, is_empty, coarse->count, &join->tree);
}

typedef struct {
    const joiner *join;
    uint32_t from, found[MAX_OVER_CRACKS];
    size_t count;
} search;

static float note_over_crack(void *context, uint32_t to, float distance2, float reach2) {
    (void)distance2;
    search *near = context;
    const joiner *join = near->join;
    const bool *at_border = join->coarse->at_border;
    if (ss_face_each_other(join->coarse, near->from, to)) return reach2;
    if (join->sets[to] != join->sets[near->from] ||
        (to > near->from && at_border[to] && at_border[near->from]))
        near->found[near->count++] = to;
    return near->count < MAX_OVER_CRACKS ? reach2 : -1;
}

static ss_status cross_cracks(joiner *join) {
    const ss_coarse *coarse = join->coarse;
    for (uint32_t from = 0; from < coarse->count; from++) {
        if (coarse->areas[from] == 0) continue;
        if (join->sets[from] == join->largest && !coarse->at_border[from]) continue;
        search near = {.join = join, .from = from};
        ss_kdtree_search(&join->tree, coarse->positions[from], WIDEST_CRACK * WIDEST_CRACK,
                         note_over_crack, &near);
        for (size_t k = 0; k < near.count; k++)
            SS_TRY(add_pair(join, from, near.found[k], true));
    }
    return find_sets(join);
}

static bool is_elsewhere(const void *context, uint32_t to) {
    const search *near = context;
    return near->join->sets[to] != near->join->sets[near->from];
}

// Narrow gaps come first. A speck is bridged in the first round only, or it would pass for a limb.
static ss_status bridge_gaps(ss_job *job, joiner *join) {
    const ss_coarse *coarse = join->coarse;
    for (int round = 0; join->set_areas[join->largest] < join->area; round++) {
        const float reach = REACH * powf(1.4F, (float)round + 1);
        if (round > 1 && reach > WIDEST_GAP * sqrtf(join->area)) break;
        SS_TRY(ss_job_poll(job));
        for (uint32_t from = 0; from < coarse->count; from++) {
            const uint32_t set = join->sets[from];
            if (coarse->areas[from] == 0 || set == join->largest) continue;
            if (round > 0 && join->set_areas[set] < SPECK * join->area) continue;
            const uint32_t to =
                ss_kdtree_nearest(&join->tree, coarse->positions[from], reach * reach, is_elsewhere,
                                  &(search){.join = join, .from = from});
            if (to != SS_NONE) SS_TRY(add_pair(join, from, to, true));
        }
        SS_TRY(find_sets(join));
    }
    return SS_OK;
}

// Leaves the pairs in the body's `numbers`.
static ss_status build_graphs(const joiner *join, const uint32_t *numbers, ss_body *body) {
    ss_graph_edge *pairs = join->pairs, *end = pairs + join->pair_count;
    for (ss_graph_edge *pair = pairs; pair < end; pair++)
        for (int k = 0; k < 2; k++)
            pair->ends[k] = numbers[pair->ends[k]];
    SS_TRY(ss_graph_from_edges(join->arena, body->count, pairs, join->pair_count,
                               SS_CONDUCTING_EDGES, &body->conductors));
    for (ss_graph_edge *pair = pairs; pair < end; pair++)
        if (pair->ends[0] != SS_NONE && pair->ends[1] != SS_NONE)
            pair->weight =
                v3_distance(body->positions[pair->ends[0]], body->positions[pair->ends[1]]);
    return ss_graph_from_edges(join->arena, body->count, pairs, join->pair_count, SS_ALL_EDGES,
                               &body->graph);
}

// In the tree's order, so that neighbours are near in memory.
static ss_status keep_largest(const joiner *join, const float *signs, ss_body *body) {
    const ss_coarse *coarse = join->coarse;
    uint32_t *numbers;
    SS_ALLOC(join->arena, numbers, coarse->count);
    SS_ALLOC(join->arena, body->positions, join->tree.count);
    SS_ALLOC(join->arena, body->normals, join->tree.count);
    SS_ALLOC(join->arena, body->areas, join->tree.count);
    memset(numbers, 0xFF, coarse->count * sizeof *numbers);
    for (size_t k = 0; k < join->tree.count; k++) {
        const uint32_t i = join->tree.points[k].id;
        if (join->sets[i] != join->largest) continue;
        const uint32_t number = numbers[i] = (uint32_t)body->count++;
        body->positions[number] = coarse->positions[i];
        body->normals[number] = v3_scale(coarse->normals[i], signs[i]);
        body->area += body->areas[number] = coarse->areas[i];
    }
    SS_TRY(ss_kdtree_of(join->arena, body->positions, NULL, body->count, &body->tree));
    SS_TRY(ss_heap_new(join->arena, body->count, &body->heap));
    return build_graphs(join, numbers, body);
}

ss_status ss_join_body(ss_job *job, ss_arena *arena, ss_coarse *coarse, ss_body *body) {
    *body = (ss_body){.spacing = coarse->spacing};
    memcpy(body->origin, coarse->origin, sizeof body->origin);
    joiner join = {.arena = arena, .coarse = coarse};
    float *signs;
    SS_ALLOC(arena, signs, coarse->count);
    SS_ALLOC(arena, join.set_areas, coarse->count);
    SS_TRY(follow_links(&join));
    SS_TRY(find_sets(&join));
    const size_t part_count = ss_sets_number(join.sets, coarse->count);
    SS_TRY(ss_drop_hidden(job, arena, coarse, join.sets, part_count, signs));
    SS_TRY(find_sets(&join));
    SS_TRY(build_tree(&join));
    if (join.tree.count < MIN_SURFELS)
        return SS_FAIL(job, SS_BAD_INPUT, "the model has too little surface to rig");
    SS_TRY(cross_cracks(&join));
    body->loose = 1 - join.set_areas[join.largest] / join.area;
    SS_TRY(bridge_gaps(job, &join));
    const float share = join.set_areas[join.largest] / join.area;
    if (share < 1 - MAX_LEFT_OUT)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "the model is in pieces that lie far apart, and the largest is only %.0f%% "
                       "of it; rig each piece by itself",
                       100 * share);
    return keep_largest(&join, signs, body);
}
