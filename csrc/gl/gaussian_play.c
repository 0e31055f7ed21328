// The plan stays on the device. A frame uploads its blocks' motions, and then runs: count, prefix
// sum, write.
#include "gl/play.h"

#include "base/parallel.h"
#include "gaussians/field.h"
#include "gaussians/splitting.h"
#include "gl/sums.h"

#include <epoxy/gl.h>
#include <string.h>

SS_SHARED_GLSL(quaternion_glsl, "quaternion.glsl");
SS_GLSL(motions_glsl, "plan.glsl");
SS_GLSL(bend_glsl, "gaussian_bend.glsl");
SS_GLSL(spine_glsl, "gaussian_spine.glsl");
SS_GLSL(copy_count_glsl, "gaussian_count.glsl");
SS_GLSL(copy_owner_glsl, "owner.glsl");
SS_GLSL(written_glsl, "gaussian.glsl");
SS_GLSL(write_glsl, "gaussian_write.glsl");

static const char constants[] =
    SS_GL_DEFINE(SS_GAUSSIAN_REACH) SS_GL_DEFINE(SS_JACOBI_SWEEPS) SS_GL_DEFINE(SS_JACOBI_BLEND)
        SS_GL_DEFINE(SS_LONGEST) SS_GL_DEFINE(SS_HARD_GROWTH) SS_GL_DEFINE(SS_MOST_BEND)
            SS_GL_DEFINE(SS_SHORTEST) SS_GL_DEFINE(SS_COPY_FADE) SS_GL_DEFINE(SS_COPY_PITCH)
                SS_GL_DEFINE(SS_MOST_COPIES) SS_GL_DEFINE(SS_SPINE_HALVINGS);

_Static_assert(SS_PACKET == 8 && SS_GAUSSIANS_PER_TILE == 256 &&
                   sizeof(ss_gaussian_packet) == 88 * sizeof(float) &&
                   sizeof(ss_warped_packet) == 160 * sizeof(float),
               "as in gaussian_bend.glsl");

static ss_gl_program count_program = {
    .name = "count copies",
    .compute = {constants, quaternion_glsl, motions_glsl, bend_glsl, spine_glsl, copy_count_glsl}};
static ss_gl_program write_program = {.name = "write Gaussians",
                                      .compute = {constants, quaternion_glsl, written_glsl,
                                                  motions_glsl, bend_glsl, spine_glsl,
                                                  copy_owner_glsl, write_glsl}};

// Those before MOTIONS are tables of words, and their numbers are their bindings.
typedef enum {
    PACKETS,
    STARTS,
    BLOCK_LIST,
    PULLS,
    LEVELS,
    STILL_BLOCKS,
    ROWS,
    OPACITY,
    MOTIONS,
    SPLITS,
    WARPED,
    STAGING,
    BUFFER_COUNT
} buffer_name;

enum {
    SPLIT_BYTES = 64,
    SUMS_BINDING = 8,
    SPLITS_BINDING = 9,
    TOTAL_BINDING = 10,
    WARPED_BINDING = 11,
    ROWS_PER_RANGE = 1 << 12
};

// In place of a still tile's block, as in gaussian_bend.glsl.
static const uint32_t WARPED_TILE = SS_NONE - 1;

typedef struct {
    ss_player *player;
    ss_gaussian_state *state;
    size_t node_count;
    uint32_t *still_blocks;
    ss_gl_buffer buffers[BUFFER_COUNT];
    ss_gl_sums sums; // of the copies on each side of each node
    ss_gl_gaussians downloaded;
    // The step at hand.
    ss_gl_gaussians *out;
    const ss_packed_shape *shapes;
    const ss_packed_look *looks;
} gpu_player;

static ss_status upload(ss_job *job, void *context) {
    gpu_player *gpu = context;
    const ss_gaussian_plan *plan = &gpu->state->plan;
    const size_t slots = plan->starts[plan->packet_count], word = sizeof(uint32_t);
    const ss_gl_contents contents[BUFFER_COUNT] = {
        [PACKETS] = {plan->packet_count * sizeof *plan->packets, plan->packets},
        [STARTS] = {(plan->packet_count + 1) * word, plan->starts},
        [BLOCK_LIST] = {slots * word, plan->block_list},
        [PULLS] = {slots * sizeof *plan->pulls, plan->pulls},
        [LEVELS] = {slots * sizeof *plan->levels, plan->levels},
        [STILL_BLOCKS] = {2 * plan->tile_count * word, NULL},
        [ROWS] = {gpu->node_count * word, plan->rows},
        [OPACITY] = {plan->model.discs.surfel_count * sizeof(float), plan->model.opacity},
        [MOTIONS] = {2 * plan->blocks.motion_count * sizeof(ss_motion), NULL},
        [WARPED] = {gpu->state->warped ? 2 * plan->soft_packets * sizeof(ss_warped_packet) : 0,
                    NULL},
        [SPLITS] = {gpu->node_count * SPLIT_BYTES, NULL},
    };
    SS_TRY(ss_gl_buffers_create(job, gpu->buffers, contents, BUFFER_COUNT));
    return ss_gl_sums_reserve(job, &gpu->sums, 2 * gpu->node_count);
}

static void release(void *context) {
    gpu_player *gpu = context;
    for (int name = 0; name < BUFFER_COUNT; name++)
        ss_gl_buffer_delete(&gpu->buffers[name]);
    ss_gl_sums_delete(&gpu->sums);
}

// With what gaussian_bend.glsl reads.
static ss_status use(ss_job *job, const gpu_player *gpu, ss_gl_program *program) {
    const ss_gaussian_state *state = gpu->state;
    const ss_gaussian_plan *plan = &state->plan;
    SS_TRY(ss_gl_use(job, program));
    for (unsigned name = 0; name < MOTIONS; name++)
        SS_TRY(ss_gl_buffer_bind_table(job, &gpu->buffers[name], name, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &gpu->buffers[WARPED], WARPED_BINDING, SS_GL_UINT));
    glUniform1f(1, state->coarsening);
    glUniform2ui(2, (GLuint)(SS_PACKET * plan->soft_packets), (GLuint)plan->soft_tiles);
    glUniform2i(3, state->carrying * (GLint)plan->blocks.motion_count,
                state->carrying * (GLint)plan->tile_count);
    return SS_OK;
}

// The pose that a frame is carried into goes after the frame's own.
static ss_status run_bend(ss_job *job, void *context) {
    gpu_player *gpu = context;
    ss_gaussian_state *state = gpu->state;
    const ss_gl_buffer *buffers = gpu->buffers;
    const size_t motions = state->plan.blocks.motion_count * sizeof(ss_motion);
    const size_t tiles = state->plan.tile_count * sizeof(uint32_t);
    SS_TRY(ss_gl_buffer_write(job, &buffers[MOTIONS], state->carrying * motions, motions,
                              state->pose.motions));
    SS_TRY(ss_gl_buffer_write(job, &buffers[STILL_BLOCKS], state->carrying * tiles, tiles,
                              gpu->still_blocks));
    const size_t warped = state->plan.soft_packets * sizeof(ss_warped_packet);
    if (state->pose.warper)
        SS_TRY(ss_gl_buffer_write(job, &buffers[WARPED], state->carrying * warped, warped,
                                  state->warped));
    if (state->carrying) return SS_OK;
    SS_TRY(use(job, gpu, &count_program));
    SS_TRY(ss_gl_sweep(job, 0, gpu->node_count,
                       SS_GL_STREAMS({0, &buffers[SPLITS], SPLIT_BYTES}, {2, &buffers[MOTIONS], 0},
                                     {3, gpu->sums.levels, 2 * sizeof(uint32_t)})));
    return ss_gl_sums_run(job, &gpu->sums,
                          gpu->player->is_guessing ? NULL : &gpu->player->new_count);
}

static ss_status bend(ss_job *job, ss_player *player) {
    const ss_gaussian_state *state = ss_gaussian_step(player, player->room);
    gpu_player *gpu = state->device;
    for (size_t tile = 0; tile < state->plan.tile_count; tile++)
        gpu->still_blocks[tile] =
            ss_is_warped(&state->pose, tile) ? WARPED_TILE : ss_still_block(state, tile);
    if (!gpu->node_count) player->new_count = 0;
    return gpu->node_count ? ss_gl_run(job, run_bend, gpu) : SS_OK;
}

static ss_status run_write(ss_job *job, void *context) {
    const gpu_player *gpu = context;
    const ss_gaussian_state *state = gpu->state;
    const size_t soft = state->plan.model.discs.soft_count, count = soft + gpu->player->new_count;
    const vec3s shift = state->pose.shift;
    ss_gl_gaussians *out = gpu->out;
    out->base.count = out->texel_count = 0;
    SS_TRY(ss_gl_gaussians_reserve(job, out, count));
    SS_TRY(ss_gl_sums_copy_total(job, &gpu->sums, &out->wanted));
    if (!count) return SS_OK;
    SS_TRY(use(job, gpu, &write_program));
    SS_TRY(ss_gl_buffer_bind_table(job, gpu->sums.levels, SUMS_BINDING, SS_GL_UINT));
    SS_TRY(ss_gl_buffer_bind_table(job, &gpu->buffers[SPLITS], SPLITS_BINDING, SS_GL_VEC4));
    SS_TRY(ss_gl_buffer_bind_table(job, &out->wanted, TOTAL_BINDING, SS_GL_UINT));
    glUniform2ui(4, (GLuint)soft, (GLuint)(2 * gpu->node_count));
    glUniform4f(5, shift.x, shift.y, shift.z, (float)state->plan.blocks.unit);
    SS_TRY(ss_gl_sweep(job, 0, count,
                       SS_GL_STREAMS({0, &out->shapes, sizeof(ss_packed_shape)},
                                     {2, &gpu->buffers[MOTIONS], 0},
                                     {3, &out->looks, sizeof(ss_packed_look)})));
    out->base = (ss_gaussian_set){count, true};
    return SS_OK;
}

static ss_status write_resident(ss_job *job, ss_player *player, void *gaussians) {
    gpu_player *gpu = ((ss_gaussian_state *)player->state)->device;
    gpu->out = gaussians;
    return ss_gl_run(job, run_write, gpu);
}

static void unpack_shapes(void *context, size_t begin, size_t end) {
    const gpu_player *gpu = context;
    const ss_output *out = &gpu->state->out;
    for (size_t row = begin; row < end; row++) {
        const ss_packed_shape shape = gpu->shapes[row];
        const vec3s scales = shape.scales, normal = ss_gaussian_normal(shape.rotation, scales);
        memcpy(out->discs.positions + 3 * row, &shape.position, sizeof(vec3s));
        memcpy(out->discs.normals + 3 * row, &normal, sizeof(vec3s));
        memcpy(out->scales + 3 * row, &scales, sizeof scales);
        memcpy(out->rotations + 4 * row, shape.rotation, sizeof shape.rotation);
        out->discs.radii[row] = 2 * glms_vec3_max(scales);
        out->opacity[row] = shape.opacity;
    }
}

static void unpack_looks(void *context, size_t begin, size_t end) {
    const gpu_player *gpu = context;
    const ss_output *out = &gpu->state->out;
    const ss_model *model = &gpu->state->plan.model.discs;
    for (size_t row = begin; row < end; row++) {
        const ss_packed_look look = gpu->looks[row];
        const size_t source = ss_least(look.source, model->surfel_count - 1);
        float *turn = out->turns + 4 * row;
        for (int k = 0; k < 4; k++)
            turn[k] = (float)look.turn[k] / INT16_MAX;
        turn[0] = copysignf(turn[0], look.handedness);
        out->source[row] = (uint32_t)source;
        memcpy(out->discs.colors + 3 * row, model->colors + 3 * source, 3);
    }
}

static void read_shapes(void *context, const void *bytes) {
    gpu_player *gpu = context;
    gpu->shapes = bytes;
    ss_parallel_for(gpu->downloaded.base.count, ROWS_PER_RANGE, unpack_shapes, gpu);
}

static void read_looks(void *context, const void *bytes) {
    gpu_player *gpu = context;
    gpu->looks = bytes;
    ss_parallel_for(gpu->downloaded.base.count, ROWS_PER_RANGE, unpack_looks, gpu);
}

static ss_status run_download(ss_job *job, void *context) {
    gpu_player *gpu = context;
    const ss_gl_gaussians *frame = &gpu->downloaded;
    SS_TRY(ss_gl_buffer_download(job, &frame->shapes, frame->base.count * sizeof(ss_packed_shape),
                                 &gpu->buffers[STAGING], read_shapes, gpu));
    return ss_gl_buffer_download(job, &frame->looks, frame->base.count * sizeof(ss_packed_look),
                                 &gpu->buffers[STAGING], read_looks, gpu);
}

static ss_status write_soft(ss_job *job, ss_player *player, const ss_output *out) {
    ss_gaussian_state *state = ss_gaussian_step(player, *out);
    gpu_player *gpu = state->device;
    SS_TRY(write_resident(job, player, &gpu->downloaded));
    SS_TRY(ss_gl_run(job, run_download, gpu));
    // The shaders round, and what moves by one matrix is promised exactly.
    ss_write_still_gaussians(state);
    return SS_OK;
}

static void close_player(void *state) {
    gpu_player *gpu = ((ss_gaussian_state *)state)->device;
    ss_gl_gaussians_delete(&gpu->downloaded);
    ss_gl_release(release, gpu);
}

static const ss_backend backend = {.warp_nodes = ss_warp_gaussians,
                                   .move_nodes = ss_carry_gaussians,
                                   .count_new = bend,
                                   .write_soft = write_soft,
                                   .write_hard = ss_write_hard_gaussians,
                                   .write_resident = write_resident,
                                   .close = close_player};

ss_status ss_gl_gaussian_backend(ss_job *job, ss_player *player) {
    ss_gaussian_state *state = player->state;
    gpu_player *gpu;
    SS_ALLOC(&player->arena, gpu, 1);
    SS_ALLOC(&player->arena, gpu->still_blocks, state->plan.tile_count);
    gpu->player = player;
    gpu->state = state;
    gpu->node_count = SS_PACKET * state->plan.packet_count;
    state->device = gpu;
    player->backend = &backend;
    return ss_gl_run(job, upload, gpu);
}
