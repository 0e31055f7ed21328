// Displaces the control points, and fits their deformation gradients.
#include "play/warp.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "geometry/kdtree.h"

enum { GRAIN = 1024, NEAREST = 9, POLAR_STEPS = 4 };
// A rider is in its triangle up to this many spacings from it.
static const float SEATED = 0.02F;
// These keep the kernels' powers of lengths within float32.
static const float FARTHEST = 1e9F, STEEPEST = 1e3F;

static bool is_sound(const ss_model *model) {
    const ss_warp *warp = &model->warp;
    const size_t count = warp->point_count;
    bool sound = count < INT32_MAX && warp->face_count < INT32_MAX / 6 && ss_warp_is_sound(model) &&
                 ss_all_below(warp->rows, warp->entry_count, count) &&
                 ss_all_below(warp->starts, warp->target_count + 1, warp->entry_count + 1) &&
                 (!warp->carrier_rows ||
                  ss_all_below(warp->carrier_rows, model->carrier.table.point_count, count));
    for (size_t point = 0; point < count; point++)
        sound &= glms_vec3_isvalid(warp->points[point]);
    return sound;
}

static ss_status list_frames(ss_arena *arena, const bool *is_turned, ss_warper *warper) {
    const ss_model *model = &warper->plan->model;
    const ss_warp *warp = &model->warp;
    for (size_t node = 0; node < model->soft_count; node++) {
        if (!ss_rides_warp(warper, node)) continue;
        warper->has_riders[node / warper->run_nodes] = true;
        warper->is_framed[node] = !is_turned || is_turned[node] || warp->is_smooth ||
                                  v3_length(ss_warp_offset(model, node)) > SEATED * model->spacing;
        for (int k = 0; k < 3 && warper->is_framed[node]; k++)
            warper->frame_of[ss_warp_corners(warper, node)[k]] = 1;
    }
    for (size_t point = 0; point < warp->point_count; point++)
        warper->frame_of[point] =
            warper->frame_of[point] ? (uint32_t)warper->frame_count++ : SS_NONE;
    SS_ALLOC(arena, warper->fits, warper->frame_count);
    SS_ALLOC(arena, warper->frames, warper->frame_count);
    for (uint32_t point = 0; point < warp->point_count; point++)
        if (warper->frame_of[point] != SS_NONE) warper->fits[warper->frame_of[point]].point = point;
    return SS_OK;
}

// A neighbour across an inner edge ends one face's fan and starts the next, and is listed once.
static ss_status join_by_faces(ss_arena *arena, ss_warper *warper) {
    SS_SCRATCH(scratch);
    const ss_warp *warp = &warper->plan->model.warp;
    uint32_t *frames, *last_frames;
    ss_buckets corners;
    SS_ALLOC(scratch, frames, 3 * warp->face_count);
    SS_ALLOC(scratch, last_frames, warp->point_count);
    for (size_t corner = 0; corner < 3 * warp->face_count; corner++)
        frames[corner] = warper->frame_of[warp->faces[corner]];
    SS_TRY(ss_counting_sort(scratch, frames, 3 * warp->face_count, warper->frame_count, &corners));
    SS_ALLOC(arena, warper->neighbors, 2 * (size_t)corners.starts[warper->frame_count]);
    uint32_t count = 0;
    for (uint32_t frame = 0; frame < warper->frame_count; frame++) {
        for (size_t k = 2 * (size_t)corners.starts[frame];
             k < 2 * (size_t)corners.starts[frame + 1]; k++) {
            const size_t corner = corners.members[k / 2];
            const uint32_t other = warp->faces[corner / 3 * 3 + (corner + 1 + k % 2) % 3];
            if (last_frames[other] != frame + 1) warper->neighbors[count++] = other;
            last_frames[other] = frame + 1;
        }
        warper->starts[frame + 1] = count;
    }
    return SS_OK;
}

static ss_status join_nearest(ss_job *job, ss_arena *arena, ss_warper *warper) {
    SS_SCRATCH(scratch);
    const ss_warp *warp = &warper->plan->model.warp;
    const size_t count = warper->frame_count, each = ss_least(NEAREST, warp->point_count);
    if (count > UINT32_MAX / NEAREST) return ss_damaged_model(job);
    ss_kdtree tree;
    vec3s *queries;
    float *distances;
    SS_ALLOC(scratch, queries, count);
    SS_ALLOC(scratch, distances, each * count);
    SS_ALLOC(arena, warper->neighbors, each * count);
    for (size_t frame = 0; frame < count; frame++) {
        queries[frame] = warp->points[warper->fits[frame].point];
        warper->starts[frame + 1] = (uint32_t)(each * (frame + 1));
    }
    SS_TRY(ss_kdtree_of(scratch, warp->points, NULL, warp->point_count, &tree));
    SS_TRY(ss_kdtree_neighbors(job, &tree, queries, count, each, warper->neighbors, distances));
    return ss_all_below(warper->neighbors, each * count, warp->point_count) ? SS_OK
                                                                            : ss_damaged_model(job);
}

// Sums the outer products of the edges to the neighbours with those edges, or with their changes.
static mat3s moments(const ss_warper *warper, size_t frame, bool of_shifts) {
    const vec3s *points = warper->plan->model.warp.points;
    const uint32_t own = warper->fits[frame].point;
    const float scale = (float)(1 / warper->plan->unit);
    mat3s sum = {0};
    for (size_t k = warper->starts[frame]; k < warper->starts[frame + 1]; k++) {
        const uint32_t other = warper->neighbors[k];
        const vec3s edge = v3_scale(v3_sub(points[other], points[own]), scale);
        const vec3s value = of_shifts ? v3_sub(warper->shifts[other], warper->shifts[own]) : edge;
        // Neighbours that nearly coincide show no direction.
        const vec3s weighted = v3_scale(edge, 1 / (v3_length2(edge) + 1e-3F));
        for (int axis = 0; axis < 3; axis++)
            sum.col[axis] = v3_madd(sum.col[axis], value, weighted.raw[axis]);
    }
    return sum;
}

// For the moments of a sheet, the outer product of its posed normal and its normal at rest.
static mat3s normal_term(mat3s moments, float length) {
    const mat3s minors = m3_cofactors(moments);
    return m3_madd((mat3s){0}, minors, length / (m3_norm(minors) + 1e-4F));
}

static void prepare_fits(void *context, size_t begin, size_t end) {
    const ss_warper *warper = context;
    for (size_t frame = begin; frame < end; frame++) {
        ss_warp_fit *fit = &warper->fits[frame];
        fit->spread = moments(warper, frame, false);
        const float trace = glms_mat3_trace(fit->spread);
        const float thinnest =
            glms_mat3_det(fit->spread) / (glms_mat3_trace(m3_cofactors(fit->spread)) + 1e-6F);
        // Points that fill a volume show all three directions themselves.
        fit->thickness =
            warper->plan->model.warp.face_count ? trace : glm_max(trace / 4 - 2 * thinnest, 0);
        fit->inverse =
            glms_mat3_inv(m3_madd(m3_madd(fit->spread, normal_term(fit->spread, fit->thickness), 1),
                                  GLMS_MAT3_IDENTITY, 1e-4F * (trace + 1)));
    }
}

ss_status ss_warper_open(ss_job *job, ss_arena *arena, const ss_plan *plan, size_t run_nodes,
                         const bool *is_turned, ss_warper *warper) {
    const ss_model *model = &plan->model;
    if (!is_sound(model)) return ss_damaged_model(job);
    *warper = (ss_warper){.plan = plan,
                          .splits_frames = !is_turned,
                          .run_nodes = run_nodes,
                          .run_count = ss_range_count(model->soft_count, run_nodes)};
    SS_ALLOC(arena, warper->is_framed, model->soft_count);
    SS_ALLOC(arena, warper->has_riders, warper->run_count);
    SS_ALLOC(arena, warper->is_moved, warper->run_count);
    SS_ALLOC(arena, warper->frame_of, model->warp.point_count);
    SS_ALLOC(arena, warper->shifts, model->warp.point_count);
    SS_TRY(list_frames(arena, is_turned, warper));
    SS_ALLOC(arena, warper->starts, warper->frame_count + 1);
    SS_TRY(model->warp.face_count ? join_by_faces(arena, warper)
                                  : join_nearest(job, arena, warper));
    return ss_parallel_job(job, warper->frame_count, GRAIN, prepare_fits, warper);
}

// A few of Newton's steps are enough, since the stretch takes up whatever the turn leaves.
static void split_frame(ss_warp_frame *frame) {
    const mat3s gradient = m3_madd(frame->change, GLMS_MAT3_IDENTITY, 1);
    const bool is_proper = glms_mat3_det(gradient) > 1e-6F;
    mat3s turn = is_proper ? gradient : GLMS_MAT3_IDENTITY;
    for (int step = 0; step < POLAR_STEPS; step++) {
        const mat3s minors = m3_cofactors(turn);
        turn = m3_madd(m3_madd((mat3s){0}, turn, 0.8660254F / m3_norm(turn)), minors,
                       0.8660254F / (m3_norm(minors) + 1e-20F));
    }
    frame->turn = glms_quat_normalize(glms_mat3_quat(turn));
    frame->stretch = glms_mat3_mul(glms_quat_mat3t(frame->turn), gradient);
}

static void fit_frames(void *context, size_t begin, size_t end) {
    const ss_warper *warper = context;
    for (size_t index = begin; index < end; index++) {
        const ss_warp_fit *fit = &warper->fits[index];
        ss_warp_frame *frame = &warper->frames[index];
        mat3s change = moments(warper, index, true);
        *frame = (ss_warp_frame){.turn = GLMS_QUAT_IDENTITY, .stretch = GLMS_MAT3_IDENTITY};
        const float size = m3_norm(change);
        if (size == 0) continue;
        change = m3_madd((mat3s){0}, change, glm_min(STEEPEST / size, 1));
        const mat3s normals = m3_madd(normal_term(m3_madd(fit->spread, change, 1), fit->thickness),
                                      normal_term(fit->spread, fit->thickness), -1);
        change = glms_mat3_mul(m3_madd(change, normals, 1), fit->inverse);
        frame->change =
            m3_madd((mat3s){0}, change, glm_min(STEEPEST / (m3_norm(change) + 1e-20F), 1));
        if (warper->splits_frames) split_frame(frame);
    }
}

ss_status ss_warp_controls(ss_job *job, ss_warper *warper, ss_pose pose) {
    const ss_warp *warp = &warper->plan->model.warp;
    const float scale = (float)(1 / warper->plan->unit);
    bool is_active = pose.displacements, is_near = true;
    for (size_t target = 0; target < warp->target_count && pose.target_weights; target++)
        is_active |= pose.target_weights[target] != 0;
    warper->was_active = warper->is_active;
    if (!is_active && !warper->was_active) return SS_OK;
    for (size_t point = 0; point < warp->point_count; point++)
        warper->shifts[point] =
            pose.displacements ? v3_scale(pose.displacements[point], scale) : (vec3s){0};
    for (size_t target = 0; target < warp->target_count && pose.target_weights; target++) {
        const float weight = pose.target_weights[target] * scale;
        for (size_t k = warp->starts[target]; k < warp->starts[target + 1] && weight != 0; k++)
            warper->shifts[warp->rows[k]] =
                v3_madd(warper->shifts[warp->rows[k]], warp->offsets[k], weight);
    }
    for (size_t k = 0; k < 3 * warp->point_count; k++)
        is_near &= fabsf(((const float *)warper->shifts)[k]) < FARTHEST;
    if (!is_near)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the shapes or vertices move the surface past the limit of a billion "
                       "spacings");
    warper->is_active = is_active;
    ss_parallel_for(warper->frame_count, GRAIN, fit_frames, warper);
    return SS_OK;
}
