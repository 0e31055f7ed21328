// Many poses of one model: where a camera sees each, and which are alike.
#pragma once

#include "base/arena.h"
#include "detail/boxes.h"
#include "records/frame.h"

typedef struct {
    size_t member_count, block_count;
    const ss_transform *transforms; // member after member, one for each block
    const ss_box *boxes;            // for each block, around the surfels that it moves, at rest
} ss_crowd;

// A member's box along the three rows of a lens, and how much its blocks scale at most.
typedef struct {
    double low[3], high[3], scale;
} ss_member_bounds;

void ss_bound_members(const ss_crowd *crowd, const double lens[3][4], ss_member_bounds *bounds);

// A block's box, moved by its matrix less the member's placement: its half axes, and its middle.
typedef struct {
    vec3s columns[4];
} ss_posed_box;

// Poses that are known, each as a box for each block.
typedef struct {
    ss_posed_box *boxes;
    size_t count, capacity;
} ss_pose_table;

// Each request names a member, and how far on the member its pose may be from a known one.
typedef struct {
    size_t count;
    const uint32_t *members;
    const double *limits;
    // The results. The nearest pose within the limit, which is added to the table if there is none;
    // -1 if the table is full.
    int32_t *matches;
    // The turn, even scale and move that take the table's pose to the member's. They are those of
    // the block `root`.
    ss_transform *placements;
} ss_pose_requests;

ss_status ss_match_poses(ss_job *job, const ss_crowd *crowd, size_t root,
                         const ss_pose_requests *requests, ss_pose_table *table);
