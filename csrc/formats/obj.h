// The geometry of a Wavefront OBJ file. Statements that hold names are only located.
#pragma once

#include "base/arena.h"

#include <stdint.h>

// What an element is, and what its corners have.
enum { SS_OBJ_UVS = 1, SS_OBJ_NORMALS = 2, SS_OBJ_POINTS = 4 };

typedef enum {
    SS_OBJ_USEMTL,
    SS_OBJ_MTLLIB,
    SS_OBJ_GROUP,
    SS_OBJ_POLYPAINT, // ZBrush's #MRGB comment
    SS_OBJ_SURFACE,   // a free-form one
} ss_obj_keyword;

typedef struct {
    int64_t keyword;
    int64_t start, end;         // in the text, of what follows the keyword
    int64_t elements, vertices; // how many come before it
} ss_obj_statement;

typedef struct {
    size_t vertices, uvs, normals, elements, corners, statements;
} ss_obj_counts;

// An element is an `f` or a `p` statement, with any number of corners.
typedef struct {
    ss_obj_counts count;
    double *vertices;     // 3 each
    float *colors;        // 3 for each vertex
    uint8_t *is_colored;  // for each vertex
    float *uvs, *normals; // 2 and 3 each, after a row of zeros; what is not finite is zero too
    int32_t *sides;       // each element's number of corners
    uint8_t *flags;       // for each element
    int32_t *corners;     // rows of `vertices`
    int32_t *corner_uvs;  // rows of `uvs`; NULL if the file has none
    int32_t *corner_normals;
    ss_obj_statement *statements;
} ss_obj;

// Every index of the result is in range. With `positions_only`, UVs and normals are passed over.
ss_status ss_parse_obj(ss_job *job, ss_arena *arena, const char *text, size_t size,
                       bool positions_only, ss_obj *obj);

// Whether there is a face of three corners or more, or a free-form surface.
bool ss_obj_has_surface(const char *text, size_t size);
