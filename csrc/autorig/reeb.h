// The Reeb graph of the harmonic function, and the tree of branches that filtering leaves of it.
#pragma once

#include "autorig/extremities.h"

enum { SS_LEVELS = 200, SS_MAX_LOOPS = 16, SS_MAX_BRANCHES = 2 * (SS_MAX_ENDS + SS_MAX_LOOPS) };

// A connected component of a level set. The source and the extremities are contours with no radius.
typedef struct {
    vec3s center;
    float radius;
    float weight;       // grows with its length
    float depth;        // its mean geodesic distance from the source
    float area;         // of the surface just above it
    uint32_t parent;    // the contour below it, which comes earlier; where two are, the wider
    uint32_t loop_side; // if it closes a loop: the wider contour of the other side
    uint32_t branch;    // SS_NONE where it is filtered out
    uint32_t bone;      // that it is assigned to, or SS_NONE
} ss_contour;

// A run of contours between forks. It stands for its whole subtree too, and comes after its parent.
typedef struct {
    uint32_t first, last; // contours
    uint32_t parent, child_count;
    uint32_t furthest; // the deepest last contour in the subtree
    float area;        // of the subtree
    uint32_t twin;     // the branch whose subtree mirrors this one's, or SS_NONE
    bool on_axis;      // it leads to a pair of twins
} ss_branch;

typedef struct {
    size_t contour_count,
        end_count; // the first contour is the source, and the last are the extremities
    ss_contour *contours;
    uint32_t *contour_of; // for each surfel, the contour just below it
    size_t branch_count;
    ss_branch branches[SS_MAX_BRANCHES];
} ss_reeb;

ss_status ss_build_reeb(ss_job *job, ss_arena *arena, const ss_body *body,
                        const ss_extremities *found, float *heights, ss_reeb *reeb);

// Fills the branches. `size` is the body's.
ss_status ss_filter_reeb(ss_arena *arena, ss_reeb *reeb, float size);

// Fills `twin` and `on_axis`.
ss_status ss_find_symmetry(ss_arena *arena, ss_reeb *reeb);

// Whether the subtree of `top` holds `branch`.
static inline bool ss_holds_branch(const ss_reeb *reeb, uint32_t top, uint32_t branch) {
    while (branch != SS_NONE && branch > top)
        branch = reeb->branches[branch].parent;
    return branch == top;
}

// The last branch that holds both.
static inline uint32_t ss_common_branch(const ss_reeb *reeb, uint32_t a, uint32_t b) {
    while (!ss_holds_branch(reeb, a, b))
        a = reeb->branches[a].parent;
    return a;
}
