// Small discs along borders and creases, which keep outlines crisp. An edge is sampled where it
// crosses the grid's planes, and in between; each triangle on it gets its own copy of the samples.
#include "bake/sampler.h"

// All in spacings.
static const float LONGEST_STEP = 0.5F;
static const float STEP_WORTH_A_VERTEX = 0.2F;
// Shorter creases and borders are roughness and pinholes, which whole discs cover.
static const float SHORTEST_OUTLINE = 2;

typedef struct {
    float along; // from 0 to 1
    int axis;    // of the plane that it lies on, or -1
    int32_t plane;
} stop;

// The planes that an edge crosses, in their exact order.
typedef struct {
    const ss_grid *grid;
    const ss_fixed *from, *to;
    int32_t cells[3], last_cells[3];
} edge_walk;

static int32_t next_plane(const edge_walk *walk, int axis) {
    return walk->cells[axis] + (walk->last_cells[axis] > walk->cells[axis]);
}

// Gives the edge's far end, with no axis, once no plane is left.
static stop next_crossing(edge_walk *walk) {
    int first = -1;
    for (int axis = 0; axis < 3; axis++) {
        if (walk->cells[axis] == walk->last_cells[axis]) continue;
        if (first < 0 || ss_crossing_cell(walk->grid, walk->from, walk->to, first,
                                          next_plane(walk, first), axis) != walk->cells[axis])
            first = axis;
    }
    if (first < 0) return (stop){1, -1, 0};
    const int32_t plane = next_plane(walk, first), start = walk->from->raw[first];
    walk->cells[first] += ss_sign(walk->last_cells[first] - walk->cells[first]);
    const double along = (double)(((int64_t)plane << walk->grid->bits) - start) /
                         (double)(walk->to->raw[first] - start);
    return (stop){(float)along, first, plane};
}

// Lists the stops of an edge, without its ends, into `stops` unless that is NULL, and marks the far
// end if it is needed. `since` is the distance along the chain from the last sample.
static size_t list_stops(ss_sampler *sampler, uint32_t from, uint32_t to, bool outlined,
                         float *since, stop *stops) {
    const ss_grid *grid = &sampler->grid;
    edge_walk walk = {grid, &grid->fixed[from], &grid->fixed[to], {0}, {0}};
    for (int axis = 0; axis < 3; axis++) {
        walk.cells[axis] = ss_cell_of(grid, walk.from, axis);
        walk.last_cells[axis] = ss_cell_of(grid, walk.to, axis);
    }
    const float length = v3_distance(grid->vertices[from], grid->vertices[to]);
    size_t count = 0;
    for (float along = 0;; count++) {
        const stop next = next_crossing(&walk);
        const float gap = *since + (next.along - along) * length;
        // The margin keeps rounding from splitting a gap of exactly two steps in three.
        const int steps = outlined && length > 0 ? 1 + (int)(gap / (1.01F * LONGEST_STEP)) : 1;
        for (int k = steps - 1; k > 0; k--, count++) {
            const float back = gap * (float)k / (float)steps / length;
            if (stops) stops[count] = (stop){fmaxf(next.along - back, 0), -1, 0};
        }
        if (next.axis < 0) {
            *since = gap / (float)steps;
            if (outlined && (*since > STEP_WORTH_A_VERTEX || length > LONGEST_STEP)) {
                sampler->kept[to] = true;
                *since = 0;
            }
            return count;
        }
        if (stops) stops[count] = next;
        along = next.along;
        *since = 0;
    }
}

static bool is_outlined(const ss_sampler *sampler, const ss_chain *chain) {
    return chain->length * sampler->grid.surface->size >= SHORTEST_OUTLINE * sampler->grid.spacing;
}

ss_status ss_count_edge_samples(ss_arena *scratch, ss_sampler *sampler) {
    const ss_surface *surface = sampler->grid.surface;
    const size_t halves = 3 * surface->source->face_count;
    SS_ALLOC(scratch, sampler->cut, halves);
    SS_ALLOC(scratch, sampler->kept, surface->source->vertex_count);
    SS_ALLOC(scratch, sampler->first_on, halves + 1);
    for (const ss_chain *chain = surface->chains; chain < surface->chains + surface->chain_count;
         chain++) {
        const bool outlined = is_outlined(sampler, chain);
        if (chain->crease && !outlined) continue;
        uint32_t from = chain->first_vertex;
        float since = 0;
        sampler->kept[from] |= outlined;
        for (uint32_t i = chain->begin; i < chain->end; i++) {
            uint32_t half = surface->chain_edges[i];
            const uint32_t to = ss_other_end(surface, half, from);
            const size_t stops = list_stops(sampler, from, to, outlined, &since, NULL);
            for (; !sampler->cut[half]; half = surface->ring[half]) {
                sampler->cut[half] = true;
                sampler->first_on[half] = (uint32_t)stops;
            }
            from = to;
        }
        sampler->kept[from] |= outlined;
    }
    size_t count = 0;
    for (size_t half = 0; half < halves; half++) {
        const size_t on_edge = sampler->cut[half]
                                   ? sampler->first_on[half] + sampler->kept[surface->corners[half]]
                                   : 0;
        sampler->first_on[half] = (uint32_t)(sampler->samples->hit_count + count);
        if (on_edge) sampler->part_sampled[surface->parts[half / 3]] = true;
        count += on_edge;
    }
    sampler->first_on[halves] = (uint32_t)(sampler->samples->hit_count + count);
    sampler->samples->edge_count = count;
    return SS_OK;
}

// `twin` is a sample that already stands at this place, or SS_NONE.
static void place_on_edge(ss_sampler *sampler, uint32_t sample, uint32_t half, float along,
                          uint32_t twin) {
    ss_samples *samples = sampler->samples;
    ss_place_edge_point(sampler, sample, (ss_edge_point){half, along});
    samples->radii[sample] = SS_OVERHANG;
    uint32_t *twins = samples->twins;
    twins[sample - samples->hit_count] =
        twin == SS_NONE ? sample : twins[twin - samples->hit_count];
    if (twin == SS_NONE) return;
    twins[twin - samples->hit_count] = sample;
    samples->positions[sample] = samples->positions[twin];
}

static void place_stops(ss_sampler *sampler, uint32_t first_half, uint32_t from, const stop *stops,
                        size_t count, bool outlined) {
    const ss_surface *surface = sampler->grid.surface;
    for (uint32_t k = 0; k < count; k++) {
        uint32_t half = first_half, twin = SS_NONE;
        do {
            const bool forward = surface->corners[half] == from;
            const uint32_t sample = sampler->first_on[half + 1] - (forward ? count - k : k + 1);
            place_on_edge(sampler, sample, half, forward ? stops[k].along : 1 - stops[k].along,
                          twin);
            if (!outlined) sampler->samples->radii[sample] = 1;
            if (stops[k].axis >= 0)
                sampler->crossings[sampler->crossing_count++] =
                    (ss_keyed){ss_crossing_key(half, stops[k].axis, stops[k].plane), sample};
            twin = sample;
            half = surface->ring[half];
        } while (half != first_half);
    }
}

// The first sample after those of `half`, along the outline of its side of the cut.
static uint32_t first_after(const ss_sampler *sampler, uint32_t half) {
    do {
        half = ss_next_corner(half);
        while (!sampler->cut[half])
            half = ss_next_corner(sampler->grid.surface->opposite[half]);
    } while (sampler->first_on[half] == sampler->first_on[half + 1]);
    return sampler->first_on[half];
}

ss_status ss_place_edge_samples(ss_arena *scratch, ss_sampler *sampler) {
    const ss_surface *surface = sampler->grid.surface;
    const size_t halves = 3 * surface->source->face_count;
    stop *stops;
    uint32_t *at_vertex; // one more than the latest sample there
    SS_ALLOC(scratch, stops, sampler->samples->edge_count);
    SS_ALLOC(scratch, at_vertex, surface->source->vertex_count);
    SS_ALLOC(scratch, sampler->onward, sampler->samples->edge_count);
    SS_ALLOC(scratch, sampler->crossings, sampler->samples->edge_count);
    for (const ss_chain *chain = surface->chains; chain < surface->chains + surface->chain_count;
         chain++) {
        const bool outlined = is_outlined(sampler, chain);
        if (chain->crease && !outlined) continue;
        uint32_t from = chain->first_vertex;
        float since = 0;
        for (uint32_t i = chain->begin; i < chain->end; i++) {
            const uint32_t half = surface->chain_edges[i], to = ss_other_end(surface, half, from);
            place_stops(sampler, half, from, stops,
                        list_stops(sampler, from, to, outlined, &since, stops), outlined);
            from = to;
        }
    }
    for (uint32_t half = 0; half < halves; half++) {
        const uint32_t vertex = surface->corners[half];
        if (!sampler->cut[half] || !sampler->kept[vertex]) continue;
        place_on_edge(sampler, sampler->first_on[half], half, 0, at_vertex[vertex] - 1);
        at_vertex[vertex] = sampler->first_on[half] + 1;
    }
    for (uint32_t half = 0; half < halves; half++) {
        const uint32_t end = sampler->first_on[half + 1];
        for (uint32_t sample = sampler->first_on[half]; sample < end; sample++)
            sampler->onward[sample - sampler->samples->hit_count] =
                sample + 1 < end ? sample + 1 : first_after(sampler, half);
    }
    return ss_sort_keyed(sampler->crossings, sampler->crossing_count);
}
