#include "draw/scene.h"

#include "play/motion.h"

#include <string.h>

static ss_disc_placement place(const ss_viewpoint *view, double scale,
                               const ss_transform *transform, vec3s pivot) {
    const double stretch = ss_largest_stretch(transform);
    double rows[3][4] = {0};
    for (int k = 0; k < 3; k++) {
        const double *row = transform->rows[k];
        const double offset =
            row[0] * pivot.x + row[1] * pivot.y + row[2] * pivot.z + row[3] - view->eye[k];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                rows[i][j] += view->axes[i][k] * (j < 3 ? row[j] / stretch : offset * scale);
    }
    ss_disc_placement placed = {.pivot = pivot, .size = (float)(stretch * scale)};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            placed.rows[i].raw[j] = (float)rows[i][j];
    const vec3s across = v3_cross(glms_vec3(placed.rows[0]), glms_vec3(placed.rows[1]));
    placed.handedness = v3_dot(across, glms_vec3(placed.rows[2])) < 0 ? -1 : 1;
    return placed;
}

// The same view, in the layer's coordinates.
static ss_viewpoint within_layer(const ss_layer *layer, const ss_viewpoint *view) {
    ss_viewpoint own = {0};
    for (int k = 0; k < 3; k++) {
        for (int j = 0; j < 3; j++) {
            const double entry = layer->turn ? layer->turn[3 * k + j] : k == j;
            own.eye[j] += entry * (view->eye[k] - layer->shift[k]);
            for (int i = 0; i < 3; i++)
                own.axes[i][j] += entry * view->axes[i][k];
        }
    }
    return own;
}

static void place_layer(const ss_layer *layer, ss_viewpoint view, double scale,
                        ss_disc_placement *own) {
    static const ss_transform still = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    ss_disc_placement *blocks = own + SS_BLOCK_PLACEMENTS;
    const float radius = layer->rest->typical_radius;
    const vec3s eye = {{(float)view.eye[0], (float)view.eye[1], (float)view.eye[2]}};
    double size_sum = 0, root_sum = 0;
    for (size_t block = 0; block < layer->block_count; block++) {
        blocks[block] = place(&view, scale, &layer->transforms[block], layer->rest->pivot);
        blocks[block].grain = radius * blocks[block].size;
        size_sum += blocks[block].size;
        root_sum += sqrtf(blocks[block].size);
    }
    own[0] = place(&view, scale, &still, eye);
    const double soft_size = root_sum > 0 ? pow(size_sum / root_sum, 2) : own[0].size;
    own[0].grain = (float)(radius * soft_size * layer->coarsening);
    own[1] = own[0];
    for (size_t i = 0; i < SS_BLOCK_PLACEMENTS + layer->block_count; i++) {
        own[i].is_colored = layer->palette != NULL;
        if (layer->palette) memcpy(own[i].color, layer->palette + 3 * i, 3);
    }
}

static ss_status add_span(ss_job *job, ss_scene *scene, const ss_layer *layer,
                          const ss_discs *discs, size_t first, size_t end) {
    if (first > end || end > discs->count)
        return SS_FAIL(job, SS_BAD_INPUT, "there are no surfels from %zu to %zu among %zu", first,
                       end, discs->count);
    const float *fade = layer->fade, unit = (float)(1 / scene->scale);
    if (first < end)
        scene->spans[scene->span_count++] =
            (ss_span){discs,
                      first,
                      end,
                      scene->placement_count,
                      SS_BLOCK_PLACEMENTS + layer->block_count,
                      {fade[0], fade[1] * unit, fade[2], fade[3] * unit}};
    scene->disc_count += end - first;
    return SS_OK;
}

ss_status ss_make_scene(ss_job *job, ss_arena *arena, const ss_layer *layers, size_t layer_count,
                        const ss_viewpoint *viewpoint, ss_scene *scene) {
    size_t most_spans = 0, placement_count = 0;
    float radius = 0;
    for (size_t i = 0; i < layer_count; i++) {
        most_spans += layers[i].range_count + 1;
        placement_count += SS_BLOCK_PLACEMENTS + layers[i].block_count;
        radius = fmaxf(radius, layers[i].rest->typical_radius);
    }
    *scene = (ss_scene){.scale = radius > 0 ? 1.0 / radius : 1};
    SS_ALLOC(arena, scene->spans, most_spans);
    SS_ALLOC(arena, scene->placements, placement_count);
    for (const ss_layer *layer = layers; layer < layers + layer_count; layer++) {
        place_layer(layer, within_layer(layer, viewpoint), scene->scale,
                    scene->placements + scene->placement_count);
        for (size_t range = 0; range < layer->range_count; range++)
            SS_TRY(add_span(job, scene, layer, layer->rest, layer->ranges[2 * range],
                            layer->ranges[2 * range + 1]));
        if (layer->soft) SS_TRY(add_span(job, scene, layer, layer->soft, 0, layer->soft->count));
        scene->placement_count += SS_BLOCK_PLACEMENTS + layer->block_count;
    }
    return SS_OK;
}
