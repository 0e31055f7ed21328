// The sites around one point, relative to it, and their principal component analysis.
#pragma once

#include "cloud/cloud.h"

enum { SS_MAX_AROUND = 256 };

// Nearest first. Offsets are in units of `reach`, the distance of the last.
typedef struct {
    size_t count;
    float reach; // in the cloud's units
    uint32_t ids[SS_MAX_AROUND];
    float distances[SS_MAX_AROUND], x[SS_MAX_AROUND], y[SS_MAX_AROUND], z[SS_MAX_AROUND];
} ss_neighborhood;

// From the point's row.
void ss_gather_neighbors(const ss_cloud *cloud, size_t point, ss_neighborhood *around);

// From the tree, which takes far longer.
void ss_search_neighbors(const ss_cloud *cloud, size_t point, size_t count,
                         ss_neighborhood *around);

static inline vec3s ss_offset(const ss_neighborhood *around, size_t k) {
    return (vec3s){{around->x[k], around->y[k], around->z[k]}};
}

// Principal components (Hoppe et al., "Surface reconstruction from unorganized points", 1992).
typedef struct {
    double mean[3];
    double covariance[6];  // xx, yy, zz, xy, xz, yz
    double eigenvalues[3]; // rising
} ss_pca;

// With no `weights`, all count alike.
ss_pca ss_pca_of(const ss_neighborhood *around, const float *weights);

// A compact form of ss_pca, in the cloud's units. The mean is an offset from the point.
typedef struct {
    vec3s mean;
    float covariance[6];
} ss_moments;

ss_moments ss_moments_of(const ss_pca *pca, float reach);
ss_pca ss_pca_from(const ss_moments *moments);

// Axis 0 is a surface's normal, and axis 2 a line's direction.
vec3s ss_pca_axis(const ss_pca *pca, int axis);

// From 0 for a plane to 1 for a ball.
static inline float ss_thickness(const ss_pca *pca) {
    return (float)(pca->eigenvalues[0] /
                   (pca->eigenvalues[1] + 1e-6 * pca->eigenvalues[2] + 1e-30));
}

static inline bool ss_is_line(const ss_pca *pca) {
    return pca->eigenvalues[1] < 0.1 * pca->eigenvalues[2];
}
