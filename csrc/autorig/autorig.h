// Finds a skeleton in a shape, and rigid limbs with soft joints. A biped or a quadruped is fitted
// to the shape's solid; anything else gets a harmonic skeleton. autorig.c runs the steps.
#pragma once

#include "bake/source.h"
#include "figure/joints.h"
#include "solid/closing.h"

enum { SS_MAX_CHOSEN = 32 }; // extremities that are added, and those that are removed

typedef struct {
    ss_source source;        // the vertices and faces; a capture has no faces
    const vec3s *normals;    // of a capture's points, or NULL
    const ss_rgb *colors;    // likewise
    const bool *is_left_out; // for each of a capture's points: it is no part of the shape; or NULL
    const vec3s *up;         // or NULL, if nothing says
    bool has_floor;          // `up` is then the normal of the ground that it stands on

    ss_shape_kind kind;
    bool needs_figure;  // it fails if the kind would be plain
    const vec3s *head;  // or NULL, to guess it
    const vec3s *marks; // SS_MARKS of them, with NaN for those that are not given; or NULL
    size_t added_count, removed_count;
    const vec3s *added, *removed; // places near extremities that the user adds or removes

    // A skeleton of the user's own, which takes the place of all those choices. A joint comes after
    // its parent.
    size_t joint_count;
    const vec3s *joints, *tips; // a tip is NaN if it is to be found
    const int32_t *parents;
} ss_autorig_input;

// How sure the fit of a figure is.
typedef struct {
    float oddness;     // as ss_verdict has it
    float unexplained; // the share of the surface
    float faintest;    // the least share that a limb or the head explains
    float lead;        // over the best figure of another kind, or with its head elsewhere
    ss_shape_kind rival;
    float facing; // in standard deviations; negative if the marks' sides say otherwise
    int oddest;   // the region that has the most of its oddness
} ss_doubts;

// Places are in the source's coordinates. A joint comes after its parent.
typedef struct {
    ss_shape_kind kind;
    vec3s head, up;
    float floor; // the height of the lowest surface along `up`, which is zero for a plain shape
    size_t extremity_count, joint_count;
    vec3s *extremities;
    vec3s *joints, *tips;   // the two ends of each bone
    vec3s *axes;            // x, y and z of each joint
    int32_t *parents;       // -1 for the root
    int32_t *parts, *sides; // an ss_body_part; 1 on the left, -1 on the right, or 0
    vec3s *marks;           // of a figure: where each of the SS_MARKS lies
    bool *is_known;         // for each added place: it is at an extremity that was there already

    int32_t *labels; // a joint or -1 for each vertex or point
    ss_ties *ties;
    ss_patches patches; // of a capture
    double voxel_size;

    // Of a mesh: labels all over its surface.
    size_t sample_count;
    double spacing;
    vec3s *samples, *sample_normals;
    int32_t *sample_labels;
    float *sample_margins; // about how many spacings each is from where its label ends, up to one

    ss_doubts doubts;
    float one_sidedness; // of a plain shape: the length of the mean normal, which is zero if it is
                         // closed
    float loose;         // and the share of its surface that gaps part from the largest piece
} ss_autorig;

ss_status ss_auto_rig(ss_job *job, ss_arena *arena, const ss_autorig_input *input, ss_autorig *rig);
