// Finds the texels whose centres a triangle covers. Triangles that share an edge never both cover a
// texel, and never both miss it.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// In texels: texel (i, j) has its centre at (i + 0.5, j + 0.5). Corners must be finite.
typedef struct {
    double x[3], y[3];
} ss_raster;

// From `begin` up to, but not including, `end`.
typedef struct {
    int64_t begin, end;
} ss_span;

// fmin, fmax and ceil are calls into libm on x86-64, and cost more than all the rest.
static inline double ss_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double ss_greater(double a, double b) {
    return a > b ? a : b;
}

static inline int64_t ss_floor(double value) {
    const int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

static inline ss_span ss_raster_centres(double low, double high) {
    const double far = 1e15;
    return (ss_span){-ss_floor(0.5 - ss_lesser(ss_greater(low, -far), far)),
                     -ss_floor(0.5 - ss_lesser(ss_greater(high, -far), far))};
}

static inline ss_span ss_raster_rows(const ss_raster *triangle) {
    const double *y = triangle->y;
    return ss_raster_centres(ss_lesser(y[0], ss_lesser(y[1], y[2])),
                             ss_greater(y[0], ss_greater(y[1], y[2])));
}

static inline ss_span ss_raster_columns(const ss_raster *triangle, int64_t row) {
    const double *x = triangle->x, *y = triangle->y, centre = (double)row + 0.5;
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < 3; k++) {
        const int other = (k + 1) % 3, a = y[k] < y[other] ? k : other, b = k + other - a;
        if (centre < y[a] || centre >= y[b]) continue;
        const double crossing = x[a] + (centre - y[a]) / (y[b] - y[a]) * (x[b] - x[a]);
        low = ss_lesser(crossing, low);
        high = ss_greater(crossing, high);
    }
    return low <= high ? ss_raster_centres(low, high) : (ss_span){0, 0};
}

// Twice the signed area.
static inline double ss_raster_area(const ss_raster *triangle) {
    const double *x = triangle->x, *y = triangle->y;
    return (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
}

// The weights of the second and third corners at a point. The area must not be zero.
static inline void ss_raster_weights(const ss_raster *triangle, double at_x, double at_y,
                                     float weights[2]) {
    const double *x = triangle->x, *y = triangle->y, scale = 1 / ss_raster_area(triangle);
    weights[0] = (float)(((at_x - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (at_y - y[0])) * scale);
    weights[1] = (float)(((x[1] - x[0]) * (at_y - y[0]) - (at_x - x[0]) * (y[1] - y[0])) * scale);
}
