// The paper's pseudo topology: the cage has a quad for each grid cell whose four dots are there.
#include "bake/features.h"

#include "base/sort.h"

// A row closes if its ends are no further apart than this many of its longest steps, and than this
// share of its length.
static const float LONGEST_CLOSING_STEP = 1.5F, LONGEST_CLOSING_SHARE = 0.7F;
// The way between them over the surface may be this much longer than the straight one.
static const float LONGEST_DETOUR = 1.6F;

typedef struct {
    const ss_samples *samples;
    const ss_features *features;
    ss_keyed *places;
    uint32_t *visits, *queue; // visits holds one more than the feature point that was left from
} joiner;

static uint32_t feature_at(const joiner *join, ss_place place) {
    const size_t count = join->features->count;
    const size_t found = ss_search_keyed(join->places, count, ss_place_key(place));
    return found < count && join->places[found].key == ss_place_key(place) ? (uint32_t)found
                                                                           : SS_NONE;
}

// The two edges of a slit are close, but the surface does not join them.
static bool surface_joins(const joiner *join, uint32_t from, uint32_t to) {
    const vec3s *positions = join->samples->positions;
    const uint32_t start = join->features->samples[from], goal = join->features->samples[to];
    const float longest = LONGEST_DETOUR * v3_distance(positions[start], positions[goal]) + 2;
    join->queue[0] = start;
    join->visits[start] = from + 1;
    for (size_t i = 0, count = 1; i < count; i++) {
        if (join->queue[i] == goal) return true;
        uint32_t neighbors[SS_MAX_NEIGHBORS];
        for (int k = ss_neighbors(join->samples, join->queue[i], neighbors) - 1; k >= 0; k--) {
            const vec3s at = positions[neighbors[k]];
            if (join->visits[neighbors[k]] == from + 1 ||
                v3_distance(at, positions[start]) + v3_distance(at, positions[goal]) > longest)
                continue;
            join->visits[neighbors[k]] = from + 1;
            join->queue[count++] = neighbors[k];
        }
    }
    return false;
}

// The first feature point of the row of `last`, if the row closes into a ring.
static uint32_t ring_start(const joiner *join, uint32_t last) {
    const ss_place *places = join->features->places;
    const vec3s *positions = join->features->positions;
    const uint32_t first = feature_at(join, (ss_place){0, places[last].row, places[last].grid});
    if (first == SS_NONE || last - first < 2) return SS_NONE;
    float longest = 0, length = 0;
    for (uint32_t f = first; f < last; f++) {
        const float step = v3_distance(positions[f], positions[f + 1]);
        longest = fmaxf(longest, step / (float)(places[f + 1].column - places[f].column));
        length += step;
    }
    const bool near = v3_distance(positions[first], positions[last]) <=
                      fminf(LONGEST_CLOSING_STEP * longest, LONGEST_CLOSING_SHARE * length);
    return near && surface_joins(join, last, first) ? first : SS_NONE;
}

ss_status ss_join_features(ss_arena *arena, ss_arena *scratch, const ss_samples *samples,
                           ss_features *features) {
    SS_ALLOC(arena, features->faces, 4 * features->count);
    if (!features->count) return SS_OK;
    joiner join = {.samples = samples, .features = features};
    uint32_t *rights;
    int32_t *last_columns; // for each grid
    SS_ALLOC(scratch, join.places, features->count);
    SS_ALLOC(scratch, join.visits, samples->count);
    SS_ALLOC(scratch, join.queue, samples->count);
    SS_ALLOC(scratch, rights, features->count);
    SS_ALLOC(scratch, last_columns, features->count);
    for (size_t f = 0; f < features->count; f++) {
        const ss_place place = features->places[f];
        join.places[f].key = ss_place_key(place);
        if (place.column > last_columns[place.grid]) last_columns[place.grid] = place.column;
    }
    for (uint32_t f = 0; f < features->count; f++) {
        const ss_place place = features->places[f];
        rights[f] = place.column == last_columns[place.grid]
                        ? ring_start(&join, f)
                        : feature_at(&join, (ss_place){place.column + 1, place.row, place.grid});
    }
    for (uint32_t f = 0; f < features->count; f++) {
        const ss_place place = features->places[f];
        const uint32_t above =
            feature_at(&join, (ss_place){place.column, place.row + 1, place.grid});
        if (above == SS_NONE || rights[f] == SS_NONE || rights[above] == SS_NONE) continue;
        uint32_t *face = features->faces + 4 * features->face_count++;
        face[0] = f;
        face[1] = rights[f];
        face[2] = rights[above];
        face[3] = above;
    }
    return SS_OK;
}
