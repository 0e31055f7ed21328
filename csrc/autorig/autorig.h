// A skeleton for any shape, after Aujay, Hétroy, Lazarus and Depraz, "Harmonic skeleton for
// realistic character animation" (2007). autorig.c runs the steps.
#pragma once

#include "bake/source.h"
#include "base/arena.h"

enum { SS_MAX_CHOSEN = 32 }; // extremities that are added, and those that are removed

typedef struct {
    ss_source source;     // the vertices and faces; a capture has no faces
    const vec3s *normals; // of a capture's points, or NULL
    const bool *is_faint; // for each of a capture's points: it is no part of the shape; or NULL
    const vec3s *head;    // or NULL, to guess it
    size_t added_count, removed_count;
    const vec3s *added, *removed; // places near extremities that the user adds or removes
} ss_autorig_input;

// structsurfel/_rigging/auto_rig.py has the names of both, in the same order.
typedef enum { SS_PLAIN_SHAPE, SS_BIPED, SS_QUADRUPED } ss_shape_kind;
typedef enum {
    SS_ROOT,
    SS_BONE,
    SS_HIPS,
    SS_SPINE,
    SS_CHEST,
    SS_NECK,
    SS_HEAD,
    SS_TAIL,
    SS_UPPER_ARM,
    SS_FOREARM,
    SS_HAND,
    SS_THIGH,
    SS_SHIN,
    SS_FOOT,
} ss_body_part;

// Places are in the source's coordinates. A joint comes after its parent.
typedef struct {
    ss_shape_kind kind;
    vec3s head;
    size_t extremity_count, joint_count;
    vec3s *extremities;
    vec3s *joints, *tips;   // the two ends of each bone
    vec3s *axes;            // x, y and z of each joint
    int32_t *parents;       // -1 for the root
    int32_t *parts, *sides; // an ss_body_part; 1 on the left, -1 on the right, or 0
    int32_t *labels;        // a joint or -1 for each vertex or point
    size_t sample_count;
    double spacing;                  // of the coarse surfels
    vec3s *samples, *sample_normals; // the coarse surfels
    int32_t *sample_labels;          // a joint, or -1 for soft
    float *sample_margins; // about how many spacings each is from where its label ends, up to one
    bool *is_known;        // for each added place: it is at an extremity that was there already
    int32_t
        *fused_to; // for a limb's first joint, that of a part that the limb is fused to; else -1
    float one_sidedness; // the length of the mean normal, which is zero for a closed surface
    float loose;         // the share of the surface that gaps part from the largest piece
} ss_autorig;

ss_status ss_auto_rig(ss_job *job, ss_arena *arena, const ss_autorig_input *input, ss_autorig *rig);
