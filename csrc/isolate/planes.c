// Finds the ground and the walls by RANSAC: wide planes with open space in front, and little
// behind.
#include "isolate/setting.h"

#include "base/random.h"
#include "cloud/neighborhood.h"

enum { PROBES = 2048, TRIALS = 96, REFITS = 5, MOST_PLANES = 6, SIDE = 64 };
// In the setting's radii: how far a plane's points may lie off it, how far from the middle they
// count, the largest reach that counts in full, and the least open area, in their squares.
static const float TOLERANCE = 0.07F, NEARBY = 5, WIDEST_REACH = 0.2F, LEAST_AREA = 3.5F;
static const float LEAST_FLOOR = 1; // if it faces the file's up, or there is a floor already
// Of the interest on both sides, the most that may lie behind, and some probes more.
static const float MOST_BEHIND = 0.2F, STRAYS = 10;
static const float FILLED = 0.6F;
// Cosines: from a point's normal to its plane's, and from a floor's normal to the file's up.
static const float FLAT = 0.6F, UPRIGHT = 0.7F;

typedef struct {
    vec3s origin, normal;
} plane;

typedef struct {
    ss_setting *setting;
    uint32_t by_area[PROBES], by_interest[PROBES];
    float area; // that one of the first stands for
    uint64_t random;
} search;

static float area_of(const ss_setting *setting, size_t i) {
    const ss_cloud *cloud = &setting->cloud;
    const float reach = ss_cloud_reach(cloud, i) / setting->radius;
    if (cloud->follows[i] || reach > 3 * WIDEST_REACH ||
        v3_distance(cloud->positions[i], setting->middle) > NEARBY * setting->radius)
        return 0;
    return glm_pow2(glm_min(reach, WIDEST_REACH)) * GLM_PIf / (float)cloud->k *
           (setting->thicknesses[i] < 0.3F ? 1 : 0.25F);
}

static float interest_of(const ss_setting *setting, size_t i) {
    return setting->interests[i];
}

// Systematic sampling of the undecided points. Returns the weight that each probe stands for.
static float draw_probes(const ss_setting *setting, float (*weight_of)(const ss_setting *, size_t),
                         uint32_t *probes) {
    double total = 0, sum = 0;
    for (size_t i = 0; i < setting->cloud.count; i++)
        total += setting->roles[i] ? 0 : weight_of(setting, i);
    for (uint32_t i = 0, drawn = 0; i < setting->cloud.count && total > 0; i++) {
        sum += setting->roles[i] ? 0 : weight_of(setting, i);
        while (drawn < PROBES && (drawn + 0.5) * total < sum * PROBES)
            probes[drawn++] = i;
    }
    return (float)(total / PROBES);
}

// In tolerances.
static float height_over(const ss_setting *setting, plane over, uint32_t point) {
    return v3_dot(v3_sub(setting->cloud.positions[point], over.origin), over.normal) /
           (TOLERANCE * setting->radius);
}

static bool lies_in(const ss_setting *setting, plane own, uint32_t point, float width) {
    return fabsf(height_over(setting, own, point)) < width &&
           fabsf(v3_dot(setting->normals[point], own.normal)) > FLAT;
}

// To an even choice of its probes, within a reach that grows from round to round.
static plane refit(const search *task, plane own, float reach) {
    const ss_setting *setting = task->setting;
    uint32_t inliers[PROBES];
    size_t count = 0;
    for (size_t k = 0; k < PROBES; k++) {
        const uint32_t point = task->by_area[k];
        inliers[count] = point;
        count += lies_in(setting, own, point, 2) &&
                 v3_distance(setting->cloud.positions[point], own.origin) < reach;
    }
    if (count < 8) return own;
    ss_neighborhood around = {.count = count < SS_MAX_AROUND ? count : SS_MAX_AROUND};
    for (size_t k = 0; k < around.count; k++) {
        const vec3s place = setting->cloud.positions[inliers[k * count / around.count]];
        const vec3s offset = v3_scale(v3_sub(place, own.origin), 1 / reach);
        around.x[k] = offset.x, around.y[k] = offset.y, around.z[k] = offset.z;
    }
    const ss_pca pca = ss_pca_of(&around, NULL);
    const vec3s mean = {{(float)pca.mean[0], (float)pca.mean[1], (float)pca.mean[2]}};
    return (plane){v3_madd(own.origin, mean, reach), ss_pca_axis(&pca, 0)};
}

static size_t cell_of(const ss_setting *setting, const vec3s axes[2], uint32_t point) {
    const vec3s offset = v3_sub(setting->cloud.positions[point], setting->middle);
    size_t cell = 0;
    for (int k = 0; k < 2; k++) {
        const float place = v3_dot(offset, axes[k]) / (2 * NEARBY * setting->radius) + 0.5F;
        cell = cell * SIDE + (size_t)glm_clamp(place * SIDE, 0, SIDE - 1);
    }
    return cell;
}

// Turns the plane to face what stands on it. Returns its area that nothing stands over, which is
// zero for the side of a thing.
static float open_area(const search *task, plane *own) {
    const ss_setting *setting = task->setting;
    size_t before = 0, behind = 0;
    for (size_t k = 0; k < PROBES; k++) {
        const float height = height_over(setting, *own, task->by_interest[k]);
        before += height > 3, behind += height < -3;
    }
    if (behind > before) own->normal = v3_scale(own->normal, -1);
    if ((float)(before < behind ? before : behind) >
        MOST_BEHIND * (float)(before + behind) + STRAYS)
        return 0;
    const vec3s across = v3_tangent(own->normal), axes[] = {across, v3_cross(own->normal, across)};
    bool is_covered[SIDE * SIDE] = {0};
    vec3s sum = {0};
    float standing = 0;
    for (size_t k = 0; k < PROBES; k++) {
        const uint32_t point = task->by_interest[k];
        if (height_over(setting, *own, point) < 2) continue;
        is_covered[cell_of(setting, axes, point)] = true;
        sum = v3_add(sum, v3_sub(setting->cloud.positions[point], own->origin)), standing++;
    }
    const vec3s foot = v3_madd(own->origin, sum, 1 / (standing + STRAYS));
    size_t open = 0, all = 0, quadrants[4] = {0};
    float xx = 0, xy = 0, yy = 0;
    for (size_t k = 0; k < PROBES; k++) {
        const uint32_t point = task->by_area[k];
        if (!lies_in(setting, *own, point, 1.5F)) continue;
        const vec3s offset = v3_sub(setting->cloud.positions[point], foot);
        const bool is_open = !is_covered[cell_of(setting, axes, point)];
        const vec3s own_offset =
            v3_scale(v3_sub(setting->cloud.positions[point], own->origin), 1 / setting->radius);
        const float x = v3_dot(own_offset, axes[0]), y = v3_dot(own_offset, axes[1]);
        all++, open += is_open, xx += x * x, xy += x * y, yy += y * y;
        quadrants[2 * (v3_dot(offset, axes[0]) > 0) + (v3_dot(offset, axes[1]) > 0)] += is_open;
    }
    // The broad side of a partial scan does not go round the rest of it.
    int reached = 0;
    for (int k = 0; k < 4; k++)
        reached += 25 * quadrants[k] > open;
    // And the outline of a flat figure fills little of the ellipse that has its moments.
    const float ellipse = 4 * GLM_PIf * sqrtf(glm_max(xx * yy - xy * xy, 0)) / (float)(all + 1);
    const bool is_wide = task->area * (float)open > LEAST_AREA;
    const bool is_plausible =
        is_wide || (task->area * (float)all > FILLED * ellipse && 10 * (before + behind) > PROBES);
    return 2 * open > all && reached > 2 && is_plausible ? task->area * (float)open : 0;
}

// Returns false if there is none. The first is the floor, so it had better face up.
static bool find_plane(search *task, bool is_first, plane *best) {
    const ss_setting *setting = task->setting;
    task->area = draw_probes(setting, area_of, task->by_area);
    if (!(task->area > 0 && draw_probes(setting, interest_of, task->by_interest) > 0)) return false;
    float best_score = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint32_t seed = task->by_area[ss_random_below(&task->random, PROBES)];
        plane own = {setting->cloud.positions[seed], setting->normals[seed]};
        for (int round = 0; round < REFITS; round++)
            own = refit(task, own, ldexpf(setting->radius, round - 1));
        const float area = open_area(task, &own);
        const bool is_upright = is_first && v3_dot(own.normal, setting->input->up) > UPRIGHT;
        const float score = is_upright ? 8 * area * (area > LEAST_FLOOR)
                                       : area * (area > (is_first ? LEAST_AREA : LEAST_FLOOR));
        if (score > best_score) best_score = score, *best = own;
    }
    return best_score > 0;
}

ss_status ss_find_planes(ss_job *job, ss_setting *setting) {
    SS_SCRATCH(scratch);
    search *task;
    SS_ALLOC(scratch, task, 1);
    task->setting = setting;
    plane own = {0};
    for (int found = 0; found < MOST_PLANES && find_plane(task, !found, &own); found++) {
        SS_TRY(ss_job_poll(job));
        for (uint32_t i = 0; i < setting->cloud.count; i++)
            if (!setting->roles[i] && height_over(setting, own, i) < (found ? 1 : 3))
                setting->roles[i] = found ? SS_WALL : SS_GROUND;
        if (found) continue;
        ss_terrain *terrain = setting->terrain;
        // It follows `at` in steps, so that places on one thing give the same ground.
        vec3s middle = setting->middle;
        const float step = NEARBY * setting->radius / 2;
        for (int k = 0; k < 3 && setting->input->at; k++) {
            const float wanted = (float)(setting->input->at->raw[k] / setting->cloud.unit);
            middle.raw[k] += step * roundf((wanted - middle.raw[k]) / step);
        }
        terrain->origin = v3_add(own.origin, v3_reject(v3_sub(middle, own.origin), own.normal));
        terrain->axes[0] = v3_tangent(own.normal);
        terrain->axes[1] = v3_cross(own.normal, terrain->axes[0]);
        terrain->axes[2] = own.normal;
        terrain->cell_size = 2 * NEARBY * setting->radius / SS_TERRAIN_SIDE;
    }
    return SS_OK;
}
