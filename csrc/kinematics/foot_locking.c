// A planted foot rolls without slipping: the part of the sole that bears it stays where it is.
#include "kinematics/retarget_steps.h"

// The height above the lowest point, and the speed a second, at which a point counts much less.
static const float BEARING_HEIGHT = 0.012F, BEARING_SPEED = 0.02F;
// A foot is held more and more over this many seconds before it lands, and below this height.
static const float EASING_TIME = 0.12F, EASING_HEIGHT = 0.03F;

// How far the copied pose drags the foot over the floor between a frame and the one before.
static vec3s slip(const ss_retargeting *work, size_t foot, size_t frame) {
    const ss_target *target = work->target;
    const ss_source_motion *source = work->source;
    const ss_posture before = ss_posture_at(work, frame - 1), now = ss_posture_at(work, frame);
    const int32_t ankle = target->limbs[foot].end;
    const vec3s *track = source->places + frame * source->track_count + target->drives[ankle].from;
    // With its ankle moving as the source's does, the stillest point is the one that it pivots on.
    const vec3s ankle_error = v3_sub(v3_sub(now.places[ankle], before.places[ankle]),
                                     v3_sub(*track, *(track - source->track_count)));
    const float lowest = ss_sole_height(target, &now, foot);
    vec3s sum = {0};
    float total = 0;
    for (int k = 0; k < SS_SOLE_POINTS; k++) {
        const ss_sole_point point = target->soles[foot * SS_SOLE_POINTS + (size_t)k];
        const vec3s place = ss_carried(target, &now, point.joint, point.place);
        const vec3s move = v3_sub(place, ss_carried(target, &before, point.joint, point.place));
        const float speed = v3_distance(move, ankle_error) * source->fps;
        const float weight =
            expf((lowest - place.y) / BEARING_HEIGHT) / (1 + glm_pow2(speed / BEARING_SPEED));
        sum = v3_madd(sum, move, weight);
        total += weight;
    }
    return total > 0 ? (vec3s){{sum.x / total, 0, sum.z / total}} : (vec3s){0};
}

// Of one contact. It is put where the copied pose has it on average.
static void lock(const ss_retargeting *work, size_t foot, size_t begin, size_t end) {
    const size_t feet = work->target->foot_count;
    vec3s offset = {0}, mean = {0};
    for (size_t frame = begin; frame < end; frame++) {
        if (frame > begin) offset = v3_sub(offset, slip(work, foot, frame));
        work->offsets[frame * feet + foot] = offset;
        mean = v3_madd(mean, offset, 1 / (float)(end - begin));
    }
    for (size_t frame = begin; frame < end; frame++) {
        const ss_posture posture = ss_posture_at(work, frame);
        vec3s *own = &work->offsets[frame * feet + foot];
        *own = v3_sub(*own, mean);
        own->y = -ss_sole_height(work->target, &posture, foot);
        work->holds[frame * feet + foot] = 1;
    }
}

// Eases from one contact's last offset to the next one's first, and keeps above the floor.
static void bridge(const ss_retargeting *work, size_t foot, size_t begin, size_t end) {
    const size_t feet = work->target->foot_count;
    const bool lifts = begin > 0, lands = end < work->source->frame_count;
    vec3s first = lifts ? work->offsets[(begin - 1) * feet + foot] : (vec3s){0};
    const vec3s last = lands ? work->offsets[end * feet + foot] : first;
    if (!lifts) first = last;
    for (size_t frame = begin; frame < end; frame++) {
        const float since = (float)(frame - begin + 1), until = (float)(end - frame);
        vec3s offset = glms_vec3_lerp(first, last, glm_smooth(since / (since + until)));
        const ss_posture posture = ss_posture_at(work, frame);
        const float height = ss_sole_height(work->target, &posture, foot) + offset.y;
        offset.y -= fminf(height, 0);
        const float frames = fminf(lifts ? since : INFINITY, lands ? until : INFINITY);
        const float away = fminf(frames / work->source->fps / EASING_TIME, height / EASING_HEIGHT);
        work->offsets[frame * feet + foot] = offset;
        work->holds[frame * feet + foot] = 1 - glm_smooth(glm_clamp_zo(away));
    }
}

void ss_lock_foot(const ss_retargeting *work, size_t foot) {
    const size_t feet = work->target->foot_count, count = work->source->frame_count;
    const uint8_t *contacts = work->source->contacts;
    for (int planted = 1; planted >= 0; planted--)
        for (size_t begin = 0, end = 0; begin < count; begin = end) {
            const bool is_planted = contacts[begin * feet + foot];
            while (end < count && (bool)contacts[end * feet + foot] == is_planted)
                end++;
            if (is_planted == planted) (planted ? lock : bridge)(work, foot, begin, end);
        }
}
