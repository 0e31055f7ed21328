// Runs the steps of the auto-rig in order, and writes its result.
#include "autorig/figure.h"
#include "autorig/plain.h"

// A bone with no tip points to its child that is most in line with it, or else on from its parent.
static ss_status take_skeleton(ss_job *job, const ss_autorig_input *input, const ss_solid *solid,
                               ss_skeleton *skeleton) {
    if (input->joint_count > SS_MAX_BONES)
        return SS_FAIL(job, SS_PAST_LIMIT, "a skeleton with no weights may have at most %d joints",
                       SS_MAX_BONES);
    skeleton->count = input->joint_count;
    ss_bone *bones = skeleton->bones;
    for (size_t b = 0; b < skeleton->count; b++) {
        if (input->parents[b] >= (int32_t)b || !glms_vec3_isvalid(input->joints[b]))
            return SS_FAIL(job, SS_BAD_INPUT, "joint %zu is not finite, or comes before its parent",
                           b);
        bones[b] =
            (ss_bone){.joint = ss_to_solid(solid, input->joints[b]),
                      .part = SS_BONE,
                      .parent = input->parents[b] < 0 ? SS_NONE : (uint32_t)input->parents[b]};
    }
    for (size_t b = 0; b < skeleton->count; b++) {
        ss_bone *own = &bones[b];
        const vec3s way = own->parent == SS_NONE
                              ? (vec3s){0}
                              : v3_unit(v3_sub(own->joint, bones[own->parent].joint));
        float best = -INFINITY;
        own->tip = v3_madd(own->joint, way, ss_room_along(solid, own->joint, way));
        for (const ss_bone *child = own + 1; child < bones + skeleton->count; child++) {
            const float score = v3_dot(v3_unit(v3_sub(child->joint, own->joint)), way) +
                                0.02F * ss_depth_at(solid, child->joint);
            if (child->parent == b && score > best) best = score, own->tip = child->joint;
        }
        if (glms_vec3_isvalid(input->tips[b])) own->tip = ss_to_solid(solid, input->tips[b]);
    }
    return SS_OK;
}

static ss_status find_skeleton(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                               const ss_solid *solid, ss_skeleton *skeleton, ss_autorig *rig) {
    if (input->joint_count) return take_skeleton(job, input, solid, skeleton);
    if (input->kind != SS_PLAIN_SHAPE)
        SS_TRY(ss_rig_figure(job, arena, input, solid, skeleton, rig));
    if (skeleton->count) return SS_OK;
    const bool was_figure = rig->extremity_count;
    if (input->needs_figure && !was_figure)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "there is no figure in this capture: its subject has no head and four "
                       "limbs. If it is one, "
                       "mark its joints; for any other shape, give the kind \"plain\"");
    ss_autorig_input plain = *input;
    const vec3s head = rig->head;
    if (was_figure) plain.head = &head;
    *skeleton = (ss_skeleton){0};
    SS_TRY(ss_rig_plain_shape(job, arena, &plain, solid, skeleton, rig));
    if (was_figure) rig->head = head;
    return SS_OK;
}

static ss_status write_skeleton(ss_arena *arena, const ss_solid *solid, ss_skeleton *skeleton,
                                ss_autorig *rig) {
    const size_t count = rig->joint_count = skeleton->count;
    SS_ALLOC(arena, rig->joints, count);
    SS_ALLOC(arena, rig->tips, count);
    SS_ALLOC(arena, rig->axes, 3 * count);
    SS_ALLOC(arena, rig->parents, count);
    SS_ALLOC(arena, rig->parts, count);
    SS_ALLOC(arena, rig->sides, count);
    rig->kind = skeleton->kind;
    rig->up = ss_way_in_source(solid, skeleton->up);
    rig->floor = INFINITY;
    for (size_t i = 0; i < solid->cloud.count; i++)
        if (solid->is_seen[i])
            rig->floor =
                glm_min(rig->floor, v3_dot(ss_from_solid(solid, solid->places[i]), rig->up));
    ss_orient_bones(skeleton, rig->axes);
    for (size_t b = 0; b < count; b++) {
        const ss_bone *bone = &skeleton->bones[b];
        // Blender drops a bone that has no length.
        const float length = glm_max(v3_distance(bone->joint, bone->tip), 0.2F);
        rig->joints[b] = ss_from_solid(solid, bone->joint);
        rig->tips[b] = ss_from_solid(solid, v3_madd(bone->joint, rig->axes[3 * b + 1], length));
        rig->parents[b] = bone->parent == SS_NONE ? -1 : (int32_t)bone->parent;
        rig->parts[b] = (int32_t)bone->part;
        rig->sides[b] = bone->side;
    }
    for (size_t k = 0; k < 3 * count; k++)
        rig->axes[k] = ss_way_in_source(solid, rig->axes[k]);
    return SS_OK;
}

static ss_status write_samples(ss_arena *arena, const ss_parts *parts, ss_autorig *rig) {
    const ss_solid *solid = parts->solid;
    const size_t count = rig->sample_count = solid->cloud.count;
    const float spacing = 0.5F * solid->reach;
    rig->spacing = spacing * solid->voxel_size;
    SS_ALLOC(arena, rig->samples, count);
    SS_ALLOC(arena, rig->sample_normals, count);
    SS_ALLOC(arena, rig->sample_labels, count);
    SS_ALLOC(arena, rig->sample_margins, count);
    for (size_t i = 0; i < count; i++) {
        const ss_hardness_at own =
            ss_hardness_of(parts, (uint32_t)parts->bones[i], solid->places[i]);
        rig->samples[i] = ss_from_solid(solid, solid->places[i]);
        rig->sample_normals[i] = ss_way_in_source(solid, solid->side_normals[i]);
        rig->sample_labels[i] = own.label;
        rig->sample_margins[i] = glm_min(own.margin / spacing, 1);
    }
    return SS_OK;
}

static bool are_finite(const vec3s *places, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (!glms_vec3_isvalid(places[k])) return false;
    return true;
}

static ss_status check_input(ss_job *job, const ss_autorig_input *input) {
    if (input->added_count > SS_MAX_CHOSEN || input->removed_count > SS_MAX_CHOSEN)
        return SS_FAIL(job, SS_PAST_LIMIT, "add and remove take at most %d places each",
                       SS_MAX_CHOSEN);
    if (!are_finite(input->head, input->head != NULL) ||
        !are_finite(input->added, input->added_count) ||
        !are_finite(input->removed, input->removed_count) ||
        !are_finite(input->up, input->up != NULL))
        return SS_FAIL(job, SS_BAD_INPUT, "head, add or remove holds NaN or infinite values");
    if (input->kind > SS_ANY_KIND || (input->has_floor && !input->up))
        return SS_FAIL(job, SS_BAD_INPUT, "there is no such kind, or the floor has no normal");
    return SS_OK;
}

ss_status ss_auto_rig(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                      ss_autorig *rig) {
    SS_SCRATCH(scratch);
    const ss_source *source = &input->source;
    const ss_shape shape = {source->vertex_count, source->face_count, source->vertices,
                            source->faces,        input->colors,      input->is_left_out};
    ss_solid solid;
    ss_skeleton *skeleton;
    ss_parts parts;
    *rig = (ss_autorig){0};
    SS_TRY(check_input(job, input));
    SS_ALLOC(arena, rig->is_known, input->added_count);
    SS_ALLOC(scratch, skeleton, 1);
    SS_TRY(ss_job_enter(job, "sampling", 0));
    SS_TRY(ss_make_solid(job, scratch, &shape, &solid));
    rig->voxel_size = solid.voxel_size;
    SS_TRY(ss_job_enter(job, "joints", 0.25));
    SS_TRY(find_skeleton(job, arena, input, &solid, skeleton, rig));
    SS_TRY(write_skeleton(arena, &solid, skeleton, rig));
    SS_TRY(ss_job_enter(job, "hardness", 0.7));
    SS_TRY(ss_find_parts(job, scratch, &solid, skeleton, &parts));
    SS_ALLOC(arena, rig->labels, shape.count);
    SS_ALLOC(arena, rig->ties, shape.count);
    SS_TRY(ss_label_shape(job, &parts, &shape, rig->labels, rig->ties));
    if (shape.face_count)
        SS_TRY(write_samples(arena, &parts, rig));
    else if (skeleton->kind != SS_PLAIN_SHAPE || input->joint_count)
        SS_TRY(ss_close_parts(job, arena, &parts, &rig->patches));
    return ss_job_enter(job, "done", 1);
}
