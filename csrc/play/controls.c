#include "play/controls.h"

#include "base/parallel.h"

typedef struct {
    const ss_plan *plan;
    const ss_split_pose *pose;
} skinning;

static ss_status list_blocks(ss_arena *arena, ss_plan *plan, const uint32_t *blocks, size_t count) {
    SS_ALLOC(arena, plan->cage_blocks, plan->model.block_count);
    for (size_t k = 0; k < count; k++)
        plan->cage_blocks[blocks[k]] = 1;
    for (uint32_t block = 0; block < plan->model.block_count; block++)
        if (plan->cage_blocks[block]) plan->cage_blocks[plan->cage_block_count++] = block;
    return SS_OK;
}

ss_status ss_plan_cage(ss_job *job, ss_arena *arena, ss_plan *plan) {
    const ss_model *model = &plan->model;
    const ss_carrier *carrier = &model->carrier;
    ss_cage *cage = &plan->cage;
    if (carrier->points) {
        if (!ss_weight_table_is_sound(&carrier->table, model->block_count))
            return ss_damaged_model(job);
        SS_TRY(ss_cage_from_controls(job, arena, &carrier->faces, carrier->scheme,
                                     model->cage_rounds, cage));
        for (size_t p = 0; p < cage->point_count; p++)
            cage->controls[p].position = glms_vec4(ss_to_plan(plan, carrier->points[p]), 0);
        SS_ALLOC(arena, plan->carrier_maps, model->block_count);
        return list_blocks(arena, plan, carrier->table.blocks, carrier->table.entry_count);
    }
    SS_TRY(ss_cage_build(job, arena, model->feature_count, model->cage_faces,
                         model->cage_face_count, model->cage_rounds, cage));
    for (size_t f = 0; f < model->feature_count; f++)
        cage->targets[f].position = glms_vec4(ss_to_plan(plan, model->feature_positions[f]), 0);
    ss_cage_solve(cage);
    return list_blocks(arena, plan, model->feature_block, model->feature_count);
}

// What a block does to a point before the blend: all of its motion, or only its stretch.
static mat4s carrier_map(const ss_motion *motion, bool linear) {
    mat4s map;
    for (int k = 0; k < 4; k++) {
        vec3s column = {
            {motion->stretch[0].raw[k], motion->stretch[1].raw[k], motion->stretch[2].raw[k]}};
        if (linear)
            column = ss_screwed(motion->rotation, k == 3 ? motion->dual : (vec4s){0}, column);
        map.col[k] = glms_vec4(column, 0);
    }
    return map;
}

static void skin_points(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const skinning *)context)->plan;
    const ss_split_pose *pose = ((const skinning *)context)->pose;
    const ss_motion *motions = pose->motions;
    const uint32_t *warp_rows = pose->warper ? plan->model.warp.carrier_rows : NULL;
    const ss_carrier *carrier = &plan->model.carrier;
    const ss_weight_table table = carrier->table;
    for (size_t p = begin; p < end; p++) {
        vec3s point = ss_to_plan(plan, carrier->points[p]);
        if (warp_rows) point = v3_add(point, pose->warper->shifts[warp_rows[p]]);
        vec4s rest = glms_vec4(point, 1), first, own;
        const ss_motion *strongest = &motions[table.blocks[table.starts[p]]];
        // As changes from the strongest, since the weights' sum is rounded.
        glm_mat4_mulv(plan->carrier_maps[strongest - motions].raw, rest.raw, first.raw);
        vec4s position = first, rotation = {0}, dual = {0};
        for (size_t k = table.starts[p]; k < table.starts[p + 1]; k++) {
            const ss_motion *motion = &motions[table.blocks[k]];
            glm_mat4_mulv(plan->carrier_maps[table.blocks[k]].raw, rest.raw, own.raw);
            position = ss_v4_madd(position, glms_vec4_sub(own, first), table.weights[k]);
            rotation = ss_v4_madd(rotation, motion->rotation, table.weights[k]);
            dual = ss_v4_madd(dual, motion->dual, table.weights[k]);
        }
        // Joints that are a full turn apart along the skeleton cancel.
        if (!(glms_vec4_norm2(rotation) > 1e-12F))
            rotation = strongest->rotation, dual = strongest->dual;
        if (!carrier->linear)
            position = glms_vec4(ss_screwed(rotation, dual, glms_vec3(position)), 0);
        plan->cage.controls[p] = (ss_cage_point){position, rotation};
    }
}

void ss_pose_cage(const ss_plan *plan, const ss_split_pose *pose) {
    const ss_model *model = &plan->model;
    if (model->carrier.points) {
        for (size_t block = 0; block < model->block_count; block++)
            plan->carrier_maps[block] = carrier_map(&pose->motions[block], model->carrier.linear);
        ss_parallel_for(plan->cage.point_count, 2048, skin_points, &(skinning){plan, pose});
        return;
    }
    for (size_t f = 0; f < model->feature_count; f++) {
        const ss_motion *motion = &pose->motions[model->feature_block[f]];
        const vec3s position = ss_moved(motion, ss_to_plan(plan, model->feature_positions[f]));
        plan->cage.targets[f] = (ss_cage_point){glms_vec4(position, 0), motion->rotation};
    }
    ss_cage_solve(&plan->cage);
}
