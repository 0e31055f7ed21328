// Rasterises the labels into UV space, and numbers a mesh's loose parts.
#include "paint/label_map.h"

#include "bake/texels.h"
#include "geometry/sets.h"
#include "paint/gaps.h"

enum { POLL_EVERY = 1 << 16 };
static const double MAX_TEXELS = 1e9, FURTHEST_UV = 1e6;

typedef struct {
    const ss_label_weights *input;
    const ss_gaps *gaps; // NULL: blocks touch
    size_t size;
    int32_t *image;
    uint32_t triangle;
    ss_triangle_labels labelled;
    ss_gap_patch patch;
} painter;

static int32_t label_of(const painter *p, const float at[2]) {
    const vec3s weights = {{1 - at[0] - at[1], at[0], at[1]}};
    const int32_t label = ss_label_argmax(&p->labelled, weights);
    if (!p->gaps || label < 0) return label;
    const vec3s point = ss_gaps_point(p->gaps, p->triangle, weights);
    return ss_gap_contains(p->gaps, &p->patch, point) ? SS_LABEL_SOFT : label;
}

static int32_t *texel_at(const painter *p, int64_t x, int64_t y) {
    return p->image + ss_wrap_texel(y, p->size, SS_REPEAT) * p->size +
           ss_wrap_texel(x, p->size, SS_REPEAT);
}

static ss_raster texels_of(const painter *p, size_t triangle) {
    ss_raster texels;
    for (size_t k = 0; k < 3; k++) {
        const vec2s uv = ss_corner_uv(p->input->source, 3 * triangle + k);
        texels.x[k] = uv.x * (double)p->size;
        texels.y[k] = (1 - (double)uv.y) * (double)p->size;
    }
    return texels;
}

static void paint_triangle(painter *p) {
    const ss_raster texels = texels_of(p, p->triangle);
    ss_gather_labels(p->input, p->triangle, &p->labelled);
    if (p->gaps) ss_gaps_patch(p->gaps, p->triangle, &p->patch);
    // A triangle that misses every centre still marks the texel that it lies in.
    int32_t *middle = texel_at(p, (int64_t)floor((texels.x[0] + texels.x[1] + texels.x[2]) / 3),
                               (int64_t)floor((texels.y[0] + texels.y[1] + texels.y[2]) / 3));
    if (*middle == SS_LABEL_UNUSED) *middle = label_of(p, (float[]){1.0F / 3, 1.0F / 3});
    if (ss_raster_area(&texels) == 0) return;
    const ss_span rows = ss_raster_rows(&texels);
    for (int64_t y = rows.begin; y < rows.end; y++) {
        const ss_span columns = ss_raster_columns(&texels, y);
        for (int64_t x = columns.begin; x < columns.end; x++) {
            float at[2];
            ss_raster_weights(&texels, (double)x + 0.5, (double)y + 0.5, at);
            *texel_at(p, x, y) = label_of(p, at);
        }
    }
}

static ss_status check(ss_job *job, const painter *p) {
    const ss_source *source = p->input->source;
    if (p->input->width < 1 || p->input->width > SS_MAX_LABEL_WIDTH)
        return SS_FAIL(job, SS_BAD_INPUT, "a row must hold 1 to %d labels", SS_MAX_LABEL_WIDTH);
    for (size_t corner = 0; corner < 3 * source->face_count; corner++) {
        const vec2s uv = ss_corner_uv(source, corner);
        if (!(fabsf(uv.x) < FURTHEST_UV && fabsf(uv.y) < FURTHEST_UV))
            return SS_FAIL(job, SS_BAD_INPUT, "the UVs are not finite, or far outside 0 to 1");
        if (source->faces[corner] >= source->vertex_count)
            return SS_FAIL(job, SS_BAD_INPUT, "faces holds an index that is out of range");
    }
    double work = 0;
    for (size_t triangle = 0; triangle < source->face_count; triangle++) {
        const ss_raster texels = texels_of(p, triangle);
        const ss_span rows = ss_raster_rows(&texels);
        work += fabs(ss_raster_area(&texels)) / 2 + (double)(rows.end - rows.begin);
    }
    if (work > MAX_TEXELS)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the UVs repeat the map many times over; unwrap the mesh into 0 to 1");
    return SS_OK;
}

ss_status ss_paint_label_map(ss_job *job, const ss_label_weights *input, double gap, size_t size,
                             int32_t *image) {
    SS_SCRATCH(scratch);
    ss_gaps gaps;
    painter p = {.input = input, .size = size, .image = image};
    SS_TRY(check(job, &p));
    if (gap > 0) {
        SS_TRY(ss_gaps_find(job, scratch, input, gap, &gaps));
        p.gaps = &gaps;
    }
    for (size_t i = 0; i < size * size; i++)
        image[i] = SS_LABEL_UNUSED;
    for (p.triangle = 0; p.triangle < input->source->face_count; p.triangle++) {
        if (p.triangle % POLL_EVERY == 0) SS_TRY(ss_job_poll(job));
        paint_triangle(&p);
    }
    return SS_OK;
}

ss_status ss_loose_parts(ss_job *job, const ss_source *source, int32_t *parts) {
    SS_SCRATCH(scratch);
    ss_surface surface;
    uint32_t *sets;
    int32_t *numbers, count = 0;
    SS_TRY(ss_surface_build(job, scratch, source, &surface));
    SS_TRY(ss_sets_new(scratch, source->vertex_count, &sets));
    SS_ALLOC(scratch, numbers, source->vertex_count);
    for (uint32_t half = 0; half < 3 * source->face_count; half++)
        ss_sets_join(sets, surface.corners[half], ss_edge_end(&surface, half));
    for (size_t triangle = 0; triangle < source->face_count; triangle++)
        numbers[ss_sets_find(sets, surface.corners[3 * triangle])] = 1;
    for (size_t vertex = 0; vertex < source->vertex_count; vertex++)
        if (numbers[vertex]) numbers[vertex] = count++;
    for (size_t triangle = 0; triangle < source->face_count; triangle++)
        parts[triangle] = numbers[ss_sets_find(sets, surface.corners[3 * triangle])];
    return SS_OK;
}
