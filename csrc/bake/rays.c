// The hits of the axis-parallel rays: each triangle is rasterised three times.
#include "bake/sampler.h"

#include "base/parallel.h"

enum { ROWS_PER_RANGE = 512 };

typedef struct {
    ss_sampler *sampler;
    ss_row_fn *work;
} row_loop;

static void visit_rows(void *context, size_t begin, size_t end) {
    const row_loop *loop = context;
    const ss_sampler *sampler = loop->sampler;
    size_t sweep = 0, after = 3 * sampler->grid.surface->source->face_count;
    while (after - sweep > 1) {
        const size_t middle = sweep + (after - sweep) / 2;
        *(sampler->first_rows[middle] <= begin ? &sweep : &after) = middle;
    }
    for (size_t index = begin; index < end; sweep++) {
        if (sampler->first_rows[sweep + 1] <= index) continue;
        ss_row row = {.axis = (int)(sweep % 3),
                      .triangle_index = (uint32_t)(sweep / 3),
                      .triangle = ss_grid_triangle_at(&sampler->grid, sweep / 3)};
        int32_t cells[2];
        ss_cell_range(&sampler->grid, &row.triangle, (row.axis + 1) % 3, cells);
        for (; index < end && index < sampler->first_rows[sweep + 1]; index++) {
            row.index = (uint32_t)index;
            row.plane = cells[0] + 1 + (int32_t)(index - sampler->first_rows[sweep]);
            loop->work(loop->sampler, &row);
        }
    }
}

ss_status ss_each_row(ss_job *job, ss_sampler *sampler, ss_row_fn *work) {
    return ss_parallel_job(job, sampler->row_count, ROWS_PER_RANGE, visit_rows,
                           &(row_loop){sampler, work});
}

static void measure_row(ss_sampler *sampler, const ss_row *row) {
    const int across = (row->axis + 1) % 3, along = (row->axis + 2) % 3;
    int32_t ends[2];
    for (int rising = 0; rising < 2; rising++) {
        const int k = ss_edge_through(&sampler->grid, &row->triangle, across, row->plane, rising);
        ends[rising] =
            ss_crossing_cell(&sampler->grid, row->triangle.corners[k],
                             row->triangle.corners[(k + 1) % 3], across, row->plane, along);
    }
    sampler->first_columns[row->index] = 1 + (ends[0] < ends[1] ? ends[0] : ends[1]);
    sampler->first_hits[row->index] = (uint32_t)abs(ends[0] - ends[1]);
}

static ss_status lay_out_rows(ss_job *job, ss_arena *scratch, ss_sampler *sampler) {
    const ss_surface *surface = sampler->grid.surface;
    const size_t triangles = surface->source->face_count;
    SS_ALLOC(scratch, sampler->first_rows, 3 * triangles + 1);
    size_t rows = 0;
    for (size_t t = 0; t < triangles; t++) {
        const ss_grid_triangle triangle = ss_grid_triangle_at(&sampler->grid, t);
        for (int axis = 0; axis < 3; axis++) {
            int32_t cells[2];
            ss_cell_range(&sampler->grid, &triangle, (axis + 1) % 3, cells);
            if (surface->parts[t] != SS_NONE && triangle.normal[axis] != 0)
                rows += (size_t)(cells[1] - cells[0]);
            sampler->first_rows[3 * t + axis + 1] = (uint32_t)rows;
        }
    }
    sampler->row_count = rows;
    if (rows <= INT32_MAX) return SS_OK;
    return SS_FAIL(job, SS_PAST_LIMIT,
                   "the mesh has too many long, thin triangles for this spacing; use a larger one");
}

ss_status ss_count_hits(ss_job *job, ss_arena *scratch, ss_sampler *sampler) {
    SS_TRY(lay_out_rows(job, scratch, sampler));
    SS_ALLOC(scratch, sampler->first_hits, sampler->row_count + 1);
    SS_ALLOC(scratch, sampler->first_columns, sampler->row_count);
    SS_TRY(ss_each_row(job, sampler, measure_row));
    size_t hits = 0;
    for (size_t row = 0; row <= sampler->row_count; row++) {
        const uint32_t in_row = sampler->first_hits[row];
        sampler->first_hits[row] = (uint32_t)hits;
        hits += in_row;
    }
    sampler->samples->hit_count = hits;
    const ss_surface *surface = sampler->grid.surface;
    for (size_t t = 0; t < surface->source->face_count; t++)
        if (sampler->first_hits[sampler->first_rows[3 * t]] !=
            sampler->first_hits[sampler->first_rows[3 * t + 3]])
            sampler->part_sampled[surface->parts[t]] = true;
    return SS_OK;
}

static void place_row(ss_sampler *sampler, const ss_row *row) {
    const int across = (row->axis + 1) % 3, along = (row->axis + 2) % 3, bits = sampler->grid.bits;
    const int32_t *a = row->triangle.corners[0]->raw, *b = row->triangle.corners[1]->raw,
                  *c = row->triangle.corners[2]->raw;
    const double scale = 1 / (double)row->triangle.normal[row->axis];
    const int64_t x = ((int64_t)row->plane << bits) - a[across];
    int64_t column = sampler->first_columns[row->index];
    for (size_t hit = sampler->first_hits[row->index]; hit < sampler->first_hits[row->index + 1];
         hit++) {
        const int64_t y = (column++ << bits) - a[along];
        const int64_t u = x * (c[along] - a[along]) - y * (c[across] - a[across]);
        const int64_t v = y * (b[across] - a[across]) - x * (b[along] - a[along]);
        ss_place_sample(sampler, hit, row->triangle_index, (float)((double)u * scale),
                        (float)((double)v * scale));
    }
}

ss_status ss_place_hits(ss_job *job, ss_sampler *sampler) {
    return ss_each_row(job, sampler, place_row);
}
