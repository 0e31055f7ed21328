#include "kinematics/retarget_steps.h"

#include "base/parallel.h"

// The arm swings as a whole, so the elbow keeps its bend.
static const float MOST_SWING = 7.5F * GLM_PIf / 180;
// A point this near to the spine, in radii, has no clear way out, and is pushed less.
static const float CORE = 0.3F;
// Swings are averaged over this many seconds each way, so that an arm does not bounce off.
static const float SMOOTHING = 0.2F, MOST_SMOOTHED = 100;
enum { PROBES = 3 };

static vec3s in_ball(const ss_ellipsoid *ellipsoid, vec3s at_rest) {
    const vec3s lever = v3_sub(at_rest, ellipsoid->center), *axes = ellipsoid->axes;
    return (vec3s){{v3_dot(axes[0], lever), v3_dot(axes[1], lever), v3_dot(axes[2], lever)}};
}

// The way out of an ellipsoid for a point, straight away from the spine. A point that is inside it
// at rest, as on an arm that hangs against the body, need come out no further than that.
static vec3s way_out(const ss_target *target, const ss_posture *posture,
                     const ss_ellipsoid *ellipsoid, vec3s point, vec3s at_rest) {
    const int32_t joint = ellipsoid->joint;
    const vec3s lever =
        q_rotate(q_inverse(posture->turns[joint]), v3_sub(point, posture->places[joint]));
    const vec3s inside = in_ball(ellipsoid, v3_add(target->rest[joint], lever));
    const float radius2 = glm_min(v3_length2(in_ball(ellipsoid, at_rest)), 1) - glm_pow2(inside.y);
    const float aside = hypotf(inside.x, inside.z), depth = sqrtf(fmaxf(radius2, 0)) - aside;
    if (!(depth > 0)) return (vec3s){0};
    vec3s way = {0};
    for (int k = 0; k < 3; k += 2)
        way = v3_madd(way, ellipsoid->axes[k], inside.raw[k] / v3_length2(ellipsoid->axes[k]));
    return q_rotate(posture->turns[joint], v3_scale(way, depth / fmaxf(aside, CORE)));
}

static vec3s swing_out(const ss_target *target, const ss_posture *posture, ss_limb_joints arm) {
    vec3s swing = {0};
    float largest = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        const vec3s at_rest = glms_vec3_lerp(target->rest[arm.lower], target->rest[arm.end],
                                             (float)probe / (PROBES - 1));
        const vec3s point = ss_carried(target, posture, arm.lower, at_rest);
        const vec3s lever = v3_sub(point, posture->places[arm.upper]);
        for (size_t k = 0; k < target->trunk_count; k++) {
            const vec3s way = way_out(target, posture, &target->trunk[k], point, at_rest);
            if (v3_length2(way) == 0) continue;
            const vec3s arc = v3_arc(lever, v3_add(lever, way));
            swing = v3_add(swing, arc);
            largest = fmaxf(largest, v3_length(arc));
        }
    }
    return v3_scale(v3_unit(swing), fminf(fminf(largest, v3_length(swing)), MOST_SWING));
}

void ss_find_swings(const ss_retargeting *work, size_t frame) {
    const ss_target *target = work->target;
    const ss_posture posture = ss_posture_at(work, frame);
    for (size_t arm = target->foot_count; arm < target->limb_count; arm++)
        work->swings[frame * target->limb_count + arm] =
            swing_out(target, &posture, target->limbs[arm]);
}

void ss_swing_arms(const ss_retargeting *work, size_t frame) {
    const ss_target *target = work->target;
    const ss_posture posture = ss_posture_at(work, frame);
    const size_t reach = (size_t)fminf(SMOOTHING * work->source->fps, MOST_SMOOTHED);
    const size_t end = ss_least(frame + reach + 1, work->source->frame_count);
    for (size_t arm = target->foot_count; arm < target->limb_count; arm++) {
        vec3s sum = {0};
        float total = 0;
        for (size_t other = frame - ss_least(frame, reach); other < end; other++) {
            const float weight =
                (float)(reach + 1 - (other > frame ? other - frame : frame - other));
            sum = v3_madd(sum, work->swings[other * target->limb_count + arm], weight);
            total += weight;
        }
        ss_turn_branch(&posture, target->limbs[arm].upper, q_exp(v3_scale(sum, 1 / total)));
    }
}
