// Turns the triangles' sizes into disc radii. A large disc suits a sparse surface, but on a few
// strays that happen to be coplanar it would hide the scan. Their long border gives those away.
#include "cloud/point_surface.h"

#include "geometry/sets.h"

// Discs overlap by this much, which also hides the steps between their planes.
static const float MARGIN = 1.3F;
// Strays are fewer than this, and at least one in so many is at their border.
enum { MAX_STRAYS = 256, RAREST_AT_BORDER = 8 };
// In units of a row's usual reach: that of a sparse site, and the size that a stray is given.
static const float SPARSE = 2, STRAY_SIZE = 0.7F;
// A heap is this many times finer than the surface, and has less than this share of its area.
static const float COARSE = 8, HEAP_AREA = 0.01F;

typedef struct {
    uint32_t sites, at_border;
} patch;

static ss_status shrink_strays(ss_arena *scratch, const ss_point_surface *surface) {
    const uint32_t count = (uint32_t)surface->cloud->count;
    const float usual = ss_usual_reach(surface->cloud);
    uint32_t *parents;
    patch *patches;
    SS_TRY(ss_sets_new(scratch, count, &parents));
    SS_ALLOC(scratch, patches, count);
    for (uint32_t site = 0; site < count; site++) {
        const ss_fan *fan = &surface->fans[site];
        for (unsigned k = 0; surface->radii[site] > usual && k < fan->count; k++)
            if (surface->radii[fan->ring[k]] > usual) ss_sets_join(parents, site, fan->ring[k]);
    }
    for (uint32_t site = 0; site < count; site++) {
        // The edge of a dense part is no border of the sparse one.
        if (surface->radii[site] <= usual || ss_cloud_reach(surface->cloud, site) < SPARSE * usual)
            continue;
        patch *own = &patches[ss_sets_find(parents, site)];
        own->sites++;
        own->at_border += !surface->is_enclosed[site];
    }
    for (uint32_t site = 0; site < count; site++) {
        if (surface->radii[site] <= usual) continue;
        const patch *own = &patches[ss_sets_find(parents, site)];
        if (own->sites < MAX_STRAYS && RAREST_AT_BORDER * own->at_border > own->sites)
            surface->radii[site] = STRAY_SIZE * usual;
    }
    return SS_OK;
}

// The median, but without sites that are heaped on a spot or a line beside a coarser surface.
static float find_usual_radius(const ss_point_surface *surface, bool *is_ignored) {
    const ss_cloud *cloud = surface->cloud;
    const float fine =
        ss_rough_quantile(cloud->is_duplicate, cloud->count, surface->radii, 1, 0.25F);
    double areas[2] = {0};
    size_t coarse = 0;
    for (size_t site = 0; site < cloud->count; site++) {
        is_ignored[site] = !(surface->is_enclosed[site] && surface->radii[site] > COARSE * fine);
        coarse += !is_ignored[site];
        if (surface->is_enclosed[site])
            areas[is_ignored[site]] += (double)surface->radii[site] * surface->radii[site];
    }
    const bool is_heaped = coarse > MAX_STRAYS && areas[1] < HEAP_AREA * areas[0];
    return ss_rough_quantile(is_heaped ? is_ignored : cloud->is_duplicate, cloud->count,
                             surface->radii, 1, 0.5F);
}

ss_status ss_finish_radii(ss_point_surface *surface) {
    SS_SCRATCH(scratch);
    const ss_cloud *cloud = surface->cloud;
    bool *is_ignored;
    SS_TRY(shrink_strays(scratch, surface));
    SS_ALLOC(scratch, is_ignored, cloud->count);
    for (size_t point = 0; point < cloud->count; point++)
        surface->radii[point] *= MARGIN;
    for (size_t point = 0; point < cloud->count; point++)
        if (cloud->follows[point])
            surface->radii[point] = surface->radii[*ss_cloud_row(cloud, point)];
    surface->usual_radius = find_usual_radius(surface, is_ignored);
    if (!(surface->usual_radius > 1e-3F)) surface->usual_radius = 1;
    for (size_t point = 0; point < cloud->count; point++)
        if (!(surface->radii[point] > 1e-12F)) surface->radii[point] = 0.7F * surface->usual_radius;
    return SS_OK;
}
