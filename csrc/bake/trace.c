// Joins the samples by following each grid plane's curve over the source's own triangles. Surfaces
// that only come close, such as lips, are therefore never joined.
//
// Curves run forward with the higher side of their plane on the left. Joining every sample to the
// next on each of its curves fills each slot once, so threads never write the same one.
#include "bake/sampler.h"

#include "base/parallel.h"

#include <string.h>

static void join_slots(uint32_t *joins, uint32_t a, uint32_t b) {
    joins[a] = b;
    joins[b] = a;
}

// The slot by which a hit's curve in a plane of `axis` leaves; it arrives by the one across.
static uint32_t forward_slot(const ss_grid_triangle *triangle, int ray_axis, int axis) {
    if (axis == (ray_axis + 1) % 3) return 0;
    return triangle->normal[ray_axis] > 0 ? 1 : 3;
}

static uint32_t hit_at(const ss_sampler *sampler, const ss_grid_triangle *triangle, size_t index,
                       int ray_axis, const int32_t planes[3]) {
    const int across = (ray_axis + 1) % 3, along = (ray_axis + 2) % 3;
    int32_t cells[2];
    ss_cell_range(&sampler->grid, triangle, across, cells);
    const size_t row = sampler->first_rows[3 * index + ray_axis] + (planes[across] - cells[0] - 1);
    return sampler->first_hits[row] + (uint32_t)(planes[along] - sampler->first_columns[row]);
}

// The slot at which the curve next meets a sample, once it has come to the end of a triangle at the
// edge `half`, or to its start if it is `entering`. at[axis] is the curve's plane, and the other
// two are the square of that plane that it is in.
static uint32_t follow(const ss_sampler *sampler, uint32_t half, bool entering, int axis,
                       const int32_t at[3]) {
    const ss_grid *grid = &sampler->grid;
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    for (;; entering = false) {
        if (!entering && sampler->cut[half]) {
            const size_t found = ss_search_keyed(sampler->crossings, sampler->crossing_count,
                                                 ss_crossing_key(half, axis, at[axis]));
            return 4 * sampler->crossings[found].value + SS_INWARD;
        }
        const uint32_t index = (entering ? half : grid->surface->opposite[half]) / 3;
        const ss_grid_triangle triangle = ss_grid_triangle_at(grid, index);
        const int k = ss_edge_through(grid, &triangle, axis, at[axis], true);
        const ss_fixed *a = triangle.corners[k], *b = triangle.corners[(k + 1) % 3];
        const int step_u = ss_sign(ss_crossing_cell(grid, a, b, axis, at[axis], u) - at[u]);
        const int step_v = ss_sign(ss_crossing_cell(grid, a, b, axis, at[axis], v) - at[v]);
        if (step_u || step_v) {
            int32_t corner[3] = {at[0], at[1], at[2]};
            corner[u] += step_u > 0;
            corner[v] += step_v > 0;
            const bool u_first =
                !step_v ||
                (step_u && (ss_height_of(grid, &triangle, corner) > 0) == (step_u != step_v));
            const int ray_axis = u_first ? v : u;
            return 4 * hit_at(sampler, &triangle, index, ray_axis, corner) +
                   (forward_slot(&triangle, ray_axis, axis) ^ 2);
        }
        half = 3 * index + (uint32_t)k;
    }
}

// What the curves in the planes of one axis share within a triangle. Rays along v hit a curve where
// it crosses a plane of u, all in one row; rays along u hit it in one column of their rows.
typedef struct {
    int axis, u, v;
    __int128 climbs[2];   // of the height, for a cell along u and along v
    uint32_t forward[2];  // the slots, for a crossing of u and of v
    int64_t row_of_plane; // add a plane of v to get the row of the rays along u
} crossing_rules;

// Walks from the square `at` to the square `exit`, as Bresenham's line does, and joins the samples
// that it passes. Returns the forward slot of the last.
static uint32_t join_within(const ss_sampler *sampler, const ss_grid_triangle *triangle, size_t row,
                            const crossing_rules *rules, const int32_t at[3],
                            const int32_t exit[3]) {
    const int u = rules->u, v = rules->v;
    const int32_t step_u = exit[u] > at[u] ? 1 : -1, step_v = exit[v] > at[v] ? 1 : -1;
    int32_t left_u = abs(exit[u] - at[u]), left_v = abs(exit[v] - at[v]);
    int32_t corner[3] = {at[0], at[1], at[2]};
    corner[u] += step_u > 0;
    corner[v] += step_v > 0;
    // Signed so that a plane of u comes first while the height is negative.
    const int sign = step_u * step_v;
    __int128 height = sign * ss_height_of(&sampler->grid, triangle, corner);
    const __int128 climbs[2] = {step_v * rules->climbs[0], step_u * rules->climbs[1]};
    uint32_t in_row =
        sampler->first_hits[row] + (uint32_t)(corner[u] - sampler->first_columns[row]);
    int64_t other_row = rules->row_of_plane + corner[v];
    uint32_t *joins = sampler->samples->joins, last = SS_NONE;
    for (int32_t left = left_u + left_v; left > 0; left--) {
        // Arithmetic in place of branches, which a slanted line would mispredict.
        const int32_t crosses_v = (left_v > 0) & ((left_u == 0) | (height >= 0));
        const int64_t safe_row = other_row & -(int64_t)crosses_v;
        const uint32_t hits[2] = {
            in_row, sampler->first_hits[safe_row] +
                        (uint32_t)(at[rules->axis] - sampler->first_columns[safe_row])};
        const uint32_t slot = 4 * hits[crosses_v] + rules->forward[crosses_v];
        if (last != SS_NONE) join_slots(joins, last, slot ^ 2);
        last = slot;
        height += climbs[crosses_v];
        left_u -= 1 - crosses_v;
        left_v -= crosses_v;
        in_row += (uint32_t)(step_u & (crosses_v - 1));
        other_row += step_v & -crosses_v;
    }
    return last;
}

// A row's plane cuts its triangle in one piece of curve.
static void trace_rows(ss_sampler *sampler, const ss_rows *rows) {
    const ss_grid *grid = &sampler->grid;
    const ss_grid_triangle *triangle = &rows->triangle;
    const uint32_t *first_rows = sampler->first_rows + 3 * (size_t)rows->triangle_index;
    const int v = rows->axis, axis = (v + 1) % 3, u = (v + 2) % 3;
    if (!ss_has_hits(sampler, rows->begin, rows->end) &&
        !ss_has_hits(sampler, first_rows[u], first_rows[u + 1]))
        return;
    int32_t cells[2];
    ss_cell_range(grid, triangle, v, cells);
    const int64_t steps = (int64_t)2 << grid->bits;
    const crossing_rules rules = {
        axis,
        u,
        v,
        {(__int128)triangle->normal[u] * steps, (__int128)triangle->normal[v] * steps},
        {forward_slot(triangle, v, axis), forward_slot(triangle, u, axis)},
        (int64_t)first_rows[u] - cells[0] - 1};
    const ss_slicing along_u = ss_slice_triangle(grid, triangle, axis, u);
    const ss_slicing along_v = ss_slice_triangle(grid, triangle, axis, v);
    int32_t plane = rows->plane;
    for (size_t row = rows->begin; row < rows->end; row++, plane++) {
        const int bent = 1 + (plane > along_u.middle);
        const int sides[2] = {along_u.first_rises ? bent : 0, along_u.first_rises ? 0 : bent};
        int32_t ends[2][3];
        for (int k = 0; k < 2; k++) {
            ends[k][axis] = plane;
            ends[k][u] = ss_cell_at(&along_u.sides[sides[k]], plane);
            ends[k][v] = ss_cell_at(&along_v.sides[sides[k]], plane);
        }
        const uint32_t last = join_within(sampler, triangle, row, &rules, ends[0], ends[1]);
        const uint32_t half = 3 * rows->triangle_index + (uint32_t)along_u.edges[sides[1]];
        if (last != SS_NONE)
            join_slots(sampler->samples->joins, last, follow(sampler, half, false, axis, ends[1]));
    }
}

static void trace_from_edges(void *context, size_t begin, size_t end) {
    const ss_sampler *sampler = context;
    for (size_t i = begin; i < end; i++) {
        const ss_crossing crossing = ss_crossing_of(sampler->crossings[i].key);
        const int axis = crossing.axis;
        const ss_grid_triangle triangle = ss_grid_triangle_at(&sampler->grid, crossing.half / 3);
        const ss_fixed *a = triangle.corners[crossing.half % 3];
        const ss_fixed *b = triangle.corners[(crossing.half + 1) % 3];
        if (a->raw[axis] < b->raw[axis]) continue; // the curve ends here
        int32_t square[3] = {0};
        for (int other = 0; other < 3; other++)
            square[other] =
                other == axis ? crossing.plane
                              : ss_crossing_cell(&sampler->grid, a, b, axis, crossing.plane, other);
        join_slots(sampler->samples->joins, 4 * sampler->crossings[i].value + SS_INWARD,
                   follow(sampler, crossing.half, true, axis, square));
    }
}

ss_status ss_join_samples(ss_job *job, ss_arena *arena, ss_sampler *sampler) {
    ss_samples *samples = sampler->samples;
    SS_ALLOC(arena, samples->joins, 4 * samples->count);
    memset(samples->joins + 4 * samples->hit_count, 0xFF,
           4 * (samples->count - samples->hit_count) * sizeof *samples->joins);
    for (uint32_t edge = 0; edge < samples->edge_count; edge++)
        join_slots(samples->joins, 4 * ((uint32_t)samples->hit_count + edge) + SS_ALONG,
                   4 * sampler->onward[edge] + SS_BACK);
    SS_TRY(ss_each_row(job, sampler, trace_rows));
    return ss_parallel_job(job, sampler->crossing_count, 4096, trace_from_edges, sampler);
}
