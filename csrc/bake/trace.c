// Joins the samples by following each grid plane's curve over the source's own triangles. Surfaces
// that only come close, such as lips, are therefore never joined.
//
// Curves run forward with the higher side of their plane on the left. Following every curve
// forward from every sample fills each slot once, so threads never write the same one.
#include "bake/sampler.h"

#include "base/parallel.h"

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

// The slot at which the curve next meets a sample. at[axis] is the curve's plane, and the other two
// are the square of that plane that it is in.
static uint32_t follow(const ss_sampler *sampler, ss_grid_triangle triangle, uint32_t index,
                       int axis, const int32_t at[3]) {
    const ss_grid *grid = &sampler->grid;
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    for (;;) {
        const int k = ss_edge_through(grid, &triangle, axis, at[axis], true);
        const ss_fixed *a = triangle.corners[k], *b = triangle.corners[(k + 1) % 3];
        const int step_u = ss_sign(ss_crossing_cell(grid, a, b, axis, at[axis], u) - at[u]);
        const int step_v = ss_sign(ss_crossing_cell(grid, a, b, axis, at[axis], v) - at[v]);
        if (step_u || step_v) {
            int32_t corner[3] = {at[0], at[1], at[2]};
            corner[u] += step_u > 0;
            corner[v] += step_v > 0;
            const bool u_first =
                !step_v || (step_u && ss_side_of(grid, &triangle, corner) * step_u * step_v < 0);
            const int ray_axis = u_first ? v : u;
            return 4 * hit_at(sampler, &triangle, index, ray_axis, corner) +
                   (forward_slot(&triangle, ray_axis, axis) ^ 2);
        }
        const uint32_t half = 3 * index + (uint32_t)k;
        if (sampler->cut[half]) {
            const size_t found = ss_search_keyed(sampler->crossings, sampler->crossing_count,
                                                 ss_crossing_key(half, axis, at[axis]));
            return 4 * sampler->crossings[found].value + SS_INWARD;
        }
        index = grid->surface->opposite[half] / 3;
        triangle = ss_grid_triangle_at(grid, index);
    }
}

static void trace_row(ss_sampler *sampler, const ss_row *row) {
    const ss_grid_triangle *triangle = &row->triangle;
    const int ray = row->axis, across = (ray + 1) % 3, along = (ray + 2) % 3;
    const int facing = ss_sign(triangle->normal[ray]);
    int32_t at[3] = {0};
    at[across] = row->plane;
    at[along] = sampler->first_columns[row->index];
    for (uint32_t hit = sampler->first_hits[row->index]; hit < sampler->first_hits[row->index + 1];
         hit++, at[along]++) {
        // The rounded position is only a first guess at the cell that the ray stops in.
        at[ray] = (int32_t)sampler->samples->positions[hit].raw[ray] + 1;
        while (ss_side_of(&sampler->grid, triangle, at) != facing)
            at[ray]++;
        do
            at[ray]--;
        while (ss_side_of(&sampler->grid, triangle, at) == facing);

        for (int turn = 0; turn < 2; turn++) {
            const int axis = turn ? along : across;
            int32_t square[3] = {at[0], at[1], at[2]};
            square[turn ? across : along] -= (facing > 0) != turn;
            ss_join_slots(sampler->samples, 4 * hit + forward_slot(triangle, ray, axis),
                          follow(sampler, *triangle, row->triangle_index, axis, square));
        }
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
        ss_join_slots(sampler->samples, 4 * sampler->crossings[i].value + SS_INWARD,
                      follow(sampler, triangle, crossing.half / 3, axis, square));
    }
}

ss_status ss_trace(ss_job *job, ss_sampler *sampler) {
    SS_TRY(ss_each_row(job, sampler, trace_row));
    return ss_parallel_job(job, sampler->crossing_count, 4096, trace_from_edges, sampler);
}
