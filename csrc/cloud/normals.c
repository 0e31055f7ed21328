// A site's normal is that of the plane that fits its neighbours. Where they are no plane, it may be
// on one of several, at a crease or in a thin part; or else the scan is noisy (noise.c).
#include "cloud/skin.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

enum { GRAIN = 2048, CORNERS = 6, FEWEST_ON_PLANE = 7, FEWEST_AGREEING = 3 };
// As ss_thickness has it.
static const float FLAT = 0.01F;
// A point is on a plane within this share of the spread of all its neighbours about theirs.
static const float SNUG = 0.25F;
static const float SAME_PLANE = 0.985F; // a cosine

typedef struct {
    ss_skin *skin;
    const vec3s *given;
    float *slack;  // how far a point may be off a site's plane
    vec3s *planes; // the normal of a site's own plane, or zero
    ss_moments *moments;
} estimate;

static vec3s fit_plane(const ss_vicinity *around, ss_shape *shape) {
    float weights[SS_MOST_AROUND];
    for (size_t k = 0; k < around->count; k++)
        weights[k] = 1.1F - glm_pow2(around->distances[k]);
    *shape = ss_shape_of(around, weights);
    return ss_shape_axis(shape, 0);
}

// Tries the planes through the point and two of its nearest neighbours.
SS_ALSO_AVX2 static vec3s find_own_plane(const ss_vicinity *around, float slack) {
    if (around->count < SS_SKIN_NEIGHBORS) return (vec3s){0};
    vec3s best = {0};
    int most = FEWEST_ON_PLANE - 1;
    for (size_t a = 1; a < CORNERS; a++) {
        for (size_t b = a + 1; b <= CORNERS; b++) {
            const vec3s across = v3_cross(ss_offset(around, a), ss_offset(around, b));
            const float limit = slack * slack * v3_length2(across);
            if (v3_length2(across) < 0.1F * glm_pow2(around->distances[a] * around->distances[b]))
                continue;
            int on_plane = 0;
            for (size_t k = 0; k < SS_SKIN_NEIGHBORS; k++)
                on_plane += glm_pow2(around->x[k] * across.x + around->y[k] * across.y +
                                     around->z[k] * across.z) < limit;
            if (on_plane > most) most = on_plane, best = across;
        }
    }
    if (most < FEWEST_ON_PLANE) return best;
    best = v3_unit(best);
    float weights[SS_MOST_AROUND];
    for (size_t k = 0; k < around->count; k++)
        weights[k] = fabsf(v3_dot(ss_offset(around, k), best)) < slack;
    const ss_shape shape = ss_shape_of(around, weights);
    return ss_is_line(&shape) ? (vec3s){0} : ss_shape_axis(&shape, 0);
}

static void fit_planes(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_skin *skin = all->skin;
    for (size_t point = begin; point < end; point++) {
        if (skin->cloud->follows[point]) continue;
        ss_vicinity around;
        ss_shape shape;
        ss_look_near(skin->cloud, point, &around);
        skin->normals[point] = fit_plane(&around, &shape);
        skin->thickness[point] = ss_thickness(&shape);
        all->moments[point] = ss_moments_of(&shape, around.reach);
        const float slack = SNUG * sqrtf((float)shape.spreads[0]);
        all->slack[point] = slack * around.reach;
        all->planes[point] =
            skin->thickness[point] > FLAT ? find_own_plane(&around, slack) : skin->normals[point];
    }
}

// Noise has planes of its own too, but neighbours do not agree on them.
static bool join_plane(const estimate *all, size_t point, const ss_vicinity *around) {
    vec3s planes[SS_SKIN_NEIGHBORS];
    size_t count = 0, most = 0;
    for (size_t k = 0; k < around->count; k++) {
        planes[count] = all->planes[around->ids[k]];
        const float height = v3_dot(planes[count], ss_offset(around, k)) * around->reach;
        count += v3_length2(planes[count]) > 0 && fabsf(height) < all->slack[point];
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
        if (agreeing <= most || agreeing <= FEWEST_AGREEING) continue;
        most = agreeing;
        all->skin->normals[point] = v3_unit(sum);
    }
    return most > 0;
}

static void refine_planes(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_skin *skin = all->skin;
    for (size_t point = begin; point < end; point++) {
        if (skin->thickness[point] <= FLAT) continue;
        ss_vicinity around;
        ss_look_near(skin->cloud, point, &around);
        if (join_plane(all, point, &around)) skin->fits[point] = SS_CRISP;
    }
}

static vec3s given_at(const estimate *all, size_t point) {
    if (!all->given) return (vec3s){0};
    const vec3s normal = all->given[all->skin->cloud->sources[point]];
    return fabsf(v3_length2(normal) - 1) < 1e-6F ? normal : v3_unit(normal);
}

static void keep_given(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    for (size_t point = begin; point < end; point++) {
        const vec3s normal = given_at(all, point);
        if (v3_length2(normal) > 0) all->skin->normals[point] = normal;
    }
}

static void follow_sites(void *context, size_t begin, size_t end) {
    const estimate *all = context;
    const ss_skin *skin = all->skin;
    for (size_t point = begin; point < end; point++)
        if (skin->cloud->follows[point] && v3_length2(skin->normals[point]) == 0)
            skin->normals[point] = skin->normals[*ss_cloud_row(skin->cloud, point)];
}

static ss_status estimate_normals(ss_job *job, ss_arena *scratch, estimate *all) {
    const size_t count = all->skin->cloud->count;
    SS_ALLOC(scratch, all->skin->thickness, count);
    SS_ALLOC(scratch, all->skin->fits, count);
    SS_ALLOC(scratch, all->moments, count);
    SS_ALLOC(scratch, all->slack, count);
    SS_ALLOC(scratch, all->planes, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, fit_planes, all));
    SS_TRY(ss_parallel_job(job, count, GRAIN, refine_planes, all));
    ss_arena_release(scratch, all->slack);
    ss_arena_release(scratch, all->planes);
    SS_TRY(ss_calm_noise(job, scratch, all->skin, all->moments));
    ss_arena_release(scratch, all->moments);
    SS_TRY(ss_orient_normals(job, scratch, all->given, all->skin));
    if (all->given) SS_TRY(ss_parallel_job(job, count, GRAIN, keep_given, all));
    return ss_parallel_job(job, count, GRAIN, follow_sites, all);
}

ss_status ss_find_normals(ss_job *job, ss_arena *arena, const vec3s *given, ss_skin *skin,
                          size_t *estimated) {
    const size_t count = skin->cloud->count;
    estimate all = {.skin = skin, .given = given};
    SS_ALLOC(arena, skin->normals, count);
    *estimated = count;
    if (given) SS_TRY(ss_parallel_job(job, count, GRAIN, keep_given, &all));
    for (size_t point = 0; point < count && given; point++)
        *estimated -= v3_length2(skin->normals[point]) > 0;
    if (!*estimated) return SS_OK;
    ss_arena scratch = {0};
    const ss_status status = estimate_normals(job, &scratch, &all);
    ss_arena_free(&scratch);
    return status;
}
