// The animation line: from one matrix for each block to the soft and the new surfels of a frame.
#pragma once

#include "play/motion.h"

enum { SS_MAX_BUDGET = 1 << 28 };

// A frame's nodes decide where its new surfels go. To follow those same surfels into another pose,
// that pose gets nodes of its own.
typedef enum { SS_FRAME, SS_MOVED } ss_node_set;

// The steps that the CPU and the GPU each have a form of. `coarsening` scales all soft discs.
typedef struct {
    void *state;
    ss_status (*move_nodes)(ss_job *job, void *state, const ss_pose *pose, ss_node_set set);
    ss_status (*count_new)(ss_job *job, void *state, float coarsening, uint64_t *count);
    // Writes the surfels of the latest count_new, in the pose of the latest move_nodes.
    ss_status (*write)(ss_job *job, void *state, const ss_surfel_arrays *out);
    void (*close)(void *state); // may be NULL
} ss_backend;

typedef ss_status ss_backend_fn(ss_job *job, ss_arena *arena, const ss_plan *plan,
                                ss_backend *backend);

ss_backend_fn ss_cpu_backend;

// For one thread at a time.
typedef struct {
    ss_arena arena;
    ss_plan plan;
    ss_backend backend;
    ss_pose pose;
    // Of the frame that is laid out, if `ready`.
    bool ready;
    float coarsening;
    size_t new_count;
} ss_player;

// Close the player even if this fails.
ss_status ss_player_open(ss_job *job, const ss_model *model, ss_backend_fn *backend,
                         ss_player *player);
void ss_player_close(ss_player *player);

// Lays a frame out, with at most `budget` new surfels. With `moved`, which may be NULL, the frame's
// surfels are then carried into that pose.
ss_status ss_player_lay_out(ss_job *job, ss_player *player, const ss_transform *transforms,
                            const ss_transform *moved, size_t budget);

// Writes the soft surfels of the frame that is laid out, and then its new ones.
ss_status ss_player_write(ss_job *job, ss_player *player, const ss_surfel_arrays *out);

// The same, followed by the hard surfels.
ss_status ss_player_write_whole(ss_job *job, ss_player *player, const ss_surfel_arrays *out);
