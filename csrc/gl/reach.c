#include "gl/reach.h"

#include "base/sort.h"

#include <epoxy/gl.h>

SS_SHARED_GLSL(splatting_glsl, "disc_splatting.glsl");
SS_GLSL(disc_glsl, "disc.glsl");
SS_GLSL(owner_glsl, "owner.glsl");
SS_GLSL(scene_glsl, "scene.glsl");
SS_GLSL(reach_glsl, "reach.glsl");

static ss_gl_program reaching = {
    .name = "reach", .compute = {splatting_glsl, disc_glsl, owner_glsl, scene_glsl, reach_glsl}};

typedef struct {
    const ss_layer *layers;
    size_t layer_count;
    ss_viewpoint viewpoint;
    const vec3s *directions;
    ss_gl_scene scene;
    ss_gl_buffer buffer;
    uint32_t keys[SS_REACHES];
} survey;

static ss_status sweep_pieces(ss_job *job, const void *unused, size_t first, size_t end) {
    (void)unused;
    return ss_gl_sweep_unordered(job, first * SS_GL_CLUSTER, end * SS_GL_CLUSTER, NULL, 0);
}

static ss_status measure(ss_job *job, survey *task) {
    SS_TRY(ss_gl_scene_open(job, task->layers, task->layer_count, &task->viewpoint, &task->scene));
    SS_TRY(ss_gl_buffer_create(job, &task->buffer, sizeof task->keys, task->keys));
    SS_TRY(ss_gl_use(job, &reaching));
    SS_TRY(ss_gl_buffer_bind(job, &task->buffer, 2, 0, sizeof task->keys));
    glUniform3fv(2, SS_REACHES, (const float *)task->directions);
    SS_TRY(ss_gl_scene_visit(job, &task->scene, 0, task->scene.piece_count, sweep_pieces, NULL));
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return ss_gl_buffer_read(job, &task->buffer, 0, sizeof task->keys, task->keys);
}

static ss_status measure_and_tidy(ss_job *job, void *context) {
    survey *task = context;
    const ss_status status = measure(job, task);
    ss_gl_buffer_delete(&task->buffer);
    ss_gl_scene_close(&task->scene);
    return status;
}

// Undoes key_of in reach.glsl.
static float value_of(uint32_t key) {
    return key ? ss_float_from_bits(key >> 31 ? key ^ 0x80000000U : ~key) : -INFINITY;
}

ss_status ss_gl_reach(ss_job *job, const ss_layer *layers, size_t layer_count,
                      const double origin[3], const vec3s directions[SS_REACHES],
                      double reaches[SS_REACHES]) {
    const ss_viewpoint viewpoint = {{origin[0], origin[1], origin[2]},
                                    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    survey task = {.layers = layers,
                   .layer_count = layer_count,
                   .viewpoint = viewpoint,
                   .directions = directions};
    SS_TRY(ss_gl_run(job, measure_and_tidy, &task));
    for (int i = 0; i < SS_REACHES; i++)
        reaches[i] = value_of(task.keys[i]) / task.scene.placed.scale;
    return SS_OK;
}
