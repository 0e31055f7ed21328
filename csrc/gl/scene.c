#include "gl/scene.h"

#include <epoxy/gl.h>
#include <string.h>

// As in scene.glsl. The matrix leaves its scale to `size`, so that float32 holds any model, and
// turns about `pivot`, so that a model far from the origin moves smoothly too.
typedef struct {
    vec4s rows[3];
    vec3s pivot;
    float size, grain, handedness, unused;
    uint8_t color[3], is_colored;
} placement;

typedef struct {
    ss_gl_scene *scene;
    const ss_gl_viewpoint *viewpoint;
    placement *placements;
    size_t count;
} staging;

static placement place(const staging *stage, const ss_transform *transform, vec3s pivot) {
    const ss_gl_viewpoint *view = stage->viewpoint;
    const double stretch = ss_largest_stretch(transform), scale = stage->scene->scale;
    double rows[3][4] = {0};
    for (int k = 0; k < 3; k++) {
        const double *row = transform->rows[k];
        const double offset =
            row[0] * pivot.x + row[1] * pivot.y + row[2] * pivot.z + row[3] - view->eye[k];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                rows[i][j] += view->axes[i][k] * (j < 3 ? row[j] / stretch : offset * scale);
    }
    placement placed = {.pivot = pivot, .size = (float)(stretch * scale)};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            placed.rows[i].raw[j] = (float)rows[i][j];
    const vec3s across = v3_cross(glms_vec3(placed.rows[0]), glms_vec3(placed.rows[1]));
    placed.handedness = v3_dot(across, glms_vec3(placed.rows[2])) < 0 ? -1 : 1;
    return placed;
}

static void place_layer(staging *stage, const ss_gl_layer *layer) {
    static const ss_transform still = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    placement *own = stage->placements + stage->count, *blocks = own + SS_GL_UNMOVED;
    const float radius = layer->rest->typical_radius;
    const double *eye = stage->viewpoint->eye;
    double size_sum = 0, root_sum = 0;
    for (size_t block = 0; block < layer->block_count; block++) {
        blocks[block] = place(stage, &layer->transforms[block], layer->rest->pivot);
        blocks[block].grain = radius * blocks[block].size;
        size_sum += blocks[block].size;
        root_sum += sqrtf(blocks[block].size);
    }
    own[0] = place(stage, &still, (vec3s){{(float)eye[0], (float)eye[1], (float)eye[2]}});
    const double soft_size = root_sum > 0 ? pow(size_sum / root_sum, 2) : own[0].size;
    own[0].grain = (float)(radius * soft_size * layer->coarsening);
    own[1] = own[0];
    for (size_t i = 0; i < SS_GL_UNMOVED + layer->block_count; i++) {
        own[i].is_colored = layer->palette != NULL;
        if (layer->palette) memcpy(own[i].color, layer->palette + 3 * i, 3);
    }
}

static ss_status add_span(ss_job *job, ss_gl_scene *scene, ss_gl_span span) {
    if (span.first > span.end || span.end > span.discs->count)
        return SS_FAIL(job, SS_BAD_INPUT, "there are no surfels from %zu to %zu among %zu",
                       span.first, span.end, span.discs->count);
    if (span.first < span.end) scene->spans[scene->span_count++] = span;
    scene->disc_count += span.end - span.first;
    return SS_OK;
}

static ss_status upload(ss_job *job, void *context) {
    const staging *stage = context;
    return ss_gl_buffer_create(job, &stage->scene->placements, stage->count * sizeof(placement),
                               stage->placements);
}

ss_status ss_gl_scene_open(ss_job *job, const ss_gl_layer *layers, size_t layer_count,
                           const ss_gl_viewpoint *viewpoint, ss_gl_scene *scene) {
    size_t most_spans = 0, placement_count = 0;
    float radius = 0;
    for (size_t i = 0; i < layer_count; i++) {
        most_spans += layers[i].range_count + 1;
        placement_count += SS_GL_UNMOVED + layers[i].block_count;
        radius = fmaxf(radius, layers[i].rest->typical_radius);
    }
    scene->scale = radius > 0 ? 1.0 / radius : 1;
    staging stage = {.scene = scene, .viewpoint = viewpoint};
    SS_ALLOC(&scene->arena, scene->spans, most_spans);
    SS_ALLOC(&scene->arena, stage.placements, placement_count);
    for (size_t i = 0; i < layer_count; i++) {
        const ss_gl_layer *layer = &layers[i];
        const size_t first = stage.count, count = SS_GL_UNMOVED + layer->block_count;
        place_layer(&stage, layer);
        stage.count += count;
        for (size_t range = 0; range < layer->range_count; range++)
            SS_TRY(add_span(job, scene,
                            (ss_gl_span){layer->rest, layer->ranges[2 * range],
                                         layer->ranges[2 * range + 1], first, count, layer->fade}));
        if (layer->soft)
            SS_TRY(add_span(
                job, scene,
                (ss_gl_span){layer->soft, 0, layer->soft->count, first, count, layer->fade}));
    }
    return ss_gl_run(job, upload, &stage);
}

static void release(void *placements) {
    ss_gl_buffer_delete(placements);
}

void ss_gl_scene_close(ss_gl_scene *scene) {
    if (scene->placements.id) ss_gl_release(release, &scene->placements);
    ss_arena_free(&scene->arena);
}

ss_status ss_gl_scene_sweep(ss_job *job, const ss_gl_scene *scene, ss_gl_cursor *cursor,
                            size_t count) {
    SS_TRY(ss_gl_buffer_bind_table(job, &scene->placements, 0, SS_GL_UVEC4));
    while (count && cursor->span < scene->span_count) {
        const ss_gl_span *span = &scene->spans[cursor->span];
        const size_t page_size = span->discs->page_size, next = span->first + cursor->passed;
        const ss_gl_page *page = &span->discs->pages[next / page_size];
        const size_t first = next % page_size;
        const size_t taken = ss_least(ss_least(span->end - next, page_size - first), count);
        const bool has_blocks = page->blocks.bytes > 0;
        const float *fade = span->fade, unit = (float)(1 / scene->scale);
        glUniform4f(10, fade[0], fade[1] * unit, fade[2], fade[3] * unit);
        glUniform3ui(1, (GLuint)span->first_placement, (GLuint)span->placement_count, has_blocks);
        SS_TRY(ss_gl_sweep_unordered(
            job, first, first + taken,
            SS_GL_STREAMS({0, &page->discs, sizeof(ss_disc)},
                          {1, has_blocks ? &page->blocks : &page->discs, sizeof(int32_t)})));
        count -= taken;
        cursor->passed += taken;
        if (next + taken == span->end) *cursor = (ss_gl_cursor){cursor->span + 1, 0};
    }
    return SS_OK;
}
