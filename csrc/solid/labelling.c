// Carries the samples' bones over to all the vertices or points of a shape.
#include "solid/parts.h"

#include "base/parallel.h"

enum { GRAIN = 4096 };

typedef struct {
    const ss_parts *parts;
    const ss_shape *shape;
    vec3s *normals; // of a mesh's vertices
    ss_hardness_at *sampled;
    int32_t *labels;
    ss_ties *ties;
} labelling;

// Where two limbs touch, the nearest sample may be the other's, but it faces the other way, or has
// another colour.
static uint32_t most_alike(const labelling *task, size_t row, vec3s place, uint32_t nearest) {
    const ss_solid *solid = task->parts->solid;
    const uint32_t *around = ss_cloud_row(&solid->cloud, nearest);
    uint32_t best = nearest;
    float least = INFINITY;
    for (const uint32_t *sample = around; sample < around + solid->cloud.k; sample++) {
        float cost = v3_distance2(solid->places[*sample], place) / glm_pow2(0.5F * solid->reach);
        if (solid->colors)
            cost += glm_pow2(
                (float)ss_rgb_distance(solid->colors[*sample], task->shape->colors[row]) / 25);
        if (task->normals)
            cost += 4 * v3_distance2(v3_unit(task->normals[row]), solid->side_normals[*sample]);
        if (cost < least) least = cost, best = *sample;
    }
    return best;
}

static void judge_samples(void *context, size_t begin, size_t end) {
    const labelling *task = context;
    const ss_parts *parts = task->parts;
    const ss_cloud *cloud = &parts->solid->cloud;
    for (size_t i = begin; i < end; i++) {
        task->sampled[i] =
            ss_hardness_of(parts, (uint32_t)parts->bones[i], parts->solid->places[i]);
        for (size_t k = 1; k < cloud->k; k++)
            if (parts->bones[ss_cloud_row(cloud, i)[k]] != parts->bones[i])
                task->sampled[i].margin = 0;
    }
}

static void label_range(void *context, size_t begin, size_t end) {
    const labelling *task = context;
    const ss_parts *parts = task->parts;
    const ss_solid *solid = parts->solid;
    for (size_t row = begin; row < end; row++) {
        const vec3s own = task->shape->places[row], place = ss_to_solid(solid, own);
        const uint32_t found =
            ss_kdtree_nearest(&solid->cloud.sites.tree,
                              v3_scale(own, (float)(1 / solid->cloud.unit)), INFINITY, NULL, NULL);
        const uint32_t nearest = found == SS_NONE ? 0 : found;
        ss_hardness_at hardness = task->sampled[nearest];
        if (hardness.margin <= v3_distance(place, solid->places[nearest]))
            hardness = ss_hardness_of(
                parts, (uint32_t)parts->bones[most_alike(task, row, place, nearest)], place);
        task->labels[row] = hardness.label, task->ties[row] = hardness.ties;
    }
}

ss_status ss_label_shape(ss_job *job, const ss_parts *parts, const ss_shape *shape, int32_t *labels,
                         ss_ties *ties) {
    SS_SCRATCH(scratch);
    const ss_solid *solid = parts->solid;
    labelling task = {.parts = parts, .shape = shape, .ties = ties};
    task.labels = labels;
    SS_ALLOC(scratch, task.sampled, solid->cloud.count);
    if (shape->face_count) SS_ALLOC(scratch, task.normals, shape->count);
    for (const uint32_t *face = shape->faces;
         task.normals && face < shape->faces + 3 * shape->face_count; face += 3) {
        const vec3s first = ss_to_solid(solid, shape->places[face[0]]);
        const vec3s across = v3_cross(v3_sub(ss_to_solid(solid, shape->places[face[1]]), first),
                                      v3_sub(ss_to_solid(solid, shape->places[face[2]]), first));
        for (int k = 0; k < 3; k++)
            task.normals[face[k]] = v3_add(task.normals[face[k]], across);
    }
    SS_TRY(ss_parallel_job(job, solid->cloud.count, GRAIN, judge_samples, &task));
    return ss_parallel_job(job, shape->count, GRAIN, label_range, &task);
}
