// From a stick figure to a rigger's skeleton, with its joints where anatomy has them.
#pragma once

#include "figure/stick_figure.h"

// What the user may mark. structsurfel/_rigging/marks.py has their names, in the same order.
enum {
    SS_LIMB_MARKS = 3 * SS_LIMBS, // each limb's three joints come first
    SS_HIPS_MARK = SS_LIMB_MARKS, // then the five from the hips to the head
    SS_CHIN_MARK = SS_HIPS_MARK + 5,
    SS_GROIN_MARK,
    SS_MARKS
};

typedef struct {
    bool is_set[SS_MARKS];
    vec3s places[SS_MARKS];
} ss_marks;

// Sets the hints' marks.
void ss_hint_marks(const ss_marks *marks, ss_hints *hints);

typedef struct {
    const ss_balls *balls;
    const ss_solid *solid;
    const ss_stick_figure *figure;
    const ss_marks *marks;
    ss_curve curves[SS_CHAINS];
    vec3s up, left;           // `left` is towards the figure's first limbs, for now
    vec3s limbs[SS_LIMBS][4]; // three joints and the tip
    vec3s trunk[6];           // from the hips to the head, and its tip
    float facing;             // the evidence that it faces along left x up, in standard deviations
} ss_fitting;

// Also gives how sure it is of the way that the figure faces, in standard deviations.
ss_status ss_place_joints(const ss_balls *balls, const ss_hints *hints, const ss_marks *marks,
                          const ss_stick_figure *figure, ss_skeleton *skeleton, float *sureness);

// A marked joint, in the middle of its limb if it was marked on the surface; or else `usual`.
vec3s ss_marked_or(const ss_fitting *fit, int mark, vec3s usual);

// biped.c and quadruped.c set the limbs, and the first four of the trunk.
void ss_fit_biped(ss_fitting *fit);
void ss_fit_quadruped(ss_fitting *fit);
