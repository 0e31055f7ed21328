// The model stays on the device. A frame uploads its blocks' motions and the cage's control points,
// and then runs: refine, nodes, count, prefix sum, soft, emit.
#include "gl/play.h"

#include "base/parallel.h"
#include "gl/program.h"
#include "gl/refine.h"
#include "gl/sums.h"
#include "play/fill.h"
#include "play/packed_weights.h"
#include "play/warp_discs.h"

#include <epoxy/gl.h>

SS_GLSL(plan_glsl, "plan.glsl");
SS_GLSL(nodes_glsl, "nodes.glsl");
SS_GLSL(disc_glsl, "disc.glsl");
SS_GLSL(surfels_glsl, "surfels.glsl");
SS_GLSL(soft_glsl, "soft.glsl");
SS_GLSL(fill_glsl, "fill.glsl");
SS_GLSL(count_glsl, "count.glsl");
SS_GLSL(owner_glsl, "owner.glsl");
SS_GLSL(patch_glsl, "patch.glsl");

static const char constants[] = SS_GL_DEFINE(SS_PITCH) SS_GL_DEFINE(SS_PITCH_FADE)
    SS_GL_DEFINE(SS_RING_STEP) SS_GL_DEFINE(SS_RING_FADE) SS_GL_DEFINE(SS_SLACK)
        SS_GL_DEFINE(SS_SLACK_FADE) SS_GL_DEFINE(SS_SMALLEST_SHARE) SS_GL_DEFINE(SS_MOST_PER_LINK)
            SS_GL_DEFINE(SS_TOO_MANY) SS_GL_DEFINE(SS_ARC_SINE2) SS_GL_DEFINE(SS_SHEAR_SINE2)
                SS_GL_DEFINE(SS_REST_BITS) SS_GL_DEFINE(SS_REST_STEPS);

static ss_gl_program nodes_program = {.name = "nodes", .compute = {plan_glsl, nodes_glsl}};
static ss_gl_program soft_program = {.name = "soft",
                                     .compute = {plan_glsl, disc_glsl, surfels_glsl, soft_glsl}};
static ss_gl_program count_program = {.name = "count",
                                      .compute = {constants, fill_glsl, count_glsl}};
static ss_gl_program emit_program = {
    .name = "emit",
    .compute = {constants, disc_glsl, surfels_glsl, fill_glsl, owner_glsl, patch_glsl}};

typedef enum {
    REST,
    INFLUENCES,
    PULL_STARTS,
    PULL_MOTIONS,
    PULL_WEIGHTS,
    RIDERS,
    CHORDS,
    LOOKS,
    LINKS,
    MOTIONS,
    SHIFTS,
    CONTROLS,
    REFINED,
    REFINING,
    FRAME_NODES,
    MOVED_NODES,
    POSED_LOOKS,
    BUFFER_COUNT
} buffer_name;

typedef struct {
    ss_player *player;
    const ss_plan *plan;
    ss_gl_buffer buffers[BUFFER_COUNT];
    ss_gl_subdivision subdivision;
    ss_gl_discs downloaded;
    ss_gl_sums sums;                // of the links' new surfels
    ss_gl_discs *discs;             // being written
    const ss_packed_weights *pulls; // being uploaded
} gpu_player;

static ss_status upload(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    const size_t nodes = plan->node_count, refined = plan->cage.subdivision.refined.vertex_count;
    const ss_packed_weights *pulls = gpu->pulls;
    const size_t packets = nodes / SS_PACKET, slots = pulls->starts[packets];
    const ss_gl_contents contents[BUFFER_COUNT] = {
        [REST] = {nodes * sizeof(vec4s), plan->rest},
        [INFLUENCES] = {nodes * sizeof(ss_influences), plan->influences},
        [PULL_STARTS] = {(packets + 1) * sizeof(uint32_t), pulls->starts},
        [PULL_MOTIONS] = {slots * sizeof(uint32_t), pulls->motions},
        [PULL_WEIGHTS] = {slots * sizeof(ss_floats), pulls->weights},
        [RIDERS] = {plan->caged ? nodes * sizeof(ss_rider) : 0, plan->riders},
        [CHORDS] = {nodes * sizeof(ss_chords), plan->chords},
        [LOOKS] = {nodes * sizeof(ss_look), plan->looks},
        [LINKS] = {plan->link_count * sizeof(ss_link), plan->links},
        [MOTIONS] = {plan->motion_count * sizeof(ss_motion), NULL},
        [SHIFTS] = {gpu->player->pose.shifts ? packets * sizeof(ss_vector_packet) : 0, NULL},
        [CONTROLS] = {plan->cage.point_count * sizeof(ss_cage_point), NULL},
        [REFINED] = {refined * sizeof(ss_cage_point), NULL},
        [REFINING] = {refined * sizeof(ss_cage_point), NULL},
        [POSED_LOOKS] = {nodes * sizeof(ss_look), NULL},
    };
    SS_TRY(ss_gl_buffers_create(job, gpu->buffers, contents, BUFFER_COUNT));
    SS_TRY(ss_gl_sums_reserve(job, &gpu->sums, plan->link_count));
    return plan->caged ? ss_gl_subdivision_upload(job, &plan->cage.subdivision, &gpu->subdivision)
                       : SS_OK;
}

static void release(void *state) {
    gpu_player *gpu = state;
    for (int name = 0; name < BUFFER_COUNT; name++)
        ss_gl_buffer_delete(&gpu->buffers[name]);
    ss_gl_sums_delete(&gpu->sums);
    ss_gl_subdivision_delete(&gpu->subdivision);
    ss_gl_discs_delete(&gpu->downloaded);
}

static ss_status upload_warp(ss_job *job, void *state) {
    const gpu_player *gpu = state;
    const size_t soft = gpu->plan->model.soft_count;
    SS_TRY(ss_gl_buffer_write(job, &gpu->buffers[SHIFTS], 0,
                              gpu->plan->node_count / SS_PACKET * sizeof(ss_vector_packet),
                              gpu->player->pose.shifts));
    return ss_gl_buffer_write(job, &gpu->buffers[LOOKS], 0, soft * sizeof(ss_look),
                              gpu->plan->looks);
}

static ss_status run_nodes(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    ss_gl_buffer *buffers = gpu->buffers;
    SS_TRY(ss_gl_buffer_write(job, &buffers[MOTIONS], 0, plan->motion_count * sizeof(ss_motion),
                              gpu->player->pose.motions));
    if (plan->caged) {
        SS_TRY(ss_gl_buffer_write(job, &buffers[CONTROLS], 0,
                                  plan->cage.point_count * sizeof(ss_cage_point),
                                  plan->cage.controls));
        SS_TRY(ss_gl_subdivision_refine(job, &gpu->subdivision, SS_CAGE_WIDTH, &buffers[CONTROLS],
                                        &buffers[REFINED], &buffers[REFINING]));
    }
    SS_TRY(ss_gl_buffer_reserve(job, &buffers[FRAME_NODES + gpu->player->set],
                                plan->node_count * sizeof(vec4s)));
    SS_TRY(ss_gl_use(job, &nodes_program));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[REFINED], 0, SS_GL_VEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[PULL_STARTS], 1, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[PULL_MOTIONS], 2, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[PULL_WEIGHTS], 3, SS_GL_VEC4));
    glUniform1i(1, gpu->player->pose.stretched);
    glUniform1i(2, plan->caged);
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[SHIFTS], 4, SS_GL_VEC4));
    glUniform2i(3, !!gpu->player->pose.warper, !plan->model.warp.carrier_rows);
    return ss_gl_sweep(job, 0, plan->node_count,
                       SS_GL_STREAMS({0, &buffers[FRAME_NODES + gpu->player->set], sizeof(vec4s)},
                                     {2, &buffers[MOTIONS], 0}, {3, &buffers[REST], sizeof(vec4s)},
                                     {4, &buffers[RIDERS], plan->caged ? sizeof(ss_rider) : 0}));
}

static ss_status run_count(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_gl_buffer *buffers = gpu->buffers;
    ss_player *player = gpu->player;
    if (!gpu->plan->link_count) {
        player->new_count = 0;
        return SS_OK;
    }
    SS_TRY(ss_gl_use(job, &count_program));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[FRAME_NODES], 1, SS_GL_VEC4));
    glUniform1f(1, gpu->player->coarsening);
    SS_TRY(ss_gl_sweep(job, 0, gpu->plan->link_count,
                       SS_GL_STREAMS({0, &buffers[LINKS], sizeof(ss_link)},
                                     {1, gpu->sums.levels, sizeof(uint32_t)})));
    return ss_gl_sums_run(job, &gpu->sums, player->is_guessing ? NULL : &player->new_count);
}

// With what surfels.glsl reads.
static ss_status use_writer(ss_job *job, const gpu_player *gpu, ss_gl_program *program) {
    SS_TRY(ss_gl_use(job, program));
    glUniform1f(1, gpu->player->coarsening);
    glUniform1ui(2, (GLuint)gpu->plan->model.soft_count);
    glUniform4f(3, gpu->player->pose.shift.x, gpu->player->pose.shift.y, gpu->player->pose.shift.z,
                (float)gpu->plan->unit);
    return ss_gl_buffer_bind_table(job, &gpu->buffers[FRAME_NODES + gpu->player->set], 0,
                                   SS_GL_VEC4);
}

static ss_status run_write(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    const ss_gl_buffer *buffers = gpu->buffers;
    const size_t soft = plan->model.soft_count, count = soft + gpu->player->new_count;
    // The rims' nodes write no discs, but the windows reach that far.
    SS_TRY(
        ss_gl_discs_reserve(job, gpu->discs, count > plan->node_count ? count : plan->node_count));
    gpu->discs->base.count = count;
    SS_TRY(ss_gl_sums_copy_total(job, &gpu->sums, &gpu->discs->wanted));
    const ss_gl_stream discs = {0, &gpu->discs->pages[0].discs, sizeof(ss_disc)};

    SS_TRY(use_writer(job, gpu, &soft_program));
    SS_TRY(ss_gl_sweep(job, 0, gpu->player->new_count ? plan->node_count : soft,
                       SS_GL_STREAMS(discs, {1, &buffers[INFLUENCES], sizeof(ss_influences)},
                                     {2, &buffers[MOTIONS], 0},
                                     {3, &buffers[CHORDS], sizeof(ss_chords)},
                                     {4, &buffers[LOOKS], sizeof(ss_look)},
                                     {5, &buffers[POSED_LOOKS], sizeof(ss_look)})));
    if (!gpu->player->new_count) return SS_OK;
    SS_TRY(use_writer(job, gpu, &emit_program));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[FRAME_NODES], 1, SS_GL_VEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[LINKS], 2, SS_GL_UVEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, gpu->sums.levels, 3, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &buffers[POSED_LOOKS], 4, SS_GL_UVEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &gpu->discs->wanted, 5, SS_GL_UINT));
    glUniform1ui(4, (GLuint)plan->link_count);
    return ss_gl_sweep(job, soft, count, &discs, 1);
}

static ss_status warp_nodes(ss_job *job, ss_player *player) {
    SS_TRY(ss_warp_discs(job, player));
    return ss_gl_run(job, upload_warp, player->state);
}

static ss_status move_nodes(ss_job *job, ss_player *player) {
    return ss_gl_run(job, run_nodes, player->state);
}

static ss_status count_new(ss_job *job, ss_player *player) {
    return ss_gl_run(job, run_count, player->state);
}

static ss_status write_and_bound(ss_job *job, void *state) {
    const gpu_player *gpu = state;
    SS_TRY(run_write(job, state));
    return ss_gl_page_bound(job, gpu->discs->pages, gpu->discs->base.count);
}

static ss_status write_resident(ss_job *job, ss_player *player, void *discs) {
    gpu_player *gpu = player->state;
    gpu->discs = discs;
    return ss_gl_run(job, write_and_bound, gpu);
}

static ss_status write_soft(ss_job *job, ss_player *player, const ss_output *out) {
    gpu_player *gpu = player->state;
    gpu->discs = &gpu->downloaded;
    SS_TRY(ss_gl_run(job, run_write, gpu));
    return ss_gl_discs_download(job, gpu->discs, &out->discs);
}

static void close_player(void *state) {
    ss_gl_release(release, state);
}

static const ss_backend backend = {.warp_nodes = warp_nodes,
                                   .move_nodes = move_nodes,
                                   .count_new = count_new,
                                   .write_soft = write_soft,
                                   .write_hard = ss_write_hard_discs,
                                   .write_resident = write_resident,
                                   .close = close_player};

ss_status ss_gl_backend(ss_job *job, ss_player *player) {
    gpu_player *gpu;
    SS_ALLOC(&player->arena, gpu, 1);
    gpu->player = player;
    gpu->plan = player->plan;
    player->backend = &backend;
    player->state = gpu;
    SS_SCRATCH(scratch);
    ss_packed_weights pulls;
    SS_TRY(ss_pack_weights(job, scratch, gpu->plan, &pulls));
    gpu->pulls = &pulls;
    const ss_status status = ss_gl_run(job, upload, gpu);
    gpu->pulls = NULL;
    return status;
}
