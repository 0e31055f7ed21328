// Grafts bones on to a figure, for ears, fingers or wings that the user asks for. Each follows the
// way by which the watershed came to its end.
#include "autorig/figure.h"

#include <stdio.h>

// As a share of the size, a place this near to an extremity means that one.
static const float CLICK = 0.04F;

// From where the way leaves the bulk of its owner. Returns that owner.
static uint32_t trace_back(const ss_parts *parts, const uint32_t *origins, vec3s end,
                           ss_curve *curve) {
    const ss_solid *solid = parts->solid;
    vec3s way[SS_CURVE_ROOM];
    size_t count = 0, voxel = ss_voxel_at(solid, end);
    for (; origins[voxel] != voxel && count < SS_CURVE_ROOM - 1; voxel = origins[voxel])
        way[count++] = ss_voxel_place(solid, voxel);
    const float bulk = solid->depths[voxel];
    *curve = (ss_curve){0};
    for (size_t k = count; k-- > 0;) {
        const vec3s along =
            v3_unit(v3_sub(way[k > 2 ? k - 3 : 0], way[k + 3 < count ? k + 3 : count - 1]));
        const vec3s place = ss_centered(solid, way[k], along, 1);
        const float depth = ss_depth_at(solid, place);
        if (curve->count ? k % 3 == 0 && k : depth < 0.8F * bulk || k < 3)
            ss_extend_curve(curve, place, glm_max(depth, 0) + 0.4F);
    }
    if (!curve->count) ss_extend_curve(curve, ss_voxel_place(solid, voxel), 1);
    ss_extend_curve(curve, end, 0.5F);
    return ss_bone_by_planes(parts, parts->owners[voxel], curve->knots[0].place);
}

ss_status ss_add_extra_limbs(ss_job *job, const ss_autorig_input *input, const ss_solid *solid,
                             ss_skeleton *skeleton, ss_autorig *rig) {
    for (size_t k = 0; k < input->added_count; k++) {
        SS_SCRATCH(scratch);
        char name[32];
        vec3s end;
        (void)snprintf(name, sizeof name, "add[%zu]", k);
        SS_TRY(ss_sample_at(job, solid, input->added[k], name, &end));
        for (size_t known = 0; known < rig->extremity_count; known++)
            rig->is_known[k] |=
                v3_distance(ss_to_solid(solid, rig->extremities[known]), end) < CLICK * solid->size;
        if (rig->is_known[k]) continue;
        ss_parts parts = {.solid = solid, .skeleton = skeleton};
        uint32_t *origins;
        ss_curve curve;
        SS_TRY(ss_measure_joints(scratch, &parts));
        SS_TRY(ss_flood_solid(job, scratch, &parts, &origins));
        const uint32_t parent = trace_back(&parts, origins, end, &curve);
        const bool is_tail = parent == 0 && skeleton->count == 5 + SS_LIMB_MARKS &&
                             v3_dot(ss_curve_way(&curve, 0, 1), skeleton->forward) < 0;
        ss_add_even_chain(skeleton, &curve, solid->size, parent, is_tail ? SS_TAIL : SS_BONE);
        rig->extremities[rig->extremity_count++] = ss_from_solid(solid, end);
    }
    return SS_OK;
}
