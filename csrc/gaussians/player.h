// The animation line for Gaussian splats. Soft ones stretch with the space between the blocks, up
// to a limit. What is left of the stretch is filled with copies along the Gaussian's spine.
#pragma once

#include "gaussians/plan.h"
#include "play/player.h"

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

// Soft nodes as the warp leaves them. They then take the place of those at rest.
typedef struct {
    ss_floats position[3], rotation[4];
    ss_floats turn[4];    // which `rotation` has had, and the harmonics need
    ss_floats rows[3][3]; // of the map from a unit ball, before `rotation`, in units of the size
} ss_warped_packet;

// The state of a player of Gaussians, on either device.
typedef struct {
    ss_gaussian_plan plan;
    void *device;             // the GPU's own
    ss_warped_packet *warped; // valid in the tiles that the latest pose warps

    // Of the frame that the CPU laid out.
    uint8_t *splitting; // for each packet, a bit for each node
    ss_split_packet *splits;
    ss_spine_packet *spines; // beside the plan's pulls
    size_t *first_new;       // for each tile, and one more

    // The step at hand, copied from the player for the kernels.
    ss_split_pose pose;
    float coarsening;
    bool carrying; // into another pose, with the copies that the frame has
    ss_output out;
} ss_gaussian_state;

ss_stage_fn ss_cpu_gaussian_backend;

// Close the player even if this fails.
ss_status ss_player_open_gaussians(ss_job *job, const ss_gaussian_model *model,
                                   ss_stage_fn *open_backend, ss_player *player);

// The rest is what the two back ends share.

// The player's state, made ready for its step at hand, which writes to `out`.
ss_gaussian_state *ss_gaussian_step(ss_player *player, ss_output out);

ss_stage_fn ss_open_gaussian_warp, ss_warp_gaussians;

// Nodes are bent as they are counted, so this only bends them into a pose that they are carried to.
ss_stage_fn ss_carry_gaussians;

ss_write_fn ss_write_hard_gaussians;

// A tile is still if all its blocks move as one, and it is not warped. Returns one of them then, or
// else SS_NONE.
uint32_t ss_still_block(const ss_gaussian_state *state, size_t tile);

// Writes the soft Gaussians of the still tiles, in their own rows.
void ss_write_still_gaussians(ss_gaussian_state *state);
