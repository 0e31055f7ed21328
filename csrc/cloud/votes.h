// Whether a site's normal and its neighbours' face the same side of the surface.
#pragma once

#include "cloud/point_surface.h"

enum { SS_VOTERS = 7, SS_FULL_VOTE = 127 };

// Voters are spread over the row, as the nearest may all be on one scan line. In a tiny cloud the
// site itself stands in for those that are missing.
static inline uint32_t ss_voter(const ss_cloud *cloud, size_t site, size_t voter) {
    static const uint8_t PLACES[SS_VOTERS] = {1, 3, 5, 7, 9, 12, 15};
    return ss_cloud_row(cloud, site)[PLACES[voter] < cloud->k ? PLACES[voter] : 0];
}

// From SS_FULL_VOTE, where they surely agree, to its negative, where one must be turned over.
void ss_cast_votes(const ss_point_surface *surface, size_t site, float usual_thickness,
                   int8_t votes[SS_VOTERS]);
