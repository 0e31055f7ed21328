// A large disc is right within a sparse surface. On a handful of strays that happen to lie in a
// plane, it would hang far out and hide what was scanned. Those are told by their long border.
#include "cloud/skin.h"

#include "geometry/sets.h"

// Discs overlap by this much, which also hides the steps between their planes.
static const float MARGIN = 1.3F;
// Strays are fewer than this, and at least one in so many is at their border.
enum { MOST_STRAYS = 256, RAREST_AT_BORDER = 8 };
// In units of a row's usual reach: that of a sparse site, and the size that a stray is given.
static const float SPARSE = 2, STRAY_SIZE = 0.7F;

typedef struct {
    uint32_t sites, at_border;
} patch;

static ss_status shrink_strays(ss_arena *scratch, const ss_skin *skin) {
    const uint32_t count = (uint32_t)skin->cloud->count;
    const float usual = ss_usual_reach(skin->cloud);
    uint32_t *parents;
    patch *patches;
    SS_TRY(ss_sets_new(scratch, count, &parents));
    SS_ALLOC(scratch, patches, count);
    for (uint32_t site = 0; site < count; site++) {
        const ss_fan *fan = &skin->fans[site];
        for (unsigned k = 0; skin->radii[site] > usual && k < fan->count; k++)
            if (skin->radii[fan->ring[k]] > usual) ss_sets_join(parents, site, fan->ring[k]);
    }
    for (uint32_t site = 0; site < count; site++) {
        // The edge of a dense part is no border of the sparse one.
        if (skin->radii[site] <= usual || ss_cloud_reach(skin->cloud, site) < SPARSE * usual)
            continue;
        patch *own = &patches[ss_sets_find(parents, site)];
        own->sites++;
        own->at_border += !skin->is_enclosed[site];
    }
    for (uint32_t site = 0; site < count; site++) {
        if (skin->radii[site] <= usual) continue;
        const patch *own = &patches[ss_sets_find(parents, site)];
        if (own->sites < MOST_STRAYS && RAREST_AT_BORDER * own->at_border > own->sites)
            skin->radii[site] = STRAY_SIZE * usual;
    }
    return SS_OK;
}

ss_status ss_settle_radii(ss_skin *skin) {
    const ss_cloud *cloud = skin->cloud;
    ss_arena scratch = {0};
    const ss_status status = shrink_strays(&scratch, skin);
    ss_arena_free(&scratch);
    SS_TRY(status);
    for (size_t point = 0; point < cloud->count; point++)
        skin->radii[point] *= MARGIN;
    for (size_t point = 0; point < cloud->count; point++)
        if (cloud->follows[point]) skin->radii[point] = skin->radii[*ss_cloud_row(cloud, point)];
    skin->usual_radius = ss_rough_median(skin->radii, cloud->count, 1);
    if (!(skin->usual_radius > 1e-3F)) skin->usual_radius = 1;
    for (size_t point = 0; point < cloud->count; point++)
        if (!(skin->radii[point] > 1e-12F)) skin->radii[point] = 0.7F * skin->usual_radius;
    return SS_OK;
}
