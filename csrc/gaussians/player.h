// The animation line for Gaussian splats. Soft ones stretch with the space between the blocks, up
// to a limit. What is left of the stretch is filled with copies along the Gaussian's spine.
#pragma once

#include "gaussians/plan.h"
#include "play/motion.h"

// Where Gaussians are written. Quaternions are w, x, y, z.
typedef struct {
    ss_surfel_arrays discs;
    float *scales, *rotations, *opacity;
    // What the harmonics need: the row of the model that each comes from, and how it has turned.
    // The sign bit of w is set in a mirror image. Both are NULL for hard Gaussians.
    uint32_t *source;
    float *turns;
} ss_gaussian_output;

// The nodes of a packet that splits, as they are in the frame.
typedef struct {
    ss_floats rotation[4]; // before the blocks' turn
    ss_floats scales[3];
    ss_floats spine[3];  // one sigma long at rest, in the direction that has stretched
    ss_floats width;     // the posed sigma along the spine
    ss_floats pace;      // how far one sigma of the spine goes where no weight changes
    ss_floats start;     // what the blocks' shifts sum to at the centre
    ss_floats fade;      // from 0 to 1 as splitting sets in
    ss_floats counts[2]; // of the copies on each side
} ss_split_packet;

// One block's part in that: how its level rises over one sigma of the spine, and how far its whole
// weight shifts a point along the posed spine.
typedef struct {
    ss_floats rise, shift;
} ss_spine_packet;

typedef struct ss_gaussian_player ss_gaussian_player;

// Where the nodes are bent.
typedef struct {
    void *state;
    // For the player's pose. Unless that is only carried into, this sets `new_count`.
    ss_status (*bend)(ss_job *job, ss_gaussian_player *player);
    void (*close)(void *state); // may be NULL
} ss_gaussian_backend;

// For one thread at a time.
struct ss_gaussian_player {
    ss_arena arena;
    ss_gaussian_backend backend;
    ss_gaussian_plan plan;
    ss_pose pose;
    // Of the frame that is laid out, if `ready`.
    bool ready;
    float coarsening;
    size_t new_count;
    uint8_t *splitting; // for each packet, a bit for each node
    ss_split_packet *splits;
    ss_spine_packet *spines; // beside the plan's pulls
    size_t *first_new;       // for each tile, and one more
    // The step at hand.
    bool carrying;
    ss_gaussian_output out;
};

// The player runs on the CPU. Close it even if this fails.
ss_status ss_gaussian_player_open(ss_job *job, const ss_gaussian_model *model,
                                  ss_gaussian_player *player);
void ss_gaussian_player_close(ss_gaussian_player *player);

// Writes a frame's soft Gaussians to `out`, which has room for whole packets of them, and lays out
// at most `budget` new ones. With `moved`, which may be NULL, all are carried into that pose.
ss_status ss_gaussians_lay_out(ss_job *job, ss_gaussian_player *player,
                               const ss_transform *transforms, const ss_transform *moved,
                               size_t budget, const ss_gaussian_output *out);

// These write the new and the hard Gaussians of the frame that is laid out, from row 0 of `out`.
ss_status ss_gaussians_write_new(ss_job *job, ss_gaussian_player *player,
                                 const ss_gaussian_output *out);
ss_status ss_gaussians_write_hard(ss_job *job, ss_gaussian_player *player,
                                  const ss_gaussian_output *out);

// Writes the soft Gaussians of the still tiles, in their own rows.
ss_status ss_gaussians_write_still(ss_job *job, ss_gaussian_player *player,
                                   const ss_gaussian_output *out);

// A tile is still if all its blocks move as one. Returns one of them then, or else SS_NONE.
uint32_t ss_still_block(const ss_gaussian_player *player, size_t tile);

// Each block's turn in the frame, in the form of `turns` above.
void ss_gaussians_block_turns(const ss_gaussian_player *player, float *turns);
