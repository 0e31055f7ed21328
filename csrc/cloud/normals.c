// Estimates normals by fitting a plane to each site's neighbours. At a crease or in a thin part it
// picks one of several planes by consensus; noise.c handles noisy scans.
#include "cloud/point_surface.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

enum { GRAIN = 2048, CORNERS = 6, MIN_ON_PLANE = 7, MIN_AGREEING = 3 };
// As ss_thickness has it.
static const float FLAT = 0.01F;
// A point is on a plane within this share of the spread of all its neighbours about theirs.
static const float INLIER_SHARE = 0.25F;
static const float SAME_PLANE = 0.985F; // a cosine
// A plane's tilt is uncertain by up to this many roots of its thickness. A ray that grazes it
// within that, or within the least sine, does not outweigh the neighbours' votes.
static const float TILT_ERROR = 0.75F, LEAST_SINE = 0.005F, MOST_SINE = 0.3F;

typedef struct {
    ss_point_surface *surface;
    const vec3s *given, *to_scanner; // by row of the input, or NULL
    float *tolerance;                // how far a point may be off a site's plane
    vec3s *planes;                   // the normal of a site's own plane, or zero
    ss_moments *moments;
} estimate;

static vec3s fit_plane(const ss_neighborhood *around, ss_pca *pca) {
    float weights[SS_MAX_AROUND];
    for (size_t k = 0; k < around->count; k++)
        weights[k] = 1.1F - glm_pow2(around->distances[k]);
    *pca = ss_pca_of(around, weights);
    return ss_pca_axis(pca, 0);
}

// Tries the planes through the point and two of its nearest neighbours.
SS_ALSO_AVX2 static vec3s find_own_plane(const ss_neighborhood *around, float tolerance) {
    if (around->count < SS_SURFACE_NEIGHBORS) return (vec3s){0};
    vec3s best = {0};
    int most = MIN_ON_PLANE - 1;
    for (size_t a = 1; a < CORNERS; a++) {
        for (size_t b = a + 1; b <= CORNERS; b++) {
            const vec3s across = v3_cross(ss_offset(around, a), ss_offset(around, b));
            const float limit = tolerance * tolerance * v3_length2(across);
            if (v3_length2(across) < 0.1F * glm_pow2(around->distances[a] * around->distances[b]))
                continue;
            int on_plane = 0;
            for (size_t k = 0; k < SS_SURFACE_NEIGHBORS; k++)
                on_plane += glm_pow2(around->x[k] * across.x + around->y[k] * across.y +
                                     around->z[k] * across.z) < limit;
            if (on_plane > most) most = on_plane, best = across;
        }
    }
    if (most < MIN_ON_PLANE) return best;
    best = v3_unit(best);
    float weights[SS_MAX_AROUND];
    for (size_t k = 0; k < around->count; k++)
        weights[k] = fabsf(v3_dot(ss_offset(around, k), best)) < tolerance;
    const ss_pca pca = ss_pca_of(around, weights);
    return ss_is_line(&pca) ? (vec3s){0} : ss_pca_axis(&pca, 0);
}

static void fit_planes(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t point = begin; point < end; point++) {
        if (surface->cloud->follows[point]) continue;
        ss_neighborhood around;
        ss_pca pca;
        ss_gather_neighbors(surface->cloud, point, &around);
        surface->normals[point] = fit_plane(&around, &pca);
        surface->thickness[point] = ss_thickness(&pca);
        all->moments[point] = ss_moments_of(&pca, around.reach);
        const float tolerance = INLIER_SHARE * sqrtf((float)pca.eigenvalues[0]);
        all->tolerance[point] = tolerance * around.reach;
        all->planes[point] = surface->thickness[point] > FLAT ? find_own_plane(&around, tolerance)
                                                              : surface->normals[point];
    }
}

// Noise has planes of its own too, but neighbours do not agree on them.
static bool join_plane(const estimate *all, size_t point, const ss_neighborhood *around) {
    vec3s planes[SS_SURFACE_NEIGHBORS];
    size_t count = 0, most = 0;
    for (size_t k = 0; k < around->count; k++) {
        planes[count] = all->planes[around->ids[k]];
        const float height = v3_dot(planes[count], ss_offset(around, k)) * around->reach;
        count += v3_length2(planes[count]) > 0 && fabsf(height) < all->tolerance[point];
    }
    for (size_t a = 0; a < count && count - a > most; a++) {
        vec3s sum = {0};
        size_t agreeing = 0;
        for (size_t b = a; b < count; b++) {
            const float cosine = v3_dot(planes[a], planes[b]);
            if (fabsf(cosine) < SAME_PLANE) continue;
            sum = v3_madd(sum, planes[b], cosine);
            agreeing++;
        }
        if (agreeing <= most || agreeing <= MIN_AGREEING) continue;
        most = agreeing;
        all->surface->normals[point] = v3_unit(sum);
    }
    return most > 0;
}

static void refine_planes(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t point = begin; point < end; point++) {
        if (surface->thickness[point] <= FLAT) continue;
        ss_neighborhood around;
        ss_gather_neighbors(surface->cloud, point, &around);
        if (join_plane(all, point, &around)) surface->fits[point] = SS_CRISP;
    }
}

static vec3s given_at(const estimate *all, size_t point) {
    if (!all->given) return (vec3s){0};
    const vec3s normal = all->given[all->surface->cloud->sources[point]];
    return fabsf(v3_length2(normal) - 1) < 1e-6F ? normal : v3_unit(normal);
}

static void keep_given(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    for (size_t point = begin; point < end; point++) {
        const vec3s normal = given_at(all, point);
        if (v3_length2(normal) > 0) all->surface->normals[point] = normal;
    }
}

static void follow_sites(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t point = begin; point < end; point++)
        if (surface->cloud->follows[point] && v3_length2(surface->normals[point]) == 0)
            surface->normals[point] = surface->normals[*ss_cloud_row(surface->cloud, point)];
}

// The two sides of a thin part may have been seen by different scanners, so each point has its say.
static void face_scanners(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_point_surface *surface = all->surface;
    for (size_t point = begin; point < end; point++) {
        const vec3s ray = v3_unit(all->to_scanner[surface->cloud->sources[point]]);
        const float thickness = surface->thickness[*ss_cloud_row(surface->cloud, point)];
        const float grazing =
            glm_clamp(TILT_ERROR * sqrtf(fabsf(thickness)), LEAST_SINE, MOST_SINE);
        if (v3_dot(surface->normals[point], ray) < -grazing &&
            v3_length2(given_at(all, point)) == 0)
            surface->normals[point] = glms_vec3_negate(surface->normals[point]);
    }
}

static ss_status estimate_normals(ss_job *job, estimate *all) {
    SS_SCRATCH(scratch);
    const size_t count = all->surface->cloud->count;
    SS_ALLOC(scratch, all->surface->thickness, count);
    SS_ALLOC(scratch, all->surface->fits, count);
    SS_ALLOC(scratch, all->moments, count);
    SS_ALLOC(scratch, all->tolerance, count);
    SS_ALLOC(scratch, all->planes, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, fit_planes, all));
    SS_TRY(ss_parallel_job(job, count, GRAIN, refine_planes, all));
    ss_arena_release(scratch, all->tolerance);
    ss_arena_release(scratch, all->planes);
    SS_TRY(ss_denoise_normals(job, scratch, all->surface, all->moments));
    ss_arena_release(scratch, all->moments);
    SS_TRY(ss_orient_normals(job, scratch, all->to_scanner ? all->to_scanner : all->given,
                             all->surface));
    if (all->given) SS_TRY(ss_parallel_job(job, count, GRAIN, keep_given, all));
    SS_TRY(ss_parallel_job(job, count, GRAIN, follow_sites, all));
    return all->to_scanner ? ss_parallel_job(job, count, GRAIN, face_scanners, all) : SS_OK;
}

ss_status ss_find_normals(ss_job *job, ss_arena *arena, const ss_cloud_input *input,
                          ss_point_surface *surface, size_t *estimated) {
    const size_t count = surface->cloud->count;
    const vec3s *given = input->normals;
    estimate all = {.surface = surface, .given = given, .to_scanner = input->to_scanner};
    SS_ALLOC(arena, surface->normals, count);
    *estimated = count;
    if (given) SS_TRY(ss_parallel_job(job, count, GRAIN, keep_given, &all));
    for (size_t point = 0; point < count && given; point++)
        *estimated -= v3_length2(surface->normals[point]) > 0;
    return *estimated ? estimate_normals(job, &all) : SS_OK;
}
