// One sweep up the sorted surfels builds the Reeb graph, loops and all, in O(n log n).
//
// A fixed number of levels cut the body. The arcs that cross a level fall into rings, which are the
// graph's edges, and the surface between two levels falls into pieces, which are its nodes.
#include "autorig/reeb.h"

#include "geometry/sets.h"

#include <string.h>

typedef struct {
    uint32_t low, high; // surfels
    uint32_t piece;     // that it runs in, below the next level
} crossing;

typedef struct {
    ss_ring ring;
    float weight;
    vec3s spread[3];
    uint32_t below; // its piece there; the one above has the ring's number, after the surfels'
} draft;

typedef struct {
    ss_arena *arena;
    const ss_body *body;
    const float *distances;
    float *levels; // of each surfel; the cuts are at the whole numbers
    crossing *crossings;
    size_t crossing_count;
    uint32_t *sets, *numbers; // by surfel, for the level at hand
    uint32_t *pieces;         // sets of the surfels, and of the upper sides of the rings
    draft *drafts;
    size_t count, room;
} sweep;

static ss_status make_room(sweep *up, size_t more) {
    if (up->count + more <= up->room) return SS_OK;
    const size_t surfels = up->body->count, room = 2 * (up->count + more);
    draft *drafts;
    uint32_t *pieces;
    SS_ALLOC(up->arena, drafts, room);
    SS_TRY(ss_sets_new(up->arena, surfels + room, &pieces));
    if (up->drafts) {
        memcpy(drafts, up->drafts, up->count * sizeof *drafts);
        memcpy(pieces, up->pieces, (surfels + up->count) * sizeof *pieces);
    }
    up->drafts = drafts;
    up->pieces = pieces;
    up->room = room;
    return SS_OK;
}

// Ends the arcs that do not reach `level`, and sorts the rest into sets by the surfels they share.
static void gather_rings(sweep *up, float level) {
    size_t kept = 0;
    for (size_t k = 0; k < up->crossing_count; k++) {
        const crossing arc = up->crossings[k];
        if (up->levels[arc.high] < level) {
            ss_sets_join(up->pieces, arc.piece, arc.high);
            continue;
        }
        up->crossings[kept++] = arc;
        up->sets[arc.low] = arc.low;
        up->sets[arc.high] = arc.high;
        up->numbers[arc.low] = up->numbers[arc.high] = SS_NONE;
    }
    up->crossing_count = kept;
    for (size_t k = 0; k < kept; k++)
        ss_sets_join(up->sets, up->crossings[k].low, up->crossings[k].high);
}

static void measure_ring(draft *own) {
    const vec3s *spread = own->spread;
    const float whole = spread[0].x + spread[1].y + spread[2].z;
    vec3s longest = {{0.6F, 0.5F, 0.4F}};
    float along = 0;
    for (int round = 0; round < 12; round++) {
        longest = v3_unit(longest);
        longest = (vec3s){
            {v3_dot(spread[0], longest), v3_dot(spread[1], longest), v3_dot(spread[2], longest)}};
        along = v3_length(longest);
    }
    own->ring.weight = own->weight;
    own->ring.radius = sqrtf(whole / own->weight);
    own->ring.lobe = v3_scale(v3_unit(longest), sqrtf(glm_max(2 * along - whole, 0) / own->weight));
}

static ss_status cut(sweep *up, float level) {
    const ss_body *body = up->body;
    const size_t first = up->count;
    gather_rings(up, level);
    for (crossing *arc = up->crossings; arc < up->crossings + up->crossing_count; arc++) {
        const float low = up->levels[arc->low],
                    along = (level - low) / (up->levels[arc->high] - low);
        const vec3s from = body->positions[arc->low];
        const vec3s place = v3_madd(from, v3_sub(body->positions[arc->high], from), along);
        uint32_t *number = &up->numbers[ss_sets_find(up->sets, arc->low)];
        if (*number == SS_NONE) {
            SS_TRY(make_room(up, 1));
            *number = (uint32_t)up->count++;
            up->drafts[*number].below = arc->piece;
        }
        // Welford's running mean and spread.
        draft *own = &up->drafts[*number];
        const float weight = body->areas[arc->low] * body->areas[arc->high];
        const float share = weight / (own->weight += weight);
        const vec3s offset = v3_sub(place, own->ring.center);
        own->ring.center = v3_madd(own->ring.center, offset, share);
        for (int axis = 0; axis < 3; axis++)
            own->spread[axis] =
                v3_madd(own->spread[axis], offset, weight * (1 - share) * offset.raw[axis]);
        own->ring.depth += share * (up->distances[arc->high] - own->ring.depth);
        ss_sets_join(up->pieces, arc->piece, own->below);
        arc->piece = (uint32_t)body->count + *number;
    }
    for (draft *own = up->drafts + first; own < up->drafts + up->count; own++)
        measure_ring(own);
    return SS_OK;
}

// The levels are spread half by height, which suits thin limbs, and half by area, for the trunk.
static ss_status sweep_up(ss_job *job, sweep *up, const float *heights, const uint32_t *order) {
    const ss_body *body = up->body;
    const float top = glm_max(heights[order[body->count - 1]], 1e-9F);
    for (size_t rank = 0; rank < body->count; rank++)
        up->levels[order[rank]] =
            SS_LEVELS / 2.F * (heights[order[rank]] / top + (float)rank / (float)body->count);
    size_t rank = 0;
    for (int level = 1; level <= SS_LEVELS + 1; level++) {
        for (; rank < body->count && up->levels[order[rank]] < (float)level; rank++) {
            const uint32_t low = order[rank];
            for (size_t arc = body->graph.starts[low]; arc < body->graph.starts[low + 1]; arc++) {
                const uint32_t high = body->graph.arcs[arc].to;
                if (up->levels[high] >= (float)level)
                    up->crossings[up->crossing_count++] = (crossing){low, high, low};
                else if (up->levels[high] > up->levels[low])
                    ss_sets_join(up->pieces, low, high);
            }
        }
        SS_TRY(cut(up, (float)level));
        if (level % 64 == 0) SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

static ss_status link_rings(sweep *up, const ss_extremities *found, ss_reeb *reeb) {
    const ss_body *body = up->body;
    uint32_t *floors; // the widest ring below each piece; at first the source
    SS_ALLOC(up->arena, floors, body->count + up->count);
    SS_ALLOC(up->arena, reeb->rings, up->count + found->count);
    SS_ALLOC(up->arena, reeb->ring_of, body->count);
    for (uint32_t r = 1; r < up->count; r++) {
        uint32_t *floor = &floors[ss_sets_find(up->pieces, (uint32_t)body->count + r)];
        if (!*floor || up->drafts[r].weight > up->drafts[*floor].weight) *floor = r;
    }
    ss_ring *rings = reeb->rings;
    rings[0] = (ss_ring){body->positions[found->source], .parent = SS_NONE, .rival = SS_NONE};
    for (uint32_t r = 1; r < up->count; r++) {
        const uint32_t floor = floors[ss_sets_find(up->pieces, (uint32_t)body->count + r)];
        rings[r] = up->drafts[r].ring;
        rings[r].parent = floors[ss_sets_find(up->pieces, up->drafts[r].below)];
        rings[r].rival = floor == r ? SS_NONE : floor;
    }
    for (uint32_t i = 0; i < body->count; i++) {
        reeb->ring_of[i] = floors[ss_sets_find(up->pieces, i)];
        rings[reeb->ring_of[i]].area += body->areas[i];
    }
    for (size_t k = 0; k < found->count; k++) {
        const uint32_t end = found->ends[k].surfel;
        rings[up->count + k] = (ss_ring){body->positions[end], .depth = found->distances[end],
                                         .parent = reeb->ring_of[end], .rival = SS_NONE};
    }
    reeb->end_count = found->count;
    reeb->ring_count = up->count + found->count;
    for (size_t r = 0; r < reeb->ring_count; r++)
        rings[r].branch = rings[r].bone = SS_NONE;
    return SS_OK;
}

ss_status ss_build_reeb(ss_job *job, ss_arena *arena, const ss_body *body,
                        const ss_extremities *found, float *heights, ss_reeb *reeb) {
    sweep up = {.arena = arena, .body = body, .distances = found->distances};
    uint32_t *order;
    SS_TRY(ss_flood(arena, body, found->source, heights, &order));
    SS_ALLOC(arena, up.levels, body->count);
    SS_ALLOC(arena, up.sets, body->count);
    SS_ALLOC(arena, up.numbers, body->count);
    SS_ALLOC(arena, up.crossings, body->graph.starts[body->count] / 2);
    SS_TRY(make_room(&up, 4 * (size_t)SS_LEVELS));
    up.count = 1;
    SS_TRY(sweep_up(job, &up, heights, order));
    return link_rings(&up, found, reeb);
}
