// Blended rotations and Poisson stitching (Weber, Sorkine, Lipman and Gotsman, "Context-Aware
// Skeletal Shape Deformation", 2007), with the rotations refitted a fixed number of times.
#include "play/elastic.h"

#include "base/parallel.h"

#include <stdatomic.h>

enum { REFITS = 2, RODS_PER_RANGE = 8 };
// A refit turns a slice by less than this, in radians.
static const float WIDEST_TURN = 1;
// A slice that keeps less of its length bulges no further.
static const float FLATTEST = 0.66F;
// Less bulge is none, since it would not show, and takes slower kernels.
static const float LEAST_BULGE = 0.015F;

typedef struct {
    vec4s rotation; // of unit length
    vec3s place;
    vec4s stretch[3];
    float scale;
    vec3s arms[2], turned_arms[2]; // to the centres of the couplings before and after, stretched
} posed_slice;

typedef struct {
    const ss_plan *plan;
    const ss_split_pose *pose;
    atomic_bool has_bulged;
} solver;

static bool can_be_measured(const ss_model *model, size_t blocks, const vec3s *slopes) {
    const size_t soft = model->soft_count;
    return soft <= model->surfel_count &&
           ss_all_below(model->weight_blocks, SS_WEIGHTS * soft, blocks) &&
           (slopes ||
            (model->chords && ss_all_below(model->chords, 4 * soft, model->surfel_count)));
}

ss_status ss_plan_elastic(ss_job *job, ss_arena *arena, const vec3s *slopes, ss_plan *plan) {
    const ss_model *measured = plan->model.elastic;
    plan->model.elastic = NULL;
    if (!measured) return SS_OK;
    if (!can_be_measured(measured, plan->model.block_count, slopes)) return ss_damaged_model(job);
    const ss_elastic_source source = {measured, slopes, plan->centre, (float)plan->unit};
    SS_TRY(ss_rods_build(job, arena, &source, &plan->elastic));
    plan->motion_count += SS_GAP_MODES * plan->elastic.gaps.count;
    SS_ALLOC(arena, plan->is_flipped, plan->model.block_count);
    return SS_OK;
}

static ss_float4 lanes_of(vec3s v) {
    return (ss_float4){v.x, v.y, v.z, 0};
}

static vec3s vector_of(ss_float4 v) {
    return (vec3s){{v[0], v[1], v[2]}};
}

static vec4s conjugate(vec4s q) {
    return (vec4s){{-q.x, -q.y, -q.z, q.w}};
}

static vec4s product(vec4s first, vec4s second) {
    const vec3s a = glms_vec3(first), b = glms_vec3(second);
    return glms_vec4(v3_madd(v3_madd(v3_cross(a, b), b, first.w), a, second.w),
                     first.w * second.w - v3_dot(a, b));
}

static ss_motion blend_of(const ss_motion ends[2], float share) {
    ss_motion sum = {.rotation = glms_vec4_lerp(ends[0].rotation, ends[1].rotation, share),
                     .dual = glms_vec4_lerp(ends[0].dual, ends[1].dual, share),
                     .scale = glm_lerp(ends[0].soft_scale, ends[1].soft_scale, share)};
    for (int row = 0; row < 3; row++)
        sum.stretch[row] = glms_vec4_lerp(ends[0].stretch[row], ends[1].stretch[row], share);
    return sum;
}

static void set_rotation(posed_slice *slice, vec4s rotation) {
    slice->rotation = glms_vec4_scale(rotation, 1 / glms_vec4_norm(rotation));
    for (int side = 0; side < 2; side++)
        slice->turned_arms[side] = ss_rotate(slice->rotation, slice->arms[side]);
}

static void start_slices(const ss_rod *rod, const ss_motion ends[2], posed_slice *slices) {
    for (int k = 0; k < SS_SLICES; k++) {
        const ss_slice *own = &rod->slices[k];
        const ss_motion blend = blend_of(ends, own->share);
        slices[k] = (posed_slice){.place = ss_moved(&blend, own->centre), .scale = blend.scale};
        memcpy(slices[k].stretch, blend.stretch, sizeof blend.stretch);
        for (int side = k == 0; side < 1 + (k < SS_COUPLINGS); side++) {
            const vec3s arm = v3_sub(rod->couplings[k + side - 1].centre, own->centre);
            slices[k].arms[side] = ss_stretched(blend.stretch, arm, 0);
        }
        set_rotation(&slices[k], blend.rotation);
    }
}

// From the centre of the coupling after a slice, as that slice has it, to where the next has it.
static vec3s parting_after(const posed_slice *slice) {
    return v3_add(v3_sub(slice[1].place, slice->place),
                  v3_sub(slice[1].turned_arms[0], slice->turned_arms[1]));
}

// Poisson's equation gives the places that best fit the rotations.
static void stitch(const ss_rod *rod, posed_slice *slices) {
    ss_float4 forces[SS_SLICES] = {0};
    for (int k = 0; k < SS_COUPLINGS; k++) {
        const ss_float4 force = lanes_of(parting_after(&slices[k])) * rod->couplings[k].stiffness;
        forces[k] += force, forces[k + 1] -= force;
    }
    ss_tridiagonal_solve(&rod->placing, forces);
    for (int k = 1; k < SS_COUPLINGS; k++)
        slices[k].place = v3_add(slices[k].place, vector_of(forces[k]));
}

// Of a pull on the end of an arm. Tension would make a step overshoot, and so is taken out.
static vec3s torque_of(vec3s arm, vec3s pull) {
    const float rest = 4 * v3_length2(arm), taut = v3_length2(v3_madd(pull, arm, 2));
    return v3_scale(v3_cross(arm, pull), taut > rest ? sqrtf(rest / taut) : 1);
}

// Turns the slices against shear, as far as their stiffness in bending lets them.
static void refit(const ss_rod *rod, posed_slice *slices) {
    vec3s shear[SS_SLICES] = {0}, bending[SS_COUPLINGS];
    for (int k = 0; k < SS_COUPLINGS; k++) {
        const ss_coupling *own = &rod->couplings[k];
        const vec3s parting = parting_after(&slices[k]);
        const vec4s turn = product(conjugate(slices[k].rotation), slices[k + 1].rotation);
        bending[k] = glms_mat3_mulv(own->inertia, v3_scale(glms_vec3(turn), 2));
        shear[k] = v3_madd(shear[k], torque_of(slices[k].turned_arms[1], parting), own->stiffness);
        shear[k + 1] = v3_scale(torque_of(slices[k + 1].turned_arms[0], glms_vec3_negate(parting)),
                                own->stiffness);
    }
    ss_float4 torques[SS_SLICES];
    const mat3s to_axes = glms_mat3_transpose(rod->axes);
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const vec3s own = v3_madd(v3_sub(bending[k], bending[k - 1]),
                                  ss_rotate(conjugate(slices[k].rotation), shear[k]),
                                  1 / glm_pow2(slices[k].scale));
        torques[k] = lanes_of(glms_mat3_mulv(to_axes, own));
    }
    ss_tridiagonal_solve(&rod->turning, torques);
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const vec3s turn = glms_mat3_mulv(rod->axes, vector_of(torques[k]));
        const float w = 2 * sqrtf(1 + v3_length2(turn) / glm_pow2(WIDEST_TURN));
        set_rotation(&slices[k], product(slices[k].rotation, glms_vec4(turn, w)));
    }
}

// Shear must fade toward a rim, or it would crease it, but a squeeze need not. So the slices slide
// along a slender rod until they share that evenly.
static void spread_squeeze(const ss_rod *rod, posed_slice *slices) {
    float change = 0, share = 0;
    for (int k = 0; k < SS_COUPLINGS; k++) {
        const vec3s along = v3_unit(v3_sub(slices[k].turned_arms[1], slices[k + 1].turned_arms[0]));
        change += v3_dot(parting_after(&slices[k]), along);
    }
    for (int k = 1; k < SS_COUPLINGS && change < 0; k++) {
        const vec3s along = v3_unit(v3_sub(slices[k].turned_arms[1], slices[k].turned_arms[0]));
        share += 1 / rod->couplings[k - 1].stiffness;
        slices[k].place =
            v3_madd(slices[k].place, along,
                    change * glm_pow2(rod->slenderness) * ((float)k / SS_COUPLINGS - share));
    }
}

// A slice that is pressed shorter keeps its volume by growing wider. A pulled one stays as wide.
static bool bulge(const ss_rod *rod, posed_slice *slices) {
    // A block that has grown makes the slices near it longer, which is no squeeze.
    const float first = slices[0].scale, last = slices[SS_COUPLINGS].scale;
    const float alike = glm_pow2(glm_min(first, last) / glm_max(first, last));
    bool has_bulged = false;
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const ss_slice *own = &rod->slices[k];
        posed_slice *posed = &slices[k];
        const float gain =
            rod->couplings[k].stiffness * v3_dot(posed->turned_arms[1], parting_after(posed)) -
            rod->couplings[k - 1].stiffness *
                v3_dot(posed->turned_arms[0], parting_after(posed - 1));
        const float length = 1 + 2 * gain / (own->length2 * glm_pow2(posed->scale));
        const float growth = alike * (1 / sqrtf(fmaxf(length, FLATTEST)) - 1) - LEAST_BULGE;
        for (int row = 0; row < 3 && growth > 0; row++) {
            const vec3s more = glms_mat3_mulv(own->bulge, glms_vec3(posed->stretch[row]));
            posed->stretch[row] = ss_v4_madd(posed->stretch[row],
                                             glms_vec4(more, -v3_dot(more, own->centre)), growth);
            has_bulged = true;
        }
    }
    return has_bulged;
}

// Fits the modes' rotations, and gives the slices those, so that their places can make up for what
// the fit loses. `lengths` are those of the rotations as the surfels' blend has them.
static void fit_rotations(const ss_rods *all, const ss_motion *blends, posed_slice *slices,
                          ss_motion *modes, float *lengths) {
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const vec4s excess = glms_vec4_sub(slices[k].rotation, blends[k].rotation);
        for (int mode = 0; mode < SS_GAP_MODES; mode++)
            modes[mode].rotation = ss_v4_madd(modes[mode].rotation, excess, all->fit[k].raw[mode]);
    }
    for (int k = 1; k < SS_COUPLINGS; k++) {
        vec4s rotation = blends[k].rotation;
        for (int mode = 0; mode < SS_GAP_MODES; mode++)
            rotation = ss_v4_madd(rotation, modes[mode].rotation, all->mode_weights[k].raw[mode]);
        lengths[k] = glms_vec4_norm(rotation);
        set_rotation(&slices[k], rotation);
    }
}

static void fit_stretches(const ss_rods *all, const ss_motion *blends, const posed_slice *slices,
                          ss_motion *modes) {
    for (int row = 0; row < 3; row++) {
        for (int k = 1; k < SS_COUPLINGS; k++) {
            const vec4s excess = glms_vec4_sub(slices[k].stretch[row], blends[k].stretch[row]);
            for (int mode = 0; mode < SS_GAP_MODES; mode++)
                modes[mode].stretch[row] =
                    ss_v4_madd(modes[mode].stretch[row], excess, all->fit[k].raw[mode]);
        }
    }
}

static void solve_rod(solver *task, const ss_rod *rod, const ss_motion ends[2], ss_motion *modes) {
    const ss_rods *all = &task->plan->elastic;
    posed_slice slices[SS_SLICES];
    ss_motion blends[SS_SLICES];
    float lengths[SS_SLICES];
    for (int k = 1; k < SS_COUPLINGS; k++)
        blends[k] = blend_of(ends, all->weights[k]);
    start_slices(rod, ends, slices);
    for (int round = 0; round < REFITS; round++) {
        stitch(rod, slices);
        refit(rod, slices);
    }
    fit_rotations(all, blends, slices, modes, lengths);
    stitch(rod, slices);
    spread_squeeze(rod, slices);
    const bool has_bulged = bulge(rod, slices);
    if (has_bulged) task->has_bulged = true;
    fit_stretches(all, blends, slices, modes);
    for (int k = 1; k < SS_COUPLINGS; k++) {
        const posed_slice *own = &slices[k];
        const vec3s centre = ss_stretched(own->stretch, rod->slices[k].centre, 1);
        const vec3s move = v3_sub(own->place, ss_rotate(own->rotation, centre));
        const vec4s excess = glms_vec4_sub(
            ss_dual_of(own->rotation, v3_scale(move, lengths[k] / 2)), blends[k].dual);
        for (int mode = 0; mode < SS_GAP_MODES; mode++) {
            modes[mode].dual = ss_v4_madd(modes[mode].dual, excess, all->fit[k].raw[mode]);
            modes[mode].bulges = has_bulged;
        }
    }
}

static void solve_rods(void *context, size_t begin, size_t end) {
    // Blocks whose signs were chosen along other gaps can be nearly a full turn apart.
    const float OPPOSITE = -0.9F;
    solver *task = context;
    const ss_split_pose *pose = task->pose;
    for (size_t gap = begin; gap < end; gap++) {
        const ss_rod *rod = &task->plan->elastic.rods[gap];
        const size_t first = task->plan->model.block_count + SS_GAP_MODES * gap;
        const bool is_still = ss_move_as_one(task->plan, pose, rod->blocks, 2);
        for (size_t mode = first; mode < first + SS_GAP_MODES; mode++) {
            pose->motions[mode] = (ss_motion){0};
            pose->placements[mode] = pose->placements[rod->blocks[0]];
        }
        const ss_motion ends[] = {pose->motions[rod->blocks[0]], pose->motions[rod->blocks[1]]};
        if (!is_still && glms_vec4_dot(ends[0].rotation, ends[1].rotation) > OPPOSITE)
            solve_rod(task, rod, ends, &pose->motions[first]);
    }
}

// Two rotations do not say which way round a rod has bent from one to the other, but its ends do:
// an arc of over a half turn leaves them where the shorter arc never would.
static bool bends_the_long_way(const ss_rod *rod, const ss_motion *motions) {
    const float LEAST_TURN = glm_rad(120), SLENDER = 0.7F;
    const ss_motion *from = &motions[rod->blocks[0]], *to = &motions[rod->blocks[1]];
    const vec4s turn = product(conjugate(from->rotation), to->rotation);
    const float half = acosf(glm_clamp(turn.w, -1, 1));
    if (2 * half < LEAST_TURN || rod->slenderness < SLENDER) return false;
    const vec3s start = rod->slices[0].centre, end = rod->slices[SS_COUPLINGS].centre;
    const vec3s axis = v3_unit(glms_vec3(turn)),
                chord = ss_stretched(from->stretch, v3_sub(end, start), 0),
                across = v3_reject(chord, axis);
    const vec3s middle = v3_madd(v3_scale(across, cosf(half)), v3_cross(axis, across), sinf(half));
    const vec3s posed =
        ss_rotate(conjugate(from->rotation), v3_sub(ss_moved(to, end), ss_moved(from, start)));
    const vec3s off_axis = v3_sub(posed, v3_sub(chord, across));
    const float from_short = v3_distance(off_axis, v3_scale(middle, sinf(half) / half)),
                from_long = v3_distance(off_axis, v3_scale(middle, sinf(half) / (half - GLM_PIf)));
    return from_long < from_short / 2 && v3_length(across) > v3_length(chord) / 2;
}

// Down the tree of blocks, as ss_split_transforms chose the signs.
static void choose_ways(const ss_plan *plan, ss_motion *motions) {
    for (size_t turn = 0; turn < plan->model.block_count; turn++) {
        const uint32_t block = plan->tree_order[turn], parent = plan->parents[block];
        const uint32_t gap = ss_gap_between(&plan->elastic.gaps, block, parent);
        plan->is_flipped[block] =
            (parent != SS_NONE && plan->is_flipped[parent]) !=
            (gap != SS_NONE && bends_the_long_way(&plan->elastic.rods[gap], motions));
    }
    for (size_t block = 0; block < plan->model.block_count; block++) {
        if (!plan->is_flipped[block]) continue;
        motions[block].rotation = glms_vec4_negate(motions[block].rotation);
        motions[block].dual = glms_vec4_negate(motions[block].dual);
    }
}

void ss_pose_modes(const ss_plan *plan, ss_split_pose *pose) {
    if (!plan->elastic.gaps.count) return;
    choose_ways(plan, pose->motions);
    solver task = {.plan = plan, .pose = pose};
    ss_parallel_for(plan->elastic.gaps.count, RODS_PER_RANGE, solve_rods, &task);
    pose->stretched |= task.has_bulged;
}
