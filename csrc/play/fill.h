// The sub part: where a stretched link gets new surfels. shaders/fill.glsl is the twin of this
// file.
//
// Each edge gets a row of discs, and the inside gets rings, each an inset copy of the triangle. So
// a sliver costs one row, and only a link that is stretched both ways is filled both ways. Nothing
// here chooses between cases: a disc is born with no radius and grows as the link does, so that no
// small motion changes the picture much.
#pragma once

#include "geometry/vec.h"

#include <stddef.h>

// All in radii of the discs nearby.
#define SS_PITCH 1.27F      // between the discs of a row or a ring
#define SS_PITCH_FADE 0.25F // the last one is full-grown this far from the end
#define SS_RING_STEP 0.5F
#define SS_RING_FADE 0.15F
#define SS_COVERED 1.48F // the discs at its corners cover a link whose edges are no longer
#define SS_SLACK 0.04F   // an edge may grow this much before anything is added
#define SS_SLACK_FADE 0.2F
#define SS_SMALLEST_SHARE 0.001F // of its radius that a disc is born with

// A link that needs more than this counts as SS_TOO_MANY, which is past any budget.
#define SS_MOST_PER_LINK 30000U
#define SS_TOO_MANY 0x40000000U

// An edge that leaves the surface at an angle with a squared sine between these goes over from an
// arc to a straight line.
#define SS_ARC_SINE2 0.02F
#define SS_SHEAR_SINE2 0.2F

// A posed link. Edge k runs from corner k to the next.
typedef struct {
    float lengths[3], radii[3];
    float growth[3]; // of each edge: 0 at rest, and 1 once it needs its discs in full
    float inradius;
} ss_link_shape;

// Told of a new surfel: the weights of the link's corners, and the share of its radius that it has.
typedef void ss_seed_fn(void *context, vec3s weights, float share);

static inline uint32_t ss_steps_along(float length, float pitch) {
    const float steps = length / pitch;
    return steps < SS_MOST_PER_LINK ? (uint32_t)steps : SS_MOST_PER_LINK + 1;
}

// This and ss_fill_rings return the number of new surfels, and tell `seed` of each unless it is
// NULL.
static inline uint32_t ss_fill_edge(const ss_link_shape *link, int from, ss_seed_fn *seed,
                                    void *context) {
    const int to = from == 2 ? 0 : from + 1;
    if (!(link->growth[from] > 0)) return 0;
    const float radius = glm_min(link->radii[from], link->radii[to]), length = link->lengths[from];
    const uint32_t count = ss_steps_along(length, SS_PITCH * radius);
    for (uint32_t step = 1; seed && step <= count; step++) {
        const float along = (float)step * (SS_PITCH * radius), share = along / length;
        const float by_corner[5] = {share, 0, 1 - share, share, 0};
        seed(context, (vec3s){{by_corner[2 - from], by_corner[3 - from], by_corner[4 - from]}},
             link->growth[from] * glm_min(1, (length - along) / (SS_PITCH_FADE * radius)));
    }
    return count;
}

// The weights of the point at `along` on the outline, from corner 0.
static inline vec3s ss_on_outline(const float lengths[3], float along) {
    int from = 0;
    for (; from < 2 && along >= lengths[from]; from++)
        along -= lengths[from];
    const float share = glm_min(1, along / (lengths[from] + 1e-20F));
    const float by_corner[5] = {share, 0, 1 - share, share, 0};
    return (vec3s){{by_corner[2 - from], by_corner[3 - from], by_corner[4 - from]}};
}

static inline uint32_t ss_fill_rings(const ss_link_shape *link, ss_seed_fn *seed, void *context) {
    const float *lengths = link->lengths, *radii = link->radii;
    const float smallest = glm_min(radii[0], glm_min(radii[1], radii[2]));
    const float growth = glm_max(link->growth[0], glm_max(link->growth[1], link->growth[2]));
    if (!(link->inradius > SS_RING_STEP * smallest && growth > 0)) return 0;
    const float outline = lengths[0] + lengths[1] + lengths[2];
    const vec3s incentre = {{lengths[1] / outline, lengths[2] / outline, lengths[0] / outline}};
    const float central = incentre.x * radii[0] + incentre.y * radii[1] + incentre.z * radii[2];
    // Its first ring alone is too long. If its area overflowed, the rings would never get smaller.
    if (link->inradius > SS_MOST_PER_LINK * central) return SS_MOST_PER_LINK + 1;
    uint32_t count = 0;
    float radius = smallest, inset = SS_RING_STEP * radius;
    while (inset < link->inradius && count <= SS_MOST_PER_LINK) {
        const float size = 1 - inset / link->inradius, length = size * outline;
        const float share = growth * glm_min(1, (link->inradius - inset) / (SS_RING_FADE * radius));
        radius = central + size * (smallest - central);
        const uint32_t steps = ss_steps_along(length, SS_PITCH * radius);
        for (uint32_t step = 0; seed && step <= steps; step++) {
            const float along = (float)step * (SS_PITCH * radius);
            const vec3s outer = ss_on_outline(lengths, step ? along / size : 0);
            seed(context, v3_madd(incentre, v3_sub(outer, incentre), size),
                 step ? share * glm_min(1, (length - along) / (SS_PITCH_FADE * radius)) : share);
        }
        count += steps + 1;
        inset += SS_RING_STEP * radius;
    }
    return count;
}
