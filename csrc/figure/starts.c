// Where a search starts: a way up, a kind, and a trunk of random proportions that suits both.
#include "figure/stick_figure.h"

#include "base/random.h"

enum { SUPPORTS = 6, WAYS = 400 };
// The share of the height within which the surface is taken for feet.
static const float FEET = 0.15F;

static float between(uint64_t *random, float low, float high) {
    return glm_lerp(low, high, ss_random_share(random));
}

static float lowest_along(const ss_balls *balls, vec3s up) {
    float low = INFINITY;
    for (const vec3s *probe = balls->probes; probe < balls->probes + SS_PROBES; probe++)
        low = glm_min(low, v3_dot(*probe, up));
    return low;
}

// The probes between two heights: their middle, and the level direction in which they spread most.
typedef struct {
    vec3s middle, widest;
    float width, depth; // the standard deviations along that, and across it
} slab;

static slab slab_of(const ss_balls *balls, vec3s up, float low, float high) {
    const vec3s first = v3_tangent(up), second = v3_cross(up, first);
    float count = 1e-3F, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (const vec3s *probe = balls->probes; probe < balls->probes + SS_PROBES; probe++) {
        const float height = v3_dot(*probe, up);
        if (height < low || height > high) continue;
        const vec3s offset = v3_sub(*probe, balls->mass_center);
        const float u = v3_dot(offset, first), v = v3_dot(offset, second);
        count++, x += u, y += v, xx += u * u, xy += u * v, yy += v * v;
    }
    x /= count, y /= count, xx = xx / count - x * x, xy = xy / count - x * y,
                            yy = yy / count - y * y;
    const float angle = atan2f(2 * xy, xx - yy) / 2;
    const vec3s middle = v3_madd(v3_madd(v3_reject(balls->mass_center, up), first, x), second, y);
    return (slab){v3_madd(middle, up, (low + high) / 2),
                  v3_madd(v3_scale(first, cosf(angle)), second, sinf(angle)),
                  sqrtf(glm_max((xx + yy) / 2 + hypotf(xy, (xx - yy) / 2), 0)),
                  sqrtf(glm_max((xx + yy) / 2 - hypotf(xy, (xx - yy) / 2), 0))};
}

static ss_stick_figure start_figure(const ss_balls *balls, ss_shape_kind kind, vec3s up,
                                    size_t number) {
    ss_stick_figure figure = {.kind = kind, .up = up};
    uint64_t random = number * 0x9E3779B97F4A7C15;
    const float low = lowest_along(balls, up), high = -lowest_along(balls, glms_vec3_negate(up));
    const float height = high - low, side = number % 2 ? 1 : -1;
    vec3s chest, pelvis, across;
    if (figure.kind == SS_BIPED) {
        const float shoulders = low + height * between(&random, 0.52F, 0.84F);
        const float hips = glm_lerp(low, shoulders, between(&random, 0.42F, 0.66F));
        const slab top = slab_of(balls, up, hips + 0.5F * (shoulders - hips), shoulders);
        const slab bottom = slab_of(balls, up, hips - 0.1F * height, hips + 0.1F * height);
        chest = v3_madd(v3_reject(top.middle, up), up, shoulders), pelvis = bottom.middle;
        across =
            ss_random_below(&random, 3)
                ? top.widest
                : v3_unit(v3_madd(top.widest, v3_cross(up, top.widest), between(&random, -3, 3)));
        across = v3_scale(across, side);
    } else {
        const slab feet = slab_of(balls, up, low, low + FEET * height * between(&random, 0.5F, 2));
        const float back =
            glm_lerp(low, v3_dot(balls->mass_center, up), between(&random, 0.7F, 1.1F));
        const vec3s middle = v3_madd(v3_reject(feet.middle, up), up, back);
        const float half = side * feet.width * between(&random, 0.7F, 1.1F);
        chest = v3_madd(middle, feet.widest, half), pelvis = v3_madd(middle, feet.widest, -half);
        across = v3_scale(v3_cross(up, feet.widest), ss_random_below(&random, 2) ? 1 : -1);
    }
    for (int chain = 0; chain < SS_CHAINS; chain++) {
        const bool is_front = chain < SS_LEFT_LEG || chain == SS_NECK_CHAIN;
        size_t ball = ss_ball_near(balls, is_front ? chest : pelvis, 1.2F);
        const float out =
            (is_front && figure.kind == SS_BIPED ? 1.45F : 0.8F) * (chain % 2 ? -1.F : 1);
        if (chain < SS_LIMBS)
            ball = ss_ball_near(
                balls, v3_madd(balls->centers[ball], across, out * balls->radii[ball]), 0.3F);
        for (int k = 0; k < SS_KNOTS; k++)
            figure.knots[chain][k] = (uint16_t)ball;
    }
    return figure;
}

// The ways up in which the solid would stand most firmly: on a wide base, under its centre of mass.
static void find_supports(const ss_balls *balls, vec3s ups[SUPPORTS]) {
    float scores[WAYS];
    for (int k = 0; k < WAYS; k++) {
        const vec3s up = v3_on_spiral(k, WAYS);
        const float low = lowest_along(balls, up);
        const slab base = slab_of(balls, up, low, low + 0.07F * balls->solid->size);
        const float aside = v3_length(v3_reject(v3_sub(base.middle, balls->mass_center), up));
        scores[k] = base.width * base.depth / (1 + aside / (0.1F * balls->solid->size));
    }
    for (int found = 0; found < SUPPORTS; found++) {
        int best = 0;
        for (int k = 0; k < WAYS; k++)
            if (scores[k] > scores[best]) best = k;
        ups[found] = v3_on_spiral(best, WAYS);
        for (int k = 0; k < WAYS; k++)
            if (v3_dot(v3_on_spiral(k, WAYS), ups[found]) > 0.85F) scores[k] = -1;
    }
}

void ss_list_starts(const ss_balls *balls, const ss_hints *hints,
                    ss_stick_figure starts[SS_STARTS]) {
    // A biped mostly stands along its longest axis, and a quadruped's up lies across its thinnest.
    vec3s ups[2][12] = {{hints->ups[0],
                         {{1, 0, 0}},
                         {{-1, 0, 0}},
                         {{0, 1, 0}},
                         {{0, -1, 0}},
                         hints->ups[1],
                         {{1, 0, 0}},
                         {{-1, 0, 0}},
                         {{0.8F, 0.6F, 0}},
                         {{-0.8F, 0.6F, 0}},
                         {{0.8F, -0.6F, 0}},
                         {{-0.8F, -0.6F, 0}}},
                        {[SUPPORTS] = hints->ups[0],
                         hints->ups[1],
                         {{0, 1, 0}},
                         {{0, -1, 0}},
                         {{1, 0, 0}},
                         {{-1, 0, 0}}}};
    find_supports(balls, ups[1]);
    const vec3s marked = v3_sub(hints->marks[SS_NECK_CHAIN][SS_CHAIN_END],
                                hints->marks[SS_TAIL_CHAIN][SS_CHAIN_ROOT]);
    for (size_t number = 0; number < SS_STARTS; number++) {
        const ss_shape_kind kind =
            hints->kind == SS_ANY_KIND ? SS_BIPED + number / 2 % 2 : hints->kind;
        vec3s up = ups[kind - SS_BIPED][number / 4 % 12];
        if (hints->has_floor && number >= SS_STARTS / 3) up = hints->ups[0];
        if (kind == SS_BIPED && hints->is_marked[SS_NECK_CHAIN][SS_CHAIN_END] &&
            hints->is_marked[SS_TAIL_CHAIN][SS_CHAIN_ROOT])
            up = v3_unit_or(marked, up);
        starts[number] = start_figure(balls, kind, up, number);
    }
}
