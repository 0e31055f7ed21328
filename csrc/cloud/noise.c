// Refits the normals in noise, where the nearest neighbours show no plane. Each round pools the
// neighbours' covariances, which reaches as far as a search for hundreds at a fraction of the cost.
#include "cloud/point_surface.h"

#include "base/parallel.h"

enum { GRAIN = 2048, MAX_ROUNDS = 6 };
// As ss_thickness has them: where pooling starts, and where it has done enough.
static const float NOISY = 0.05F, SMOOTH = 0.04F;
// A site with less than this share of the thickness around it is not flat by chance.
static const float BESIDE_CREASE = 0.2F;
// A wider plane is taken if it leaves less than this share of the thickness.
static const float GAIN = 0.8F;

typedef struct {
    uint32_t site;
    float thickness; // to beat
    bool is_done;
    ss_moments pooled;
} noisy_site;

typedef struct {
    const ss_point_surface *surface;
    ss_moments *moments;
    float *thickness_around;
    noisy_site *noisy;
} pool;

// One site may look flat by chance, but not all around it.
static void measure_noise(void *context, size_t begin, size_t end) {
    const pool *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t site = begin; site < end; site++) {
        if (surface->cloud->follows[site] ||
            (surface->fits[site] == SS_CRISP && ss_is_among_crisp(surface, site)))
            continue;
        const uint32_t *row = ss_cloud_row(surface->cloud, site);
        float sum = 0;
        for (size_t k = 0; k < SS_SURFACE_NEIGHBORS; k++)
            sum += surface->thickness[row[k]];
        const float own = surface->thickness[site], around = sum / SS_SURFACE_NEIGHBORS;
        if (own > BESIDE_CREASE * around) all->thickness_around[site] = glm_max(own, around);
    }
}

static ss_moments pool_around(const pool *all, uint32_t site) {
    const ss_cloud *cloud = all->surface->cloud;
    const uint32_t *row = ss_cloud_row(cloud, site);
    ss_float4 sums = {0}, squares = {0}, products = {0};
    for (size_t k = 0; k < SS_SURFACE_NEIGHBORS; k++) {
        const ss_moments *other = &all->moments[row[k]];
        const vec3s to =
            v3_add(v3_sub(cloud->positions[row[k]], cloud->positions[site]), other->mean);
        const ss_float4 at = {to.x, to.y, to.z, 0};
        const float *c = other->covariance;
        sums += at;
        squares += at * at + (ss_float4){c[0], c[1], c[2], c[3]};
        products += (ss_float4){to.x, to.x, to.y, 0} * (ss_float4){to.y, to.z, to.z, 0} +
                    (ss_float4){c[3], c[4], c[5], 0};
    }
    const ss_float4 mean = sums / SS_SURFACE_NEIGHBORS;
    squares = squares / SS_SURFACE_NEIGHBORS - mean * mean;
    products /= SS_SURFACE_NEIGHBORS;
    return (ss_moments){{{mean[0], mean[1], mean[2]}},
                        {squares[0], squares[1], squares[2], products[0] - mean[0] * mean[1],
                         products[1] - mean[0] * mean[2], products[2] - mean[1] * mean[2]}};
}

// Noise grows flatter as more of it is seen, and a curve does not.
static void widen(void *context, size_t begin, size_t end) {
    const pool *all = context;
    const ss_point_surface *surface = all->surface;
    for (noisy_site *own = all->noisy + begin; own < all->noisy + end; own++) {
        own->pooled = pool_around(all, own->site);
        const ss_pca pca = ss_pca_from(&own->pooled);
        const float thickness = ss_thickness(&pca);
        if (thickness > GAIN * own->thickness) continue;
        own->thickness = surface->thickness[own->site] = thickness;
        own->is_done = thickness < SMOOTH;
        surface->normals[own->site] = ss_pca_axis(&pca, 0);
        surface->fits[own->site] = SS_POOLED;
    }
}

ss_status ss_denoise_normals(ss_job *job, ss_arena *scratch, const ss_point_surface *surface,
                             ss_moments *moments) {
    const ss_cloud *cloud = surface->cloud;
    if (cloud->k < SS_SURFACE_NEIGHBORS) return SS_OK;
    pool all = {.surface = surface, .moments = moments};
    SS_ALLOC(scratch, all.thickness_around, cloud->count);
    SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, measure_noise, &all));
    size_t count = 0;
    for (size_t site = 0; site < cloud->count; site++)
        count += all.thickness_around[site] > NOISY;
    SS_ALLOC(scratch, all.noisy, count);
    for (uint32_t site = 0, i = 0; i < count; site++)
        if (all.thickness_around[site] > NOISY)
            all.noisy[i++] = (noisy_site){.site = site, .thickness = all.thickness_around[site]};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        SS_TRY(ss_parallel_job(job, count, GRAIN, widen, &all));
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            moments[all.noisy[i].site] = all.noisy[i].pooled;
            if (!all.noisy[i].is_done) all.noisy[left++] = all.noisy[i];
        }
        count = left;
    }
    ss_arena_release(scratch, all.thickness_around);
    ss_arena_release(scratch, all.noisy);
    return SS_OK;
}
