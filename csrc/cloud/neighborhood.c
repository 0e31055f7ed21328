// Gathers a point's neighbours, and solves the 3 x 3 symmetric eigenproblem of their covariance.
#include "cloud/neighborhood.h"

#include <string.h>

static void measure_offsets(const ss_cloud *cloud, size_t point, ss_neighborhood *around) {
    const vec3s at = cloud->positions[point];
    around->reach = glm_max(around->distances[around->count - 1], 1e-18F);
    const float scale = 1 / around->reach;
    for (size_t k = 0; k < around->count; k++) {
        const vec3s offset = v3_scale(v3_sub(cloud->positions[around->ids[k]], at), scale);
        around->x[k] = offset.x, around->y[k] = offset.y, around->z[k] = offset.z;
        around->distances[k] *= scale;
    }
}

void ss_gather_neighbors(const ss_cloud *cloud, size_t point, ss_neighborhood *around) {
    around->count = cloud->k;
    memcpy(around->ids, ss_cloud_row(cloud, point), cloud->k * sizeof *around->ids);
    memcpy(around->distances, ss_cloud_distances(cloud, point), cloud->k * sizeof(float));
    measure_offsets(cloud, point, around);
}

void ss_search_neighbors(const ss_cloud *cloud, size_t point, size_t count,
                         ss_neighborhood *around) {
    around->count = count < cloud->site_count ? count : cloud->site_count;
    const float guess =
        ss_cloud_reach(cloud, point) * sqrtf(0.85F * (float)around->count / (float)cloud->k);
    ss_knn_search(&cloud->sites, cloud->positions[point], around->count, guess, around->ids,
                  around->distances);
    measure_offsets(cloud, point, around);
}

// Newton's method on the characteristic polynomial climbs from zero to its least root.
static void find_eigenvalues(ss_pca *pca) {
    const double *c = pca->covariance, trace = c[0] + c[1] + c[2];
    const double minors =
        c[0] * c[1] + c[0] * c[2] + c[1] * c[2] - c[3] * c[3] - c[4] * c[4] - c[5] * c[5];
    const double determinant = c[0] * (c[1] * c[2] - c[5] * c[5]) -
                               c[3] * (c[3] * c[2] - c[5] * c[4]) +
                               c[4] * (c[3] * c[5] - c[1] * c[4]);
    double least = 0;
    for (int turn = 0; turn < 16; turn++) {
        const double slope = (3 * least - 2 * trace) * least + minors;
        if (!(slope > 1e-9 * trace * trace)) break;
        const double step = (determinant - ((least - trace) * least + minors) * least) / slope;
        least += step;
        if (step < 1e-4 * trace) break;
    }
    const double half = (trace - least) / 2, excess = half * half - (minors - 2 * half * least);
    const double root = sqrt(excess > 0 ? excess : 0);
    pca->eigenvalues[0] = least > 0 ? least : 0;
    pca->eigenvalues[1] = half > root ? half - root : 0;
    pca->eigenvalues[2] = half + root;
}

ss_pca ss_pca_of(const ss_neighborhood *around, const float *weights) {
    ss_float4 sums = {0}, squares = {0}, products = {0};
    for (size_t k = 0; k < around->count; k++) {
        const ss_float4 at = {around->x[k], around->y[k], around->z[k], 1};
        const ss_float4 weighted = weights ? at * weights[k] : at;
        sums += weighted;
        squares += weighted * at;
        products += weighted * (ss_float4){at[1], at[2], at[0], 0};
    }
    const double scale = 1 / (sums[3] + 1e-30);
    const double x = sums[0] * scale, y = sums[1] * scale, z = sums[2] * scale;
    ss_pca pca = {{x, y, z},
                  {squares[0] * scale - x * x, squares[1] * scale - y * y,
                   squares[2] * scale - z * z, products[0] * scale - x * y,
                   products[2] * scale - x * z, products[1] * scale - y * z},
                  {0}};
    find_eigenvalues(&pca);
    return pca;
}

ss_moments ss_moments_of(const ss_pca *pca, float reach) {
    ss_moments moments;
    for (int i = 0; i < 3; i++)
        moments.mean.raw[i] = (float)pca->mean[i] * reach;
    for (int i = 0; i < 6; i++)
        moments.covariance[i] = (float)pca->covariance[i] * reach * reach;
    return moments;
}

ss_pca ss_pca_from(const ss_moments *moments) {
    ss_pca pca;
    for (int i = 0; i < 3; i++)
        pca.mean[i] = moments->mean.raw[i];
    for (int i = 0; i < 6; i++)
        pca.covariance[i] = moments->covariance[i];
    find_eigenvalues(&pca);
    return pca;
}

vec3s ss_pca_axis(const ss_pca *pca, int axis) {
    const double *c = pca->covariance, spread = pca->eigenvalues[axis];
    const double scale = 1 / (pca->eigenvalues[2] + 1e-30);
    const double entries[3][3] = {
        {c[0] - spread, c[3], c[4]}, {c[3], c[1] - spread, c[5]}, {c[4], c[5], c[2] - spread}};
    vec3s rows[3], best = {0}, longest = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            rows[row].raw[column] = (float)(entries[row][column] * scale);
    for (int row = 0; row < 3; row++) {
        const vec3s across = v3_cross(rows[row], rows[(row + 1) % 3]);
        if (v3_length2(across) > v3_length2(best)) best = across;
        if (v3_length2(rows[row]) > v3_length2(longest)) longest = rows[row];
    }
    // On an exact line any normal will do.
    if (v3_length2(best) < 1e-10F) best = v3_tangent(v3_unit(longest));
    return v3_unit_or(best, (vec3s){{0, 0, 1}});
}
