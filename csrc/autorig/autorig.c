// Runs the steps of the auto-rig in order, and writes its result.
#include "autorig/extra_limbs.h"

// The length of the mean normal, and the widest contour's radius as a share of the size. A ball's
// is 0.32.
static const float FLAT = 0.8F, ROUND = 0.24F;

typedef struct {
    ss_arena *scratch;
    ss_coarse coarse;
    ss_body body;
    ss_extremities found;
    ss_reeb reeb;
    ss_bones *bones;
} rigging;

static float one_sidedness(const ss_body *body) {
    vec3s sum = {0};
    for (size_t i = 0; i < body->count; i++)
        sum = v3_madd(sum, body->normals[i], body->areas[i]);
    return v3_length(sum) / body->area;
}

static ss_status refuse_sheet(ss_job *job, const ss_body *body) {
    if (one_sidedness(body) < FLAT) return SS_OK;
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

static ss_status follow_limbs(ss_job *job, rigging *work) {
    ss_arena *scratch = work->scratch;
    float *heights;
    SS_TRY(ss_solve_harmonic(job, scratch, &work->body, &work->found, &heights));
    SS_TRY(ss_build_reeb(job, scratch, &work->body, &work->found, heights, &work->reeb));
    SS_TRY(ss_filter_reeb(scratch, &work->reeb, work->found.size));
    SS_TRY(ss_find_symmetry(scratch, &work->reeb));
    SS_ALLOC(scratch, work->bones, 1);
    work->bones->body = &work->body;
    work->bones->reeb = &work->reeb;
    work->bones->size = work->found.size;
    SS_TRY(ss_add_named_bones(scratch, work->bones));
    ss_add_plain_bones(work->bones);
    ss_split_fused_ends(work->bones, &work->found);
    return SS_OK;
}

// A creature keeps its bones, since one more end could pass for the twin of a limb. A plain shape
// is looked at again, since that end may be the limb that it lacked.
static ss_status add_limbs(ss_job *job, const ss_autorig_input *input, rigging *work,
                           bool *is_known) {
    ss_extremities *found = &work->found;
    const size_t known = found->count;
    SS_TRY(ss_add_extremities(job, work->scratch, &work->body, input, found, is_known));
    if (known && found->count == known) return SS_OK;
    if (!known || work->bones->kind == SS_PLAIN_SHAPE) return follow_limbs(job, work);
    for (size_t k = known; k < found->count; k++)
        SS_TRY(ss_add_extra_limb(work->scratch, work->bones, found->ends[k].surfel));
    return SS_OK;
}

static ss_status find_bones(ss_job *job, const ss_autorig_input *input, rigging *work,
                            bool *is_known) {
    ss_arena *scratch = work->scratch;
    SS_TRY(ss_job_enter(job, "sampling", 0));
    SS_TRY(ss_sample_coarsely(job, scratch, input, &work->coarse));
    SS_TRY(ss_job_enter(job, "links", 0.2));
    SS_TRY(ss_join_body(job, scratch, &work->coarse, &work->body));
    SS_TRY(refuse_sheet(job, &work->body));
    SS_TRY(ss_job_enter(job, "extremities", 0.3));
    SS_TRY(ss_find_extremities(job, scratch, &work->body, input, &work->found));
    SS_TRY(ss_job_enter(job, "harmonic function", 0.5));
    if (work->found.count) SS_TRY(follow_limbs(job, work));
    SS_TRY(ss_job_enter(job, "joints", 0.8));
    if (input->added_count || !work->found.count) return add_limbs(job, input, work, is_known);
    return refuse_lump(job, &work->reeb, work->found.size);
}

static ss_status write_skeleton(ss_arena *arena, const rigging *work, ss_autorig *rig) {
    const ss_body *body = &work->body;
    const size_t count = rig->joint_count = work->bones->count;
    rig->kind = work->bones->kind;
    rig->head = ss_from_body(body, body->positions[work->found.source]);
    rig->extremity_count = work->found.count;
    SS_ALLOC(arena, rig->extremities, rig->extremity_count);
    for (size_t k = 0; k < rig->extremity_count; k++)
        rig->extremities[k] = ss_from_body(body, body->positions[work->found.ends[k].surfel]);
    SS_ALLOC(arena, rig->joints, count);
    SS_ALLOC(arena, rig->tips, count);
    SS_ALLOC(arena, rig->axes, 3 * count);
    SS_ALLOC(arena, rig->parents, count);
    SS_ALLOC(arena, rig->parts, count);
    SS_ALLOC(arena, rig->sides, count);
    ss_orient_bones(work->bones, rig->axes);
    for (size_t b = 0; b < count; b++) {
        const ss_bone *bone = &work->bones->bones[b];
        // Blender drops a bone that has no length.
        const float length = glm_max(v3_distance(bone->joint, bone->tip), 0.1F);
        rig->joints[b] = ss_from_body(body, bone->joint);
        rig->tips[b] = ss_from_body(body, v3_madd(bone->joint, rig->axes[3 * b + 1], length));
        rig->parents[b] = bone->parent == SS_NONE ? -1 : (int32_t)bone->parent;
        rig->parts[b] = (int32_t)bone->part;
        rig->sides[b] = bone->side;
    }
    return SS_OK;
}

static ss_status run(ss_job *job, ss_arena *arena, const ss_autorig_input *input, rigging *work,
                     ss_autorig *rig) {
    const ss_source *source = &input->source;
    SS_ALLOC(arena, rig->is_known, input->added_count);
    SS_TRY(find_bones(job, input, work, rig->is_known));
    SS_TRY(write_skeleton(arena, work, rig));
    SS_TRY(ss_job_enter(job, "hardness", 0.85));
    SS_ALLOC(arena, rig->sample_labels, work->body.count);
    SS_ALLOC(arena, rig->sample_margins, work->body.count);
    SS_ALLOC(arena, rig->fused_to, rig->joint_count);
    SS_TRY(ss_label_surfels(work->scratch, work->bones, rig));
    rig->one_sidedness = one_sidedness(&work->body);
    rig->loose = work->body.loose;
    ss_arena_move(work->scratch, arena, rig->sample_normals = work->body.side_normals);
    rig->spacing = work->body.spacing;
    rig->sample_count = work->body.count;
    SS_ALLOC(arena, rig->samples, rig->sample_count);
    for (size_t i = 0; i < rig->sample_count; i++)
        rig->samples[i] = ss_from_body(&work->body, work->body.positions[i]);
    SS_ALLOC(arena, rig->labels, source->vertex_count);
    SS_TRY(ss_label_places(job, &work->body, rig->sample_labels, source->vertices,
                           work->coarse.side_normals, source->vertex_count, rig->labels));
    return ss_job_enter(job, "done", 1);
}

static bool are_finite(const vec3s *places, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (!glms_vec3_isvalid(places[k])) return false;
    return true;
}

ss_status ss_auto_rig(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                      ss_autorig *rig) {
    *rig = (ss_autorig){0};
    if (input->added_count > SS_MAX_CHOSEN || input->removed_count > SS_MAX_CHOSEN)
        return SS_FAIL(job, SS_PAST_LIMIT, "add and remove take at most %d places each",
                       SS_MAX_CHOSEN);
    if (!are_finite(input->head, input->head != NULL) ||
        !are_finite(input->added, input->added_count) ||
        !are_finite(input->removed, input->removed_count))
        return SS_FAIL(job, SS_BAD_INPUT, "head, add or remove holds NaN or infinite values");
    SS_SCRATCH(scratch);
    rigging work = {.scratch = scratch};
    return run(job, arena, input, &work, rig);
}
