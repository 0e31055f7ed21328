// Moves points by their stencils.
#include "embedding/embedding.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <stdatomic.h>

enum { GRAIN = 2048 };

typedef struct {
    const ss_model *model;
    const ss_stencil *stencils;
    const ss_stencil_pose *pose;
    size_t count;
    mat4s *matrices;
    atomic_bool is_damaged;
} carrier;

SS_INLINE vec3s posed_surfel(const carrier *task, uint32_t surfel) {
    const ss_model *model = task->model;
    if (surfel < model->soft_count) return task->pose->soft[surfel];
    return glms_mat4_mulv3(task->matrices[model->block[surfel]], model->positions[surfel], 1);
}

SS_INLINE bool is_sound(const ss_model *model, const ss_stencil *own) {
    bool is_known = own->block < model->block_count;
    for (int k = 0; k < SS_STENCIL_SIZE; k++)
        is_known &= own->surfels[k] < model->soft_count ||
                    (own->surfels[k] < model->surfel_count &&
                     model->block[own->surfels[k]] < model->block_count);
    return is_known;
}

SS_ALSO_AVX2 static void carry_points(void *context, size_t begin, size_t end) {
    carrier *task = context;
    const float spacing = (float)task->model->spacing;
    for (size_t point = begin; point < end; point++) {
        const ss_stencil *own = &task->stencils[point];
        if (!is_sound(task->model, own)) {
            task->is_damaged = true;
            return;
        }
        const vec3s first = posed_surfel(task, own->surfels[0]);
        vec3s sums[3] = {0};
        for (int k = 1; k < SS_STENCIL_SIZE; k++) {
            const vec3s offset = v3_scale(v3_sub(posed_surfel(task, own->surfels[k]), first),
                                          SS_STENCIL_UNIT / spacing);
            for (int term = 0; term < 3; term++)
                sums[term] = v3_madd(sums[term], offset, own->weights[k][term]);
        }
        const mat3s block = glms_mat4_pick3(task->matrices[own->block]);
        const float handedness = glms_mat3_det(block) < 0 ? -1 : 1;
        const mat3s frame = {
            .col = {sums[1], sums[2], v3_scale(ss_third_axis(sums[1], sums[2]), handedness)}};
        const vec3s offset = own->has_plane ? v3_scale(glms_mat3_mulv(frame, own->offset), spacing)
                                            : glms_mat3_mulv(block, own->offset);
        task->pose->positions[point] = v3_add(first, v3_madd(offset, sums[0], spacing));
        // Surface that is pressed to a line has no normal of its own.
        const mat3s map = own->has_plane && v3_length2(frame.col[2]) > 1e-6F * v3_length2(sums[1])
                              ? glms_mat3_mul(m3_cofactors(frame), glms_mat3_transpose(own->rest))
                              : m3_cofactors(block);
        for (size_t axis = 0; axis < 3; axis++)
            task->pose->normal_maps[axis * task->count + point] =
                v3_scale(map.col[axis], handedness);
    }
}

ss_status ss_apply_stencils(ss_job *job, const ss_model *model, const ss_stencil *stencils,
                            size_t count, const ss_stencil_pose *pose) {
    SS_SCRATCH(scratch);
    carrier task = {.model = model, .stencils = stencils, .pose = pose, .count = count};
    SS_ALLOC(scratch, task.matrices, model->block_count);
    for (size_t block = 0; block < model->block_count; block++)
        for (int k = 0; k < 16; k++)
            task.matrices[block].raw[k % 4][k / 4] =
                (float)pose->transforms[block].rows[k / 4][k % 4];
    SS_TRY(ss_parallel_job(job, count, GRAIN, carry_points, &task));
    return task.is_damaged ? SS_FAIL(job, SS_BAD_INPUT, "the model's mesh is damaged") : SS_OK;
}
