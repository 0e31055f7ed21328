// Finds the subject of a capture among its ground, walls, backdrop and floaters.
#pragma once

#include "bake/colors.h"
#include "base/arena.h"

typedef struct {
    size_t count;
    const vec3s *positions;
    const ss_rgb *colors; // or NULL
    const vec3s *scales;  // of Gaussians, as is `opacity`; or NULL
    const float *opacity;
    const bool *is_faint; // those that are mostly haze; or NULL
    vec3s up;             // what the file says, which may be wrong; or zero
    const vec3s *at;      // a place on the thing that is wanted, or NULL
} ss_isolate_input;

typedef struct {
    bool *is_subject;
    bool has_rival; // with no place given: another thing might have been meant
    // The floor under the subject: the unit normal that points up, or zero if there is no ground,
    // and the height of the floor along that.
    vec3s up;
    double floor;
} ss_isolated;

ss_status ss_isolate(ss_job *job, ss_arena *arena, const ss_isolate_input *input, ss_isolated *out);
