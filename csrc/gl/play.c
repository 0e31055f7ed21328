// The model stays on the device. A frame uploads its blocks' motions and the cage's control points,
// and then runs: refine, nodes, count, prefix sum, soft, emit.
#include "gl/play.h"

#include "base/parallel.h"
#include "gl/program.h"
#include "gl/refine.h"
#include "play/fill.h"

#include <epoxy/gl.h>
#include <string.h>

SS_GLSL(plan_glsl, "plan.glsl");
SS_GLSL(nodes_glsl, "nodes.glsl");
SS_GLSL(surfels_glsl, "surfels.glsl");
SS_GLSL(soft_glsl, "soft.glsl");
SS_GLSL(fill_glsl, "fill.glsl");
SS_GLSL(count_glsl, "count.glsl");
SS_GLSL(scan_glsl, "scan.glsl");
SS_GLSL(patch_glsl, "patch.glsl");

#define TEXT(value) #value
#define SHARED(name) "#define " #name " " TEXT(name) "\n"
static const char constants[] = SHARED(SS_PITCH) SHARED(SS_PITCH_FADE) SHARED(SS_RING_STEP)
    SHARED(SS_RING_FADE) SHARED(SS_SLACK) SHARED(SS_SLACK_FADE) SHARED(SS_SMALLEST_SHARE)
        SHARED(SS_MOST_PER_LINK) SHARED(SS_TOO_MANY) SHARED(SS_ARC_SINE2) SHARED(SS_SHEAR_SINE2)
            SHARED(SS_REST_BITS) SHARED(SS_REST_STEPS);

static ss_gl_program nodes_program = {.name = "nodes", .compute = {plan_glsl, nodes_glsl}};
static ss_gl_program soft_program = {.name = "soft",
                                     .compute = {plan_glsl, surfels_glsl, soft_glsl}};
static ss_gl_program count_program = {.name = "count",
                                      .compute = {constants, fill_glsl, count_glsl}};
static ss_gl_program scan_program = {.name = "scan", .compute = {constants, scan_glsl}};
static ss_gl_program emit_program = {.name = "emit",
                                     .compute = {constants, surfels_glsl, fill_glsl, patch_glsl}};

// Each level of the prefix sum has a sum for every SCAN_WIDTH of the level below, and the last has
// one.
enum { SCAN_WIDTH = 32, MOST_SCAN_LEVELS = 8 };

typedef enum {
    REST,
    INFLUENCES,
    RIDERS,
    CHORDS,
    LOOKS,
    LINKS,
    MOTIONS,
    CONTROLS,
    REFINED,
    REFINING,
    FRAME_NODES,
    MOVED_NODES,
    POSED_LOOKS,
    SUMS,
    SURFELS,
    STAGING,
    BUFFER_COUNT
} buffer_name;

typedef struct {
    const ss_plan *plan;
    ss_gl_buffer buffers[BUFFER_COUNT];
    ss_gl_subdivision subdivision;
    uint32_t level_starts[MOST_SCAN_LEVELS + 1];
    int level_count;
    // The step at hand.
    const ss_pose *pose;
    ss_node_set set;
    float coarsening;
    uint32_t new_count;
    const ss_surfel_arrays *out;
} gpu_player;

// To the bindings from `first` up.
static void bind(const gpu_player *gpu, unsigned first, size_t count, const buffer_name *names) {
    for (unsigned i = 0; i < count; i++)
        ss_gl_buffer_bind(&gpu->buffers[names[i]], first + i);
}

#define BIND(gpu, first, ...)                                                                      \
    bind(gpu, first, sizeof(buffer_name[]){__VA_ARGS__} / sizeof(buffer_name),                     \
         (buffer_name[]){__VA_ARGS__})

static ss_status upload(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    const size_t nodes = plan->node_count, refined = plan->cage.subdivision.refined.vertex_count;
    const struct {
        size_t bytes;
        const void *data;
    } contents[BUFFER_COUNT] = {
        [REST] = {nodes * sizeof(vec4s), plan->rest},
        [INFLUENCES] = {nodes * sizeof(ss_influences), plan->influences},
        [RIDERS] = {plan->riders ? nodes * sizeof(ss_rider) : 0, plan->riders},
        [CHORDS] = {nodes * sizeof(ss_chords), plan->chords},
        [LOOKS] = {nodes * sizeof(ss_look), plan->looks},
        [LINKS] = {plan->link_count * sizeof(ss_link), plan->links},
        [MOTIONS] = {plan->model.block_count * sizeof(ss_motion), NULL},
        [CONTROLS] = {plan->cage.point_count * sizeof(ss_cage_point), NULL},
        [REFINED] = {refined * sizeof(ss_cage_point), NULL},
        [REFINING] = {refined * sizeof(ss_cage_point), NULL},
        [POSED_LOOKS] = {nodes * sizeof(ss_look), NULL},
        [SUMS] = {gpu->level_starts[gpu->level_count] * sizeof(uint32_t), NULL},
    };
    for (int name = 0; name < BUFFER_COUNT; name++)
        SS_TRY(ss_gl_buffer_create(job, &gpu->buffers[name], contents[name].bytes,
                                   contents[name].data));
    return plan->riders ? ss_gl_subdivision_upload(job, &plan->cage.subdivision, &gpu->subdivision)
                        : SS_OK;
}

static ss_status release(ss_job *job, void *state) {
    (void)job;
    gpu_player *gpu = state;
    for (int name = 0; name < BUFFER_COUNT; name++)
        ss_gl_buffer_delete(&gpu->buffers[name]);
    ss_gl_subdivision_delete(&gpu->subdivision);
    return SS_OK;
}

static ss_status run_nodes(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    ss_gl_buffer *buffers = gpu->buffers;
    SS_TRY(ss_gl_buffer_write(job, &buffers[MOTIONS], 0,
                              plan->model.block_count * sizeof(ss_motion), gpu->pose->motions));
    if (plan->riders) {
        SS_TRY(ss_gl_buffer_write(job, &buffers[CONTROLS], 0,
                                  plan->cage.point_count * sizeof(ss_cage_point),
                                  plan->cage.controls));
        SS_TRY(ss_gl_subdivision_refine(job, &gpu->subdivision, SS_CAGE_WIDTH, &buffers[CONTROLS],
                                        &buffers[REFINED], &buffers[REFINING]));
    }
    SS_TRY(ss_gl_buffer_reserve(job, &buffers[FRAME_NODES + gpu->set],
                                plan->node_count * sizeof(vec4s)));
    SS_TRY(ss_gl_use(job, &nodes_program));
    BIND(gpu, 0, FRAME_NODES + gpu->set, INFLUENCES, MOTIONS, REST, RIDERS, REFINED);
    glUniform1ui(0, (GLuint)plan->node_count);
    glUniform1i(1, gpu->pose->stretched);
    glUniform1i(2, plan->riders != NULL);
    ss_gl_dispatch(plan->node_count);
    return SS_OK;
}

static void scan_level(const gpu_player *gpu, int level, bool downward) {
    const uint32_t *starts = gpu->level_starts + level;
    glUniform3ui(0, starts[0], starts[1], starts[2]);
    glUniform1i(1, downward);
    glUniform1i(2, level + 2 == gpu->level_count);
    ss_gl_dispatch(starts[2] - starts[1]);
}

static ss_status run_count(ss_job *job, void *state) {
    gpu_player *gpu = state;
    gpu->new_count = 0;
    if (!gpu->plan->link_count) return SS_OK;
    SS_TRY(ss_gl_use(job, &count_program));
    BIND(gpu, 2, FRAME_NODES, LINKS, SUMS);
    glUniform1ui(0, (GLuint)gpu->plan->link_count);
    glUniform1f(1, gpu->coarsening);
    ss_gl_dispatch(gpu->plan->link_count);
    SS_TRY(ss_gl_use(job, &scan_program));
    for (int level = 0; level + 1 < gpu->level_count; level++)
        scan_level(gpu, level, false);
    for (int level = gpu->level_count - 2; level >= 0; level--)
        scan_level(gpu, level, true);
    return ss_gl_buffer_read(job, &gpu->buffers[SUMS],
                             gpu->level_starts[gpu->level_count - 1] * sizeof(uint32_t),
                             sizeof(uint32_t), &gpu->new_count);
}

// The uniforms of surfels.glsl, and the number of invocations that have work.
static ss_status use_writer(ss_job *job, const gpu_player *gpu, ss_gl_program *program,
                            size_t count) {
    SS_TRY(ss_gl_use(job, program));
    glUniform1ui(0, (GLuint)count);
    glUniform1f(1, gpu->coarsening);
    glUniform2ui(2, (GLuint)gpu->plan->model.soft_count, gpu->new_count);
    glUniform4f(3, gpu->pose->shift.x, gpu->pose->shift.y, gpu->pose->shift.z,
                (float)gpu->plan->unit);
    return SS_OK;
}

static ss_status run_write(ss_job *job, void *state) {
    gpu_player *gpu = state;
    const ss_plan *plan = gpu->plan;
    const size_t soft = plan->model.soft_count, count = soft + gpu->new_count,
                 row = count * sizeof(float);
    const size_t color_bytes = 3 * (size_t)gpu->new_count;
    ss_gl_buffer *surfels = &gpu->buffers[SURFELS];
    // With room to spare, as the count changes with every frame.
    const size_t bytes = 7 * row + color_bytes + 4;
    if (surfels->bytes < bytes &&
        ss_gl_buffer_create(job, surfels, bytes + bytes / 4, NULL) != SS_OK)
        SS_TRY(ss_gl_buffer_create(job, surfels, bytes, NULL));

    SS_TRY(use_writer(job, gpu, &soft_program, plan->node_count));
    BIND(gpu, 0, FRAME_NODES + gpu->set, INFLUENCES, MOTIONS, CHORDS, LOOKS, POSED_LOOKS, SURFELS);
    ss_gl_dispatch(plan->node_count);
    if (gpu->new_count) {
        // Colours share words, and are joined in with atomics.
        glBindBuffer(GL_COPY_WRITE_BUFFER, surfels->id);
        glClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, (GLintptr)(7 * row),
                             (GLsizeiptr)((color_bytes + 3) / 4 * 4), GL_RED_INTEGER,
                             GL_UNSIGNED_INT, NULL);
        SS_TRY(use_writer(job, gpu, &emit_program, gpu->new_count));
        BIND(gpu, 2, FRAME_NODES, LINKS, SUMS);
        glUniform1ui(4, (GLuint)plan->link_count);
        ss_gl_dispatch(gpu->new_count);
    }
    memcpy(gpu->out->colors, plan->model.colors, 3 * soft);
    const ss_gl_piece pieces[] = {{gpu->out->positions, 3 * row},
                                  {gpu->out->normals, 3 * row},
                                  {gpu->out->radii, row},
                                  {gpu->out->colors + 3 * soft, color_bytes}};
    return ss_gl_buffer_download(job, surfels, &gpu->buffers[STAGING], pieces, 4);
}

static ss_status move_nodes(ss_job *job, void *state, const ss_pose *pose, ss_node_set set) {
    gpu_player *gpu = state;
    gpu->pose = pose;
    gpu->set = set;
    return ss_gl_run(job, run_nodes, gpu);
}

static ss_status count_new(ss_job *job, void *state, float coarsening, uint64_t *count) {
    gpu_player *gpu = state;
    gpu->coarsening = coarsening;
    SS_TRY(ss_gl_run(job, run_count, gpu));
    *count = gpu->new_count;
    return SS_OK;
}

static ss_status write_surfels(ss_job *job, void *state, const ss_surfel_arrays *out) {
    gpu_player *gpu = state;
    gpu->out = out;
    return ss_gl_run(job, run_write, gpu);
}

static void close_player(void *state) {
    // This fails only where the context is gone, and the buffers with it.
    (void)ss_gl_run(&(ss_job){0}, release, state);
}

ss_status ss_gl_backend(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_backend *backend) {
    gpu_player *gpu;
    SS_ALLOC(arena, gpu, 1);
    gpu->plan = plan;
    for (size_t size = plan->link_count; size;
         size = size > 1 ? ss_range_count(size, SCAN_WIDTH) : 0) {
        gpu->level_starts[gpu->level_count + 1] =
            gpu->level_starts[gpu->level_count] + (uint32_t)size;
        gpu->level_count++;
    }
    *backend = (ss_backend){gpu, move_nodes, count_new, write_surfels, close_player};
    return ss_gl_run(job, upload, gpu);
}
