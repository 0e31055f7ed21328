// Gives the points of an embedded mesh the warp of its own vertices.
#include "embedding/embedding.h"

#include "base/parallel.h"

enum { GRAIN = 2048 };

typedef struct {
    const ss_model *model;
    const ss_stencil *stencils;
    const ss_stencil_warp *warp;
    const ss_stencil_pose *pose;
    size_t count;
    mat3s *linear;           // of each block
    vec3s *rest, *warped;    // the normals of the vertices
    vec3s *shifts, *changes; // of each soft surfel: by the warp, and by that in the pose
} warper;

static vec3s shift_at(const warper *task, const uint32_t *corners, const float *weights) {
    vec3s sum = {0};
    for (int k = 0; k < 3; k++)
        sum = v3_madd(sum, task->warp->shifts[corners[k]], weights[k]);
    return sum;
}

// Its two edges and its normal, in spacings.
static mat3s face_frame(const warper *task, const uint32_t *corners, float warped) {
    const vec3s *points = task->model->warp.points, *shifts = task->warp->shifts;
    mat3s frame;
    for (int k = 0; k < 2; k++)
        frame.col[k] = v3_scale(v3_madd(v3_sub(points[corners[k + 1]], points[corners[0]]),
                                        v3_sub(shifts[corners[k + 1]], shifts[corners[0]]), warped),
                                (float)(1 / task->model->spacing));
    frame.col[2] = v3_cross(frame.col[0], frame.col[1]);
    return frame;
}

// Each face counts by its angle there, as in Blender.
static void sum_normals(const warper *task, vec3s *normals, float warped) {
    const ss_warp *warp = &task->model->warp;
    for (const uint32_t *face = warp->faces; face < warp->faces + 3 * warp->face_count; face += 3) {
        const mat3s frame = face_frame(task, face, warped);
        const vec3s ab = v3_unit(frame.col[0]), ac = v3_unit(frame.col[1]),
                    bc = v3_unit(v3_sub(frame.col[1], frame.col[0])),
                    normal = v3_unit(frame.col[2]);
        const float a = acosf(glm_clamp(v3_dot(ab, ac), -1, 1)),
                    c = acosf(glm_clamp(v3_dot(ac, bc), -1, 1)),
                    angles[3] = {a, GLM_PIf - a - c, c};
        for (int k = 0; k < 3; k++)
            normals[face[k]] = v3_madd(normals[face[k]], normal, angles[k]);
    }
}

static void find_normals(void *context, size_t begin, size_t end) {
    const warper *task = context;
    for (size_t side = begin; side < end; side++)
        sum_normals(task, side ? task->warped : task->rest, (float)side);
}

static void measure_surfels(void *context, size_t begin, size_t end) {
    const warper *task = context;
    const ss_warp *warp = &task->model->warp;
    for (size_t surfel = begin; surfel < end; surfel++) {
        if (warp->corners[3 * surfel] != SS_NONE)
            task->shifts[surfel] =
                shift_at(task, warp->corners + 3 * surfel, warp->weights + 3 * surfel);
        task->changes[surfel] = v3_sub(task->warp->warped[surfel], task->pose->soft[surfel]);
    }
}

// Roughly what the blocks do to a short offset there.
static mat3s linear_at(const warper *task, const ss_stencil *own) {
    const ss_model *model = task->model;
    if (own->surfels[0] >= model->soft_count) return task->linear[own->block];
    mat3s sum = {0};
    for (size_t k = SS_INFLUENCES * (size_t)own->surfels[0], end = k + SS_INFLUENCES; k < end; k++)
        sum = m3_madd(sum, task->linear[model->weight_blocks[k]], model->weights[k]);
    return sum;
}

// That of the face, bent so that it takes the smooth normal at rest to the warped one.
static mat3s normal_map(const warper *task, const uint32_t *corners, vec3s shares) {
    mat3s rest = face_frame(task, corners, 0), warped = face_frame(task, corners, 1);
    rest.col[2] = ss_third_axis(rest.col[0], rest.col[1]);
    warped.col[2] = ss_third_axis(warped.col[0], warped.col[1]);
    mat3s map = glms_mat3_mul(m3_cofactors(warped), glms_mat3_transpose(rest));
    const float size = m3_norm(map);
    map =
        size > 1e-30F && size < INFINITY ? m3_madd((mat3s){0}, map, 1 / size) : GLMS_MAT3_IDENTITY;
    if (task->warp->is_flat) return map;
    vec3s from = {0}, to = {0};
    for (int k = 0; k < 3; k++) {
        from = v3_madd(from, v3_unit(task->rest[corners[k]]), shares.raw[k]);
        to = v3_madd(to, v3_unit(task->warped[corners[k]]), shares.raw[k]);
    }
    from = v3_unit(from);
    const vec3s reached = glms_mat3_mulv(map, from);
    // It is longer than the face alone would make it, so that a sliver cannot sway it.
    const vec3s miss = v3_sub(v3_unit_or(to, reached), reached);
    for (int axis = 0; axis < 3; axis++)
        map.col[axis] = v3_madd(map.col[axis], miss, from.raw[axis]);
    return map;
}

static void warp_points(void *context, size_t begin, size_t end) {
    const warper *task = context;
    const ss_stencil_pose *pose = task->pose;
    for (size_t point = begin; point < end; point++) {
        if (task->warp->faces[point] < 0) continue;
        const uint32_t *corners = task->model->warp.faces + 3 * (size_t)task->warp->faces[point];
        const ss_stencil *own = &task->stencils[point];
        const vec3s shares = task->warp->shares[point];
        // The surfels show how the pose turns the warp. What they miss of it is small.
        vec3s missed = shift_at(task, corners, shares.raw), change = {0};
        float left = 1;
        for (int k = SS_STENCIL_SIZE - 1; k >= 0; k--) {
            const float weight = k ? (float)own->weights[k][0] * SS_STENCIL_UNIT : left;
            left -= weight;
            if (own->surfels[k] >= task->model->soft_count) continue;
            missed = v3_madd(missed, task->shifts[own->surfels[k]], -weight);
            change = v3_madd(change, task->changes[own->surfels[k]], weight);
        }
        change = v3_add(change, glms_mat3_mulv(linear_at(task, own), missed));
        pose->positions[point] = v3_add(pose->positions[point], change);
        const mat3s first = normal_map(task, corners, shares);
        mat3s then;
        for (size_t axis = 0; axis < 3; axis++)
            then.col[axis] = pose->normal_maps[axis * task->count + point];
        for (size_t axis = 0; axis < 3; axis++)
            pose->normal_maps[axis * task->count + point] = glms_mat3_mulv(then, first.col[axis]);
    }
}

static bool is_sound(const ss_model *model, size_t count, const ss_stencil_warp *given) {
    const ss_warp *warp = &model->warp;
    bool sound =
        warp->point_count && ss_warp_is_sound(model) &&
        ss_all_below(model->weight_blocks, SS_INFLUENCES * model->soft_count, model->block_count);
    for (size_t point = 0; point < count; point++)
        sound &= given->faces[point] < 0 || (size_t)given->faces[point] < warp->face_count;
    return sound;
}

ss_status ss_warp_stencils(ss_job *job, const ss_model *model, const ss_stencil *stencils,
                           size_t count, const ss_stencil_warp *warp, const ss_stencil_pose *pose) {
    SS_SCRATCH(scratch);
    warper task = {
        .model = model, .stencils = stencils, .warp = warp, .pose = pose, .count = count};
    if (!is_sound(model, count, warp))
        return SS_FAIL(job, SS_BAD_INPUT, "the model's mesh is damaged");
    SS_ALLOC(scratch, task.linear, model->block_count);
    SS_ALLOC(scratch, task.rest, model->warp.point_count);
    SS_ALLOC(scratch, task.warped, model->warp.point_count);
    SS_ALLOC(scratch, task.shifts, model->soft_count);
    SS_ALLOC(scratch, task.changes, model->soft_count);
    for (size_t block = 0; block < model->block_count; block++)
        for (int k = 0; k < 9; k++)
            task.linear[block].raw[k % 3][k / 3] =
                (float)pose->transforms[block].rows[k / 3][k % 3];
    ss_parallel_for(warp->is_flat ? 0 : 2, 1, find_normals, &task);
    SS_TRY(ss_parallel_job(job, model->soft_count, GRAIN, measure_surfels, &task));
    return ss_parallel_job(job, count, GRAIN, warp_points, &task);
}
