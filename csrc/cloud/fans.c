// Each site cuts its tangent plane down to its Voronoi cell, and each corner of the cell is a
// Delaunay triangle (Boltcheva and Levy, "Surface reconstruction by computing restricted Voronoi
// cells in parallel", 2017). The site's disc is made to cover its triangles.
#include "cloud/point_surface.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <stdatomic.h>
#include <string.h>

enum { GRAIN = 1024, WIDE = 44, BOUNDS = 4, MAX_SIDES = 32, NOISE_GAUGES = 5 };
// These are in units of the reach of a site's row. A larger cell may have missed a neighbour; a
// larger triangle spans a hole in the scan; and a larger one at a border would overhang it.
static const float INCOMPLETE_CELL = 0.66F, LARGEST_CELL = 1.1F, LARGEST_AT_BORDER = 0.5F;
// The cosine between a triangle that is unusually large and the normals at its corners.
static const float MIN_FACING = 0.4F;
// The cosine between the normals of two sites on one smooth surface.
static const float ALIKE = 0.8F;

// Side k of a cell is the line where x[k] u + y[k] v = 1. A bounding square comes first.
typedef struct {
    float x[WIDE + BOUNDS], y[WIDE + BOUNDS];
    int count;
} sides;

typedef struct {
    ss_fan fan;
    float sizes[SS_FAN_SIZE]; // of its triangles: the radius of the least circle around each
    float extent;             // of the cell; infinite where the fan is open
} cell;

typedef struct {
    ss_point_surface *surface;
    float usual_reach;
    _Atomic uint32_t *sizes; // for each site, the bits of its largest triangle's
} fanning;

// On a grid the diagonals of a square tie. A small weight for each site settles that for all four.
static float power_of(const ss_cloud *cloud, uint32_t site) {
    uint32_t hash = site * 0x9E3779B1U;
    hash = (hash ^ hash >> 15) * 0x85EBCA6BU;
    return 0.1F / 65536 * (float)(hash >> 16) * glm_pow2(ss_cloud_distances(cloud, site)[1]);
}

// How far noise may lift a neighbour off the site's plane: a few times what it does the nearest.
static float noise_around(vec3s normal, const ss_neighborhood *around) {
    float sum = 0;
    for (size_t k = 1; k <= NOISE_GAUGES && k < around->count; k++)
        sum += fabsf(v3_dot(ss_offset(around, k), normal));
    return sum;
}

// Neighbours are laid flat as far as noise explains their height, or no two fans would agree.
static void lay_sides(const ss_point_surface *surface, uint32_t site, const ss_neighborhood *around,
                      bool one_sided, float bound, sides *lines) {
    const vec3s u = v3_tangent(surface->normals[site]), v = v3_cross(surface->normals[site], u);
    const float own = power_of(surface->cloud, site), scale = 1 / glm_pow2(around->reach);
    for (int k = 0; k < BOUNDS; k++) {
        lines->x[k] = (k == 0 ? 1.F : k == 2 ? -1.F : 0) / bound;
        lines->y[k] = (k == 1 ? 1.F : k == 3 ? -1.F : 0) / bound;
    }
    const float noise = noise_around(surface->normals[site], around);
    lines->count = BOUNDS + (int)around->count;
    for (size_t k = 0; k < around->count; k++) {
        const uint32_t other = around->ids[k];
        const float rise = fabsf(v3_dot(ss_offset(around, k), surface->normals[site]));
        const bool is_alike = v3_dot(surface->normals[site], surface->normals[other]) > ALIKE;
        const float lift = is_alike ? glm_min(rise, noise) : 0;
        const float height = glm_pow2(around->distances[k]) - lift * lift +
                             (own - power_of(surface->cloud, other)) * scale;
        const bool counts = height > 1e-12F && !surface->is_outlier[other] &&
                            !(one_sided && ss_is_across(surface, site, around, k));
        const float factor = counts ? 2 / height : 0;
        lines->x[BOUNDS + k] = factor * v3_dot(ss_offset(around, k), u);
        lines->y[BOUNDS + k] = factor * v3_dot(ss_offset(around, k), v);
    }
}

// The side that cuts side `from` first, going anticlockwise.
SS_INLINE int next_side(const sides *lines, int from) {
    const float x = lines->x[from], y = lines->y[from], length2 = x * x + y * y;
    int32_t first = INT32_MAX;
    for (int k = 0; k < lines->count; k++) {
        const float turn = x * lines->y[k] - y * lines->x[k];
        const float along = (length2 - x * lines->x[k] - y * lines->y[k]) / turn;
        int32_t bits = (int32_t)ss_float_bits(along);
        // The bits sort as the floats do, and their last few give way to the side's number.
        bits = ((bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1)) & ~63) | k;
        const int32_t cuts = -(int32_t)(turn > 0);
        bits = (bits & cuts) | (INT32_MAX & ~cuts);
        first = bits < first ? bits : first;
    }
    return first == INT32_MAX ? from : first & 63;
}

// Lists the cell's sides, starting with the nearest, which is sure to be one.
SS_ALSO_AVX2 static int walk_round(const sides *lines, int order[MAX_SIDES]) {
    int start = 0, count = 0;
    float nearest = 0;
    for (int k = 0; k < lines->count; k++) {
        const float nearness = lines->x[k] * lines->x[k] + lines->y[k] * lines->y[k];
        start = nearness > nearest ? k : start;
        nearest = glm_max(nearness, nearest);
    }
    uint64_t seen = 0;
    for (int side = start; count < MAX_SIDES && !(seen >> side & 1);
         side = next_side(lines, side)) {
        seen |= (uint64_t)1 << side;
        order[count++] = side;
    }
    return count;
}

static float size_of(vec3s a, vec3s b) {
    const float aa = v3_length2(a), bb = v3_length2(b), cc = v3_distance2(a, b);
    const float longest = glm_max(aa, glm_max(bb, cc)), area2 = v3_length2(v3_cross(a, b));
    const bool is_acute = 2 * longest < aa + bb + cc && area2 > 0;
    return 0.5F * sqrtf(is_acute ? aa * bb * cc / area2 : longest);
}

// Lengths in the result are in units of `reach`.
static void find_cell(const ss_point_surface *surface, uint32_t site, const ss_neighborhood *around,
                      float reach, bool one_sided, cell *found) {
    const float scale = around->reach / reach;
    sides lines;
    int order[MAX_SIDES];
    lay_sides(surface, site, around, one_sided, LARGEST_CELL / scale, &lines);
    const int count = walk_round(&lines, order);
    ss_fan *fan = &found->fan;
    *fan = (ss_fan){0};
    found->extent = 0;
    for (int i = 0; i < count; i++) {
        const int a = order[i], b = order[i + 1 < count ? i + 1 : 0];
        const float turn = lines.x[a] * lines.y[b] - lines.y[a] * lines.x[b];
        const float corner =
            scale * sqrtf(glm_pow2(lines.x[a] - lines.x[b]) + glm_pow2(lines.y[a] - lines.y[b])) /
            turn;
        const bool filled = a >= BOUNDS && b >= BOUNDS && turn > 0 && corner < LARGEST_CELL;
        found->extent = glm_max(found->extent, filled ? corner : INFINITY);
        if (a < BOUNDS) continue;
        if (fan->count == SS_FAN_SIZE) {
            // The neighbours of a hub have the rest of its triangles.
            fan->filled &= ~(1U << (SS_FAN_SIZE - 1));
            continue;
        }
        found->sizes[fan->count] =
            filled ? scale * size_of(ss_offset(around, a - BOUNDS), ss_offset(around, b - BOUNDS))
                   : 0;
        fan->filled |= (unsigned)filled << fan->count;
        fan->ring[fan->count++] = around->ids[a - BOUNDS];
    }
}

static bool faces_with_corners(const ss_point_surface *surface, const uint32_t corners[3]) {
    const vec3s *positions = surface->cloud->positions, at = positions[corners[0]];
    const vec3s normal = v3_unit(v3_cross(v3_unit(v3_sub(positions[corners[1]], at)),
                                          v3_unit(v3_sub(positions[corners[2]], at))));
    for (int k = 0; k < 3; k++)
        if (fabsf(v3_dot(normal, surface->normals[corners[k]])) < MIN_FACING) return false;
    return true;
}

// Stray points would be joined by large triangles, and get discs to match.
static bool is_surface(const fanning *task, const uint32_t corners[3], float size) {
    const ss_cloud *cloud = task->surface->cloud;
    const bool at_border = !task->surface->is_enclosed[corners[0]];
    for (int k = 0; k < 3 && at_border; k++)
        if (size > LARGEST_AT_BORDER * ss_cloud_reach(cloud, corners[k])) return false;
    return size <= task->usual_reach || (!at_border && faces_with_corners(task->surface, corners));
}

static void cover(const fanning *task, uint32_t site, float size) {
    const uint32_t bits = ss_float_bits(size);
    uint32_t known = atomic_load_explicit(&task->sizes[site], memory_order_relaxed);
    while (known < bits && !atomic_compare_exchange_weak(&task->sizes[site], &known, bits))
        continue;
}

// A site with no triangle gets an edge to its nearest neighbour on each side.
static void join_bare_site(const fanning *task, uint32_t site, ss_fan *fan) {
    ss_neighborhood around;
    ss_gather_neighbors(task->surface->cloud, site, &around);
    const size_t ends[2] = {1, ss_opposite(&around, 1)};
    *fan = (ss_fan){0};
    for (int i = 0; i <= (ends[1] != ends[0]); i++) {
        if (task->surface->is_outlier[around.ids[ends[i]]]) continue;
        fan->ring[fan->count++] = around.ids[ends[i]];
        cover(task, site,
              0.6F * glm_min(around.distances[ends[i]] * around.reach, task->usual_reach));
    }
}

static void fan_sites(void *context, size_t begin, size_t end) {
    const fanning *task = context;
    const ss_point_surface *surface = task->surface;
    for (uint32_t site = (uint32_t)begin; site < end; site++) {
        if (surface->cloud->follows[site] || surface->is_outlier[site]) continue;
        ss_neighborhood around;
        cell found;
        ss_gather_neighbors(surface->cloud, site, &around);
        const float reach = around.reach;
        find_cell(surface, site, &around, reach, true, &found);
        if (found.extent > INCOMPLETE_CELL) {
            ss_search_neighbors(surface->cloud, site, WIDE, &around);
            find_cell(surface, site, &around, reach, true, &found);
        }
        // The two sides of a thin part meet at its rim.
        if (found.extent == INFINITY) find_cell(surface, site, &around, reach, false, &found);
        task->surface->is_enclosed[site] = found.extent < INFINITY;
        ss_fan *fan = &found.fan;
        float largest = 0;
        for (unsigned k = 0; k < fan->count; k++) {
            const uint32_t corners[3] = {site, fan->ring[k], ss_after(fan, k)};
            if (fan->filled >> k & 1 && !is_surface(task, corners, found.sizes[k] * reach))
                fan->filled &= ~(1U << k);
            if (!(fan->filled >> k & 1)) continue;
            largest = glm_max(largest, found.sizes[k]);
            cover(task, corners[1], found.sizes[k] * reach);
            cover(task, corners[2], found.sizes[k] * reach);
        }
        cover(task, site, largest * reach);
        if (!fan->filled) join_bare_site(task, site, fan);
        surface->fans[site] = *fan;
    }
}

ss_status ss_find_fans(ss_job *job, ss_arena *arena, ss_point_surface *surface) {
    const ss_cloud *cloud = surface->cloud;
    fanning task = {.surface = surface, .usual_reach = ss_usual_reach(cloud)};
    SS_ALLOC(arena, surface->fans, cloud->count);
    SS_ALLOC(arena, surface->radii, cloud->count);
    SS_ALLOC(arena, task.sizes, cloud->count);
    SS_ALLOC(arena, surface->is_enclosed, cloud->count);
    if (cloud->k > 1) SS_TRY(ss_parallel_job(job, cloud->count, GRAIN, fan_sites, &task));
    memcpy(surface->radii, (const void *)task.sizes, cloud->count * sizeof *surface->radii);
    ss_arena_release(arena, (void *)task.sizes);
    return SS_OK;
}
