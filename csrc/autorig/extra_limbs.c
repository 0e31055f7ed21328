// Gives fused limbs an end each, and fits a chain of bones to an extremity that the user added.
#include "autorig/extra_limbs.h"

enum { MAX_BANDS = 64 };
// Shares of the size.
static const float SHORTEST = 0.025F, LONGEST = 0.5F;
// A limb has met the body where its radius gains more than this for each step from its end.
static const float FLARE = 0.6F;

// The furthest surfel of the pair that is in line with the bone before `last`.
static uint32_t end_in_line(const ss_bones *all, uint32_t pair, const ss_bone *last) {
    const vec3s way = v3_unit(v3_sub(last->joint, last[-1].joint));
    uint32_t end = ss_nearest_surfel(all->body, last->tip);
    float best = 0;
    for (uint32_t i = 0; i < all->body->count; i++) {
        if (all->bones[all->reeb->contours[all->reeb->contour_of[i]].bone].chain != pair) continue;
        const vec3s offset = v3_sub(all->body->positions[i], last->joint);
        const float along = v3_dot(offset, way);
        const float score = along - v3_length(v3_madd(offset, way, -along)) / 2;
        if (score > best) best = score, end = i;
    }
    return end;
}

void ss_split_fused_ends(ss_bones *all, ss_extremities *found) {
    const vec3s *positions = all->body->positions;
    for (ss_bone *left = all->bones; left < all->bones + all->count; left++) {
        if (!left->fused || (left->part != SS_HAND && left->part != SS_FOOT)) continue;

        ss_bone *right = &all->bones[left->fused];
        ss_peak *shared = &found->ends[ss_nearest_end(all->body, found, left->tip)];
        ss_peak *other = &found->ends[found->count++];
        *other = *shared;
        shared->surfel = end_in_line(all, left->chain, left);
        other->surfel = end_in_line(all, left->chain, right);
        left->tip = positions[shared->surfel];
        right->tip = positions[other->surfel];
    }
}

// A knot for the surface at each whole distance from an end.
static void measure_bands(const ss_body *body, const float *distances, ss_knot *bands) {
    float areas[MAX_BANDS] = {0};
    for (size_t i = 0; i < body->count; i++) {
        if (!(distances[i] < MAX_BANDS)) continue;
        const size_t k = (size_t)distances[i];
        const float share = body->areas[i] / (areas[k] += body->areas[i]);
        const vec3s offset = v3_sub(body->positions[i], bands[k].place);
        bands[k].place = v3_madd(bands[k].place, offset, share);
        bands[k].radius =
            sqrtf((1 - share) * (glm_pow2(bands[k].radius) + share * v3_length2(offset)));
    }
    for (size_t k = 1; k < MAX_BANDS; k++)
        if (areas[k] == 0) bands[k] = bands[k - 1];
}

static bool goes_round_a_bone(const ss_bones *all, const ss_knot *band) {
    for (size_t b = 0; b < all->count; b++)
        if (ss_bone_distance(&all->bones[b], band->place) < band->radius) return true;
    return false;
}

static size_t find_base(const ss_bones *all, const ss_knot *bands) {
    size_t base = (size_t)glm_clamp(SHORTEST * all->size, 2, MAX_BANDS - 1);
    float best = (float)base * FLARE - bands[base].radius;
    for (size_t k = base + 1; k < MAX_BANDS && (float)k < LONGEST * all->size; k++) {
        const float score = (float)k * FLARE - bands[k].radius;
        if (score < best - 1 || goes_round_a_bone(all, &bands[k])) break;
        if (score > best) best = score, base = k;
    }
    return base;
}

static bool is_tail(const ss_bones *all, uint32_t parent, vec3s base) {
    for (size_t b = 0; b < all->count; b++)
        if (all->bones[b].part == SS_TAIL) return false;
    const ss_bone *hips = &all->bones[parent];
    const vec3s offset = v3_sub(base, hips->joint);
    return hips->part == SS_HIPS && v3_dot(offset, all->forward) < 0 &&
           fabsf(v3_dot(offset, all->left)) < hips->radius / 2;
}

ss_status ss_add_extra_limb(ss_arena *arena, ss_bones *all, uint32_t end) {
    const ss_body *body = all->body;
    float *distances;
    SS_ALLOC(arena, distances, body->count);
    if (!all->extra_bones) SS_ALLOC(arena, all->extra_bones, body->count);
    ss_dijkstra_from(body, end, MAX_BANDS, distances);
    ss_knot bands[MAX_BANDS] = {0}, knots[SS_LONGEST_CHAIN + 1];
    measure_bands(body, distances, bands);
    bands[0].place = body->positions[end];
    const size_t base = find_base(all, bands);
    const float usual = ss_usual_length(all, bands[base / 2].radius);
    const size_t count = (size_t)glm_clamp(roundf((float)base / usual), 1, SS_LONGEST_CHAIN);
    for (size_t k = 0; k <= count; k++)
        knots[k] = bands[base * (count - k) / count];
    const uint32_t parent = ss_bone_of(all, end);
    const ss_body_part part = is_tail(all, parent, knots[0].place) ? SS_TAIL : SS_BONE;
    const uint32_t first = ss_add_chain(all, knots, count, parent, part, 0);
    // Of two that overlap, as fingers do at the palm, the later takes only its outer half.
    for (size_t i = 0; i < body->count; i++)
        if (distances[i] < (float)base + 1 &&
            (!all->extra_bones[i] || distances[i] < (float)base / 2))
            all->extra_bones[i] =
                first + (uint32_t)((float)count * (1 - (distances[i] + 0.5F) / ((float)base + 2)));
    ss_arena_release(arena, distances);
    return SS_OK;
}
