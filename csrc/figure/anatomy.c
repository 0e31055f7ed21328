// What bipeds and quadrupeds are usually like. Each measure has a usual value and a spread, with
// heavy tails, since characters are drawn in all proportions.
#include "figure/stick_figure.h"

typedef struct {
    float usual, spread; // of a ratio, whose logarithm spreads
} ratio;

typedef struct {
    ratio arm, leg, neck;             // lengths, over the trunk's
    ratio trunk;                      // its length over its radius
    ratio arm_girth, leg_girth, head; // radii, over the trunk's
    ratio legs_to_arms;               // in girth
} proportions;

static const proportions USUAL[] = {
    [SS_BIPED] = {{1.35F, 0.22F},
                  {1.8F, 0.3F},
                  {0.55F, 0.35F},
                  {4.2F, 0.35F},
                  {0.35F, 0.3F},
                  {0.47F, 0.3F},
                  {0.8F, 0.35F},
                  {1.35F, 0.22F}},
    [SS_QUADRUPED] = {{0.9F, 0.3F},
                      {0.95F, 0.3F},
                      {0.8F, 0.4F},
                      {3.2F, 0.35F},
                      {0.33F, 0.4F},
                      {0.37F, 0.4F},
                      {0.65F, 0.35F},
                      {1.1F, 0.25F}},
};

// Minus a log-likelihood, which grows linearly far out.
static float odd(float deviation, float spread) {
    return 2 * sqrtf(1 + glm_pow2(deviation / spread) / 2) - 2;
}

static float odd_ratio(float value, ratio usual) {
    return odd(logf((value + 0.01F) / usual.usual), usual.spread);
}

// Between unit vectors. The spread is about that of the angle.
static float odd_way(vec3s way, vec3s usual, float spread) {
    return odd(v3_distance(way, usual), spread);
}

float ss_odd_length(ss_shape_kind kind, int chain, float length) {
    const proportions *usual = &USUAL[kind];
    if (chain == SS_TAIL_CHAIN) return 0;
    return odd_ratio(length, chain == SS_NECK_CHAIN ? usual->neck
                             : chain < SS_LEFT_LEG  ? usual->arm
                                                    : usual->leg);
}

// A limb is a tube and a head a ball, where the inside of a lump is neither.
static float odd_exposure(const ss_balls *balls, size_t ball, float usual) {
    return odd(glm_max(usual - balls->exposures[ball], 0), 0.07F);
}

// A knee or an elbow lies clear of the trunk, and a neck beyond the chest.
float ss_odd_middle(const ss_balls *balls, const ss_stick_figure *figure, int chain, size_t ball) {
    const size_t chest = ss_chest_of(figure), pelvis = ss_pelvis_of(figure);
    const vec3s place = balls->centers[ball], from = balls->centers[pelvis],
                to = balls->centers[chest];
    const float along = v3_along_segment(place, from, to),
                radius = glm_lerp(balls->radii[pelvis], balls->radii[chest], along);
    if (chain >= SS_LIMBS) return odd(along - (float)(chain == SS_NECK_CHAIN), 0.08F);
    const float inside = 1.4F - v3_distance(place, glms_vec3_lerp(from, to, along)) / radius;
    return odd(glm_max(inside, 0), 0.2F) + odd_exposure(balls, ball, 0.6F) +
           odd(glm_max(balls->radii[ball] / radius - 0.7F, 0), 0.1F);
}

static float odd_direction(const ss_balls *balls, const ss_stick_figure *figure, int chain,
                           size_t ball) {
    const vec3s spine =
        v3_unit(v3_sub(balls->centers[ss_chest_of(figure)], balls->centers[ss_pelvis_of(figure)]));
    const vec3s way =
        v3_unit(v3_sub(balls->centers[ball], balls->centers[figure->knots[chain][SS_CHAIN_ROOT]]));
    if (chain == SS_TAIL_CHAIN) return odd(glm_max(v3_dot(way, spine), 0), 0.3F);
    if (chain == SS_NECK_CHAIN)
        return figure->kind == SS_BIPED
                   ? odd_way(way, spine, 0.25F)
                   : odd_way(way, v3_unit(v3_madd(spine, figure->up, 0.55F)), 0.4F);
    if (figure->kind == SS_QUADRUPED || chain >= SS_LEFT_LEG)
        return odd_way(way, glms_vec3_negate(figure->up), chain < SS_LEFT_LEG ? 0.45F : 0.35F);
    // An arm seldom crosses the body.
    const vec3s inward = v3_sub(balls->centers[figure->knots[chain ^ 1][SS_CHAIN_ROOT]],
                                balls->centers[figure->knots[chain][SS_CHAIN_ROOT]]);
    return odd(glm_max(v3_dot(way, v3_unit(inward)), 0), 0.25F);
}

float ss_odd_end(const ss_balls *balls, const ss_stick_figure *figure, int chain, size_t ball) {
    return odd_direction(balls, figure, chain, ball) + odd_exposure(balls, ball, 0.7F);
}

typedef struct {
    bool is_there;
    vec3s root, middle, tip, way;
    float length, girth;
} limb;

typedef struct {
    const ss_balls *balls;
    const ss_stick_figure *figure;
    const proportions *usual;
    vec3s chest, pelvis, spine, across, up; // `across` goes from the right to the left
    float length, radius;
    limb limbs[SS_CHAINS];
} body;

// Measures a chain, and judges its shape.
static float odd_chain(body *own, int chain) {
    const ss_balls *balls = own->balls;
    const uint16_t *knots = own->figure->knots[chain];
    limb *out = &own->limbs[chain];
    *out = (limb){ss_has_chain(own->figure, chain),
                  balls->centers[knots[0]],
                  balls->centers[knots[SS_CHAIN_MIDDLE]],
                  balls->centers[knots[SS_CHAIN_TIP]],
                  {{0}},
                  0,
                  0};
    if (!out->is_there) return 0;
    float lengths[SS_KNOTS - 1], sum = 0;
    vec3s ways[SS_KNOTS - 1];
    for (int k = 0; k < SS_KNOTS - 1; k++) {
        out->length += lengths[k] = ss_bond_of(balls, knots[k], knots[k + 1])->length;
        ways[k] = v3_scale(v3_sub(balls->centers[knots[k + 1]], balls->centers[knots[k]]),
                           1 / (lengths[k] + 1e-3F));
    }
    const float middle = balls->radii[knots[SS_CHAIN_MIDDLE]],
                end = balls->radii[knots[SS_CHAIN_END]];
    out->way = v3_unit(v3_sub(balls->centers[knots[SS_CHAIN_END]], out->root));
    out->girth = 0.6F * middle + 0.4F * end;
    const bool is_elbow = own->figure->kind == SS_BIPED && chain < SS_LEFT_LEG;
    sum += odd(glm_max(1 - v3_dot(ways[0], ways[1]), 0), is_elbow ? 0.7F : 0.35F);
    sum += odd(glm_max(-v3_dot(ways[1], ways[2]), 0), 0.3F);
    sum += ss_odd_middle(balls, own->figure, chain, knots[SS_CHAIN_MIDDLE]);
    if (chain == SS_TAIL_CHAIN) return sum;
    // The solid ends where the chain does, but for a thing that it holds.
    const float last = balls->radii[knots[SS_CHAIN_TIP]];
    const vec3s beyond = v3_madd(out->tip, v3_unit(v3_add(ways[1], ways[2])), 2 * last + 2);
    sum +=
        odd(glm_clamp(balls->solid->depths[ss_voxel_at(balls->solid, beyond)] / last, 0, 2), 0.3F);
    sum += odd(glm_max(lengths[2] / out->length - (chain < SS_LIMBS ? 0.18F : 0.35F), 0), 0.06F);
    if (chain < SS_LIMBS) sum += odd(lengths[0] / (lengths[0] + lengths[1] + 1e-3F) - 0.5F, 0.09F);
    out->length += balls->radii[knots[SS_CHAIN_TIP]];
    return sum + ss_odd_length(own->figure->kind, chain, out->length / own->length);
}

static float odd_pair(const body *own, int first) {
    const limb *left = &own->limbs[first], *right = left + 1;
    const bool is_arm = first == SS_LEFT_ARM;
    const vec3s across = v3_sub(left->root, right->root),
                middle = glms_vec3_center(left->root, right->root);
    float sum = odd(v3_distance(middle, is_arm ? own->chest : own->pelvis),
                    0.3F * own->radius + 0.05F * own->length);
    sum += odd(v3_dot(across, own->spine), 0.35F * own->radius);
    // A round trunk has balls only along its middle, so there the knees tell more than the roots.
    const bool is_shoulder = is_arm && own->figure->kind == SS_BIPED;
    const float width = v3_length(across) / (2 * own->radius);
    sum += is_shoulder ? odd_ratio(width, (ratio){1.4F, 0.25F}) : odd(width - 0.7F, 0.3F);
    sum += odd(v3_length(v3_reject(across, own->across)), 0.4F * own->radius);
    sum += odd(glm_min(v3_dot(across, own->across), 0), 0.2F * own->radius);
    for (const limb *one = left; one <= right; one++)
        if (one->is_there)
            sum += odd_ratio(one->girth / own->radius,
                             is_arm ? own->usual->arm_girth : own->usual->leg_girth) /
                   2;
    if (!left->is_there || !right->is_there) return sum;
    sum += odd(logf(left->length / right->length), 0.07F) +
           odd(logf(left->girth / right->girth), 0.17F);
    if (is_shoulder) return sum;
    const float apart = glm_min(v3_dot(v3_sub(left->tip, right->tip), own->across),
                                v3_dot(v3_sub(left->middle, right->middle), own->across));
    return sum + odd(glm_min(apart - left->girth, 0), 0.3F * own->radius) +
           odd_way(left->way, right->way, 0.5F);
}

// A hand that lies on a hip does not go on into it.
static float odd_hand(const body *own, int arm) {
    const limb *hand = &own->limbs[arm];
    float inside = 1 - v3_distance(hand->tip, v3_on_segment(hand->tip, own->pelvis, own->chest)) /
                           (0.9F * own->radius);
    for (const limb *leg = own->limbs + SS_LEFT_LEG; leg < own->limbs + SS_LIMBS; leg++)
        if (leg->is_there)
            inside = glm_max(inside, 1 - v3_distance(hand->tip, v3_on_segment(hand->tip, leg->root,
                                                                              leg->middle)) /
                                             (1.5F * leg->girth));
    return hand->is_there ? odd(glm_max(inside, 0), 0.05F) : 0;
}

// The way from the feet to what they carry. Nothing should lie below them.
static float odd_stance(body *own, const ss_hints *hints) {
    const bool is_biped = own->figure->kind == SS_BIPED;
    const limb *first = &own->limbs[is_biped ? SS_LEFT_LEG : 0], *end = own->limbs + SS_LIMBS;
    vec3s feet = {0};
    for (const limb *leg = first; leg < end; leg++) {
        if (!leg->is_there) return 0;
        feet = v3_madd(feet, leg->tip, 1 / (float)(end - first));
    }
    const vec3s hips = glms_vec3_center(own->pelvis, own->chest);
    own->up = v3_sub(hips, feet);
    if (!is_biped) {
        const vec3s ahead =
            v3_sub(v3_add(first[0].tip, first[1].tip), v3_add(first[2].tip, first[3].tip));
        own->up = v3_reject(own->up, v3_unit(ahead));
    }
    own->up = v3_unit_or(own->up, own->spine);
    const float miss =
        glm_min(v3_distance(own->up, hints->ups[0]), v3_distance(own->up, hints->ups[1]));
    float sum = glm_min(odd(miss, hints->has_floor ? 0.12F : 0.2F), hints->certainty), lowest = 0;
    const vec3s up = hints->has_floor && miss < 0.5F ? hints->ups[0] : own->up;
    for (size_t ball = 0; ball < own->balls->count; ball++)
        lowest = glm_min(lowest, v3_dot(v3_sub(own->balls->centers[ball], feet), up));
    for (const limb *leg = first; leg < end; leg++)
        sum += odd(v3_dot(v3_sub(leg->tip, feet), up) - lowest, 0.12F * leg->length);
    if (is_biped) return sum + odd_way(own->spine, up, 0.25F);
    const float fore = first[0].length + first[1].length, hind = first[2].length + first[3].length;
    return sum + odd(v3_dot(own->spine, up), 0.22F) + odd(logf(1.05F * fore / hind), 0.15F);
}

// Clear of the pelvis, whose legs and tail can pass for ears.
static bool has_ears_behind(const body *own) {
    const ss_balls *balls = own->balls;
    if (balls->eared == SS_NONE) return false;
    const float distance = v3_distance(balls->centers[balls->eared], own->pelvis);
    return distance > 1.2F * own->radius &&
           distance < v3_distance(balls->centers[balls->eared], own->chest);
}

static float odd_head(const body *own) {
    const limb *tail = &own->limbs[SS_TAIL_CHAIN];
    float sum = 0;
    if (tail->is_there) {
        sum += odd(glm_max(logf(tail->girth / (0.4F * own->radius)), 0), 0.3F);
        sum += odd(v3_dot(tail->way, own->across), 0.4F);
    }
    if (!own->limbs[SS_NECK_CHAIN].is_there) return sum;
    const size_t skull = ss_skull_of(own->balls, own->figure);
    const vec3s way = v3_unit(v3_sub(own->balls->centers[skull], own->chest));
    sum += odd_ratio(own->balls->radii[skull] / own->radius, own->usual->head);
    sum += own->figure->kind == SS_QUADRUPED && !own->balls->has_ears[skull] && has_ears_behind(own)
               ? 6
               : 0;
    // No biped has a head much thinner than its chest.
    if (own->figure->kind == SS_BIPED)
        sum += odd(glm_max(0.45F - own->balls->radii[skull] / own->radius, 0), 0.03F);
    // A head is a bulge near the end, where a tail or an ear tapers on and on. A small one has a
    // thinner neck.
    const uint16_t *knots = own->figure->knots[SS_NECK_CHAIN];
    const float radius = own->balls->radii[skull], neck = own->balls->radii[knots[SS_CHAIN_MIDDLE]];
    const float back = v3_distance(own->balls->centers[knots[SS_CHAIN_MIDDLE]], own->chest) -
                       v3_distance(own->balls->centers[skull], own->chest);
    sum += odd(glm_max(back / own->radius, 0), 0.1F);
    const float bulge =
        own->figure->kind == SS_BIPED || radius < 0.45F * own->radius ? 0.15F : -0.2F;
    if (skull != knots[SS_CHAIN_MIDDLE])
        sum += odd(glm_max(logf(neck / radius) + bulge, 0),
                   radius < 0.5F * own->radius ? 0.07F : 0.15F);
    sum +=
        odd(glm_max(ss_bond_of(own->balls, skull, knots[SS_CHAIN_TIP])->length / radius - 2.5F, 0),
            0.6F);
    if (own->figure->kind == SS_QUADRUPED)
        sum +=
            (own->balls->has_ears[skull] ? 0 : 4.F) + odd(glm_min(v3_dot(way, own->up), 0), 0.2F);
    return sum + odd(v3_dot(way, own->across), 0.25F);
}

float ss_oddness(const ss_balls *balls, const ss_hints *hints, ss_stick_figure *figure,
                 float parts[SS_ODD_REGIONS]) {
    static const int REGIONS[SS_CHAINS] = {SS_ODD_ARMS, SS_ODD_ARMS, SS_ODD_LEGS,
                                           SS_ODD_LEGS, SS_ODD_HEAD, SS_ODD_TRUNK};
    const size_t chest = ss_chest_of(figure), pelvis = ss_pelvis_of(figure);
    body own = {.balls = balls, .figure = figure, .usual = &USUAL[figure->kind], .up = figure->up};
    own.chest = balls->centers[chest], own.pelvis = balls->centers[pelvis];
    own.spine = v3_unit(v3_sub(own.chest, own.pelvis));
    own.length = v3_distance(own.chest, own.pelvis) + 0.1F;
    const float belly = ss_depth_at(balls->solid, glms_vec3_center(own.chest, own.pelvis));
    own.radius = (balls->radii[chest] + balls->radii[pelvis] + glm_max(belly, 0)) / 3;
    parts[SS_ODD_TRUNK] = odd_ratio(own.length / own.radius, own.usual->trunk);
    parts[SS_ODD_ARMS] = parts[SS_ODD_LEGS] = parts[SS_ODD_HEAD] = 0;
    for (int chain = 0; chain < SS_CHAINS; chain++)
        parts[REGIONS[chain]] += odd_chain(&own, chain);
    const limb *limbs = own.limbs;
    for (int k = 0; k < SS_LIMBS; k++) {
        const vec3s place = figure->kind == SS_BIPED
                                ? limbs[k].root
                                : glms_vec3_center(limbs[k].root, limbs[k].middle);
        own.across = v3_madd(own.across, place, k % 2 ? -1 : 1);
    }
    own.across = v3_unit(v3_reject(own.across, own.spine));
    parts[SS_ODD_ARMS] += odd_pair(&own, SS_LEFT_ARM);
    parts[SS_ODD_LEGS] += odd_pair(&own, SS_LEFT_LEG);
    if (limbs[0].is_there && limbs[1].is_there && limbs[2].is_there && limbs[3].is_there)
        parts[SS_ODD_ARMS] +=
            odd_ratio((limbs[2].girth + limbs[3].girth) / (limbs[0].girth + limbs[1].girth),
                      own.usual->legs_to_arms);
    if (figure->kind == SS_BIPED)
        parts[SS_ODD_ARMS] += odd_hand(&own, SS_LEFT_ARM) + odd_hand(&own, SS_RIGHT_ARM);
    parts[SS_ODD_LEGS] += odd_stance(&own, hints);
    figure->up = own.up;
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        const size_t end = chain == SS_NECK_CHAIN ? ss_skull_of(balls, figure)
                                                  : figure->knots[chain][SS_CHAIN_END];
        if (limbs[chain].is_there) parts[REGIONS[chain]] += ss_odd_end(balls, figure, chain, end);
    }
    parts[SS_ODD_HEAD] += odd_head(&own);
    return parts[SS_ODD_TRUNK] + parts[SS_ODD_ARMS] + parts[SS_ODD_LEGS] + parts[SS_ODD_HEAD];
}
