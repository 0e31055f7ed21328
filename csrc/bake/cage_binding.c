// Binds each soft surfel to its closest point on the refined cage, and finds the share of its
// motion that the cage gives.
#include "bake/structure.h"

#include "base/parallel.h"
#include "geometry/cage.h"
#include "geometry/triangle_tree.h"

enum { MIN_ROUNDS = 2, MAX_ROUNDS = 7 };
// In spacings. Refined edges of the longer kind show faint facets only where surfels are large on
// screen, and there the cage is small enough for another round.
static const float LONG_EDGE = 4, SHORT_EDGE = 2, CHEAP_QUADS = 32768;
// The cage takes over from a block by this depth of soft surface: soon where three feature points
// hold it in the block's plane, and slowly where it only touches the block.
static const float HELD_DEPTH = 0.2F, TOUCHED_DEPTH = 0.5F;
// In spacings. A narrower change shows as a ragged rim.
static const float NARROWEST_BLEND = 4.5F;
// The cage's share fades between these distances from it, in edges of the unrefined cage.
static const float FADE_START = 0.5F, FADE_END = 1.2F;

typedef struct {
    const ss_structure *structure;
    const ss_features *features;
    ss_cage cage;
    vec3s *centres; // of the refined quads
    ss_kdtree tree; // of those
    float *edges;   // the mean edge of each unrefined quad
    float reach, held_depth;
    uint32_t *feature_counts; // for each block, its feature points in the cage
    bool *counted;            // for each feature point
} binder;

typedef struct {
    const binder *all;
    vec3s position;
    int32_t block;
    float distance2;
    uint32_t quad, corners[3];
    vec3s weights;
} closest_point;

static vec3s refined_at(const binder *all, uint32_t vertex) {
    return glms_vec3(all->cage.refined[vertex].position);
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
    ss_closest_on_edges(corners, p, &weights);
    return weights;
}

static size_t parent_quad(const binder *all, uint32_t quad) {
    return quad >> 2 * all->cage.subdivision.rounds;
}

// Only quads that the surfel's own block helps to move count, not a sleeve that passes nearby.
static bool is_own_quad(const void *context, uint32_t quad) {
    const closest_point *own = context;
    const ss_features *features = own->all->features;
    const uint32_t *corners = features->faces + 4 * parent_quad(own->all, quad);
    bool owned = false;
    for (int k = 0; k < 4; k++)
        owned |= features->blocks[corners[k]] == own->block;
    return owned;
}

static float try_quad(void *context, uint32_t quad, float to_centre2, float reach2) {
    closest_point *own = context;
    if (!is_own_quad(own, quad) || (quad == own->quad && own->distance2 < INFINITY)) return reach2;
    const uint32_t *ring = own->all->cage.subdivision.refined.corners + 4 * (size_t)quad;
    for (int half = 0; half < 2; half++) {
        const uint32_t corners[3] = {ring[0], ring[1 + half], ring[2 + half]};
        const vec3s at[3] = {refined_at(own->all, corners[0]), refined_at(own->all, corners[1]),
                             refined_at(own->all, corners[2])};
        const vec3s weights = nearest_weights(own->position, at);
        const float distance2 =
            v3_distance2(own->position, v3_barycentric(at[0], at[1], at[2], weights.y, weights.z));
        if (distance2 >= own->distance2) continue;
        *own = (closest_point){own->all,  own->position, own->block,
                               distance2, quad,          {corners[0], corners[1], corners[2]},
                               weights};
    }
    // A quad with a nearer point has its centre at most half a diagonal to the side of it.
    const float diagonal2 =
        v3_distance2(refined_at(own->all, ring[0]), refined_at(own->all, ring[2]));
    return own->distance2 < 1e-6F ? -1 : glm_min(reach2, to_centre2 + 0.5F * diagonal2);
}

static float centre_distance2(const closest_point *own, uint32_t quad) {
    return v3_distance2(own->position, own->all->centres[quad]);
}

// The quad with the nearest centre is nearly always the one, and `hint` is often that.
static void find_closest(closest_point *own, uint32_t hint) {
    const binder *all = own->all;
    float reach2 = all->reach * all->reach;
    if (is_own_quad(own, hint)) reach2 = glm_min(reach2, 1.001F * centre_distance2(own, hint));
    const uint32_t first = ss_kdtree_nearest(&all->tree, own->position, reach2, is_own_quad, own);
    if (first == SS_NONE) return;
    reach2 = try_quad(own, first, centre_distance2(own, first), all->reach * all->reach);
    if (reach2 >= 0) ss_kdtree_search(&all->tree, own->position, reach2, try_quad, own);
}

static void bind_range(void *context, size_t begin, size_t end) {
    const binder *all = context;
    const ss_structure *structure = all->structure;
    uint32_t last_quad = 0;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const int32_t *blocks = structure->blend.blocks + SS_INFLUENCES * surfel;
        float caged = 0, full_depth = 0;
        for (int k = 0; k < SS_INFLUENCES; k++) {
            const float weight = structure->blend.weights[SS_INFLUENCES * surfel + k];
            caged += all->feature_counts[blocks[k]] ? weight : 0;
            full_depth +=
                weight * (all->feature_counts[blocks[k]] >= 3 ? all->held_depth : TOUCHED_DEPTH);
        }
        float share = glm_smoothstep(0, full_depth, structure->depths[surfel]) *
                      glm_smoothstep(0.6F, 1, caged);
        if (share <= 0) continue;
        closest_point own = {.all = all,
                             .position = structure->positions[surfel],
                             .block = blocks[0],
                             .distance2 = INFINITY};
        find_closest(&own, last_quad);
        if (own.distance2 == INFINITY) continue;
        last_quad = own.quad;
        const float edge = all->edges[parent_quad(all, own.quad)];
        share *= 1 - glm_smoothstep(FADE_START, FADE_END, sqrtf(own.distance2) / edge);
        for (int k = 0; k < 3; k++) {
            structure->cage.corners[3 * surfel + k] = own.corners[k];
            structure->cage.weights[3 * surfel + k] = share * own.weights.raw[k];
        }
    }
}

// Returns the rounds that the cage needs.
static int measure_quads(binder *all) {
    const ss_features *features = all->features;
    float mean = 0;
    for (size_t quad = 0; quad < features->face_count; quad++) {
        const uint32_t *corners = features->faces + 4 * quad;
        float edge = 1e-3F;
        for (int k = 0; k < 4; k++) {
            edge += v3_distance(features->positions[corners[k]],
                                features->positions[corners[(k + 1) % 4]]) /
                    4;
            all->feature_counts[features->blocks[corners[k]]] += !all->counted[corners[k]];
            all->counted[corners[k]] = true;
        }
        all->edges[quad] = edge;
        all->reach = fmaxf(all->reach, (FADE_END + 0.25F) * edge);
        mean += edge / (float)features->face_count;
    }
    const float cheap = floorf(log2f(CHEAP_QUADS / (float)features->face_count) / 2);
    const float rounds =
        glm_clamp(cheap, ceilf(log2f(mean / LONG_EDGE)), ceilf(log2f(mean / SHORT_EDGE)));
    return (int)glm_clamp(rounds, MIN_ROUNDS, MAX_ROUNDS);
}

// In spacings: twice the soft area over the length of the rims, along which the links lie two deep.
static float typical_gap(const ss_structure *structure) {
    size_t on_rims = 1;
    for (const uint32_t *link = structure->links.triangles;
         link < structure->links.triangles + 3 * structure->links.count; link += 3)
        on_rims += link[0] >= structure->soft_count || link[1] >= structure->soft_count ||
                   link[2] >= structure->soft_count;
    return 4 * (float)structure->soft_count / (float)on_rims;
}

ss_status ss_bind_cage(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_features *features,
                       ss_structure *structure) {
    structure->cage.count = features->face_count ? structure->soft_count : 0;
    SS_ALLOC(arena, structure->cage.corners, 3 * structure->cage.count);
    SS_ALLOC(arena, structure->cage.weights, 3 * structure->cage.count);
    if (!structure->cage.count) return SS_OK;
    binder all = {.structure = structure, .features = features};
    SS_ALLOC(scratch, all.edges, features->face_count);
    SS_ALLOC(scratch, all.feature_counts, structure->blocks->count);
    SS_ALLOC(scratch, all.counted, features->count);
    all.held_depth = glm_clamp(NARROWEST_BLEND / typical_gap(structure), HELD_DEPTH, TOUCHED_DEPTH);
    structure->cage.rounds = measure_quads(&all);
    SS_TRY(ss_cage_build(job, scratch, features->count, features->faces, features->face_count,
                         structure->cage.rounds, &all.cage));
    for (size_t f = 0; f < features->count; f++)
        all.cage.targets[f].position = glms_vec4(features->positions[f], 0);
    ss_cage_solve(&all.cage);
    ss_cage_refine(&all.cage);

    const ss_polygons *refined = &all.cage.subdivision.refined;
    SS_ALLOC(scratch, all.centres, refined->face_count);
    for (uint32_t quad = 0; quad < refined->face_count; quad++) {
        vec3s *centre = &all.centres[quad];
        for (size_t k = 0; k < 4; k++)
            *centre =
                v3_madd(*centre, refined_at(&all, refined->corners[4 * (size_t)quad + k]), 0.25F);
    }
    SS_TRY(ss_kdtree_of(scratch, all.centres, NULL, refined->face_count, &all.tree));
    return ss_parallel_job(job, structure->soft_count, 2048, bind_range, &all);
}
