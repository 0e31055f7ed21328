// The mesh and maps that a bake reads. Nothing here is owned or changed.
#pragma once

#include "geometry/vec.h"
#include "geometry/weight_table.h"

#include <stddef.h>

// RGBA bytes, top row first, and for at most INT32_MAX pixels. No pixels means no image.
typedef struct {
    const uint8_t *pixels;
    size_t width, height;
} ss_image;

typedef enum { SS_REPEAT, SS_CLAMP, SS_MIRROR } ss_wrap;

// An image, and how it lies on the UVs.
typedef struct {
    ss_image image;
    ss_wrap wrap[2];          // along u and v
    float uv_transform[2][3]; // the rows of an affine map
} ss_texture_map;

typedef struct {
    uint8_t color[3]; // sRGB
    ss_texture_map texture;
    float emission[3]; // linear
    ss_texture_map emission_texture;
    ss_texture_map alpha; // only its fourth channel is read
    float cutoff;         // from 0 to 255; the surface is cut away where alpha is lower
    bool single_sided;
} ss_material;

// A row for each vertex, or for each corner. No rows means no attribute.
typedef struct {
    const void *rows;
    bool by_corner;
} ss_attribute;

typedef struct {
    size_t vertex_count, face_count, material_count;
    const vec3s *vertices;
    const uint32_t *faces; // three vertices each
    ss_attribute uvs;      // vec2s, v upward
    ss_attribute normals;  // vec3s
    ss_attribute colors;   // three sRGB bytes
    const ss_material *materials;
    const uint32_t *face_materials; // NULL: the first material, if there is one
    const ss_weight_table *skin;    // or NULL; vertices that it moves apart are not welded
    bool is_welded;                 // vertices at one place are meant to be apart
} ss_source;

// One of: an image, an RGBA colour for each vertex, or a label for each vertex.
typedef struct {
    ss_image image;
    const float (*uv_transform)[3]; // from the UVs to the image, or NULL
    const uint8_t *vertex_colors;
    const int32_t *vertex_labels;
    const struct ss_landmarks *landmarks; // that refine the labels, or NULL
} ss_map;

static inline size_t ss_attribute_row(const ss_source *source, ss_attribute attribute,
                                      size_t corner) {
    return attribute.by_corner ? corner : source->faces[corner];
}

static inline size_t ss_material_index(const ss_source *source, size_t triangle) {
    return source->face_materials ? source->face_materials[triangle] : 0;
}

static inline vec2s ss_corner_uv(const ss_source *source, size_t corner) {
    return ((const vec2s *)source->uvs.rows)[ss_attribute_row(source, source->uvs, corner)];
}

static inline vec3s ss_corner_position(const ss_source *source, size_t corner) {
    return source->vertices[source->faces[corner]];
}
