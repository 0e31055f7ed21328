#include "play/motion.h"

#include <float.h>
#include <string.h>

// A rigid matrix that went through float32 is this close to one.
static const double RIGID = 2e-6;
// Beyond these, squares of lengths leave float32's range.
static const double LARGEST_SCALE = 1e6, FARTHEST = 1e9;

// Blocks that carry no point of the model further apart than this many spacings move as one. It
// allows for matrices that went through float32.
static const float TOGETHER = 1e-3F;

// cglm has no doubles, and a far model's translations cancel.
typedef struct {
    double at[3][3];
} matrix;

#define EACH_ENTRY                                                                                 \
    for (int i = 0; i < 3; i++)                                                                    \
        for (int j = 0; j < 3; j++)

static matrix cofactors(const matrix *m) {
    matrix result;
    EACH_ENTRY {
        const int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
        result.at[i][j] = m->at[i1][j1] * m->at[i2][j2] - m->at[i1][j2] * m->at[i2][j1];
    }
    return result;
}

static double determinant(const matrix *m) {
    const matrix minors = cofactors(m);
    return m->at[0][0] * minors.at[0][0] + m->at[0][1] * minors.at[0][1] +
           m->at[0][2] * minors.at[0][2];
}

static double norm_of(const matrix *m) {
    double sum = 0;
    EACH_ENTRY sum += m->at[i][j] * m->at[i][j];
    return sqrt(sum);
}

// Newton's iteration with scaling (Higham 1986). A mirror image gives a proper rotation too, and
// leaves the mirroring to the stretch.
static matrix rotation_of(matrix m) {
    const double sign = determinant(&m) < 0 ? -1 : 1;
    EACH_ENTRY m.at[i][j] *= sign;
    double change = 1;
    for (int step = 0; step < 40 && change > 1e-12; step++) {
        const matrix minors = cofactors(&m);
        const double volume = determinant(&m),
                     balance = sqrt(norm_of(&minors) / volume / norm_of(&m));
        change = 0;
        EACH_ENTRY {
            const double next = (balance * m.at[i][j] + minors.at[i][j] / (balance * volume)) / 2;
            change += glm_pow2((float)(next - m.at[i][j]));
            m.at[i][j] = next;
        }
    }
    return m;
}

// The eigenvalue of a symmetric matrix that is furthest from zero, in size.
static double largest_stretch(matrix m) {
    const double mean = (m.at[0][0] + m.at[1][1] + m.at[2][2]) / 3;
    for (int i = 0; i < 3; i++)
        m.at[i][i] -= mean;
    const double spread = norm_of(&m) / sqrt(6);
    if (spread <= 1e-9 * fabs(mean)) return fabs(mean);
    const double cosine = copysign(1, mean) * determinant(&m) / (2 * spread * spread * spread);
    return fabs(mean) + 2 * spread * cos(acos(fmax(-1, fmin(1, cosine))) / 3);
}

static matrix linear_part(const ss_transform *transform) {
    matrix linear;
    EACH_ENTRY linear.at[i][j] = transform->rows[i][j];
    return linear;
}

double ss_largest_stretch(const ss_transform *transform) {
    matrix square = {0};
    for (int k = 0; k < 3; k++)
        EACH_ENTRY square.at[i][j] += transform->rows[k][i] * transform->rows[k][j];
    return sqrt(largest_stretch(square));
}

ss_soundness ss_survey_transforms(const ss_transform *transforms, size_t count) {
    ss_soundness least = {INFINITY, INFINITY};
    for (const ss_transform *own = transforms; own < transforms + count; own++) {
        const matrix linear = linear_part(own);
        const double size = norm_of(&linear);
        bool is_plain = size > 0 && size <= LARGEST_SCALE && fabs(own->rows[3][3] - 1) < RIGID;
        for (int k = 0; k < 3; k++)
            is_plain &= fabs(own->rows[k][3]) <= FLT_MAX && fabs(own->rows[3][k]) < RIGID;
        if (!is_plain) return (ss_soundness){0};
        const double roundness = fabs(determinant(&linear)) / size / size / size;
        if (size < least.size) least.size = size;
        if (roundness < least.roundness) least.roundness = roundness;
    }
    return least;
}

// Fills all but the translations. Returns whether the block is stretched.
static bool split_linear(const matrix *linear, ss_motion *motion) {
    const matrix rotation = rotation_of(*linear), minors = cofactors(linear);
    const double volume = determinant(linear);
    matrix stretch = {0};
    mat3s columns;
    bool stretched = false;
    EACH_ENTRY {
        for (int k = 0; k < 3; k++)
            stretch.at[i][j] += rotation.at[k][i] * linear->at[k][j];
        stretched |= fabs(stretch.at[i][j] - (i == j)) > RIGID;
        columns.raw[j][i] = (float)rotation.at[i][j];
    }
    const double scale = stretched ? largest_stretch(stretch) : 1;
    *motion = (ss_motion){.scale = (float)scale, .handedness = volume < 0 ? -1 : 1};
    memcpy(&motion->rotation, glms_mat3_quat(columns).raw, sizeof motion->rotation);
    EACH_ENTRY {
        motion->stretch[i].raw[j] = (float)(stretched ? stretch.at[i][j] : i == j);
        motion->normals[i].raw[j] = (float)(minors.at[i][j] / volume * scale);
    }
    return stretched;
}

static double posed_coordinate(const ss_transform *transform, int axis, const double point[3]) {
    const double *row = transform->rows[axis];
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
}

static ss_placement placement_of(const ss_transform *transform, const ss_motion *motion,
                                 const double centre[3]) {
    ss_placement placement = {.keeps_shape = true};
    const double even = motion->scale * motion->handedness;
    EACH_ENTRY {
        placement.rows[i].raw[j] = (float)transform->rows[i][j];
        placement.keeps_shape &= fabs(motion->stretch[i].raw[j] / even - (i == j)) <= RIGID;
    }
    for (int i = 0; i < 3; i++)
        placement.rows[i].w = (float)posed_coordinate(transform, i, centre);
    return placement;
}

// Each block is stretched about its own centre, and the centres by the mean stretch. Then neither
// the model's origin nor a scale that all blocks share changes the shape of a gap.
static bool place_block(const ss_plan *plan, const ss_split_pose *pose, const matrix *mean_stretch,
                        const ss_transform *transform, size_t block) {
    ss_motion *motion = &pose->motions[block];
    const vec3s centre = ss_to_plan(plan, plan->model.centers[block]);
    double in_model[3], pivot[3] = {0};
    EACH_ENTRY pivot[i] += mean_stretch->at[i][j] * centre.raw[j];
    for (int i = 0; i < 3; i++)
        in_model[i] = plan->centre.raw[i] + plan->unit * centre.raw[i];
    const vec3s turned =
        ss_rotate(motion->rotation, (vec3s){{(float)pivot[0], (float)pivot[1], (float)pivot[2]}});
    vec3s half_move;
    for (int i = 0; i < 3; i++) {
        const double posed =
            (posed_coordinate(transform, i, in_model) - pose->shift.raw[i]) / plan->unit;
        if (!(fabs(posed) < FARTHEST * fmax(1, motion->scale))) return false;
        half_move.raw[i] = (float)(posed - turned.raw[i]) / 2;
        motion->stretch[i].w = (float)pivot[i] - v3_dot(glms_vec3(motion->stretch[i]), centre);
    }
    motion->dual = ss_dual_of(motion->rotation, half_move);
    return true;
}

// The links to a block that has shrunk to nothing keep their length, and discs as small as the
// block's would take any budget to fill them.
static void set_soft_scales(const ss_plan *plan, ss_motion *motions) {
    const size_t count = plan->model.block_count;
    float largest = 0;
    for (size_t block = 0; block < count; block++)
        largest = glm_max(largest, motions[block].scale);
    const float least = plan->model.link_count ? glm_min(largest / 16, 1) : 0;
    for (size_t block = 0; block < count; block++)
        motions[block].soft_scale = glm_max(motions[block].scale, least);
}

ss_status ss_split_transforms(ss_job *job, const ss_plan *plan, const ss_transform *transforms,
                              ss_split_pose *pose) {
    const size_t count = plan->model.block_count;
    const double centre[3] = {plan->centre.x, plan->centre.y, plan->centre.z};
    double shift[3] = {0};
    matrix mean_stretch = {0};
    pose->stretched = false;
    for (size_t turn = 0; turn < count; turn++) {
        const uint32_t block = plan->tree_order[turn], parent = plan->parents[block];
        const matrix linear = linear_part(&transforms[block]), minors = cofactors(&linear);
        const double size = norm_of(&linear);
        if (!(fabs(determinant(&linear)) > 1e-7 * size * norm_of(&minors)) ||
            !(size * LARGEST_SCALE > 1))
            return SS_FAIL(job, SS_BAD_INPUT,
                           "transforms[%u] is singular: it flattens its block; use a small scale "
                           "instead of zero",
                           block);
        if (size > LARGEST_SCALE)
            return SS_FAIL(job, SS_PAST_LIMIT,
                           "transforms[%u] scales its block past the limit of a million times",
                           block);
        ss_motion *motion = &pose->motions[block];
        pose->stretched |= split_linear(&linear, motion);
        pose->placements[block] = placement_of(&transforms[block], motion, centre);
        if (parent != SS_NONE &&
            glms_vec4_dot(motion->rotation, pose->motions[parent].rotation) < 0)
            motion->rotation = glms_vec4_negate(motion->rotation);
        EACH_ENTRY mean_stretch.at[i][j] += motion->stretch[i].raw[j];
        for (int i = 0; i < 3; i++)
            shift[i] += posed_coordinate(&transforms[block], i, centre);
    }
    pose->only_bulged = !pose->stretched;
    set_soft_scales(plan, pose->motions);
    EACH_ENTRY mean_stretch.at[i][j] /= (double)count;
    for (int i = 0; i < 3; i++)
        pose->shift.raw[i] = (float)(shift[i] / (double)count);
    for (size_t block = 0; block < count; block++)
        if (!place_block(plan, pose, &mean_stretch, &transforms[block], block))
            return SS_FAIL(job, SS_PAST_LIMIT,
                           "transforms[%zu] moves its block past the limit of a billion spacings "
                           "from the others",
                           block);
    return SS_OK;
}

bool ss_move_as_one(const ss_plan *plan, const ss_split_pose *pose, const uint32_t *blocks,
                    size_t count) {
    if (count == 0 || !pose->placements[blocks[0]].keeps_shape) return false;
    const ss_placement *first = &pose->placements[blocks[0]];
    const float allowed = TOGETHER * (float)plan->model.spacing * pose->motions[blocks[0]].scale;
    for (size_t k = 1; k < count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            const vec4s apart =
                glms_vec4_sub(pose->placements[blocks[k]].rows[axis], first->rows[axis]);
            if (!(glms_vec3_norm_one(glms_vec3(apart)) * plan->reach + fabsf(apart.w) <= allowed))
                return false;
        }
    }
    return true;
}
