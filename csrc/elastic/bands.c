#include "elastic/bands.h"

#include "geometry/moments.h"

#include <stdlib.h>

enum { MOST_SPARSE = 3 };

static int nearest_full_band(const ss_band *bands, int to, int except) {
    int nearest = -SS_COUPLINGS;
    for (int k = 0; k < SS_COUPLINGS; k++)
        if (bands[k].count >= SS_FEWEST_IN_BAND && k != except && abs(k - to) < abs(nearest - to))
            nearest = k;
    return nearest;
}

// A capture can have next to no points at some levels. False if too many bands are so.
static bool fill_sparse_bands(ss_band *bands) {
    int sparse = 0;
    for (int k = 0; k < SS_COUPLINGS; k++)
        sparse += bands[k].count < SS_FEWEST_IN_BAND;
    if (sparse > MOST_SPARSE) return false;
    for (int k = 0; k < SS_COUPLINGS; k++) {
        if (bands[k].count >= SS_FEWEST_IN_BAND) continue;
        const int first = nearest_full_band(bands, k, -1),
                  second = nearest_full_band(bands, k, first);
        bands[k] = bands[first];
        bands[k].count = 0;
        bands[k].centre =
            v3_madd(bands[first].centre, v3_sub(bands[second].centre, bands[first].centre),
                    (float)(k - first) / (float)(second - first));
    }
    return true;
}

bool ss_sum_bands(const ss_crossings *all, size_t first, size_t end, ss_band *bands) {
    for (size_t k = first; k < end; k++) {
        const ss_crossing *own = &all->at[all->by_pair[k].value];
        ss_band *sum = &bands[(int)glm_min(own->level * SS_COUPLINGS, SS_COUPLINGS - 1)];
        const vec3s arm = v3_sub(own->position, sum->centre);
        sum->count++, sum->area += own->area, sum->conductance += own->conductance;
        const float share = own->conductance / sum->conductance;
        sum->share = glm_lerp(sum->share, own->share, share);
        sum->centre = v3_madd(sum->centre, arm, share);
        sum->spread =
            glms_mat3_scale(ss_m3_madd(sum->spread, ss_outer(arm, arm), share), 1 - share);
    }
    return fill_sparse_bands(bands);
}
