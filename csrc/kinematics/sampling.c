#include "kinematics/sampling.h"

static versors rotation_of(const ss_affine *matrix) {
    vec3s columns[2];
    for (int c = 0; c < 2; c++)
        for (int r = 0; r < 3; r++)
            columns[c].raw[r] = (float)matrix->rows[r][c];
    const vec3s x = v3_unit(columns[0]), y = v3_unit(v3_reject(columns[1], x));
    const versors turn = glms_mat3_quat((mat3s){.col = {x, y, v3_cross(x, y)}});
    return q_unit(q_axis(turn), turn.w);
}

static vec3s place_of(const ss_affine *matrix, const double pivot[3]) {
    vec3s place;
    for (int r = 0; r < 3; r++) {
        const double *row = matrix->rows[r];
        place.raw[r] = (float)(row[0] * pivot[0] + row[1] * pivot[1] + row[2] * pivot[2] + row[3]);
    }
    return place;
}

ss_status ss_sample_joints(ss_job *job, const ss_clip *clip, const ss_joint_samples *samples) {
    for (size_t k = 0; k < samples->joint_count; k++)
        if (samples->joints[k] < 0 || (size_t)samples->joints[k] >= clip->joint_count)
            return SS_FAIL(job, SS_BAD_INPUT, "joints[%zu] is no joint of the clip", k);
    SS_SCRATCH(scratch);
    ss_affine *transforms;
    SS_ALLOC(scratch, transforms, clip->joint_count);
    for (size_t frame = 0; frame < samples->frame_count; frame++) {
        if (frame % 1024 == 0) SS_TRY(ss_job_poll(job));
        SS_TRY(ss_clip_pose(job, clip, samples->times[frame], transforms));
        for (size_t k = 0; k < samples->joint_count; k++) {
            const ss_affine *matrix = &transforms[samples->joints[k]];
            samples->turns[frame * samples->joint_count + k] = rotation_of(matrix);
            samples->places[frame * samples->joint_count + k] =
                place_of(matrix, samples->pivots + 3 * k);
        }
    }
    return SS_OK;
}
