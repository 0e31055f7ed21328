#include "play/warp_discs.h"

#include "play/cpu.h"

ss_status ss_open_disc_warp(ss_job *job, ss_player *player) {
    const ss_plan *plan = player->plan;
    if (!plan->model.warp.point_count) return SS_OK;
    SS_ALLOC(&player->arena, player->is_chordless, plan->model.soft_count);
    SS_ALLOC(&player->arena, player->pose.shifts, plan->node_count / SS_PACKET);
    for (size_t node = 0; node < plan->model.soft_count; node++)
        player->is_chordless[node] = plan->chords[node].terms.z == 0;
    return ss_warper_open(job, &player->arena, plan, SS_NODES_PER_TILE, player->is_chordless,
                          &player->warper);
}

static vec3s warped_normal(const ss_warper *warper, size_t node) {
    const ss_model *model = &warper->plan->model;
    mat3s gradient = GLMS_MAT3_IDENTITY;
    for (int k = 0; k < 3; k++)
        gradient = m3_madd(gradient, ss_warp_frame_at(warper, node, k)->change,
                           model->warp.weights[3 * node + k]);
    return v3_unit_or(glms_mat3_mulv(m3_cofactors(gradient), model->normals[node]),
                      model->normals[node]);
}

static void warp_tiles(void *context, size_t begin, size_t end) {
    const ss_player *player = context;
    const ss_warper *warper = &player->warper;
    for (size_t tile = begin; tile < end; tile++) {
        const size_t first = tile * SS_NODES_PER_TILE;
        bool is_moved = false;
        for (size_t node = first; node < first + SS_NODES_PER_TILE && warper->has_riders[tile];
             node++) {
            if (!ss_rides_warp(warper, node)) continue;
            const vec3s shift = ss_warp_shift(warper, node);
            for (int axis = 0; axis < 3; axis++) {
                player->pose.shifts[node / SS_PACKET].along[axis][node % SS_PACKET] =
                    shift.raw[axis];
                is_moved |= shift.raw[axis] != 0;
            }
            if (player->is_chordless[node])
                player->plan->looks[node].normal = warped_normal(warper, node);
        }
        warper->is_moved[tile] = is_moved;
    }
}

ss_status ss_warp_discs(ss_job *job, ss_player *player) {
    (void)job;
    ss_parallel_for(player->warper.run_count, 4, warp_tiles, player);
    return SS_OK;
}
