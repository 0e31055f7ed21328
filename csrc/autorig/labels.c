// Rigid limbs with soft joints: each surfel goes to a bone, and is soft near another bone's.
#include "autorig/bones.h"

#include "base/parallel.h"

#include <string.h>

// To each side a joint is soft for this share of its radius, but for no more than this share of a
// bone's length. A skull gives way less.
static const float SOFT_RADII = 0.8F, SOFT_LENGTH = 0.3F, SKULL = 0.3F;
// Below this flank ratio the trunk is soft.
static const float FLANK = 0.9F;
// What is this many of the nape's radii from the neck's bone is a shoulder, and soft.
static const float COLLAR = 1.2F;
// A short neck that is thicker than this share of the trunk is all shoulder.
static const float STOUT = 0.55F;
// In spacings. Margins count up to this.
static const float DEEP = 2.5F;
// The share of a block that smoothing leaves, and the most spacings that it takes off its border.
static const float KEPT = 0.95F, MAX_TRIMMED = 0.5F;
// Of the surfels of a bone, at least this share stays hard.
static const float MIN_HARD = 0.2F;
enum { MAX_NARROWINGS = 5, SMOOTHINGS = 4, HALVINGS = 10 };

static float soft_width(const ss_bones *all, uint32_t own, uint32_t other) {
    const ss_bone *bone = &all->bones[own];
    const ss_bone *later = &all->bones[own > other ? own : other];
    const bool are_fused = bone->side * all->bones[other].side < 0;
    const float radius = are_fused ? later->radius / 2 : later->radius;
    return glm_min(
        glm_max(SOFT_RADII * radius, 1),
        glm_max(SOFT_LENGTH * v3_distance(bone->joint, bone->tip), bone->part == SS_BONE ? 1 : 0));
}

// How far each surfel is from the nearest border, less that border's soft width, plus `widest`.
static void measure_borders(const ss_bones *all, const uint32_t *bone_of, const float *scales,
                            float widest, float *distances) {
    const ss_body *body = all->body;
    for (size_t i = 0; i < body->count; i++) {
        distances[i] = INFINITY;
        for (size_t arc = body->graph.starts[i]; arc < body->graph.starts[i + 1]; arc++) {
            const uint32_t own = bone_of[i], other = bone_of[body->graph.arcs[arc].to];
            if (other == own) continue;
            const float width = glm_min(soft_width(all, own, other) * scales[own],
                                        soft_width(all, other, own) * scales[other]);
            distances[i] = glm_min(distances[i], widest - width + body->graph.arcs[arc].weight / 2);
        }
    }
    ss_dijkstra(body, widest + DEEP, distances);
}

// A turn of the neck is spread from the chest to the head, and the shoulders only follow it.
static float collar_margin(const ss_bones *all, uint32_t assigned, vec3s place) {
    const ss_bone *own = &all->bones[assigned];
    if (own->part != SS_CHEST && own->part != SS_NECK) return INFINITY;
    const float nape = all->bones[SS_HEAD - SS_HIPS].radius;
    const float length = v3_distance(own->joint, own->tip);
    if (own->part == SS_CHEST)
        return v3_distance(place, own->tip) - glm_min(2 * nape, 0.7F * length);
    const bool is_stout = nape > STOUT * all->bones[0].radius && length < 2 * nape;
    return is_stout ? -INFINITY : COLLAR * nape - ss_bone_distance(own, place);
}

// How far each surfel is inside its block; a soft one's margin is negative.
static ss_status find_margins(ss_arena *arena, const ss_bones *all, const uint32_t *bone_of,
                              const float *flanks, float *margins) {
    const ss_body *body = all->body;
    float *scales, *spare, widest = 1;
    SS_ALLOC(arena, scales, all->count);
    SS_ALLOC(arena, spare, all->count);
    for (size_t b = 0; b < all->count; b++) {
        scales[b] = 1;
        widest = glm_max(widest, all->bones[b].radius);
    }
    bool is_settled = false;
    for (int round = 0; round < MAX_NARROWINGS && !is_settled; round++) {
        measure_borders(all, bone_of, scales, widest, margins);
        for (size_t i = 0; i < body->count; i++) {
            const uint32_t b = bone_of[i];
            const ss_bone *own = &all->bones[b];
            const float spared = own->part == SS_HEAD ? (1 - SKULL) * soft_width(all, b - 1, b) : 0;
            const float flank = (flanks[i] - FLANK * sqrtf(scales[b])) * (own->radius + 1) / 2;
            const float collar = collar_margin(all, b, body->positions[i]);
            const float margin = glm_min(glm_min(margins[i] + spared - widest, flank), collar);
            margins[i] = glm_clamp(margin, -DEEP, DEEP);
            // A neck with no room for a block bends best with none.
            spare[b] +=
                own->part == SS_NECK && (round || collar < 0) ? 0 : (float)(margin >= 0) - MIN_HARD;
        }
        is_settled = true;
        for (size_t b = 0; b < all->count; b++) {
            if (spare[b] < 0) scales[b] *= 0.6F, is_settled = false;
            spare[b] = 0;
        }
    }
    return SS_OK;
}

static void blur(const ss_graph *graph, const uint32_t *bone_of, const float *from, float *to) {
    for (size_t i = 0; i < graph->count; i++) {
        float sum = from[i];
        for (size_t arc = graph->starts[i]; arc < graph->starts[i + 1]; arc++) {
            const uint32_t other = graph->arcs[arc].to;
            sum += bone_of[other] == bone_of[i] ? from[other] : -fabsf(from[other]);
        }
        to[i] = sum / (float)(1 + graph->degrees[i]);
    }
}

// Blurring rounds off the borders, but would wipe out a narrow block or a narrow gap. So each block
// is then cut at the level that leaves it nearly as large as it was.
static ss_status smooth_margins(ss_arena *arena, const ss_bones *all, const uint32_t *bone_of,
                                float *margins) {
    const size_t count = all->body->count;
    float *blurred, *between, *levels, *gains;
    SS_ALLOC(arena, blurred, count);
    SS_ALLOC(arena, between, count);
    SS_ALLOC(arena, levels, all->count);
    SS_ALLOC(arena, gains, all->count);
    memcpy(blurred, margins, count * sizeof *blurred);
    for (int round = 0; round < SMOOTHINGS; round += 2) {
        blur(&all->body->graph, bone_of, blurred, between);
        blur(&all->body->graph, bone_of, between, blurred);
    }
    for (int round = 1; round <= HALVINGS; round++) {
        for (size_t i = 0; i < count; i++)
            gains[bone_of[i]] +=
                (float)(blurred[i] >= levels[bone_of[i]]) - KEPT * (float)(margins[i] >= 0);
        for (size_t b = 0; b < all->count; b++) {
            levels[b] = glm_min(levels[b] + ldexpf(DEEP, -round) * glm_signf(gains[b]),
                                all->bones[b].part == SS_HEAD ? 0 : MAX_TRIMMED);
            gains[b] = 0;
        }
    }
    // No block may gain more than a fringe, or it could reach the next one.
    for (size_t i = 0; i < count; i++)
        margins[i] = glm_min(blurred[i] - levels[bone_of[i]], margins[i] + 0.4F);
    return SS_OK;
}

ss_status ss_label_surfels(ss_arena *arena, const ss_bones *all, ss_autorig *rig) {
    const size_t count = all->body->count;
    uint32_t *bone_of;
    float *flanks, *margins = rig->sample_margins;
    SS_ALLOC(arena, bone_of, count);
    SS_ALLOC(arena, flanks, count);
    for (uint32_t i = 0; i < count; i++)
        bone_of[i] = ss_assign_bone(all, i, &flanks[i]);
    SS_TRY(find_margins(arena, all, bone_of, flanks, margins));
    SS_TRY(smooth_margins(arena, all, bone_of, margins));
    for (size_t i = 0; i < count; i++) {
        rig->sample_labels[i] = margins[i] < 0 ? -1 : (int32_t)bone_of[i];
        margins[i] = glm_min(fabsf(margins[i]), 1);
    }
    return ss_find_fused_limbs(arena, all, bone_of, rig->fused_to);
}

typedef struct {
    const ss_body *body;
    const int32_t *surfel_labels;
    const vec3s *places, *side_normals;
    int32_t *labels;
} label_transfer;

typedef struct {
    const vec3s *side_normals;
    vec3s own;
} facing;

static bool faces_alike(const void *context, uint32_t surfel) {
    const facing *wanted = context;
    return v3_dot(wanted->side_normals[surfel], wanted->own) >= 0;
}

// Where two limbs nearly touch, the nearest surfel may be the other's, but it faces the other way.
static void transfer_labels(void *context, size_t begin, size_t end) {
    const label_transfer *task = context;
    const ss_body *body = task->body;
    for (size_t i = begin; i < end; i++) {
        const vec3s place = ss_to_body(body, task->places[i]);
        uint32_t nearest = SS_NONE;
        if (task->side_normals)
            nearest = ss_kdtree_nearest(&body->tree, place, 4, faces_alike,
                                        &(facing){body->side_normals, task->side_normals[i]});
        if (nearest == SS_NONE) nearest = ss_nearest_surfel(body, place);
        task->labels[i] = task->surfel_labels[nearest];
    }
}

ss_status ss_label_places(ss_job *job, const ss_body *body, const int32_t *surfel_labels,
                          const vec3s *places, const vec3s *side_normals, size_t count,
                          int32_t *labels) {
    return ss_parallel_job(job, count, 4096, transfer_labels,
                           &(label_transfer){body, surfel_labels, places, side_normals, labels});
}
