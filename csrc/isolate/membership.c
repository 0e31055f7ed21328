// Decides for each point of the capture, by the excerpt's points around it. Soles lie in the
// ground's own noise, so there it also goes by which of the two a point looks like.
#include "isolate/setting.h"

#include "base/parallel.h"

enum { AROUND = 12, SIDE = 48, WAYS = 26, MOST_OPEN = 8 };
// The spread that is expected of the logarithm of a Gaussian's size, and of a colour's levels.
static const float SIZE_SPREAD = 0.3F, COLOR_SPREAD = 12;
// A faint Gaussian that is this much larger than those around it is a floater that has come close.
static const float OVERSIZED = 2.2F, FAINT = 0.55F;

typedef struct {
    const ss_setting *setting;
    ss_knn_index subject, ground;
    ss_aabb box; // that the subject's points lie in
    float reach; // their usual one
    // Which cells of a coarse grid over the box it has points in.
    float cell_size;
    bool *is_filled;
    bool *is_subject;
} deciding;

// How a point compares with its nearest ones of the subject, or of the ground.
typedef struct {
    float reach;    // of those among their own kind
    float distance; // to the nearest
    float aside;    // the same, along the ground
    float log_size; // its own, less their mean
    float color;    // the least difference
} likeness;

static float log_size_of(const ss_isolate_input *input, size_t row) {
    return input->scales ? logf(v3_length(input->scales[row]) + 1e-30F) : 0;
}

static likeness compare(const deciding *task, const ss_knn_index *index, size_t row, vec3s place) {
    const ss_cloud *cloud = &task->setting->cloud;
    const ss_isolate_input *input = task->setting->input;
    const size_t count = ss_least(AROUND, index->tree.count);
    uint32_t ids[AROUND];
    float distances[AROUND];
    ss_knn_search(index, place, count, task->reach, ids, distances);
    likeness found = {0, distances[0], INFINITY, log_size_of(input, row), input->colors ? 255 : 0};
    for (size_t k = 0; k < count; k++) {
        const size_t other = cloud->sources[ids[k]];
        const vec3s offset = v3_sub(cloud->positions[ids[k]], place);
        found.reach += ss_cloud_reach(cloud, ids[k]) / (float)count;
        found.aside =
            glm_min(found.aside, v3_length(v3_reject(offset, task->setting->terrain->axes[2])));
        found.log_size -= log_size_of(input, other) / (float)count;
        if (input->colors)
            found.color = glm_min(found.color,
                                  (float)ss_rgb_distance(input->colors[row], input->colors[other]));
    }
    return found;
}

// Minus a log-likelihood, with heavy tails.
static float strangeness(likeness own) {
    return 2 * logf(own.reach + 1e-9F) + 3 * log1pf(glm_pow2(own.log_size / SIZE_SPREAD) / 4) +
           2 * log1pf(glm_pow2(own.color / COLOR_SPREAD));
}

static bool is_sole(const deciding *task, size_t row, vec3s place, float height) {
    const ss_terrain *terrain = task->setting->terrain;
    const likeness subject = compare(task, &task->subject, row, place);
    if (subject.distance > 3 * ss_ground_band(terrain) + 2 * subject.reach) return false;
    if (!task->ground.tree.count) return true;
    const float spread = 0.5F * subject.reach + terrain->noise;
    return strangeness(subject) + glm_pow2(subject.aside / spread) / 2 +
               glm_pow2(glm_min(height, 0) / terrain->noise) / 2 <
           strangeness(compare(task, &task->ground, row, place)) +
               glm_pow2(height / terrain->noise) / 2;
}

// SS_NONE outside the grid.
static size_t cell_of(const deciding *task, vec3s place) {
    size_t cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float at = (place.raw[axis] - task->box.low.raw[axis]) / task->cell_size;
        if (!(at >= 0 && at < SIDE)) return SS_NONE;
        cell = cell * SIDE + (size_t)at;
    }
    return cell;
}

// Trainers fill a body with large Gaussians, which lie far from any other.
static bool is_enclosed(const deciding *task, vec3s place) {
    int open = 0;
    for (int way = 0; way <= WAYS && open <= MOST_OPEN; way++) {
        const int steps[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        if (way == WAYS / 2) continue;
        const vec3s step =
            v3_scale(v3_unit((vec3s){{(float)steps[0], (float)steps[1], (float)steps[2]}}),
                     task->cell_size / 2);
        vec3s at = v3_madd(place, step, 2);
        size_t cell;
        while ((cell = cell_of(task, at)) != SS_NONE && !task->is_filled[cell])
            at = v3_add(at, step);
        open += cell == SS_NONE;
    }
    return open <= MOST_OPEN;
}

static bool is_member(const deciding *task, size_t row) {
    const ss_setting *setting = task->setting;
    const ss_isolate_input *input = setting->input;
    const float scale = (float)(1 / setting->cloud.unit), band = ss_ground_band(setting->terrain);
    const vec3s place = v3_scale(input->positions[row], scale);
    if (!(ss_aabb_distance2(&task->box, place) <=
          glm_pow2(4 * band + 0.1F * setting->subject_size)))
        return false;
    const float height = ss_height_of(setting->terrain, place);
    if (height <= band) return height > -band && is_sole(task, row, place, height);
    const float opacity = input->opacity ? input->opacity[row] : 1;
    const float own =
        input->scales && opacity > FAINT ? glms_vec3_max(input->scales[row]) * scale : 0;
    const float slack = glm_min(own, 0.03F * setting->subject_size);
    const float furthest = 3 * task->reach + slack;
    const uint32_t nearest =
        ss_kdtree_nearest(&task->subject.tree, place, furthest * furthest, NULL, NULL);
    if (nearest == SS_NONE || v3_distance(place, setting->cloud.positions[nearest]) >
                                  ss_cloud_reach(&setting->cloud, nearest) + slack)
        return is_enclosed(task, place);
    if (opacity > FAINT) return true;
    const likeness around = compare(task, &task->subject, row, place);
    return around.log_size < logf(OVERSIZED) || around.color < COLOR_SPREAD * 2;
}

static void decide_range(void *context, size_t begin, size_t end) {
    const deciding *task = context;
    for (size_t row = begin; row < end; row++)
        task->is_subject[row] = is_member(task, row);
}

static ss_status index_role(ss_arena *scratch, const ss_setting *setting, ss_role role,
                            ss_knn_index *index) {
    const ss_cloud *cloud = &setting->cloud;
    ss_kd_point *points;
    size_t count = 0;
    SS_ALLOC(scratch, points, cloud->count);
    for (uint32_t i = 0; i < cloud->count; i++)
        if (setting->roles[i] == role && !cloud->follows[i])
            points[count++] = (ss_kd_point){cloud->positions[i], i};
    return count ? ss_knn_build(scratch, points, count, index) : SS_OK;
}

ss_status ss_find_members(ss_job *job, const ss_setting *setting, bool *is_subject) {
    SS_SCRATCH(scratch);
    deciding task = {.setting = setting, .box = ss_aabb_of(NULL, 0)};
    task.is_subject = is_subject;
    SS_TRY(index_role(scratch, setting, SS_SUBJECT, &task.subject));
    SS_TRY(index_role(scratch, setting, SS_GROUND, &task.ground));
    const ss_kdtree *tree = &task.subject.tree;
    for (const ss_kd_point *point = tree->points; point < tree->points + tree->count; point++) {
        task.box = ss_aabb_union(task.box, ss_aabb_at(point->position));
        task.reach += ss_cloud_reach(&setting->cloud, point->id) / (float)tree->count;
    }
    task.cell_size =
        glm_max(glms_vec3_max(v3_sub(task.box.high, task.box.low)) / (SIDE - 1), task.reach) +
        1e-6F;
    SS_ALLOC(scratch, task.is_filled, (size_t)SIDE * SIDE * SIDE);
    for (const ss_kd_point *point = tree->points; point < tree->points + tree->count; point++)
        if (cell_of(&task, point->position) != SS_NONE)
            task.is_filled[cell_of(&task, point->position)] = true;
    return ss_parallel_job(job, setting->input->count, 8192, decide_range, &task);
}
