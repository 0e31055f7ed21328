#include "autorig/plain.h"

// The length of the mean normal, and the widest contour's radius as a share of the size. A ball's
// is 0.32.
static const float FLAT = 0.8F, ROUND = 0.24F;

static float one_sidedness(const ss_body *body) {
    vec3s sum = {0};
    for (size_t i = 0; i < body->count; i++)
        sum = v3_madd(sum, body->normals[i], body->areas[i]);
    return v3_length(sum) / body->area;
}

static ss_status refuse_sheet(ss_job *job, const ss_autorig_input *input, const ss_body *body) {
    if (one_sidedness(body) < FLAT) return SS_OK;
    if (!input->source.face_count)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "there is no figure in this capture: it is a flat sheet, as bare ground is");
    return SS_FAIL(job, SS_BAD_INPUT,
                   "the model is a flat sheet, with no inside to put joints in; paint its hardness "
                   "instead");
}

static ss_status refuse_lump(ss_job *job, const ss_reeb *reeb, float size) {
    float widest = 0;
    for (size_t r = 0; r < reeb->contour_count; r++)
        widest = glm_max(widest, reeb->contours[r].radius);
    if (reeb->branch_count > 1 || widest < ROUND * size) return SS_OK;
    return SS_FAIL(job, SS_BAD_INPUT,
                   "the model is one lump, with no limbs to rig; add extremities where it should "
                   "have some, or paint its hardness instead");
}

static vec3s in_solid(const ss_solid *solid, const ss_body *body, vec3s place) {
    return ss_to_solid(solid, ss_from_body(body, place));
}

ss_status ss_rig_plain_shape(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                             const ss_solid *solid, ss_skeleton *skeleton, ss_autorig *rig) {
    SS_SCRATCH(scratch);
    ss_coarse coarse;
    ss_body body;
    ss_extremities found;
    ss_reeb reeb;
    float *heights;
    SS_TRY(ss_sample_coarsely(job, scratch, input, &coarse));
    SS_TRY(ss_join_body(job, scratch, &coarse, &body));
    SS_TRY(refuse_sheet(job, input, &body));
    SS_TRY(ss_find_extremities(job, scratch, &body, input, &found));
    SS_TRY(ss_add_extremities(job, scratch, &body, input, &found, rig->is_known));
    SS_TRY(ss_solve_harmonic(job, scratch, &body, &found, &heights));
    SS_TRY(ss_build_reeb(job, scratch, &body, &found, heights, &reeb));
    SS_TRY(ss_filter_reeb(scratch, &reeb, found.size));
    if (!input->added_count) SS_TRY(refuse_lump(job, &reeb, found.size));
    SS_TRY(ss_find_symmetry(scratch, &reeb));
    ss_add_plain_bones(&body, &reeb, found.size, skeleton);

    skeleton->left = ss_way_in_solid(solid, skeleton->left);
    for (ss_bone *bone = skeleton->bones; bone < skeleton->bones + skeleton->count; bone++)
        bone->joint = in_solid(solid, &body, bone->joint),
        bone->tip = in_solid(solid, &body, bone->tip);
    rig->head = ss_from_body(&body, body.positions[found.source]);
    rig->extremity_count = found.count;
    SS_ALLOC(arena, rig->extremities, found.count);
    for (size_t k = 0; k < found.count; k++)
        rig->extremities[k] = ss_from_body(&body, body.positions[found.ends[k].surfel]);
    rig->one_sidedness = one_sidedness(&body);
    rig->loose = body.loose;
    return SS_OK;
}
