#include "play/motion.h"

#include "base/parallel.h"

#include <string.h>

typedef struct {
    const ss_model *model;
    const ss_transform *transforms;
    const ss_pose *pose;
    const ss_surfel_arrays *out;
} hard_move;

static void move_range(void *context, size_t begin, size_t end) {
    const hard_move *move = context;
    const ss_model *model = move->model;
    const size_t first = model->soft_count;
    vec3s *positions = (vec3s *)move->out->positions, *normals = (vec3s *)move->out->normals;
    for (size_t i = begin; i < end;) {
        const uint32_t block = model->block[first + i];
        const ss_transform transform = move->transforms[block];
        const ss_motion motion = move->pose->motions[block];
        for (; i < end && model->block[first + i] == block; i++) {
            const vec3s rest = model->positions[first + i];
            for (int axis = 0; axis < 3; axis++) {
                const double *row = transform.rows[axis];
                positions[i].raw[axis] =
                    (float)(row[0] * rest.x + row[1] * rest.y + row[2] * rest.z + row[3]);
            }
            const vec3s normal = ss_turn_normal(&motion, model->normals[first + i]);
            normals[i] = move->pose->stretched ? v3_unit(normal) : normal;
            move->out->radii[i] = model->radii[first + i] * motion.scale;
        }
    }
    memcpy(move->out->colors + 3 * begin, model->colors + 3 * (first + begin), 3 * (end - begin));
}

void ss_move_hard(const ss_model *model, const ss_transform *transforms, const ss_pose *pose,
                  const ss_surfel_arrays *out) {
    ss_parallel_for(model->surfel_count - model->soft_count, 16384, move_range,
                    &(hard_move){model, transforms, pose, out});
}
