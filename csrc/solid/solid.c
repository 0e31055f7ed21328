// Runs the steps, measures the depths, and answers questions about them.
#include "solid/solid.h"

#include "base/parallel.h"

enum { LONGEST_LINE = 256 };
// A voxel that the surface passes through has this depth.
static const float SKIN = 0.3F;
static const float THICKEST_SHEET = 2;

typedef struct {
    const ss_solid *solid;
    float *squares; // of the distance from the surface
    int axis;
} sweep;

static float *line_at(const sweep *task, float *values, size_t line, size_t *stride) {
    *stride = 1;
    for (int axis = 0; axis < task->axis; axis++)
        *stride *= (size_t)task->solid->sides[axis];
    return values + line % *stride +
           line / *stride * *stride * (size_t)task->solid->sides[task->axis];
}

// One axis of the Euclidean distance transform. A solid is thin, so each voxel just looks as far
// as it has to.
static void transform_lines(void *context, size_t begin, size_t end) {
    const sweep *task = context;
    const int count = task->solid->sides[task->axis];
    for (size_t line = begin; line < end; line++) {
        size_t stride;
        float *values = line_at(task, task->squares, line, &stride), old[LONGEST_LINE];
        for (int i = 0; i < count; i++)
            old[i] = values[(size_t)i * stride];
        for (int i = 0; i < count; i++) {
            float least = old[i];
            for (int step = 1; (float)(step * step) < least && step <= i && i + step < count;
                 step++)
                least =
                    glm_min(least, glm_min(old[i - step], old[i + step]) + (float)(step * step));
            values[(size_t)i * stride] = least;
        }
    }
}

// By 1, 2, 1, within the solid.
static void blur_lines(void *context, size_t begin, size_t end) {
    const sweep *task = context;
    for (size_t line = begin; line < end; line++) {
        size_t stride;
        float *at = line_at(task, task->solid->depths, line, &stride), before = 0;
        for (int i = 0; i + 1 < task->solid->sides[task->axis]; i++, at += stride) {
            const float own = *at;
            if (own > 0) *at = (before + 2 * own + glm_max(at[stride], 0)) / 4;
            before = glm_max(own, 0);
        }
    }
}

static ss_status measure_depths(ss_job *job, ss_solid *solid) {
    SS_SCRATCH(scratch);
    const size_t voxels = ss_voxel_count(solid);
    sweep task = {.solid = solid};
    SS_ALLOC(scratch, task.squares, voxels);
    for (size_t voxel = 0; voxel < voxels; voxel++)
        task.squares[voxel] = solid->depths[voxel] > 0 ? 1e9F : 0;
    for (size_t i = 0; i < solid->cloud.count; i++) {
        if (!solid->is_seen[i]) continue;
        const size_t voxel = ss_voxel_at(solid, solid->places[i]);
        task.squares[voxel] = 0, solid->depths[voxel] = 1;
    }
    for (; task.axis < 3; task.axis++)
        SS_TRY(ss_parallel_job(job, voxels / (size_t)solid->sides[task.axis], 256, transform_lines,
                               &task));
    for (size_t voxel = 0; voxel < voxels; voxel++)
        if (solid->depths[voxel] > 0) solid->depths[voxel] = sqrtf(task.squares[voxel]) + SKIN;
    for (task.axis = 0; task.axis < 3; task.axis++)
        SS_TRY(
            ss_parallel_job(job, voxels / (size_t)solid->sides[task.axis], 256, blur_lines, &task));
    return SS_OK;
}

ss_status ss_make_solid(ss_job *job, ss_arena *arena, const ss_shape *shape, ss_solid *solid) {
    *solid = (ss_solid){0};
    SS_TRY(ss_sample_shape(job, arena, shape, solid));
    SS_TRY(ss_carve_solid(job, arena, solid));
    if (!(solid->area > 50))
        return SS_FAIL(job, SS_BAD_INPUT, "the model has too little surface to rig");
    return measure_depths(job, solid);
}

void ss_list_voxel_steps(const ss_solid *solid, ss_voxel_step steps[SS_VOXEL_NEIGHBORS]) {
    for (int k = 0; k < SS_VOXEL_NEIGHBORS; k++) {
        const int code = k + (k >= SS_VOXEL_NEIGHBORS / 2);
        const int x = code % 3 - 1, y = code / 3 % 3 - 1, z = code / 9 - 1;
        const vec3s way = {{(float)x, (float)y, (float)z}};
        steps[k] = (ss_voxel_step){x + (ptrdiff_t)solid->sides[0] * (y + solid->sides[1] * z), way,
                                   v3_length(way)};
    }
}

float ss_depth_at(const ss_solid *solid, vec3s place) {
    for (int axis = 0; axis < 3; axis++)
        if (!(place.raw[axis] >= 0 && place.raw[axis] < (float)solid->sides[axis] - 1)) return -1;
    const vec3s corner = {{(float)(int)place.x, (float)(int)place.y, (float)(int)place.z}};
    const vec3s share = v3_sub(place, corner);
    const size_t row = (size_t)solid->sides[0], layer = row * (size_t)solid->sides[1];
    float layers[2];
    for (size_t k = 0; k < 2; k++) {
        const float *at = solid->depths + ss_voxel_at(solid, corner) + k * layer;
        layers[k] = glm_lerp(glm_lerp(at[0], at[1], share.x),
                             glm_lerp(at[row], at[row + 1], share.x), share.y);
    }
    return glm_lerp(layers[0], layers[1], share.z);
}

vec3s ss_centered(const ss_solid *solid, vec3s place, vec3s along, float limit) {
    for (int step = 0; (float)step < 4 * limit; step++) {
        vec3s slope;
        for (int axis = 0; axis < 3; axis++) {
            vec3s way = {0};
            way.raw[axis] = 1;
            slope.raw[axis] =
                ss_depth_at(solid, v3_add(place, way)) - ss_depth_at(solid, v3_sub(place, way));
        }
        slope = v3_reject(slope, along);
        const vec3s next = v3_madd(place, v3_unit(slope), 0.25F);
        if (ss_depth_at(solid, next) < ss_depth_at(solid, place) + 0.03F) break;
        place = next;
    }
    return place;
}

float ss_room_along(const ss_solid *solid, vec3s place, vec3s way) {
    int steps = 0;
    while (steps < 4 * LONGEST_LINE &&
           ss_depth_at(solid, v3_madd(place, way, 0.5F * (float)(steps + 1))) > SKIN)
        steps++;
    return 0.5F * (float)steps;
}

float ss_sheet_share(const ss_solid *solid) {
    size_t seen = 0, on_sheets = 0;
    for (size_t i = 0; i < solid->cloud.count; i++) {
        if (!solid->is_seen[i]) continue;
        const vec3s behind = v3_madd(solid->places[i], solid->normals[i], -THICKEST_SHEET);
        seen++;
        on_sheets +=
            v3_length2(solid->normals[i]) == 0 || solid->depths[ss_voxel_at(solid, behind)] < 0;
    }
    return seen ? (float)on_sheets / (float)seen : 0;
}
