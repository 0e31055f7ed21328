// The animation line, for discs and Gaussians on either device: from a pose to a frame's surfels.
#pragma once

#include "play/motion.h"

enum { SS_MAX_BUDGET = 1 << 28 };

typedef struct ss_player ss_player;
typedef ss_status ss_stage_fn(ss_job *job, ss_player *player);
typedef ss_status ss_write_fn(ss_job *job, ss_player *player, const ss_output *out);

// A frame's nodes decide where its new surfels go. To follow those same surfels into another pose,
// that pose gets nodes of its own.
typedef enum { SS_FRAME, SS_MOVED } ss_node_set;

// The kernels of one kind of surfel on one device.
typedef struct {
    ss_stage_fn *warp_nodes; // by the player's `warper`
    ss_stage_fn *move_nodes; // into the player's `set`
    ss_stage_fn *count_new;  // sets `new_count`, for the player's `coarsening`
    // These write the surfels of the latest count_new, in the pose of the latest move_nodes.
    ss_write_fn *write_soft, *write_hard;
    // Like write_soft, to an ss_gl_discs or an ss_gl_gaussians. NULL on the CPU.
    ss_status (*write_resident)(ss_job *job, ss_player *player, void *resident);
    void (*close)(void *state); // may be NULL
} ss_backend;

// For one thread at a time.
struct ss_player {
    ss_arena arena;
    const ss_plan *plan;
    const ss_backend *backend;
    void *state; // the back end's

    // What the stages read and write.
    ss_pose given;
    ss_node_set set;
    ss_split_pose pose;
    ss_warper warper;
    bool *is_chordless; // of the soft discs of a model with a warp
    ss_output room;
    bool is_guessing; // `new_count` is then given, and count_new leaves its count on the device

    // Of the frame that is laid out, if `ready`.
    bool ready;
    float coarsening; // scales all soft and new surfels, to keep within the budget
    size_t new_count;
};

// Each sets a player's `backend` and `state`, from its plan.
ss_stage_fn ss_cpu_backend;

// Opens a player of discs. Close it even if this fails.
ss_status ss_player_open(ss_job *job, const ss_model *model, ss_stage_fn *backend,
                         ss_player *player);
void ss_player_close(ss_player *player);

// For a player of any kind, once it has its plan.
ss_status ss_player_reserve(ss_player *player);

typedef struct {
    ss_pose pose;
    ss_pose moved; // unless it is zeroed, the frame's surfels are then carried into this pose
    size_t budget; // the most new surfels
    // The CPU finds the shapes of soft Gaussians as it counts, and writes them at once. It needs
    // room for whole packets of them, and ss_player_write then leaves their rows as they are.
    ss_output room;
} ss_frame_request;

// Runs the stages, and counts the frame's new surfels.
ss_status ss_player_lay_out(ss_job *job, ss_player *player, const ss_frame_request *request);

// SS_SOFT_ROWS has the new surfels too.
typedef enum { SS_SOFT_ROWS = 1, SS_HARD_ROWS = 2, SS_ALL_ROWS = 3 } ss_rows;

// These write the frame that is laid out.
ss_status ss_player_write(ss_job *job, ss_player *player, ss_rows rows, const ss_output *out);
ss_status ss_player_write_resident(ss_job *job, ss_player *player, void *resident);

// Lays out a frame and writes it to the device, without waiting to learn how many new surfels it
// has. It gets `guess` of them, of which the spare ones are invisible, and the resident notes how
// many it wanted. If that is more, it is incomplete. No frame is laid out afterwards.
ss_status ss_player_guess_resident(ss_job *job, ss_player *player, ss_pose pose, size_t guess,
                                   void *resident);

// The write_hard of discs, which both devices leave to the CPU.
ss_write_fn ss_write_hard_discs;
