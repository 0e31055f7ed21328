// Runs the steps in order.
#include "isolate/setting.h"

#include "base/sort.h"
#include "cloud/excerpt.h"

#include <string.h>

enum { EXCERPT = 150000, NEIGHBORS = 12, MEDIAN_ROUNDS = 12 };

// A trainer puts small Gaussians where it has many close views, and a scanner many points.
static void rate_points(ss_setting *setting) {
    const ss_cloud *cloud = &setting->cloud;
    const float usual = ss_usual_reach(cloud);
    for (size_t i = 0; i < cloud->count; i++)
        setting->interests[i] =
            cloud->follows[i] ? 0 : 1 / (1 + glm_pow2(ss_cloud_reach(cloud, i) / (2 * usual)));
}

// The geometric median, by Weiszfeld's iteration.
static ss_status find_middle(ss_arena *scratch, ss_setting *setting) {
    const ss_cloud *cloud = &setting->cloud;
    vec3s middle = cloud->positions[cloud->count / 2];
    for (int round = 0; round < MEDIAN_ROUNDS; round++) {
        double sums[4] = {0};
        for (size_t i = 0; i < cloud->count; i++) {
            const vec3s offset = v3_sub(cloud->positions[i], middle);
            const double weight = setting->interests[i] / (v3_length(offset) + 10.0);
            for (int k = 0; k < 4; k++)
                sums[k] += weight * (k < 3 ? offset.raw[k] : 1);
        }
        for (int k = 0; k < 3; k++)
            middle.raw[k] += (float)(sums[k] / sums[3]);
    }
    float *distances;
    bool *is_dull;
    SS_ALLOC(scratch, distances, cloud->count);
    SS_ALLOC(scratch, is_dull, cloud->count);
    for (size_t i = 0; i < cloud->count; i++) {
        distances[i] = v3_distance(cloud->positions[i], middle);
        is_dull[i] = setting->interests[i] < 0.5F;
    }
    setting->middle = middle;
    setting->radius = glm_max(ss_rough_quantile(is_dull, cloud->count, distances, 1, 0.5F), 1);
    return SS_OK;
}

static void write_floor(const ss_setting *setting, ss_isolated *out) {
    const ss_cloud *cloud = &setting->cloud;
    const ss_terrain *terrain = setting->terrain;
    double sum = 0, total = 0;
    out->up = terrain->axes[2];
    for (size_t i = 0; i < cloud->count && v3_length2(out->up) > 0; i++) {
        if (setting->roles[i] != SS_SUBJECT) continue;
        const float height = ss_height_of(terrain, cloud->positions[i]);
        const double weight = 1 / pow(fabsf(height) + 0.02 * setting->subject_size + 1, 4);
        sum += weight * (v3_dot(cloud->positions[i], out->up) - height), total += weight;
    }
    if (total > 0) out->floor = sum / total * cloud->unit;
}

ss_status ss_isolate(ss_job *job, ss_arena *arena, const ss_isolate_input *input,
                     ss_isolated *out) {
    SS_SCRATCH(scratch);
    ss_setting setting = {.input = input};
    ss_cloud *cloud = &setting.cloud;
    *out = (ss_isolated){0};
    if (input->at && !glms_vec3_isvalid(*input->at))
        return SS_FAIL(job, SS_BAD_INPUT, "at holds NaN or infinite values");
    SS_ALLOC(arena, out->is_subject, input->count);
    SS_TRY(ss_job_enter(job, "neighbours", 0));
    SS_TRY(ss_cloud_excerpt(job, scratch, input->positions, input->is_faint, input->count, EXCERPT,
                            NEIGHBORS, cloud));
    if (cloud->site_count < NEIGHBORS) {
        memset(out->is_subject, true, input->count);
        return SS_OK;
    }
    SS_TRY(ss_fit_planes(job, scratch, cloud, &setting.normals, &setting.thicknesses));
    SS_ALLOC(scratch, setting.interests, cloud->count);
    SS_ALLOC(scratch, setting.roles, cloud->count);
    SS_ALLOC(scratch, setting.terrain, 1);
    rate_points(&setting);
    SS_TRY(find_middle(scratch, &setting));
    SS_TRY(ss_job_enter(job, "ground", 0.3));
    SS_TRY(ss_find_planes(job, &setting));
    SS_TRY(ss_fit_terrain(&setting));
    SS_TRY(ss_job_enter(job, "subject", 0.5));
    SS_TRY(ss_find_subject(job, &setting));
    write_floor(&setting, out);
    out->has_rival = setting.has_rival;
    return ss_find_members(job, &setting, out->is_subject);
}
