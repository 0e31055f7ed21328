// Turns the softness map's dots into feature points: reads each one's place in its grid from its
// colour, and projects its centroid onto the surface.
#include "bake/features.h"

#include "base/sort.h"
#include "geometry/kdtree.h"

enum { SAME_LEVEL = 4 };

// Turns marks for the levels in use into their ranks, with near levels sharing one.
static void rank_levels(uint8_t levels[256]) {
    int rank = -1, last = -SAME_LEVEL - 1;
    for (int level = 0; level < 256; level++) {
        if (!levels[level]) continue;
        rank += level - last > SAME_LEVEL;
        last = level;
        levels[level] = (uint8_t)rank;
    }
}

static void find_places(ss_dot *dots, size_t count) {
    enum { MAX_GRIDS = 256 / (SAME_LEVEL + 1) + 1 };
    uint8_t grids[256] = {0}, columns[MAX_GRIDS][256] = {0}, rows[MAX_GRIDS][256] = {0};
    for (size_t i = 0; i < count; i++)
        grids[dots[i].color.raw[2]] = 1;
    rank_levels(grids);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *color = dots[i].color.raw;
        columns[grids[color[2]]][color[0]] = rows[grids[color[2]]][color[1]] = 1;
    }
    for (int grid = 0; grid < MAX_GRIDS; grid++) {
        rank_levels(columns[grid]);
        rank_levels(rows[grid]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *color = dots[i].color.raw, grid = grids[color[2]];
        dots[i].place = (ss_place){columns[grid][color[0]], rows[grid][color[1]], grid};
    }
}

static vec3s centre_of(const ss_dot *dot) {
    return (vec3s){{(float)(dot->moment[0] / dot->area), (float)(dot->moment[1] / dot->area),
                    (float)(dot->moment[2] / dot->area)}};
}

// The root mean square distance from the centre.
static double spread_of(const ss_dot *dot) {
    double spread2 = dot->square_moment / dot->area;
    for (int axis = 0; axis < 3; axis++)
        spread2 -= (dot->moment[axis] / dot->area) * (dot->moment[axis] / dot->area);
    return sqrt(fmax(spread2, 0));
}

// Mirrored UVs put one mark in two places. The bound leaves room for stretched UVs.
static bool is_scattered(const ss_dot *dot) {
    return spread_of(dot) > 2.5 * sqrt(dot->area / GLM_PI) + dot->texel_width;
}

// True for the pieces of a dot that a UV seam cuts.
static bool are_side_by_side(const ss_dot *a, const ss_dot *b) {
    return v3_distance(centre_of(a), centre_of(b)) <=
           2.5 * (spread_of(a) + spread_of(b)) + a->texel_width + b->texel_width;
}

static ss_status merge_by_place(ss_job *job, ss_arena *scratch, const ss_dot *dots, size_t count,
                                ss_dot **merged, size_t *merged_count) {
    ss_keyed *order;
    SS_ALLOC(scratch, order, count);
    SS_ALLOC(scratch, *merged, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (ss_keyed){ss_place_key(dots[i].place), i};
    SS_TRY(ss_sort_keyed(order, count));
    for (size_t i = 0; i < count; i++) {
        const ss_dot *dot = &dots[order[i].value];
        ss_dot *whole = i && order[i].key == order[i - 1].key ? *merged + *merged_count - 1 : NULL;
        if (is_scattered(dot) || (whole && !are_side_by_side(whole, dot)))
            return SS_FAIL(
                job, SS_BAD_INPUT,
                "two dots of the softness map have one place, column %d and row %d (colour "
                "#%06x); give each dot its own red or green, more than %d levels from the "
                "next, and keep dots round and off mirrored UVs",
                dot->place.column, dot->place.row, ss_rgb_code(dot->color), SAME_LEVEL);
        if (!whole) {
            (*merged)[(*merged_count)++] = *dot;
            continue;
        }
        whole->area += dot->area;
        whole->square_moment += dot->square_moment;
        for (int axis = 0; axis < 3; axis++)
            whole->moment[axis] += dot->moment[axis];
    }
    return SS_OK;
}

typedef struct {
    const ss_surface *surface;
    const ss_samples *samples;
    const int32_t *labels;
    uint32_t part;
} painted_surface;

static bool on_part(const void *context, uint32_t sample) {
    const painted_surface *painted = context;
    return painted->surface->parts[painted->samples->triangles[sample]] == painted->part;
}

static bool is_hard(const void *context, uint32_t sample) {
    return ((const painted_surface *)context)->labels[sample] >= 0;
}

static ss_status place_features(ss_arena *scratch, painted_surface *painted, const ss_dot *dots,
                                ss_features *features) {
    const ss_samples *samples = painted->samples;
    ss_kdtree tree;
    SS_TRY(ss_kdtree_of(scratch, samples->positions, NULL, samples->count, &tree));
    for (size_t f = 0; f < features->count; f++) {
        const vec3s centre = centre_of(&dots[f]);
        painted->part = painted->surface->parts[dots[f].triangle];
        uint32_t nearest = ss_kdtree_nearest(&tree, centre, INFINITY, on_part, painted);
        if (nearest == SS_NONE) nearest = 0;
        // On a curved surface the centre of gravity lies a little under it.
        const vec3s normal = samples->normals[nearest];
        features->positions[f] =
            v3_madd(centre, normal, v3_dot(v3_sub(samples->positions[nearest], centre), normal));
        features->places[f] = dots[f].place;
        features->samples[f] = nearest;
        features->blocks[f] = painted->labels ? painted->labels[nearest] : SS_SOFT;
        if (!painted->labels || features->blocks[f] != SS_SOFT) continue;
        nearest = ss_kdtree_nearest(&tree, centre, INFINITY, is_hard, painted);
        features->blocks[f] = nearest == SS_NONE ? 0 : painted->labels[nearest];
        features->on_soft++;
    }
    return SS_OK;
}

ss_status ss_find_features(ss_job *job, ss_arena *arena, const ss_surface *surface,
                           const ss_samples *samples, const ss_blocks *blocks,
                           const ss_map *softness, ss_features *features) {
    *features = (ss_features){0};
    painted_surface painted = {surface, samples, blocks ? blocks->labels : NULL, 0};
    SS_SCRATCH(scratch);
    ss_dot *dots = NULL, *merged;
    size_t found = 0, count = 0;
    if (softness->image.pixels || softness->vertex_colors)
        SS_TRY(ss_find_dots(job, scratch, surface, samples->spacing, softness, &dots, &found));
    for (size_t i = 0; i < found; i++)
        if (dots[i].area > 0) dots[count++] = dots[i];
    features->off_surface = found - count;
    find_places(dots, count);
    SS_TRY(merge_by_place(job, scratch, dots, count, &merged, &features->count));
    SS_ALLOC(arena, features->positions, features->count);
    SS_ALLOC(arena, features->blocks, features->count);
    SS_ALLOC(arena, features->places, features->count);
    SS_ALLOC(arena, features->samples, features->count);
    if (features->count) SS_TRY(place_features(scratch, &painted, merged, features));
    return ss_join_features(arena, scratch, samples, features);
}
