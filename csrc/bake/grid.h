// Exact tests of the surface against the sampling grid.
//
// Vertices are snapped to fixed point, with plane k of each axis at k << bits; cell k lies between
// the planes k and k + 1. The grid is thought of as shifted by (e, e^2, e^3) for a vanishing e
// (Edelsbrunner and Muecke, "Simulation of Simplicity"). So no vertex lies on a plane and no edge
// meets a ray, and all three ray directions agree on the topology, even for faces on the grid.
#pragma once

#include "bake/surface.h"

typedef struct {
    int32_t raw[3];
} ss_fixed;

typedef struct {
    const ss_surface *surface;
    double spacing;
    int bits;
    ss_fixed *fixed;
    vec3s *vertices; // unsnapped, in spacings; the bounding box's low corner is at 0.5
} ss_grid;

typedef struct {
    const ss_fixed *corners[3];
    int64_t normal[3];
} ss_grid_triangle;

static inline int ss_sign(int64_t value) {
    return (value > 0) - (value < 0);
}

static inline int32_t ss_cell_of(const ss_grid *grid, const ss_fixed *vertex, int axis) {
    return (vertex->raw[axis] - 1) >> grid->bits;
}

static inline ss_grid_triangle ss_grid_triangle_at(const ss_grid *grid, size_t index) {
    ss_grid_triangle triangle;
    for (int k = 0; k < 3; k++)
        triangle.corners[k] = &grid->fixed[grid->surface->corners[3 * index + k]];
    const int32_t *a = triangle.corners[0]->raw, *b = triangle.corners[1]->raw,
                  *c = triangle.corners[2]->raw;
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        triangle.normal[axis] =
            (int64_t)(b[u] - a[u]) * (c[v] - a[v]) - (int64_t)(b[v] - a[v]) * (c[u] - a[u]);
    }
    return triangle;
}

// The planes of `axis` that cut a triangle are those from cells[0] + 1 to cells[1].
static inline void ss_cell_range(const ss_grid *grid, const ss_grid_triangle *triangle, int axis,
                                 int32_t cells[2]) {
    cells[0] = INT32_MAX;
    cells[1] = 0;
    for (int k = 0; k < 3; k++) {
        const int32_t cell = ss_cell_of(grid, triangle->corners[k], axis);
        if (cell < cells[0]) cells[0] = cell;
        if (cell > cells[1]) cells[1] = cell;
    }
}

// The edge on which a triangle's outline rises, or falls, through a plane that cuts it.
static inline int ss_edge_through(const ss_grid *grid, const ss_grid_triangle *triangle, int axis,
                                  int32_t plane, bool rising) {
    bool beyond[3];
    for (int k = 0; k < 3; k++)
        beyond[k] = (ss_cell_of(grid, triangle->corners[k], axis) >= plane) == rising;
    if (!beyond[0] && beyond[1]) return 0;
    return !beyond[1] && beyond[2] ? 1 : 2;
}

// The cell along `other` in which the edge from `a` to `b` crosses a plane of `axis`.
static inline int32_t ss_crossing_cell(const ss_grid *grid, const ss_fixed *a, const ss_fixed *b,
                                       int axis, int32_t plane, int other) {
    const int32_t *low = a->raw[axis] < b->raw[axis] ? a->raw : b->raw;
    const int32_t *high = a->raw[axis] < b->raw[axis] ? b->raw : a->raw;
    const int64_t rise = high[axis] - low[axis], drift = high[other] - low[other];
    const int64_t divisor = rise << grid->bits;
    const bool ties_go_up = axis < other && drift > 0;
    const int64_t dividend =
        low[other] * rise + (((int64_t)plane << grid->bits) - low[axis]) * drift - !ties_go_up;
    // Dividing doubles and correcting is several times as fast as dividing 64-bit integers.
    const int64_t cell = (int64_t)((double)dividend / (double)divisor);
    const int64_t remainder = dividend - cell * divisor;
    return (int32_t)(cell + (remainder >= divisor) - (remainder < 0));
}

// 1 if the grid point where three planes meet is in front of the triangle, and -1 if behind.
static inline int ss_side_of(const ss_grid *grid, const ss_grid_triangle *triangle,
                             const int32_t planes[3]) {
    __int128 height = 0;
    for (int axis = 0; axis < 3; axis++)
        height += (__int128)triangle->normal[axis] *
                  (((int64_t)planes[axis] << grid->bits) - triangle->corners[0]->raw[axis]);
    for (int axis = 0; axis < 3 && height == 0; axis++)
        height = triangle->normal[axis];
    return height > 0 ? 1 : -1;
}
