// An elastic model takes each gap between two blocks for a rod, which a pose bends.
//
// Its slices are level sets of the blocks' weights. They move rigidly, and so keep their area with
// no need for an inside. Neighbours are coupled over all the surface between them, as in Botsch et
// al., "PriMo: Coupled Prisms for Intuitive Surface Modeling" (2006).
#pragma once

#include "elastic/modes.h"
#include "records/model.h"

// Slice 0 is fixed to the lower block, and the last to the other. Coupling k is after slice k.
enum { SS_COUPLINGS = 10, SS_SLICES = SS_COUPLINGS + 1 };

typedef struct {
    vec3s centre;
    float share;   // of the rod's bend that lies before it
    float length2; // the stiffness of its couplings, times their squared lengths
    mat3s bulge;   // the stretch that widens it
} ss_slice;

typedef struct {
    vec3s centre;
    float stiffness;
    mat3s inertia; // its resistance to turning one end against the other
} ss_coupling;

// A factored tridiagonal matrix over the free slices, in each of four lanes.
typedef struct {
    ss_float4 lower[SS_SLICES], inverse[SS_SLICES];
} ss_tridiagonal;

typedef struct {
    uint32_t blocks[2];
    float slenderness; // from 0 if it is much shorter than it is wide, up to 1
    ss_slice slices[SS_SLICES];
    ss_coupling couplings[SS_COUPLINGS];
    ss_tridiagonal placing, turning;
    mat3s axes; // the lanes of `turning` are about these
} ss_rod;

typedef struct {
    ss_gap_list gaps;
    ss_rod *rods; // for each gap
    // For each slice of any rod: the second block's weight there, the modes' weights, and the
    // slice's part in the modes that fit all the slices best.
    float weights[SS_SLICES];
    vec4s mode_weights[SS_SLICES], fit[SS_SLICES];
} ss_rods;

// What the rods are measured from. Their lengths are from `centre`, in units of `unit`.
typedef struct {
    const ss_model *model;
    const vec3s *slopes; // of a model of Gaussians; discs have chords instead
    vec3s centre;
    float unit;
} ss_elastic_source;

// The model's indices must be sound. Gaps that are too small get no rod.
ss_status ss_rods_build(ss_job *job, ss_arena *arena, const ss_elastic_source *source,
                        ss_rods *out);

// In place. The values of the two fixed slices become zero.
static inline void ss_tridiagonal_solve(const ss_tridiagonal *matrix, ss_float4 values[SS_SLICES]) {
    values[0] = values[SS_COUPLINGS] = (ss_float4){0};
    for (int k = 2; k < SS_COUPLINGS; k++)
        values[k] -= matrix->lower[k] * values[k - 1];
    for (int k = SS_COUPLINGS - 1; k > 0; k--)
        values[k] = values[k] * matrix->inverse[k] - matrix->lower[k + 1] * values[k + 1];
}
