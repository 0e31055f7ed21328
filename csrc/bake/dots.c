// Finds the softness map's dots by flood fill in the image, so that those smaller than the spacing
// count too, and integrates each over the surface.
#include "bake/features.h"

#include "bake/texels.h"
#include "base/sort.h"
#include "geometry/sets.h"

// Ink is the distance from white, in levels.
enum { FAINTEST_INK = 16, STRONGEST_RINGING = 64, RINGING_TEXELS = 8 };
static const uint32_t HALO = UINT32_MAX;
static const double MAX_TEXELS = 4e9;

static int ink_of(const uint8_t *rgba) {
    return ss_rgb_distance((ss_rgb){{rgba[0], rgba[1], rgba[2]}}, SS_WHITE) * rgba[3] / 255;
}

typedef struct {
    const ss_image *image;
    const float (*uv_transform)[3];
    uint32_t *dot_ids; // for each texel: 0, HALO, or one more than its dot
    uint32_t *queue;
} dot_map;

// The texels within `radius` of one, as spans of columns and rows.
static void around(const ss_image *image, uint32_t texel, int64_t radius, ss_span spans[2]) {
    const int64_t at[2] = {(int64_t)(texel % image->width), (int64_t)(texel / image->width)};
    const size_t size[2] = {image->width, image->height};
    for (int axis = 0; axis < 2; axis++)
        spans[axis] =
            (ss_span){(int64_t)ss_wrap_texel(at[axis] - radius, size[axis], SS_CLAMP),
                      (int64_t)ss_wrap_texel(at[axis] + radius, size[axis], SS_CLAMP) + 1};
}

// The blurred skirt of a stronger dot, or JPEG's ringing near one.
static bool is_halo(const dot_map *map, uint32_t texel, int ink) {
    const ss_image *image = map->image;
    for (int pass = 0; pass < (ink <= STRONGEST_RINGING ? 2 : 1); pass++) {
        ss_span spans[2];
        around(image, texel, pass ? RINGING_TEXELS : 1, spans);
        for (int64_t y = spans[1].begin; y < spans[1].end; y++) {
            for (int64_t x = spans[0].begin; x < spans[0].end; x++) {
                const size_t other = (size_t)y * image->width + (size_t)x;
                if (map->dot_ids[other] && (!pass || ink_of(image->pixels + 4 * other) >= 3 * ink))
                    return true;
            }
        }
    }
    return false;
}

// Claims the texels down to half the peak's ink, and returns the median colour of the core.
static ss_rgb flood_dot(const dot_map *map, uint32_t peak, uint32_t dot_id) {
    const ss_image *image = map->image;
    const int peak_ink = ink_of(image->pixels + 4 * (size_t)peak);
    uint32_t histograms[3][256] = {0}, core = 0;
    map->queue[0] = peak;
    map->dot_ids[peak] = dot_id;
    for (size_t i = 0, count = 1; i < count; i++) {
        const uint8_t *pixel = image->pixels + 4 * (size_t)map->queue[i];
        const bool in_core = 8 * ink_of(pixel) >= 7 * peak_ink;
        core += in_core;
        for (int c = 0; c < 3; c++)
            histograms[c][pixel[c]] += in_core;
        ss_span spans[2];
        around(image, map->queue[i], 1, spans);
        for (int64_t y = spans[1].begin; y < spans[1].end; y++) {
            for (int64_t x = spans[0].begin; x < spans[0].end; x++) {
                const size_t next = (size_t)y * image->width + (size_t)x;
                const int ink = ink_of(image->pixels + 4 * next);
                if (map->dot_ids[next] || 2 * ink < peak_ink || ink < FAINTEST_INK) continue;
                map->dot_ids[next] = dot_id;
                map->queue[count++] = (uint32_t)next;
            }
        }
    }
    ss_rgb color = {{0}};
    for (int c = 0; c < 3; c++)
        for (uint32_t below = histograms[c][0]; 2 * below < core;)
            below += histograms[c][++color.raw[c]];
    return color;
}

static ss_status too_many(ss_job *job) {
    return SS_FAIL(job, SS_PAST_LIMIT, "the softness map has more dots than the limit of %d",
                   SS_MAX_FEATURES);
}

static ss_status mark_dots(ss_job *job, ss_arena *scratch, dot_map *map, ss_dot *dots,
                           size_t *count) {
    const size_t texels = map->image->width * map->image->height;
    size_t inked = 0;
    for (size_t i = 0; i < texels; i++)
        inked += ink_of(map->image->pixels + 4 * i) >= FAINTEST_INK;
    ss_keyed *strongest_first;
    SS_ALLOC(scratch, strongest_first, inked);
    SS_ALLOC(scratch, map->queue, inked);
    SS_ALLOC(scratch, map->dot_ids, texels);
    for (size_t i = 0, listed = 0; listed < inked; i++) {
        const int ink = ink_of(map->image->pixels + 4 * i);
        if (ink >= FAINTEST_INK)
            strongest_first[listed++] = (ss_keyed){255 - (uint64_t)ink, (uint32_t)i};
    }
    SS_TRY(ss_sort_keyed(strongest_first, inked));
    for (size_t i = 0; i < inked; i++) {
        const uint32_t texel = strongest_first[i].value;
        if (map->dot_ids[texel]) continue;
        map->dot_ids[texel] = is_halo(map, texel, 255 - (int)strongest_first[i].key) ? HALO : 0;
        if (map->dot_ids[texel]) continue;
        if (*count == SS_MAX_FEATURES) return too_many(job);
        dots[*count].color = flood_dot(map, texel, (uint32_t)*count + 1);
        ++*count;
    }
    return SS_OK;
}

static void add_patch(ss_dot *dot, uint32_t triangle, vec3s position, double area) {
    dot->area += area;
    for (int axis = 0; axis < 3; axis++) {
        dot->moment[axis] += area * position.raw[axis];
        dot->square_moment += area * position.raw[axis] * position.raw[axis];
    }
    dot->texel_width = fmax(dot->texel_width, sqrt(area));
    dot->triangle = triangle;
}

static vec3s corner_at(const ss_surface *surface, double spacing, size_t corner) {
    return ss_to_grid(surface, spacing, surface->source->vertices[surface->corners[corner]]);
}

static ss_status measure_dots(ss_job *job, const ss_surface *surface, double spacing,
                              const dot_map *map, ss_dot *dots) {
    const ss_image *image = map->image;
    double work = 0;
    for (uint32_t t = 0; t < surface->source->face_count; t++) {
        const ss_raster texels = ss_triangle_texels(surface, t, image, map->uv_transform);
        const double texel_count = fabs(ss_raster_area(&texels)) / 2;
        if (surface->parts[t] == SS_NONE || texel_count == 0) continue;
        const ss_span rows = ss_raster_rows(&texels);
        work += texel_count + (double)(rows.end - rows.begin);
        if (!(work < MAX_TEXELS))
            return SS_FAIL(job, SS_BAD_INPUT,
                           "the UVs repeat the softness map many times over, so its "
                           "dots have no one place; unwrap the mesh into 0 to 1");
        const double area = ss_triangle_area(surface, spacing, t) / texel_count;
        const vec3s a = corner_at(surface, spacing, 3 * (size_t)t),
                    b = corner_at(surface, spacing, 3 * (size_t)t + 1),
                    c = corner_at(surface, spacing, 3 * (size_t)t + 2);
        for (int64_t y = rows.begin; y < rows.end; y++) {
            const uint32_t *row =
                map->dot_ids + ss_wrap_texel(y, image->height, SS_REPEAT) * image->width;
            const ss_span columns = ss_raster_columns(&texels, y);
            for (int64_t x = columns.begin; x < columns.end; x++) {
                const uint32_t dot_id = row[ss_wrap_texel(x, image->width, SS_REPEAT)];
                if (!dot_id || dot_id == HALO) continue;
                float at[2];
                ss_raster_weights(&texels, (double)x + 0.5, (double)y + 0.5, at);
                add_patch(&dots[dot_id - 1], t, v3_barycentric(a, b, c, at[0], at[1]), area);
            }
        }
    }
    return SS_OK;
}

static ss_status dots_on_vertices(ss_job *job, ss_arena *scratch, const ss_surface *surface,
                                  double spacing, const uint8_t *colors, ss_dot *dots,
                                  size_t *count) {
    const size_t corners = 3 * surface->source->face_count,
                 vertices = surface->source->vertex_count;
    const uint32_t *faces = surface->source->faces;
    uint32_t *sets, *dot_ids;
    uint8_t *peaks;
    SS_TRY(ss_sets_new(scratch, vertices, &sets));
    SS_ALLOC(scratch, dot_ids, vertices);
    SS_ALLOC(scratch, peaks, SS_MAX_FEATURES);
    for (uint32_t corner = 0; corner < corners; corner++) {
        const size_t a = faces[corner], b = faces[ss_next_corner(corner)];
        if (ink_of(colors + 4 * a) >= FAINTEST_INK && ink_of(colors + 4 * b) >= FAINTEST_INK)
            ss_sets_join(sets, (uint32_t)a, (uint32_t)b);
    }
    for (uint32_t corner = 0; corner < corners; corner++) {
        const uint8_t *color = colors + 4 * (size_t)faces[corner];
        const int ink = ink_of(color);
        if (ink < FAINTEST_INK || surface->parts[corner / 3] == SS_NONE) continue;
        uint32_t *dot_id = &dot_ids[ss_sets_find(sets, faces[corner])];
        if (!*dot_id && *count == SS_MAX_FEATURES) return too_many(job);
        if (!*dot_id) *dot_id = (uint32_t)++ * count;
        if (ink > peaks[*dot_id - 1]) {
            peaks[*dot_id - 1] = (uint8_t)ink;
            dots[*dot_id - 1].color = (ss_rgb){{color[0], color[1], color[2]}};
        }
        add_patch(&dots[*dot_id - 1], corner / 3,
                  ss_to_grid(surface, spacing, ss_corner_position(surface->source, corner)),
                  ss_triangle_area(surface, spacing, corner / 3) / 3);
    }
    return SS_OK;
}

ss_status ss_find_dots(ss_job *job, ss_arena *scratch, const ss_surface *surface, double spacing,
                       const ss_map *softness, ss_dot **dots, size_t *count) {
    *count = 0;
    SS_ALLOC(scratch, *dots, SS_MAX_FEATURES);
    if (softness->vertex_colors)
        return dots_on_vertices(job, scratch, surface, spacing, softness->vertex_colors, *dots,
                                count);
    dot_map map = {.image = &softness->image, .uv_transform = softness->uv_transform};
    SS_TRY(mark_dots(job, scratch, &map, *dots, count));
    SS_TRY(ss_job_poll(job));
    return measure_dots(job, surface, spacing, &map, *dots);
}
