// The weights of each scheme, as tables. Private to the subdivision files.
#pragma once

#include "geometry/subdivision_topology.h"

// At most this many weights make one round's table.
uint64_t ss_rules_weight_bound(const ss_polygons *mesh);

// One round: a row for each vertex, then each edge, then (for Catmull-Clark) each face.
// The first `pinch_count` vertices have an entry in `pinches`.
ss_status ss_rules_round(ss_job *job, ss_arena *arena, const ss_topology *topology,
                         const bool *pinches, size_t pinch_count, ss_scheme scheme,
                         ss_stencils *out);

ss_status ss_rules_limit(ss_arena *arena, const ss_topology *quads, const bool *pinches,
                         ss_stencils *out);
