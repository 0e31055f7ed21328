// Seats each soft surfel on the refined cage, and says how much of its motion the cage gives.
#include "bake/rig.h"

#include "base/parallel.h"
#include "geometry/cage.h"
#include "geometry/kdtree.h"

enum { FEWEST_ROUNDS = 2, MOST_ROUNDS = 7 };
// In spacings. Refined edges of the longer kind show faint facets only where surfels are large on
// screen, and there the cage is small enough for another round.
static const float LONG_EDGE = 4, SHORT_EDGE = 2, CHEAP_QUADS = 32768;
// The cage takes over from a block by this depth of soft surface: soon where three feature points
// hold it in the block's plane, and slowly where it only touches the block.
static const float HELD_DEPTH = 0.2F, TOUCHED_DEPTH = 0.5F;
// In spacings. A narrower change shows as a ragged rim.
static const float NARROWEST_BLEND = 4.5F;
// The cage's hold fades between these distances from it, in edges of the unrefined cage.
static const float FADE_START = 0.5F, FADE_END = 1.2F;

typedef struct {
    const ss_rig *rig;
    const ss_features *features;
    ss_cage cage;
    vec3s *centres; // of the refined quads
    ss_kdtree tree; // of those
    float *edges;   // the mean edge of each unrefined quad
    float reach, held_depth;
    uint32_t *holds; // for each block, its feature points in the cage
    bool *counted;   // for each feature point
} seating;

typedef struct {
    const seating *seats;
    vec3s position;
    int32_t block;
    float distance2;
    uint32_t quad, corners[3];
    vec3s weights;
} seat;

static vec3s refined_at(const seating *seats, uint32_t vertex) {
    return glms_vec3(seats->cage.refined[vertex].position);
}

// The weights of the point of a triangle that is nearest to `p`.
static vec3s nearest_weights(vec3s p, const vec3s corners[3]) {
    const vec3s normal = v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0]));
    vec3s weights;
    for (int k = 0; k < 3; k++)
        weights.raw[k] = v3_dot(
            normal, v3_cross(v3_sub(corners[(k + 1) % 3], p), v3_sub(corners[(k + 2) % 3], p)));
    const float sum = weights.x + weights.y + weights.z;
    if (glms_vec3_min(weights) >= 0 && sum > 1e-20F) return v3_scale(weights, 1 / sum);
    float best = INFINITY;
    for (int k = 0; k < 3; k++) {
        const vec3s a = corners[k], b = corners[(k + 1) % 3];
        const float along = v3_along_segment(p, a, b),
                    distance2 = v3_distance2(p, v3_madd(a, v3_sub(b, a), along));
        if (distance2 >= best) continue;
        best = distance2;
        weights = (vec3s){0};
        weights.raw[k] = 1 - along;
        weights.raw[(k + 1) % 3] = along;
    }
    return weights;
}

static size_t parent_quad(const seating *seats, uint32_t quad) {
    return quad >> 2 * seats->cage.subdivision.rounds;
}

// Only quads that the surfel's own block helps to move count, not a sleeve that passes nearby.
static bool is_own_quad(const void *context, uint32_t quad) {
    const seat *own = context;
    const ss_features *features = own->seats->features;
    const uint32_t *corners = features->faces + 4 * parent_quad(own->seats, quad);
    bool owned = false;
    for (int k = 0; k < 4; k++)
        owned |= features->blocks[corners[k]] == own->block;
    return owned;
}

static float try_quad(void *context, uint32_t quad, float to_centre2, float reach2) {
    seat *own = context;
    if (!is_own_quad(own, quad) || (quad == own->quad && own->distance2 < INFINITY)) return reach2;
    const uint32_t *ring = own->seats->cage.subdivision.refined.corners + 4 * (size_t)quad;
    for (int half = 0; half < 2; half++) {
        const uint32_t corners[3] = {ring[0], ring[1 + half], ring[2 + half]};
        const vec3s at[3] = {refined_at(own->seats, corners[0]), refined_at(own->seats, corners[1]),
                             refined_at(own->seats, corners[2])};
        const vec3s weights = nearest_weights(own->position, at);
        const float distance2 =
            v3_distance2(own->position, v3_barycentric(at[0], at[1], at[2], weights.y, weights.z));
        if (distance2 >= own->distance2) continue;
        *own = (seat){own->seats, own->position, own->block,
                      distance2,  quad,          {corners[0], corners[1], corners[2]},
                      weights};
    }
    // A quad with a nearer point has its centre at most half a diagonal to the side of it.
    const float diagonal2 =
        v3_distance2(refined_at(own->seats, ring[0]), refined_at(own->seats, ring[2]));
    return own->distance2 < 1e-6F ? -1 : glm_min(reach2, to_centre2 + 0.5F * diagonal2);
}

static float centre_distance2(const seat *own, uint32_t quad) {
    return v3_distance2(own->position, own->seats->centres[quad]);
}

// The quad with the nearest centre is nearly always the one, and `hint` is often that.
static void find_seat(seat *own, uint32_t hint) {
    const seating *seats = own->seats;
    float reach2 = seats->reach * seats->reach;
    if (is_own_quad(own, hint)) reach2 = glm_min(reach2, 1.001F * centre_distance2(own, hint));
    const uint32_t first = ss_kdtree_nearest(&seats->tree, own->position, reach2, is_own_quad, own);
    if (first == SS_NONE) return;
    reach2 = try_quad(own, first, centre_distance2(own, first), seats->reach * seats->reach);
    if (reach2 >= 0) ss_kdtree_search(&seats->tree, own->position, reach2, try_quad, own);
}

static void seat_surfels(void *context, size_t begin, size_t end) {
    const seating *seats = context;
    const ss_rig *rig = seats->rig;
    uint32_t last_quad = 0;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const int32_t *blocks = rig->weight_blocks + SS_INFLUENCES * surfel;
        float caged = 0, full_depth = 0;
        for (int k = 0; k < SS_INFLUENCES; k++) {
            const float weight = rig->weights[SS_INFLUENCES * surfel + k];
            caged += seats->holds[blocks[k]] ? weight : 0;
            full_depth +=
                weight * (seats->holds[blocks[k]] >= 3 ? seats->held_depth : TOUCHED_DEPTH);
        }
        float share =
            glm_smoothstep(0, full_depth, rig->depths[surfel]) * glm_smoothstep(0.6F, 1, caged);
        if (share <= 0) continue;
        seat own = {.seats = seats,
                    .position = rig->positions[surfel],
                    .block = blocks[0],
                    .distance2 = INFINITY};
        find_seat(&own, last_quad);
        if (own.distance2 == INFINITY) continue;
        last_quad = own.quad;
        const float edge = seats->edges[parent_quad(seats, own.quad)];
        share *= 1 - glm_smoothstep(FADE_START, FADE_END, sqrtf(own.distance2) / edge);
        for (int k = 0; k < 3; k++) {
            rig->cage_corners[3 * surfel + k] = own.corners[k];
            rig->cage_weights[3 * surfel + k] = share * own.weights.raw[k];
        }
    }
}

// Returns the rounds that the cage needs.
static int measure_quads(seating *seats) {
    const ss_features *features = seats->features;
    float mean = 0;
    for (size_t quad = 0; quad < features->face_count; quad++) {
        const uint32_t *corners = features->faces + 4 * quad;
        float edge = 1e-3F;
        for (int k = 0; k < 4; k++) {
            edge += v3_distance(features->positions[corners[k]],
                                features->positions[corners[(k + 1) % 4]]) /
                    4;
            seats->holds[features->blocks[corners[k]]] += !seats->counted[corners[k]];
            seats->counted[corners[k]] = true;
        }
        seats->edges[quad] = edge;
        seats->reach = fmaxf(seats->reach, (FADE_END + 0.25F) * edge);
        mean += edge / (float)features->face_count;
    }
    const float cheap = floorf(log2f(CHEAP_QUADS / (float)features->face_count) / 2);
    const float rounds =
        glm_clamp(cheap, ceilf(log2f(mean / LONG_EDGE)), ceilf(log2f(mean / SHORT_EDGE)));
    return (int)glm_clamp(rounds, FEWEST_ROUNDS, MOST_ROUNDS);
}

// In spacings: twice the soft area over the length of the rims, along which the links lie two deep.
static float typical_gap(const ss_rig *rig) {
    size_t on_rims = 1;
    for (const uint32_t *link = rig->links; link < rig->links + 3 * rig->link_count; link += 3)
        on_rims +=
            link[0] >= rig->soft_count || link[1] >= rig->soft_count || link[2] >= rig->soft_count;
    return 4 * (float)rig->soft_count / (float)on_rims;
}

ss_status ss_bind_cage(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_features *features,
                       ss_rig *rig) {
    rig->riding_count = features->face_count ? rig->soft_count : 0;
    SS_ALLOC(arena, rig->cage_corners, 3 * rig->riding_count);
    SS_ALLOC(arena, rig->cage_weights, 3 * rig->riding_count);
    if (!rig->riding_count) return SS_OK;
    seating seats = {.rig = rig, .features = features};
    SS_ALLOC(scratch, seats.edges, features->face_count);
    SS_ALLOC(scratch, seats.holds, rig->blocks->count);
    SS_ALLOC(scratch, seats.counted, features->count);
    seats.held_depth = glm_clamp(NARROWEST_BLEND / typical_gap(rig), HELD_DEPTH, TOUCHED_DEPTH);
    rig->cage_rounds = measure_quads(&seats);
    SS_TRY(ss_cage_build(job, scratch, features->count, features->faces, features->face_count,
                         rig->cage_rounds, &seats.cage));
    for (size_t f = 0; f < features->count; f++)
        seats.cage.targets[f].position = glms_vec4(features->positions[f], 0);
    ss_cage_solve(&seats.cage);
    ss_cage_refine(&seats.cage);

    const ss_polygons *refined = &seats.cage.subdivision.refined;
    ss_kd_point *points;
    SS_ALLOC(scratch, points, refined->face_count);
    SS_ALLOC(scratch, seats.centres, refined->face_count);
    for (uint32_t quad = 0; quad < refined->face_count; quad++) {
        vec3s *centre = &seats.centres[quad];
        for (size_t k = 0; k < 4; k++)
            *centre =
                v3_madd(*centre, refined_at(&seats, refined->corners[4 * (size_t)quad + k]), 0.25F);
        points[quad] = (ss_kd_point){*centre, quad};
    }
    SS_TRY(ss_kdtree_build(scratch, points, refined->face_count, &seats.tree));
    return ss_parallel_job(job, rig->soft_count, 2048, seat_surfels, &seats);
}
