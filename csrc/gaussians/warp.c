// What the warp does to the soft Gaussians, for the kernels of both devices.
#include "gaussians/player.h"

#include "base/parallel.h"

typedef struct {
    vec3s shift;
    versors turn;
    mat3s stretch;
} node_warp;

static node_warp warp_of(const ss_warper *warper, size_t node) {
    if (!ss_rides_warp(warper, node))
        return (node_warp){.turn = GLMS_QUAT_IDENTITY, .stretch = GLMS_MAT3_IDENTITY};
    node_warp own = {.shift = ss_warp_shift(warper, node)};
    const float *weights = warper->plan->model.warp.weights + 3 * node;
    versors first = ss_warp_frame_at(warper, node, 0)->turn;
    for (int k = 0; k < 3; k++) {
        ss_warp_frame frame = *ss_warp_frame_at(warper, node, k);
        glm_vec4_muladds(frame.turn.raw, copysignf(weights[k], glms_quat_dot(frame.turn, first)),
                         own.turn.raw);
        own.stretch = m3_madd(own.stretch, frame.stretch, weights[k]);
    }
    own.turn = glms_quat_normalize(own.turn);
    return own;
}

// Returns whether that changes it.
static bool warp_node(const ss_gaussian_state *state, const ss_warper *warper, size_t node) {
    const ss_gaussian_packet *rest = &state->plan.packets[node / SS_PACKET];
    ss_warped_packet *out = &state->warped[node / SS_PACKET];
    const size_t lane = node % SS_PACKET;
    const node_warp own = warp_of(warper, node);
    versors rotation;
    for (int k = 0; k < 4; k++)
        rotation.raw[k] = rest->rotation[k][lane];
    const mat3s axes = glms_quat_mat3(rotation);
    const mat3s stretch =
        glms_mat3_mul(glms_mat3_transpose(axes), glms_mat3_mul(own.stretch, axes));
    rotation = glms_quat_mul(own.turn, rotation);
    for (int k = 0; k < 4; k++) {
        out->rotation[k][lane] = rotation.raw[k];
        out->turn[k][lane] = own.turn.raw[k];
    }
    for (int row = 0; row < 3; row++) {
        out->position[row][lane] = rest->position[row][lane] + own.shift.raw[row];
        for (int k = 0; k < 3; k++)
            out->rows[row][k][lane] = stretch.raw[k][row] * rest->shape[k][lane];
    }
    return v3_length2(own.shift) > 0;
}

static void warp_tiles(void *context, size_t begin, size_t end) {
    const ss_player *player = context;
    const ss_gaussian_state *state = player->state;
    const ss_warper *warper = &player->warper;
    for (size_t tile = begin; tile < end; tile++) {
        const ss_gaussian_tile *own = &state->plan.tiles[tile];
        bool is_moved = false;
        for (size_t node = SS_PACKET * own->first_packet;
             node < SS_PACKET * own[1].first_packet && warper->has_riders[tile]; node++)
            is_moved |= warp_node(state, warper, node);
        warper->is_moved[tile] = is_moved;
    }
}

ss_status ss_open_gaussian_warp(ss_job *job, ss_player *player) {
    ss_gaussian_state *state = player->state;
    if (!player->plan->model.warp.point_count) return SS_OK;
    SS_ALLOC(&player->arena, state->warped, state->plan.soft_packets);
    return ss_warper_open(job, &player->arena, player->plan, SS_GAUSSIANS_PER_TILE, NULL,
                          &player->warper);
}

ss_status ss_warp_gaussians(ss_job *job, ss_player *player) {
    (void)job;
    if (player->warper.is_active) ss_parallel_for(player->warper.run_count, 4, warp_tiles, player);
    return SS_OK;
}
