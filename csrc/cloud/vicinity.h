// The sites around one point, as seen from it, and the shape that they make.
#pragma once

#include "cloud/cloud.h"

enum { SS_MOST_AROUND = 256 };

// Nearest first. Offsets are in units of `reach`, the distance of the last.
typedef struct {
    size_t count;
    float reach;
    uint32_t ids[SS_MOST_AROUND];
    float distances[SS_MOST_AROUND], x[SS_MOST_AROUND], y[SS_MOST_AROUND], z[SS_MOST_AROUND];
} ss_vicinity;

// From the point's row.
void ss_look_near(const ss_cloud *cloud, size_t point, ss_vicinity *around);

// From the tree, which takes far longer.
void ss_look_wider(const ss_cloud *cloud, size_t point, size_t count, ss_vicinity *around);

static inline vec3s ss_offset(const ss_vicinity *around, size_t k) {
    return (vec3s){{around->x[k], around->y[k], around->z[k]}};
}

// Principal components (Hoppe et al., "Surface reconstruction from unorganized points", 1992).
typedef struct {
    double mean[3];
    double covariance[6]; // xx, yy, zz, xy, xz, yz
    double spreads[3];    // its eigenvalues, rising
} ss_shape;

// With no `weights`, all count alike.
ss_shape ss_shape_of(const ss_vicinity *around, const float *weights);

// What is kept of a shape, in the cloud's units. The mean is an offset from the point.
typedef struct {
    vec3s mean;
    float covariance[6];
} ss_moments;

ss_moments ss_moments_of(const ss_shape *shape, float reach);
ss_shape ss_shape_from(const ss_moments *moments);

// Axis 0 is a surface's normal, and axis 2 a line's direction.
vec3s ss_shape_axis(const ss_shape *shape, int axis);

// From 0 for a plane to 1 for a ball.
static inline float ss_thickness(const ss_shape *shape) {
    return (float)(shape->spreads[0] / (shape->spreads[1] + 1e-6 * shape->spreads[2] + 1e-30));
}

static inline bool ss_is_line(const ss_shape *shape) {
    return shape->spreads[1] < 0.1 * shape->spreads[2];
}

// Any unit vector at a right angle to `normal`.
static inline vec3s ss_tangent(vec3s normal) {
    const vec3s axis = fabsf(normal.x) < 0.7F ? (vec3s){{1, 0, 0}} : (vec3s){{0, 1, 0}};
    return v3_unit(v3_cross(normal, axis));
}
