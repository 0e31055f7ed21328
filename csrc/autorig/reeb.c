// One sweep up the sorted surfels builds the Reeb graph, loops and all, in O(n log n).
//
// A fixed number of levels cut the body. The arcs that cross a level fall into contours, which are
// the graph's edges, and the surface between two levels falls into pieces, which are its nodes.
#include "autorig/reeb.h"

#include "geometry/sets.h"

#include <string.h>

typedef struct {
    uint32_t low, high; // surfels
    uint32_t piece;     // that it runs in, below the next level
} crossing;

typedef struct {
    ss_contour contour;
    float weight;
    float spread;
    uint32_t below; // its piece there; the one above has the contour's number, after the surfels'
} contour_sums;

typedef struct {
    ss_arena *arena;
    const ss_body *body;
    const float *distances;
    float *levels; // of each surfel; the cuts are at the whole numbers
    crossing *crossings;
    size_t crossing_count;
    uint32_t *sets, *numbers; // by surfel, for the level at hand
    uint32_t *pieces;         // sets of the surfels, and of the upper sides of the contours
    contour_sums *sums;
    size_t count, room;
} sweep;

static ss_status make_room(sweep *up, size_t more) {
    if (up->count + more <= up->room) return SS_OK;
    const size_t surfels = up->body->count, room = 2 * (up->count + more);
    contour_sums *sums;
    uint32_t *pieces;
    SS_ALLOC(up->arena, sums, room);
    SS_TRY(ss_sets_new(up->arena, surfels + room, &pieces));
    if (up->sums) {
        memcpy(sums, up->sums, up->count * sizeof *sums);
        memcpy(pieces, up->pieces, (surfels + up->count) * sizeof *pieces);
    }
    up->sums = sums;
    up->pieces = pieces;
    up->room = room;
    return SS_OK;
}

// Ends the arcs that do not reach `level`, and sorts the rest into sets by the surfels they share.
static void gather_contours(sweep *up, float level) {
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

static void measure_contour(contour_sums *own) {
    own->contour.weight = own->weight;
    own->contour.radius = sqrtf(own->spread / own->weight);
}

static ss_status cut(sweep *up, float level) {
    const ss_body *body = up->body;
    const size_t first = up->count;
    gather_contours(up, level);
    for (crossing *arc = up->crossings; arc < up->crossings + up->crossing_count; arc++) {
        const float low = up->levels[arc->low],
                    along = (level - low) / (up->levels[arc->high] - low);
        const vec3s from = body->positions[arc->low];
        const vec3s place = v3_madd(from, v3_sub(body->positions[arc->high], from), along);
        uint32_t *number = &up->numbers[ss_sets_find(up->sets, arc->low)];
        if (*number == SS_NONE) {
            SS_TRY(make_room(up, 1));
            *number = (uint32_t)up->count++;
            up->sums[*number].below = arc->piece;
        }
        // Welford's running mean and spread.
        contour_sums *own = &up->sums[*number];
        const float weight = body->areas[arc->low] * body->areas[arc->high];
        const float share = weight / (own->weight += weight);
        const vec3s offset = v3_sub(place, own->contour.center);
        own->contour.center = v3_madd(own->contour.center, offset, share);
        own->spread += weight * (1 - share) * v3_length2(offset);
        own->contour.depth += share * (up->distances[arc->high] - own->contour.depth);
        ss_sets_join(up->pieces, arc->piece, own->below);
        arc->piece = (uint32_t)body->count + *number;
    }
    for (contour_sums *own = up->sums + first; own < up->sums + up->count; own++)
        measure_contour(own);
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

static ss_status link_contours(sweep *up, const ss_extremities *found, ss_reeb *reeb) {
    const ss_body *body = up->body;
    uint32_t *floors; // the widest contour below each piece; at first the source
    SS_ALLOC(up->arena, floors, body->count + up->count);
    SS_ALLOC(up->arena, reeb->contours, up->count + found->count);
    SS_ALLOC(up->arena, reeb->contour_of, body->count);
    for (uint32_t r = 1; r < up->count; r++) {
        uint32_t *floor = &floors[ss_sets_find(up->pieces, (uint32_t)body->count + r)];
        if (!*floor || up->sums[r].weight > up->sums[*floor].weight) *floor = r;
    }
    ss_contour *contours = reeb->contours;
    contours[0] =
        (ss_contour){body->positions[found->source], .parent = SS_NONE, .loop_side = SS_NONE};
    for (uint32_t r = 1; r < up->count; r++) {
        const uint32_t floor = floors[ss_sets_find(up->pieces, (uint32_t)body->count + r)];
        contours[r] = up->sums[r].contour;
        contours[r].parent = floors[ss_sets_find(up->pieces, up->sums[r].below)];
        contours[r].loop_side = floor == r ? SS_NONE : floor;
    }
    for (uint32_t i = 0; i < body->count; i++) {
        reeb->contour_of[i] = floors[ss_sets_find(up->pieces, i)];
        contours[reeb->contour_of[i]].area += body->areas[i];
    }
    for (size_t k = 0; k < found->count; k++) {
        const uint32_t end = found->ends[k].surfel;
        contours[up->count + k] =
            (ss_contour){body->positions[end], .depth = found->distances[end],
                         .parent = reeb->contour_of[end], .loop_side = SS_NONE};
    }
    reeb->end_count = found->count;
    reeb->contour_count = up->count + found->count;
    for (size_t r = 0; r < reeb->contour_count; r++)
        contours[r].branch = contours[r].bone = SS_NONE;
    return SS_OK;
}

ss_status ss_build_reeb(ss_job *job, ss_arena *arena, const ss_body *body,
                        const ss_extremities *found, float *heights, ss_reeb *reeb) {
    sweep up = {.arena = arena, .body = body, .distances = found->distances};
    uint32_t *order;
    SS_TRY(ss_priority_flood(arena, body, found->source, heights, &order));
    SS_ALLOC(arena, up.levels, body->count);
    SS_ALLOC(arena, up.sets, body->count);
    SS_ALLOC(arena, up.numbers, body->count);
    SS_ALLOC(arena, up.crossings, body->graph.starts[body->count] / 2);
    SS_TRY(make_room(&up, 4 * (size_t)SS_LEVELS));
    up.count = 1;
    SS_TRY(sweep_up(job, &up, heights, order));
    return link_contours(&up, found, reeb);
}
