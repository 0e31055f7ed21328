#include "play/clip.h"

#include <math.h>
#include <string.h>

// A joint that is scaled to nothing keeps this much, so that its matrix still tells its rotation.
static const double SMALLEST_SCALE = 1e-12;

static size_t width_of(const ss_channel *channel) {
    return channel->property == SS_ROTATION ? 4 : 3;
}

static bool is_within(int32_t first, uint64_t length, size_t size) {
    return first >= 0 && (uint64_t)first + length <= size;
}

static bool is_sound(const ss_clip *clip, const ss_channel *channel) {
    if (channel->property < SS_TRANSLATION || channel->property > SS_SCALE ||
        channel->interpolation < SS_STEP || channel->interpolation > SS_CUBIC ||
        channel->key_count < 1)
        return false;
    const uint64_t keys = (uint64_t)channel->key_count;
    const uint64_t rows = channel->interpolation == SS_CUBIC ? 3 * keys : keys;
    return is_within(channel->joint, 1, clip->joint_count) &&
           is_within(channel->first_time, keys, clip->time_count) &&
           is_within(channel->first_value, rows * width_of(channel), clip->value_count);
}

// The last key that is not after `seconds`, or else the first.
static size_t key_before(const float *times, size_t count, double seconds) {
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(times[middle] <= seconds ? &low : &high) = middle;
    }
    return low;
}

static void make_unit(double q[4]) {
    const double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    for (int i = 0; i < 4; i++)
        q[i] = length > 0 ? q[i] / length : i == 3;
}

// Along the shorter arc. Keys that were stored as integers are only roughly of unit length.
static void slerp(const float *from, const float *to, double share, double out[4]) {
    double a[4] = {from[0], from[1], from[2], from[3]}, b[4] = {to[0], to[1], to[2], to[3]};
    make_unit(a);
    make_unit(b);
    const double cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    const double angle = fmax(acos(fmin(fabs(cosine), 1)), 1e-9);
    const double of_a = sin((1 - share) * angle) / sin(angle);
    const double of_b = (cosine < 0 ? -1 : 1) * sin(share * angle) / sin(angle);
    for (int i = 0; i < 4; i++)
        out[i] = of_a * a[i] + of_b * b[i];
}

// `from` is a key's value. Its outgoing tangent, the next incoming one and the next value follow.
static void hermite(const float *from, size_t width, double t, double span, double *out) {
    const double eased = t * t * (3 - 2 * t), leaving = span * t * (1 - t) * (1 - t),
                 arriving = span * t * t * (t - 1);
    for (size_t i = 0; i < width; i++)
        out[i] = (1 - eased) * from[i] + leaving * from[width + i] +
                 arriving * from[2 * width + i] + eased * from[3 * width + i];
}

static void sample(const ss_clip *clip, const ss_channel *channel, double seconds, double *out) {
    const float *times = clip->times + channel->first_time;
    const size_t count = (size_t)channel->key_count, key = key_before(times, count, seconds);
    const size_t width = width_of(channel);
    const size_t row = channel->interpolation == SS_CUBIC ? 3 * key + 1 : key;
    const float *from = clip->values + channel->first_value + row * width;
    if (channel->interpolation == SS_STEP || key + 1 == count || seconds <= times[key]) {
        for (size_t i = 0; i < width; i++)
            out[i] = from[i];
        return;
    }
    const double span = (double)times[key + 1] - times[key], share = (seconds - times[key]) / span;
    if (channel->interpolation == SS_CUBIC) {
        hermite(from, width, share, span, out);
    } else if (channel->property == SS_ROTATION) {
        slerp(from, from + width, share, out);
    } else {
        for (size_t i = 0; i < width; i++)
            out[i] = (1 - share) * from[i] + share * from[width + i];
    }
}

static ss_affine matrix_of(ss_joint_pose pose) {
    make_unit(pose.rotation);
    const double x = pose.rotation[0], y = pose.rotation[1], z = pose.rotation[2],
                 w = pose.rotation[3];
    ss_affine matrix = {{
        {1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), pose.translation[0]},
        {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), pose.translation[1]},
        {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pose.translation[2]},
    }};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            matrix.rows[i][j] *=
                fabs(pose.scale[j]) > SMALLEST_SCALE ? pose.scale[j] : SMALLEST_SCALE;
    return matrix;
}

static ss_affine product(ss_affine a, ss_affine b) {
    ss_affine result;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            result.rows[i][j] = a.rows[i][0] * b.rows[0][j] + a.rows[i][1] * b.rows[1][j] +
                                a.rows[i][2] * b.rows[2][j] + (j == 3 ? a.rows[i][3] : 0);
    return result;
}

ss_status ss_clip_pose(ss_job *job, const ss_clip *clip, double seconds, ss_affine *transforms) {
    SS_SCRATCH(scratch);
    ss_joint_pose *poses;
    SS_ALLOC(scratch, poses, clip->joint_count);
    memcpy(poses, clip->defaults, clip->joint_count * sizeof *poses);
    for (size_t c = 0; c < clip->channel_count; c++) {
        const ss_channel *channel = &clip->channels[c];
        if (!is_sound(clip, channel))
            return SS_FAIL(job, SS_BAD_INPUT, "channel %zu of the clip is out of range", c);
        ss_joint_pose *pose = &poses[channel->joint];
        double *const properties[] = {pose->translation, pose->rotation, pose->scale};
        sample(clip, channel, seconds, properties[channel->property]);
    }
    for (size_t j = 0; j < clip->joint_count; j++) {
        const int32_t parent = clip->parents[j];
        if (parent != -1 && !is_within(parent, 1, j))
            return SS_FAIL(job, SS_BAD_INPUT, "joint %zu of the clip comes before its parent", j);
        transforms[j] = product(clip->bases[j], matrix_of(poses[j]));
        if (parent >= 0) transforms[j] = product(transforms[parent], transforms[j]);
    }
    for (size_t j = 0; j < clip->joint_count; j++)
        transforms[j] = product(transforms[j], clip->unbind[j]);
    return SS_OK;
}
