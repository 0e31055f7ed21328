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

// Where an edge crosses the planes of one axis, along another: at (start + plane * step) / divisor.
typedef struct {
    int64_t start, step, divisor;
    double inverse;
} ss_slope;

static inline ss_slope ss_slope_of(const ss_grid *grid, const ss_fixed *a, const ss_fixed *b,
                                   int axis, int other) {
    const int32_t *low = a->raw[axis] < b->raw[axis] ? a->raw : b->raw;
    const int32_t *high = a->raw[axis] < b->raw[axis] ? b->raw : a->raw;
    const int64_t rise = high[axis] - low[axis], drift = high[other] - low[other];
    const int64_t unit = (int64_t)1 << grid->bits;
    const bool ties_go_up = axis < other && drift > 0;
    return (ss_slope){low[other] * rise - low[axis] * drift - !ties_go_up, drift * unit,
                      rise * unit, 1 / (double)(rise * unit + !rise)};
}

static inline int32_t ss_cell_at(const ss_slope *slope, int32_t plane) {
    const int64_t dividend = slope->start + plane * slope->step;
    // Guessing with doubles and correcting is several times as fast as dividing 64-bit integers.
    const int64_t cell = (int64_t)((double)dividend * slope->inverse);
    const int64_t remainder = dividend - cell * slope->divisor;
    return (int32_t)(cell + (remainder >= slope->divisor) - (remainder < 0));
}

// The cell along `other` in which the edge from `a` to `b` crosses a plane of `axis`.
static inline int32_t ss_crossing_cell(const ss_grid *grid, const ss_fixed *a, const ss_fixed *b,
                                       int axis, int32_t plane, int other) {
    const ss_slope slope = ss_slope_of(grid, a, b, axis, other);
    return ss_cell_at(&slope, plane);
}

// A plane that cuts a triangle crosses its first side, and its second up to the plane `middle`, or
// else its third.
typedef struct {
    ss_slope sides[3];
    int edges[3];
    int32_t middle;
    bool first_rises;
} ss_slicing;

static inline ss_slicing ss_slice_triangle(const ss_grid *grid, const ss_grid_triangle *triangle,
                                           int axis, int other) {
    const ss_fixed *const *corners = triangle->corners;
    const int32_t a = corners[0]->raw[axis], b = corners[1]->raw[axis], c = corners[2]->raw[axis];
    int order[3] = {0};
    order[(a > b) + (a > c)] = 0;
    order[(b >= a) + (b > c)] = 1;
    order[(c >= a) + (c >= b)] = 2;
    const int low = order[0], middle = order[1], high = order[2];
    // An edge has the number of the corner after the one that it does not touch.
    return (ss_slicing){{ss_slope_of(grid, corners[low], corners[high], axis, other),
                         ss_slope_of(grid, corners[low], corners[middle], axis, other),
                         ss_slope_of(grid, corners[middle], corners[high], axis, other)},
                        {(middle + 1) % 3, (high + 1) % 3, (low + 1) % 3},
                        ss_cell_of(grid, corners[middle], axis),
                        (low + 1) % 3 == high};
}

// Positive if the grid point where three planes meet is in front of the triangle. It grows by twice
// the normal for each fixed-point step, and is never zero unless the triangle has no area.
static inline __int128 ss_height_of(const ss_grid *grid, const ss_grid_triangle *triangle,
                                    const int32_t planes[3]) {
    const int64_t *normal = triangle->normal;
    __int128 height = 0;
    for (int axis = 0; axis < 3; axis++)
        height += (__int128)normal[axis] *
                  (((int64_t)planes[axis] << grid->bits) - triangle->corners[0]->raw[axis]);
    return 2 * height + ss_sign(normal[0] ? normal[0] : normal[1] ? normal[1] : normal[2]);
}
