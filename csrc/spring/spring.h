// The mass-spring driver: blocks as rigid bodies joined by springs, stepped by XPBD with small
// substeps (Mueller et al., "Detailed Rigid Body Simulation with Extended Position Based
// Dynamics"). A system never changes once built, and the caller holds the state, so threads can
// share one.
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum {
    SS_SPRING_TICKS_PER_SECOND = 120,
    // Doubles in a state for each block. A state has one more row than there are blocks.
    SS_SPRING_STATE_COLUMNS = 13,
};

typedef struct {
    size_t surfel_count;
    const float *positions, *normals, *radii; // At rest; all lengths are in the model's units.
    const int32_t *owners; // The block that each surfel, soft ones too, adds its mass to.
    size_t block_count;
    const float *centers;
    size_t pair_count;
    const int32_t *pairs; // Of neighbouring blocks.
    size_t pin_count;
    const int32_t *pins; // The first carries the anchor and the muscles' targets.
    size_t muscle_count;
    const int32_t *muscle_blocks;
    const double *muscle_targets;   // A rigid, row-major 4 x 4 matrix each.
    const double *muscle_strengths; // Two each: for moving the block, and for turning it.
    double stiffness, shear, anchor, damping, gusts, friction; // As ss.MassSpring has them.
    double bending;    // Negative to choose it for each joint by its shape.
    double gravity[3]; // Per second squared.
    double floor;      // Minus infinity for none.
} ss_spring_input;

// What changes over time, with a row for the start and one for the end of each tick.
typedef struct {
    size_t tick_count;
    const double *pins;        // A rigid, row-major 4 x 4 matrix for each pin.
    const double *activations; // One for each muscle.
    const double *wind;        // A velocity, or NULL for a vacuum.
    size_t sphere_count;
    const double *spheres; // Centre and radius.
} ss_spring_controls;

typedef struct ss_springs ss_springs;

ss_status ss_springs_build(ss_job *job, ss_arena *arena, const ss_spring_input *input,
                           ss_springs **built);

// The state at time zero: still, and carried to where the first of the pins' matrices puts it.
void ss_springs_start(const ss_springs *springs, const double *pins, double *state);

// On failure `state` is as it was.
ss_status ss_springs_advance(ss_job *job, const ss_springs *springs,
                             const ss_spring_controls *controls, double *state);

// A row-major 4 x 4 matrix for each block, at `share` of the way between two states.
void ss_springs_transforms(const ss_springs *springs, const double *before, const double *after,
                           double share, float *transforms);
