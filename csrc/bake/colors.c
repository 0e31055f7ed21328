#include "bake/colors.h"

#include "bake/texture.h"
#include "base/parallel.h"
#include "geometry/kdtree.h"

enum { ENCODING_STEPS = 4096, UNPAINTED = 204 };
static const double FINE_AREA = 0.25; // in square spacings

typedef struct {
    const ss_surface *surface;
    const ss_samples *samples;
    ss_texture *textures; // for each material
    ss_rgb *colors;
    // Where triangles are finer than the samples, each adds its colour to the nearest sample.
    ss_kdtree tree;
    uint32_t *nearest; // for each triangle
    vec4s *gathered;   // for each sample: colour times area, and area
    float to_linear[256];
    uint8_t to_srgb[ENCODING_STEPS + 1]; // by the square root, which keeps dark steps apart
} painter;

static void tabulate_srgb(painter *paint) {
    for (int level = 0; level < 256; level++) {
        const float value = (float)level / 255;
        paint->to_linear[level] =
            value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
    }
    for (int step = 0; step <= ENCODING_STEPS; step++) {
        const float linear = glm_pow2((float)step / ENCODING_STEPS);
        const float value =
            linear <= 0.0031308F ? linear * 12.92F : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
        paint->to_srgb[step] = (uint8_t)lroundf(255 * value);
    }
}

static vec3s decode(const painter *paint, const uint8_t *color) {
    const float *linear = paint->to_linear;
    return (vec3s){{linear[color[0]], linear[color[1]], linear[color[2]]}};
}

static size_t material_of(const ss_source *source, size_t triangle) {
    return source->face_materials ? source->face_materials[triangle] : 0;
}

// What the samples of one triangle share.
typedef struct {
    vec3s corners[3];
    const ss_texture *texture;
    ss_raster texels;
    int level;
} face_paint;

static face_paint paint_of(const painter *paint, size_t triangle) {
    const ss_source *source = paint->surface->source;
    face_paint face = {0};
    vec3s tint = glms_vec3_broadcast(source->colors.rows ? 1 : paint->to_linear[UNPAINTED]);
    if (source->material_count) {
        const size_t index = material_of(source, triangle);
        const ss_material *material = &source->materials[index];
        tint = decode(paint, material->color);
        if (material->texture.pixels) {
            face.texture = &paint->textures[index];
            face.texels = ss_triangle_texels(paint->surface, triangle, &material->texture,
                                             material->uv_transform);
            face.level = ss_texture_level(
                face.texture,
                ss_texel_density(paint->surface, paint->samples->spacing, triangle, &face.texels));
        }
    }
    for (size_t k = 0; k < 3; k++) {
        face.corners[k] = tint;
        if (!source->colors.rows) continue;
        const size_t row = ss_attribute_row(source, source->colors,
                                            ss_source_corner(paint->surface, 3 * triangle + k));
        face.corners[k] =
            glms_vec3_mul(tint, decode(paint, (const uint8_t *)source->colors.rows + 3 * row));
    }
    return face;
}

static bool is_fine(const painter *paint, size_t triangle) {
    return paint->surface->parts[triangle] != SS_NONE &&
           ss_triangle_area(paint->surface, paint->samples->spacing, triangle) < FINE_AREA;
}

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
                ? ss_kdtree_nearest(&paint->tree,
                                    ss_to_grid(paint->surface, paint->samples->spacing, middle), 1,
                                    on_same_side, &(fine_triangle){paint, t})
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
    ss_kd_point *points;
    SS_ALLOC(scratch, points, samples->count);
    SS_ALLOC(scratch, paint->nearest, source->face_count);
    SS_ALLOC(scratch, paint->gathered, samples->count);
    for (uint32_t i = 0; i < samples->count; i++)
        points[i] = (ss_kd_point){samples->positions[i], i};
    SS_TRY(ss_kdtree_build(scratch, points, samples->count, &paint->tree));
    SS_TRY(ss_parallel_job(job, source->face_count, 4096, find_nearest_samples, paint));
    for (size_t t = 0; t < source->face_count; t++) {
        if (paint->nearest[t] == SS_NONE) continue;
        const face_paint face = paint_of(paint, t);
        const vec3s mean =
            v3_barycentric(face.corners[0], face.corners[1], face.corners[2], 1 / 3.F, 1 / 3.F);
        vec4s *sum = &paint->gathered[paint->nearest[t]];
        *sum = glms_vec4_muladds(
            glms_vec4(mean, 1), (float)ss_triangle_area(paint->surface, samples->spacing, t), *sum);
    }
    return SS_OK;
}

static void color_samples(void *context, size_t begin, size_t end) {
    const painter *paint = context;
    const ss_samples *samples = paint->samples;
    face_paint face = {0};
    for (size_t i = begin; i < end; i++) {
        if (i == begin || samples->triangles[i] != samples->triangles[i - 1])
            face = paint_of(paint, samples->triangles[i]);
        const vec2s at = samples->weights[i];
        vec3s color = v3_barycentric(face.corners[0], face.corners[1], face.corners[2], at.x, at.y);
        if (paint->gathered && paint->gathered[i].w > 1e-9F &&
            is_fine(paint, samples->triangles[i]))
            color = v3_scale(glms_vec3(paint->gathered[i]), 1 / paint->gathered[i].w);
        if (face.texture)
            color = glms_vec3_mul(color, ss_texture_read(face.texture, face.level,
                                                         ss_texel_coordinate(face.texels.x, at),
                                                         ss_texel_coordinate(face.texels.y, at)));
        for (int channel = 0; channel < 3; channel++) {
            const float root = sqrtf(glm_clamp_zo(color.raw[channel]));
            paint->colors[i].raw[channel] = paint->to_srgb[(size_t)(root * ENCODING_STEPS + 0.5F)];
        }
    }
}

static ss_status prepare_textures(ss_job *job, ss_arena *scratch, painter *paint) {
    const ss_source *source = paint->surface->source;
    SS_ALLOC(scratch, paint->textures, source->material_count);
    for (size_t m = 0; m < source->material_count; m++) {
        if (!source->materials[m].texture.pixels) continue;
        if (!source->uvs.rows)
            return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no UVs, so it cannot take a texture");
        SS_TRY(ss_texture_begin(scratch, &source->materials[m], paint->to_linear,
                                &paint->textures[m]));
    }
    for (size_t t = 0; t < source->face_count && source->material_count; t++) {
        const size_t m = material_of(source, t);
        if (m >= source->material_count)
            return SS_FAIL(job, SS_BAD_INPUT, "face_materials holds an index that is out of range");
        const ss_material *material = &source->materials[m];
        if (!material->texture.pixels) continue;
        const ss_raster texels =
            ss_triangle_texels(paint->surface, t, &material->texture, material->uv_transform);
        ss_texture_cover(&paint->textures[m], &texels,
                         ss_triangle_area(paint->surface, paint->samples->spacing, t));
    }
    for (size_t m = 0; m < source->material_count; m++) {
        if (paint->textures[m].image) SS_TRY(ss_texture_finish(scratch, &paint->textures[m]));
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}

ss_status ss_sample_colors(ss_job *job, const ss_surface *surface, const ss_samples *samples,
                           ss_rgb *colors) {
    painter paint = {.surface = surface, .samples = samples, .colors = colors};
    tabulate_srgb(&paint);
    ss_arena scratch = {0};
    ss_status status = prepare_textures(job, &scratch, &paint);
    if (status == SS_OK) status = gather_fine_colors(job, &scratch, &paint);
    if (status == SS_OK) status = ss_parallel_job(job, samples->count, 8192, color_samples, &paint);
    ss_arena_free(&scratch);
    return status;
}
