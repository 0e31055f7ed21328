// Scores whether two neighbouring normals agree. A normal that is carried along an arc arrives
// mirrored (Xie et al., 2003), which works round a sharp edge. Noise also gives steep steps, so
// only crisp sites rely on that in full.
#include "cloud/votes.h"

static const float MIRRORED_CRISP = 2, MIRRORED_PLAIN = 1.3F, MIRRORED_POOLED = 1;
// Two planes run side by side past this cosine, and this squared sine of the step between them.
static const float PARALLEL = 0.97F, OFF_PLANE = 0.02F;
// In units of a row's reach: how far behind a site another layer is at least, and how far aside at
// most.
static const float BEHIND = 0.08F, ASIDE = 0.3F;
// Votes are weaker by these: across a thin part; in clutter, for each unit of thickness; and for a
// site among crisp ones that found no plane, and may be on either side.
static const float TWO_SIDED = 0.7F, CLUTTER = 3, AMBIGUOUS = 0.5F;

// Whether another layer lies right behind a site. At a step, the other level lies off to one side.
static bool is_backed(const ss_point_surface *surface, size_t site) {
    ss_neighborhood around;
    ss_gather_neighbors(surface->cloud, site, &around);
    const vec3s normal = surface->normals[site];
    vec3s aside = {0};
    float count = 0;
    for (size_t k = 1; k < around.count; k++) {
        const float height = v3_dot(normal, ss_offset(&around, k));
        if (fabsf(height) < BEHIND ||
            fabsf(v3_dot(normal, surface->normals[around.ids[k]])) < PARALLEL)
            continue;
        aside = v3_add(aside, v3_madd(ss_offset(&around, k), normal, -height));
        count++;
    }
    return count > 1 && v3_length(aside) < ASIDE * count;
}

static float vote_on(const ss_point_surface *surface, size_t site, uint32_t other, bool among_crisp,
                     float usual_thickness) {
    const vec3s step = v3_sub(surface->cloud->positions[other], surface->cloud->positions[site]);
    const float cosine = v3_dot(surface->normals[site], surface->normals[other]);
    const float rise = v3_dot(surface->normals[site], step) *
                       v3_dot(surface->normals[other], step) / (v3_length2(step) + 1e-30F);
    if (among_crisp && surface->fits[site] == SS_CRISP && surface->fits[other] == SS_CRISP) {
        if (fabsf(cosine) < PARALLEL || rise * cosine < OFF_PLANE)
            return glm_clamp(cosine - MIRRORED_CRISP * rise, -1, 1);
        return is_backed(surface, site) ? -TWO_SIDED * cosine : 0;
    }
    const bool is_pooled = surface->fits[site] == SS_POOLED || surface->fits[other] == SS_POOLED;
    const float vote = cosine - (is_pooled ? MIRRORED_POOLED : MIRRORED_PLAIN) * rise;
    const float clutter =
        glm_max(surface->thickness[site], surface->thickness[other]) - 2 * usual_thickness;
    return (among_crisp ? AMBIGUOUS : 1) * glm_clamp(vote, -1, 1) /
           (1 + CLUTTER * glm_max(clutter, 0));
}

void ss_cast_votes(const ss_point_surface *surface, size_t site, float usual_thickness,
                   int8_t votes[SS_VOTERS]) {
    const bool among_crisp = ss_is_among_crisp(surface, site);
    for (size_t k = 0; k < SS_VOTERS; k++)
        votes[k] = (int8_t)(SS_FULL_VOTE * vote_on(surface, site, ss_voter(surface->cloud, site, k),
                                                   among_crisp, usual_thickness));
}
