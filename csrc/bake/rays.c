// The hits of the axis-parallel rays: each triangle is rasterised three times.
#include "bake/sampler.h"

#include "base/cpu.h"
#include "base/parallel.h"

enum { MAX_ROWS_PER_TURN = 2048, HITS_PER_TURN = 8192, SHORT_ROW = 8 };

typedef struct {
    ss_sampler *sampler;
    ss_rows_fn *work;
} row_loop;

static void visit_rows(void *context, size_t begin, size_t end) {
    const row_loop *loop = context;
    const ss_sampler *sampler = loop->sampler;
    size_t sweep = ss_search_starts(sampler->first_rows, 0,
                                    3 * sampler->grid.surface->source->face_count, begin);
    ss_rows rows = {.triangle_index = (uint32_t)(sweep / 3),
                    .triangle = ss_grid_triangle_at(&sampler->grid, sweep / 3),
                    .end = begin,
                    .end_of_turn = end};
    for (; rows.end < end; sweep++) {
        if (sampler->first_rows[sweep + 1] <= rows.end) continue;
        if (rows.triangle_index != sweep / 3) {
            rows.triangle_index = (uint32_t)(sweep / 3);
            rows.triangle = ss_grid_triangle_at(&sampler->grid, sweep / 3);
        }
        rows.axis = (int)(sweep % 3);
        int32_t cells[2];
        ss_cell_range(&sampler->grid, &rows.triangle, (rows.axis + 1) % 3, cells);
        rows.begin = rows.end;
        rows.end = sampler->first_rows[sweep + 1] < end ? sampler->first_rows[sweep + 1] : end;
        rows.plane = cells[0] + 1 + (int32_t)(rows.begin - sampler->first_rows[sweep]);
        loop->work(loop->sampler, &rows);
    }
}

ss_status ss_each_row(ss_job *job, ss_sampler *sampler, ss_rows_fn *work) {
    const size_t grain = 1 + HITS_PER_TURN * sampler->row_count / (sampler->samples->hit_count + 1);
    return ss_parallel_job(job, sampler->row_count,
                           grain < MAX_ROWS_PER_TURN ? grain : MAX_ROWS_PER_TURN, visit_rows,
                           &(row_loop){sampler, work});
}

static void measure_rows(ss_sampler *sampler, const ss_rows *rows) {
    if (rows->triangle.normal[rows->axis] == 0) return;
    const ss_grid *grid = &sampler->grid;
    const int across = (rows->axis + 1) % 3, along = (rows->axis + 2) % 3;
    const ss_slicing slicing = ss_slice_triangle(grid, &rows->triangle, across, along);
    int32_t plane = rows->plane;
    for (size_t row = rows->begin; row < rows->end; row++, plane++) {
        const int32_t a = ss_cell_at(&slicing.sides[0], plane);
        const int32_t b = ss_cell_at(&slicing.sides[1 + (plane > slicing.middle)], plane);
        sampler->first_columns[row] = 1 + (a < b ? a : b);
        sampler->first_hits[row] = (uint32_t)abs(a - b);
    }
}

static void count_rows(void *context, size_t begin, size_t end) {
    const ss_sampler *sampler = context;
    for (size_t t = begin; t < end; t++) {
        if (sampler->grid.surface->parts[t] == SS_NONE) continue;
        const ss_grid_triangle triangle = ss_grid_triangle_at(&sampler->grid, t);
        for (int axis = 0; axis < 3; axis++) {
            int32_t cells[2];
            ss_cell_range(&sampler->grid, &triangle, (axis + 1) % 3, cells);
            sampler->first_rows[3 * t + axis + 1] = (uint32_t)(cells[1] - cells[0]);
        }
    }
}

static ss_status lay_out_rows(ss_job *job, ss_arena *scratch, ss_sampler *sampler) {
    const size_t triangles = sampler->grid.surface->source->face_count;
    SS_ALLOC(scratch, sampler->first_rows, 3 * triangles + 1);
    SS_TRY(ss_parallel_job(job, triangles, 16384, count_rows, sampler));
    size_t rows = 0;
    for (size_t sweep = 1; sweep <= 3 * triangles; sweep++) {
        rows += sampler->first_rows[sweep];
        sampler->first_rows[sweep] = (uint32_t)rows;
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
    sampler->samples->hit_count = 0;
    SS_TRY(ss_each_row(job, sampler, measure_rows));
    size_t hits = 0;
    for (size_t row = 0; row <= sampler->row_count; row++) {
        const uint32_t in_row = sampler->first_hits[row];
        sampler->first_hits[row] = (uint32_t)hits;
        hits += in_row;
    }
    sampler->samples->hit_count = hits;
    const ss_surface *surface = sampler->grid.surface;
    for (size_t t = 0; t < surface->source->face_count; t++)
        if (ss_has_hits(sampler, sampler->first_rows[3 * t], sampler->first_rows[3 * t + 3]))
            sampler->part_sampled[surface->parts[t]] = true;
    return SS_OK;
}

static inline void weigh_row(vec2s *weights, int count, vec2s first, vec2s step) {
    for (int k = 0; k < count; k++) {
        weights[k].x = first.x + (float)k * step.x;
        weights[k].y = first.y + (float)k * step.y;
    }
}

// A triangle's corner normals all lean to one side of it, so no blend of them is near zero.
SS_ALSO_AVX2 static void interpolate(const vec3s corners[3], const vec3s corner_normals[3],
                                     const float *restrict weights, size_t count,
                                     float *restrict positions, float *restrict normals) {
    const vec3s p = corners[0], pu = v3_sub(corners[1], p), pv = v3_sub(corners[2], p);
    const vec3s n = corner_normals[0], nu = v3_sub(corner_normals[1], n),
                nv = v3_sub(corner_normals[2], n);
    for (size_t i = 0; i < count; i++) {
        const float u = weights[2 * i], v = weights[2 * i + 1];
        positions[3 * i] = p.x + pu.x * u + pv.x * v;
        positions[3 * i + 1] = p.y + pu.y * u + pv.y * v;
        positions[3 * i + 2] = p.z + pu.z * u + pv.z * v;
        const float x = n.x + nu.x * u + nv.x * v, y = n.y + nu.y * u + nv.y * v,
                    z = n.z + nu.z * u + nv.z * v, scale = 1 / sqrtf(x * x + y * y + z * z);
        normals[3 * i] = x * scale;
        normals[3 * i + 1] = y * scale;
        normals[3 * i + 2] = z * scale;
    }
}

static void weigh_rows(const ss_sampler *sampler, const ss_rows *rows) {
    const int across = (rows->axis + 1) % 3, along = (rows->axis + 2) % 3;
    const int32_t *a = rows->triangle.corners[0]->raw, *b = rows->triangle.corners[1]->raw,
                  *c = rows->triangle.corners[2]->raw;
    const int64_t unit = (int64_t)1 << sampler->grid.bits;
    const int64_t bx = b[across] - a[across], by = b[along] - a[along];
    const int64_t cx = c[across] - a[across], cy = c[along] - a[along];
    const double scale = 1 / (double)rows->triangle.normal[rows->axis];
    const vec2s step = {
        {(float)((double)(-unit * cx) * scale), (float)((double)(unit * bx) * scale)}};
    const size_t last = sampler->first_hits[rows->end_of_turn];
    int64_t x = rows->plane * unit - a[across];
    for (size_t row = rows->begin; row < rows->end; row++, x += unit) {
        const int64_t y = sampler->first_columns[row] * unit - a[along];
        const vec2s first = {{(float)((double)(x * cy - y * cx) * scale),
                              (float)((double)(y * bx - x * by) * scale)}};
        const size_t hit = sampler->first_hits[row], count = sampler->first_hits[row + 1] - hit;
        // Too many are cheaper than a mispredicted loop, and the next row writes over them.
        if (count <= SHORT_ROW && hit + SHORT_ROW <= last)
            weigh_row(sampler->samples->weights + hit, SHORT_ROW, first, step);
        else
            weigh_row(sampler->samples->weights + hit, (int)count, first, step);
    }
}

static void place_rows(ss_sampler *sampler, const ss_rows *rows) {
    const size_t begin = sampler->first_hits[rows->begin], end = sampler->first_hits[rows->end];
    if (begin == end) return;
    weigh_rows(sampler, rows);
    const ss_samples *samples = sampler->samples;
    const uint32_t triangle = rows->triangle_index;
    const uint32_t *corners = sampler->grid.surface->corners + 3 * (size_t)triangle;
    const vec3s *vertices = sampler->grid.vertices;
    interpolate((vec3s[]){vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]},
                sampler->grid.surface->normals + 3 * (size_t)triangle,
                (const float *)(samples->weights + begin), end - begin,
                (float *)(samples->positions + begin), (float *)(samples->normals + begin));
    for (size_t hit = begin; hit < end; hit++) {
        samples->radii[hit] = 1;
        samples->triangles[hit] = triangle;
    }
}

ss_status ss_place_hits(ss_job *job, ss_sampler *sampler) {
    return ss_each_row(job, sampler, place_rows);
}
