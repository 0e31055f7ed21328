// Samples the source's colours, filtered to the spacing in linear light.
#include "bake/colors.h"

#include "bake/alpha_mask.h"
#include "base/cpu.h"
#include "base/parallel.h"
#include "base/srgb.h"
#include "geometry/kdtree.h"

enum { ENCODING_STEPS = 4096, BATCH = SS_TEXTURE_BATCH };
static const float BRIGHTEST = 1e6F;  // keeps the encoding within an integer
static const double FINE_AREA = 0.25; // in square spacings

typedef struct {
    const ss_surface *surface;
    const ss_samples *samples;
    ss_texture *textures;          // for each material
    ss_texture *emission_textures; // likewise, or NULL if none emits
    ss_rgb *colors;
    // Where triangles are finer than the samples, each adds its colour to the nearest sample.
    ss_kdtree tree;
    uint32_t *nearest;   // for each triangle
    ss_float4 *gathered; // for each sample: colour times area, and area
    ss_decoding decoding;
    uint8_t to_srgb[ENCODING_STEPS + 1]; // by the square root, which keeps dark steps apart
} painter;

static void tabulate_srgb(painter *paint) {
    for (int level = 0; level < 256; level++) {
        for (int channel = 0; channel < 3; channel++)
            paint->decoding.lanes[channel][level][channel] = ss_linear_from_srgb(level);
        paint->decoding.lanes[0][level][3] = 1;
    }
    for (int step = 0; step <= ENCODING_STEPS; step++) {
        const float linear = glm_pow2((float)step / ENCODING_STEPS);
        const float value =
            linear <= 0.0031308F ? linear * 12.92F : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
        paint->to_srgb[step] = (uint8_t)lroundf(255 * value);
    }
}

// One triangle on a texture.
typedef struct {
    const ss_texture *texture; // or NULL
    ss_raster texels;
    int level;
} textured;

static textured on_texture(const painter *paint, size_t triangle, const ss_texture_map *map,
                           const ss_texture *texture) {
    if (!map->image.pixels) return (textured){0};
    const ss_raster texels =
        ss_triangle_texels(paint->surface, triangle, &map->image, map->uv_transform);
    const double area = ss_triangle_area(paint->surface, paint->samples->spacing, triangle);
    return (textured){texture, texels, ss_texture_level(texture, ss_texel_density(&texels, area))};
}

// What the samples of one triangle share.
typedef struct {
    ss_float4 corners[3];
    textured base;
} face_paint;

static face_paint paint_of(const painter *paint, size_t triangle) {
    const ss_source *source = paint->surface->source;
    face_paint face = {0};
    const uint8_t grey = source->colors.rows ? 255 : SS_UNPAINTED;
    ss_float4 tint = ss_decode(&paint->decoding, (uint8_t[]){grey, grey, grey});
    if (source->material_count) {
        const size_t index = ss_material_index(source, triangle);
        const ss_material *material = &source->materials[index];
        tint = ss_decode(&paint->decoding, material->color);
        face.base = on_texture(paint, triangle, &material->texture, &paint->textures[index]);
    }
    for (size_t k = 0; k < 3; k++) {
        face.corners[k] = tint;
        if (!source->colors.rows) continue;
        const size_t row = ss_attribute_row(source, source->colors,
                                            ss_source_corner(paint->surface, 3 * triangle + k));
        face.corners[k] *=
            ss_decode(&paint->decoding, (const uint8_t *)source->colors.rows + 3 * row);
    }
    return face;
}

static bool is_fine(const painter *paint, size_t triangle) {
    return paint->surface->parts[triangle] != SS_NONE &&
           ss_triangle_area(paint->surface, paint->samples->spacing, triangle) < FINE_AREA;
}

// Bounds the search where many surfaces overlap within one spacing.
enum { MAX_LAYERS = 128 };

typedef struct {
    const painter *paint;
    size_t triangle;
} fine_triangle;

static bool on_same_side(const void *context, uint32_t sample) {
    const fine_triangle *from = context;
    const ss_surface *surface = from->paint->surface;
    const ss_samples *samples = from->paint->samples;
    return surface->parts[samples->triangles[sample]] == surface->parts[from->triangle] &&
           v3_dot(samples->normals[sample], surface->normals[3 * from->triangle]) > 0.5F;
}

static void find_nearest_samples(void *context, size_t begin, size_t end) {
    const painter *paint = context;
    const ss_source *source = paint->surface->source;
    for (size_t t = begin; t < end; t++) {
        const vec3s middle =
            v3_barycentric(ss_corner_position(source, 3 * t), ss_corner_position(source, 3 * t + 1),
                           ss_corner_position(source, 3 * t + 2), 1 / 3.F, 1 / 3.F);
        paint->nearest[t] =
            is_fine(paint, t)
                ? ss_kdtree_nearest_bounded(
                      &paint->tree, ss_to_grid(paint->surface, paint->samples->spacing, middle), 1,
                      on_same_side, &(fine_triangle){paint, t}, MAX_LAYERS)
                : SS_NONE;
    }
}

// Filters vertex colours to the spacing, as the levels of a texture do for it.
static ss_status gather_fine_colors(ss_job *job, ss_arena *scratch, painter *paint) {
    const ss_source *source = paint->surface->source;
    const ss_samples *samples = paint->samples;
    size_t fine = 0;
    for (size_t t = 0; t < source->face_count && source->colors.rows; t++)
        fine += is_fine(paint, t);
    if (fine < samples->count / 16 + 1) return SS_OK;
    SS_ALLOC(scratch, paint->nearest, source->face_count);
    SS_ALLOC(scratch, paint->gathered, samples->count);
    SS_TRY(ss_kdtree_of(scratch, samples->positions, NULL, samples->count, &paint->tree));
    SS_TRY(ss_parallel_job(job, source->face_count, 4096, find_nearest_samples, paint));
    for (size_t t = 0; t < source->face_count; t++) {
        if (paint->nearest[t] == SS_NONE) continue;
        const face_paint face = paint_of(paint, t);
        paint->gathered[paint->nearest[t]] +=
            (face.corners[0] + face.corners[1] + face.corners[2]) *
            (float)(ss_triangle_area(paint->surface, samples->spacing, t) / 3);
    }
    return SS_OK;
}

static bool emits(const ss_material *material) {
    return material->emission[0] > 0 || material->emission[1] > 0 || material->emission[2] > 0;
}

static void add_emission(const painter *paint, size_t triangle, const vec2s *weights, size_t count,
                         ss_float4 *colors) {
    const size_t index = ss_material_index(paint->surface->source, triangle);
    const ss_material *material = &paint->surface->source->materials[index];
    if (!emits(material)) return;
    ss_float4 tint = {0}, emitted[BATCH];
    for (int channel = 0; channel < 3; channel++)
        tint[channel] = fminf(fmaxf(material->emission[channel], 0), BRIGHTEST);
    for (size_t i = 0; i < count; i++)
        emitted[i] = tint;
    const textured glow =
        on_texture(paint, triangle, &material->emission_texture, &paint->emission_textures[index]);
    if (glow.texture)
        ss_texture_apply(glow.texture, glow.level, &glow.texels, weights, count, emitted);
    for (size_t i = 0; i < count; i++)
        colors[i] += emitted[i];
}

// Samples of one triangle.
SS_INLINE void color_run(const painter *paint, size_t begin, size_t count, ss_float4 *colors) {
    const uint32_t triangle = paint->samples->triangles[begin];
    const vec2s *weights = paint->samples->weights + begin;
    const face_paint face = paint_of(paint, triangle);
    const ss_float4 by_u = face.corners[1] - face.corners[0];
    const ss_float4 by_v = face.corners[2] - face.corners[0];
    const bool varies = paint->surface->source->colors.rows;
    for (size_t i = 0; i < count; i++)
        colors[i] =
            varies ? face.corners[0] + by_u * weights[i].x + by_v * weights[i].y : face.corners[0];
    if (paint->gathered && is_fine(paint, triangle)) {
        const ss_float4 *gathered = paint->gathered + begin;
        for (size_t i = 0; i < count; i++)
            if (gathered[i][3] > 1e-9F) colors[i] = gathered[i] / gathered[i][3];
    }
    if (face.base.texture)
        ss_texture_apply(face.base.texture, face.base.level, &face.base.texels, weights, count,
                         colors);
    if (paint->emission_textures) add_emission(paint, triangle, weights, count, colors);
}

SS_ALSO_AVX2 static void color_samples(void *context, size_t begin, size_t end) {
    const painter *paint = context;
    uint32_t steps[4 * BATCH] = {0};
    for (; begin < end; begin += BATCH) {
        const size_t count = end - begin < BATCH ? end - begin : BATCH;
        union {
            ss_float4 colors[BATCH];
            float values[4 * BATCH];
        } linear;
        for (size_t i = 0, next; i < count; i = next) {
            next = ss_run_end(paint->samples, begin + i, begin + count) - begin;
            color_run(paint, begin + i, next - i, linear.colors + i);
        }
        for (size_t k = 0; k < 4 * count; k++) {
            const uint32_t step =
                (uint32_t)(int32_t)(sqrtf(fabsf(linear.values[k])) * ENCODING_STEPS + 0.5F);
            steps[k] = step < ENCODING_STEPS ? step : ENCODING_STEPS;
        }
        ss_rgb *colors = paint->colors + begin;
        const uint8_t *to_srgb = paint->to_srgb;
        for (size_t i = 0; i < count; i++) {
            colors[i].raw[0] = to_srgb[steps[4 * i]];
            colors[i].raw[1] = to_srgb[steps[4 * i + 1]];
            colors[i].raw[2] = to_srgb[steps[4 * i + 2]];
        }
    }
}

static const ss_texture_map *map_of(const ss_material *material, bool is_emission) {
    return is_emission ? &material->emission_texture : &material->texture;
}

static ss_status prepare_textures(ss_job *job, ss_arena *scratch, const painter *paint,
                                  bool is_emission, ss_texture **prepared) {
    const ss_source *source = paint->surface->source;
    SS_ALLOC(scratch, *prepared, source->material_count);
    ss_texture *textures = *prepared;
    for (size_t m = 0; m < source->material_count; m++) {
        const ss_texture_map *map = map_of(&source->materials[m], is_emission);
        if (map->image.pixels)
            SS_TRY(ss_texture_begin(scratch, map, &paint->decoding, &textures[m]));
    }
    for (size_t t = 0; t < source->face_count && source->material_count; t++) {
        const size_t m = ss_material_index(source, t);
        const ss_texture_map *map = map_of(&source->materials[m], is_emission);
        if (!map->image.pixels) continue;
        const ss_raster texels =
            ss_triangle_texels(paint->surface, t, &map->image, map->uv_transform);
        ss_texture_cover(&textures[m], &texels,
                         ss_triangle_area(paint->surface, paint->samples->spacing, t));
    }
    for (size_t m = 0; m < source->material_count; m++) {
        if (!textures[m].image) continue;
        const ss_material *material = &source->materials[m];
        ss_uncover_cut_texels(material, map_of(material, is_emission), &textures[m]);
        SS_TRY(ss_texture_finish(scratch, &textures[m]));
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

ss_status ss_sample_colors(ss_job *job, const ss_surface *surface, const ss_samples *samples,
                           ss_rgb *colors) {
    SS_SCRATCH(scratch);
    painter paint = {.surface = surface, .samples = samples, .colors = colors};
    tabulate_srgb(&paint);
    SS_TRY(prepare_textures(job, scratch, &paint, false, &paint.textures));
    for (size_t m = 0; m < surface->source->material_count && !paint.emission_textures; m++)
        if (emits(&surface->source->materials[m]))
            SS_TRY(prepare_textures(job, scratch, &paint, true, &paint.emission_textures));
    SS_TRY(gather_fine_colors(job, scratch, &paint));
    return ss_parallel_job(job, samples->count, 8192, color_samples, &paint);
}
