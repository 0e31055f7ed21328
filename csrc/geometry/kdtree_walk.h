// How the k-d tree is laid out and walked. Shared by its searches.
#pragma once

#include "base/cpu.h"
#include "geometry/kdtree.h"

enum { SS_KD_DEEPEST = 32 };

// Node n covers a range of the points, and its children 2n and 2n + 1 cover the halves of it.
typedef struct {
    uint32_t node, begin, end;
} ss_kd_range;

static inline ss_kd_range ss_kd_half(ss_kd_range whole, bool upper) {
    const uint32_t middle = whole.begin + (whole.end - whole.begin) / 2, mask = -(uint32_t)upper;
    return (ss_kd_range){2 * whole.node + upper, whole.begin + ((middle - whole.begin) & mask),
                         middle + ((whole.end - middle) & mask)};
}

// A subtree that a search has yet to look at.
typedef struct {
    ss_float4 offset2; // the query's squared distance from its box, along each axis
    ss_kd_range part;
    float distance2;
} ss_kd_pending;

// No point of the subtree is nearer than this. Its box is only looked at if it seems within reach.
static inline float ss_kd_least_distance2(const ss_kdtree *tree, const ss_kd_pending *pending,
                                          vec3s query, float reach2) {
    const ss_kd_range part = pending->part;
    if (pending->distance2 > reach2 || part.end - part.begin <= SS_KD_UNBOXED)
        return pending->distance2;
    return ss_aabb_distance2(&tree->boxes[part.node], query);
}

// Goes down from waiting[*top] on the query's side, to a subtree of at most `size` points. The
// other sides that are within reach take its place on the stack.
SS_INLINE ss_kd_range ss_kd_descend(const ss_kdtree *tree, vec3s query, float reach2, uint32_t size,
                                    ss_kd_pending *waiting, size_t *top) {
    static const ss_int4 AXES[3] = {{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}};
    const ss_int4 offset2 = (ss_int4)waiting[*top].offset2;
    ss_kd_range part = waiting[*top].part;
    // From outside a box, the query's side of a split need not be the nearer half.
    if (part.end - part.begin > 2 * SS_KD_UNBOXED + 1 &&
        ss_aabb_distance2(&tree->boxes[part.node], query) > 0) {
        do {
            const ss_aabb *halves = &tree->boxes[2 * (size_t)part.node];
            const float lower2 = ss_aabb_distance2(&halves[0], query),
                        upper2 = ss_aabb_distance2(&halves[1], query);
            const float distance2 = glm_max(lower2, upper2);
            waiting[*top] =
                (ss_kd_pending){(ss_float4)offset2, ss_kd_half(part, upper2 >= lower2), distance2};
            *top += distance2 <= reach2;
            part = ss_kd_half(part, upper2 < lower2);
        } while (part.end - part.begin > 2 * SS_KD_UNBOXED + 1);
    }
    while (part.end - part.begin > size) {
        const ss_kd_split split = tree->splits[part.node];
        const float beyond = query.raw[split.axis] - split.at;
        const ss_int4 along = (ss_int4)(beyond * beyond + (ss_float4){0});
        const ss_float4 far =
            (ss_float4)((along & AXES[split.axis]) | (offset2 & ~AXES[split.axis]));
        const float distance2 = far[0] + far[1] + far[2];
        // A branch, since queries that follow each other mostly go the same way.
        if (beyond < 0) {
            waiting[*top] = (ss_kd_pending){far, ss_kd_half(part, true), distance2};
            part = ss_kd_half(part, false);
        } else {
            waiting[*top] = (ss_kd_pending){far, ss_kd_half(part, false), distance2};
            part = ss_kd_half(part, true);
        }
        *top += distance2 <= reach2;
    }
    return part;
}
