// The surface that is reconstructed through a cloud's sites. normals.c, noise.c and orientation.c
// find its normals, outliers.c the points off it, fans.c its triangles, radii.c its discs, and
// links.c its links.
#pragma once

#include "cloud/capture.h"
#include "cloud/neighborhood.h"

enum { SS_SURFACE_NEIGHBORS = 16, SS_FAN_SIZE = 15 };

// The neighbours of a site in the triangles around it, anticlockwise. Each site finds its own, so
// the fans of two may overlap. A site on a line has neighbours and no triangles.
typedef struct {
    uint32_t ring[SS_FAN_SIZE];
    uint16_t count;
    uint16_t filled; // bit k: there is a triangle from ring[k] to the next
} ss_fan;

static inline uint32_t ss_after(const ss_fan *fan, unsigned k) {
    return fan->ring[k + 1 < fan->count ? k + 1 : 0];
}

// With `a` and `b` the same, whether the fan has that bare edge.
static inline bool ss_has_triangle(const ss_fan *fan, uint32_t a, uint32_t b) {
    bool has = false;
    for (unsigned k = 0; k < fan->count; k++) {
        const uint32_t from = fan->ring[k], to = ss_after(fan, k);
        has |= a == b ? from == a && !fan->filled
                      : fan->filled >> k & ((from == a && to == b) | (from == b && to == a));
    }
    return has;
}

// Whether the site is the first of the triangle's corners that has it in its fan.
static inline bool ss_owns_triangle(const ss_fan *fans, uint32_t site, uint32_t a, uint32_t b) {
    return !(a < site && ss_has_triangle(&fans[a], a == b ? site : b, site)) &&
           !(b < site && a != b && ss_has_triangle(&fans[b], site, a));
}

enum {
    SS_PLAIN,  // to the nearest neighbours
    SS_CRISP,  // to those on one plane, with a crease or another layer near
    SS_POOLED, // to many more, in noise
};

// Arrays are by point, and lengths in the cloud's units.
typedef struct {
    const ss_cloud *cloud;
    vec3s *normals;
    // While normals are estimated: how each was fitted, and the thickness of what it was fitted to.
    uint8_t *fits;
    float *thickness;
    bool *is_outlier;
    ss_fan *fans;
    bool *is_enclosed; // its fan is closed, so it is not at a border
    float *radii;
    float usual_radius; // the median
} ss_point_surface;

// Those of the input's normals that have a length are kept. The others face the scanner, if known.
ss_status ss_find_normals(ss_job *job, ss_arena *arena, const ss_cloud_input *input,
                          ss_point_surface *surface, size_t *estimated);

// Fits the normals in noise anew. `moments` are those of each site's row, and are used up.
ss_status ss_denoise_normals(ss_job *job, ss_arena *scratch, const ss_point_surface *surface,
                             ss_moments *moments);

// Turns the sites' normals to one side of the surface: that which the directions in `given`
// are on, or else outward. `given` is by row of the input, or NULL.
ss_status ss_orient_normals(ss_job *job, ss_arena *scratch, const vec3s *given,
                            const ss_point_surface *surface);

// Its last step. `groups` has twice each site's group, of `count`, and one more if its normal is
// against the group's. That bit is changed to tell whether the normal faces inward. `outside` is
// SS_NONE, or like an entry of `groups` for a normal that is known to face outward.
ss_status ss_find_inward(const vec3s *given, const ss_point_surface *surface, uint32_t outside,
                         uint32_t *groups, size_t count);

ss_status ss_find_outliers(ss_job *job, ss_arena *arena, ss_point_surface *surface, size_t *count);

// A site's radius is that of its largest triangle, until ss_finish_radii makes a disc of it.
ss_status ss_find_fans(ss_job *job, ss_arena *arena, ss_point_surface *surface);
ss_status ss_finish_radii(ss_point_surface *surface);

// Fills the structure's links, and lists in `scratch` the edges to solve its weights over.
ss_status ss_link_points(ss_job *job, ss_arena *arena, ss_arena *scratch,
                         const ss_point_surface *surface, const ss_cuts *cuts,
                         ss_structure *structure, ss_graph_edge **edges, size_t *edge_count);

// Noise makes a few sites crisp by chance, but not this many of a row.
static inline bool ss_is_among_crisp(const ss_point_surface *surface, size_t site) {
    enum { FEWEST = 6 };
    size_t crisp = 0;
    for (size_t k = 0; k < surface->cloud->k; k++)
        crisp += surface->fits[ss_cloud_row(surface->cloud, site)[k]] == SS_CRISP;
    return crisp >= FEWEST;
}

// Whether a neighbour is on the far side of a thin part, or of a narrow slit.
static inline bool ss_is_across(const ss_point_surface *surface, size_t point,
                                const ss_neighborhood *around, size_t k) {
    const vec3s normal = surface->normals[point];
    return v3_dot(normal, surface->normals[around->ids[k]]) < -0.6F &&
           fabsf(v3_dot(normal, ss_offset(around, k))) > 0.1F * around->distances[k];
}

// The nearest neighbour on the other side of the point from neighbour `first`, or `first` itself.
static inline size_t ss_opposite(const ss_neighborhood *around, size_t first) {
    for (size_t k = first + 1; k < around->count; k++)
        if (v3_dot(ss_offset(around, k), ss_offset(around, first)) < 0) return k;
    return first;
}
