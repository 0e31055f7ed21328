// Which side of a group of sites is its outside, by the sign of the volume that it bounds.
#include "cloud/point_surface.h"

// Normals that lean this far from a centre, on the whole, tell an outside.
static const double ROUND = 0.08;
// A group whose mean normal is this long is open; and as flat as ground with houses on it.
static const double OPEN = 0.4, FLAT = 0.75;
// Mean normals with a smaller dot product are across each other, as a wall and the ground are.
static const double ALIGNED = 0.1;

// Sums by area, with positions taken from a point in the middle of the cloud's order.
typedef struct {
    double area, position[3], normal[3], square, volume, agreement;
    bool inward;
} group_sums;

static void add_site(group_sums *sums, const ss_point_surface *surface, const vec3s *given,
                     size_t site, bool is_turned, float widest) {
    const ss_cloud *cloud = surface->cloud;
    const double reach = glm_min(ss_cloud_reach(cloud, site), widest);
    const double area = reach * reach + 1e-30;
    const vec3s at = v3_sub(cloud->positions[site], cloud->positions[cloud->count / 2]);
    const vec3s normal = v3_scale(surface->normals[site], is_turned ? -1 : 1);
    sums->area += area;
    if (given) sums->agreement += v3_dot(normal, v3_unit(given[cloud->sources[site]]));
    for (int axis = 0; axis < 3; axis++) {
        const double moment = area * at.raw[axis];
        sums->position[axis] += moment;
        sums->square += moment * at.raw[axis];
        sums->volume += moment * normal.raw[axis];
        sums->normal[axis] += area * normal.raw[axis];
    }
}

// About the mean cosine between a group's normals and the way out from the centre of `around`.
static double leaning(const group_sums *sums, const group_sums *around) {
    double volume = sums->volume, square = sums->square;
    for (int axis = 0; axis < 3; axis++) {
        const double centre = around->position[axis] / around->area;
        volume -= centre * sums->normal[axis];
        square += centre * (centre * sums->area - 2 * sums->position[axis]);
    }
    return square > 0 ? volume / sqrt(square * sums->area) : 0;
}

// The dot product of two groups' mean normals.
static double alignment(const group_sums *a, const group_sums *b) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += a->normal[axis] * b->normal[axis];
    return sum / (a->area * b->area);
}

// Views see as much of its back as of its front, so they cannot tell its outside.
static bool is_sheet(const group_sums *sums) {
    return alignment(sums, sums) > FLAT * FLAT && fabs(leaning(sums, sums)) < ROUND;
}

// An open piece has no volume to go by. If the largest is open too, the scan was taken from one
// side. Otherwise a flake faces away from the whole, and a sheet along its nearest axis, as ground
// does.
static bool faces_inward(const group_sums *sums, const group_sums *largest,
                         const group_sums *whole) {
    if (sums->agreement != 0) return sums->agreement < 0;
    const double own = leaning(sums, sums), in_whole = leaning(sums, whole);
    if (alignment(sums, sums) < OPEN * OPEN) return own < 0;
    if (2 * sums->area < largest->area && alignment(largest, largest) > OPEN * OPEN &&
        fabs(alignment(sums, largest)) > ALIGNED)
        return (alignment(sums, largest) < 0) != largest->inward;
    if (fabs(in_whole) > ROUND) return in_whole < 0;
    double facing = 0;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(sums->normal[axis]) > fabs(facing)) facing = sums->normal[axis];
    return facing < 0;
}

ss_status ss_find_inward(const vec3s *given, const ss_point_surface *surface, uint32_t outside,
                         uint32_t *groups, size_t count) {
    SS_SCRATCH(scratch);
    const ss_cloud *cloud = surface->cloud;
    group_sums *by_group, whole = {0};
    SS_ALLOC(scratch, by_group, count);
    // So that an outlier does not count for a wall.
    const float widest = 2 * ss_usual_reach(cloud);
    size_t largest = 0;
    for (size_t site = 0; site < cloud->count; site++)
        if (!cloud->follows[site])
            add_site(&by_group[groups[site] / 2], surface, given, site, groups[site] % 2, widest);
    if (outside != SS_NONE && !is_sheet(&by_group[outside / 2]))
        by_group[outside / 2].agreement = outside % 2 ? -1 : 1;
    for (size_t group = 0; group < count; group++) {
        if (by_group[group].area > by_group[largest].area) largest = group;
        whole.area += by_group[group].area;
        for (int axis = 0; axis < 3; axis++)
            whole.position[axis] += by_group[group].position[axis];
    }
    by_group[largest].inward = faces_inward(&by_group[largest], &by_group[largest], &whole);
    for (size_t group = 0; group < count; group++)
        by_group[group].inward = faces_inward(&by_group[group], &by_group[largest], &whole);
    for (size_t site = 0; site < cloud->count; site++)
        if (!cloud->follows[site]) groups[site] ^= by_group[groups[site] / 2].inward;
    return SS_OK;
}
