// Projects the points, and tests them against the outline and an occlusion buffer. Only what
// reaches the outline's box is drawn, so nothing needs caching between strokes.
#include "pick/pick.h"

#include "base/parallel.h"
#include "pick/occlusion.h"

enum { GRAIN = 1 << 14, IS_PICKED = 1, MAY_HIDE = 2 };
// A pinhole between discs would let a speck of paint through to the far side.
static const float DISC_GROWTH = 1.25F;
// In square pixels, to keep an edge-on footprint invertible. With a renderer's blur, which is
// wider, a slanted surface would hide itself.
static const float BLUR = 0.001F;
static const float BOX_MARGIN = 3;
// The least share of a pixel's colour that can be clicked.
static const float FAINTEST = 0.02F;

typedef struct {
    ss_pick_scene scene;
    const ss_outline *outline;
    bool visible_only;
    // The outline's box, within the screen.
    vec2s low, high;
    uint8_t *marks;
    size_t *picked_starts, *hiding_starts;
    ss_screen_ellipse *ellipses;
    ss_occlusion occlusion;
    uint32_t *rows;
} picking;

typedef struct {
    vec2s pixel;
    float depth, per_w;
} projected;

static inline float along_row(vec4s row, vec3s p) {
    return row.x * p.x + row.y * p.y + row.z * p.z + row.w;
}

static inline projected project(const ss_pick_scene *scene, size_t i) {
    const vec3s p = scene->positions[i];
    const float per_w = 1 / along_row(scene->to_w, p);
    const vec2s pixel = {{along_row(scene->to_x, p) * per_w, along_row(scene->to_y, p) * per_w}};
    return (projected){pixel, along_row(scene->to_depth, p), per_w};
}

// Maps a direction so that dot products give the covariance of the Gaussian, or of the disc.
static vec3s spread_along(const ss_pick_scene *scene, size_t i, vec3s direction) {
    if (!scene->scales) return v3_scale(v3_reject(direction, scene->normals[i]), scene->radii[i]);
    const float *turn = &scene->rotations[4 * i];
    const vec3s back = {{-turn[1], -turn[2], -turn[3]}};
    const vec3s twist = v3_cross(back, v3_madd(v3_cross(back, direction), direction, turn[0]));
    return glms_vec3_mul(v3_madd(direction, twist, 2), scene->scales[i]);
}

static float depth_spread(const ss_pick_scene *scene, size_t i) {
    return v3_length(spread_along(scene, i, glms_vec3(scene->to_depth)));
}

// How far behind a point its surface still goes on, through noise or layers of Gaussians.
static float thickness(const ss_pick_scene *scene, size_t i) {
    const float unit = v3_length(glms_vec3(scene->to_depth));
    if (!scene->scales) return DISC_GROWTH * depth_spread(scene, i) + unit * scene->radii[i];
    const vec3s s = scene->scales[i];
    const float middle = glm_max(glm_min(s.x, s.y), glm_min(glm_max(s.x, s.y), s.z));
    return 2 * depth_spread(scene, i) + unit * middle;
}

static ss_screen_ellipse ellipse_of(const ss_pick_scene *scene, size_t i) {
    const projected at = project(scene, i);
    const vec3s to_w = glms_vec3(scene->to_w);
    const vec3s x = spread_along(scene, i, v3_madd(glms_vec3(scene->to_x), to_w, -at.pixel.x));
    const vec3s y = spread_along(scene, i, v3_madd(glms_vec3(scene->to_y), to_w, -at.pixel.y));
    const float scale = at.per_w * (scene->scales ? 1 : DISC_GROWTH), scale2 = scale * scale;
    const float xx = v3_length2(x) * scale2, yy = v3_length2(y) * scale2;
    // Written so that nothing cancels in a needle.
    const float area = v3_length2(v3_cross(x, y)) * scale2 * scale2 + BLUR * (xx + yy + BLUR);
    const float reach = scene->scales ? SS_OCCLUSION_SIGMAS : 1;
    if (!(area < INFINITY)) return (ss_screen_ellipse){0};
    return (ss_screen_ellipse){
        .center = at.pixel,
        .reach = {{reach * sqrtf(xx + BLUR), reach * sqrtf(yy + BLUR)}},
        .conic = {{(yy + BLUR) / area, -v3_dot(x, y) * scale2 / area, (xx + BLUR) / area}},
        .opacity = scene->scales ? scene->opacity[i] : 1,
        .depth = at.depth + thickness(scene, i),
    };
}

// Marks the points in the box, and those that may reach it. It has no branch, and so is vectorised.
static void mark_near(const picking *work, size_t begin, size_t end, uint8_t *restrict marks) {
    const ss_pick_scene scene = work->scene;
    const vec2s low = work->low, high = work->high;
    const float growth = scene.scales ? SS_OCCLUSION_SIGMAS / 2.0F : DISC_GROWTH;
    const float x_rate = growth * v3_length(glms_vec3(scene.to_x));
    const float y_rate = growth * v3_length(glms_vec3(scene.to_y));
    const float w_rate = growth * v3_length(glms_vec3(scene.to_w));
    const int hides = work->visible_only ? MAY_HIDE : 0;
    for (size_t i = begin; i < end; i++) {
        const projected at = project(&scene, i);
        const float x = at.pixel.x, y = at.pixel.y, size = scene.radii[i] * at.per_w;
        const float x_reach = size * (x_rate + fabsf(x) * w_rate) + BOX_MARGIN;
        const float y_reach = size * (y_rate + fabsf(y) * w_rate) + BOX_MARGIN;
        const int is_ahead =
            (at.depth >= scene.nearest) & (at.depth <= scene.furthest) & (at.per_w > 0);
        const int is_in = (x >= low.x) & (x <= high.x) & (y >= low.y) & (y <= high.y);
        const int is_near = (x + x_reach >= low.x) & (x - x_reach <= high.x) &
                            (y + y_reach >= low.y) & (y - y_reach <= high.y);
        marks[i] = (uint8_t)(-is_ahead & (is_in | (-is_near & hides)));
    }
}

static void mark(void *context, size_t begin, size_t end) {
    const picking *work = context;
    size_t picked = 0, hiding = 0;
    mark_near(work, begin, end, work->marks);
    for (size_t i = begin; i < end; i++) {
        if (!work->marks[i]) continue;
        if (work->marks[i] & IS_PICKED) {
            const bool is_held = ss_outline_contains(work->outline, project(&work->scene, i).pixel);
            work->marks[i] ^= !is_held;
            picked += is_held;
        }
        hiding += work->marks[i] / MAY_HIDE;
    }
    work->picked_starts[begin / GRAIN + 1] = picked;
    work->hiding_starts[begin / GRAIN + 1] = hiding;
}

static void write_ellipses(void *context, size_t begin, size_t end) {
    const picking *work = context;
    size_t next = work->hiding_starts[begin / GRAIN];
    for (size_t i = begin; i < end; i++)
        if (work->marks[i] & MAY_HIDE) work->ellipses[next++] = ellipse_of(&work->scene, i);
}

static void drop_hidden(void *context, size_t begin, size_t end) {
    const picking *work = context;
    for (size_t i = begin; i < end; i++) {
        if (!(work->marks[i] & IS_PICKED)) continue;
        const projected at = project(&work->scene, i);
        if (at.depth - depth_spread(&work->scene, i) >
            ss_occlusion_depth(&work->occlusion, at.pixel)) {
            work->marks[i] ^= IS_PICKED;
            work->picked_starts[begin / GRAIN + 1]--;
        }
    }
}

static void write_rows(void *context, size_t begin, size_t end) {
    const picking *work = context;
    size_t next = work->picked_starts[begin / GRAIN];
    for (size_t i = begin; i < end; i++)
        if (work->marks[i] & IS_PICKED) work->rows[next++] = (uint32_t)i;
}

static ss_status keep_visible(ss_job *job, ss_arena *arena, picking *work, size_t ranges) {
    const size_t count = ss_running_sum(work->hiding_starts, ranges);
    SS_ALLOC(arena, work->ellipses, count);
    SS_TRY(ss_parallel_job(job, work->scene.count, GRAIN, write_ellipses, work));
    ss_occlusion *occlusion = &work->occlusion;
    *occlusion = (ss_occlusion){.left = (int)work->low.x - 1, .bottom = (int)work->low.y - 1};
    occlusion->width = (int)work->high.x + 2 - occlusion->left;
    occlusion->height = (int)work->high.y + 2 - occlusion->bottom;
    SS_TRY(ss_occlusion_draw(job, arena, work->ellipses, count, work->scene.scales != NULL,
                             occlusion));
    return ss_parallel_job(job, work->scene.count, GRAIN, drop_hidden, work);
}

// Marks the points in the outline and those that may hide them, and counts both for each range.
static ss_status mark_all(ss_job *job, ss_arena *arena, const ss_pick_scene *scene,
                          ss_outline *outline, bool visible_only, picking *marked) {
    if (scene->count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "there are more than %d points", INT32_MAX);
    if (scene->width < 1 || scene->width > SS_PICK_LARGEST_SCREEN || scene->height < 1 ||
        scene->height > SS_PICK_LARGEST_SCREEN)
        return SS_FAIL(job, SS_PAST_LIMIT, "the view must be 1 to %d pixels wide and high",
                       SS_PICK_LARGEST_SCREEN);
    SS_TRY(ss_outline_prepare(job, arena, outline));
    picking work = {.scene = *scene, .outline = outline};
    work.low = glms_vec2_maxv(outline->low, (vec2s){0});
    work.high = glms_vec2_minv(outline->high, (vec2s){{(float)scene->width, (float)scene->height}});
    work.visible_only = visible_only && work.low.x <= work.high.x && work.low.y <= work.high.y;

    const size_t ranges = ss_range_count(scene->count, GRAIN);
    SS_ALLOC(arena, work.marks, scene->count);
    SS_ALLOC(arena, work.picked_starts, ranges + 1);
    SS_ALLOC(arena, work.hiding_starts, ranges + 1);
    *marked = work;
    return ss_parallel_job(job, scene->count, GRAIN, mark, marked);
}

ss_status ss_pick(ss_job *job, ss_arena *arena, const ss_pick_scene *scene, ss_outline *outline,
                  bool visible_only, uint32_t **rows, size_t *count) {
    picking work;
    SS_TRY(mark_all(job, arena, scene, outline, visible_only, &work));
    const size_t ranges = ss_range_count(scene->count, GRAIN);
    if (work.visible_only) SS_TRY(keep_visible(job, arena, &work, ranges));
    *count = ss_running_sum(work.picked_starts, ranges);
    SS_ALLOC(arena, work.rows, *count);
    *rows = work.rows;
    return ss_parallel_job(job, scene->count, GRAIN, write_rows, &work);
}

static float alpha_at(const ss_pick_scene *scene, size_t i, vec2s place) {
    const ss_screen_ellipse ellipse = ellipse_of(scene, i);
    const float distance2 =
        ss_ellipse_distance2(&ellipse, place.x - ellipse.center.x, place.y - ellipse.center.y);
    if (!scene->scales) return distance2 <= 1 ? ellipse.opacity : 0;
    const bool is_within = distance2 <= SS_OCCLUSION_SIGMAS * SS_OCCLUSION_SIGMAS;
    return is_within ? ellipse.opacity * expf(-distance2 / 2) : 0;
}

ss_status ss_pick_at(ss_job *job, const ss_pick_scene *scene, vec2s place, uint32_t *row) {
    SS_SCRATCH(scratch);
    picking work;
    ss_outline dot = {.corners = &place, .count = 1};
    SS_TRY(mark_all(job, scratch, scene, &dot, true, &work));
    const size_t count = ss_running_sum(work.hiding_starts, ss_range_count(scene->count, GRAIN));
    ss_keyed *order;
    SS_ALLOC(scratch, order, count);
    for (uint32_t i = 0, next = 0; i < scene->count; i++)
        if (work.marks[i] & MAY_HIDE)
            order[next++] = (ss_keyed){ss_depth_key(project(scene, i).depth), i};
    SS_TRY(ss_sort_keyed(order, count));
    *row = SS_NONE;
    float transmittance = 1, most = FAINTEST;
    for (size_t rank = 0; rank < count && transmittance > most; rank++) {
        const float share = transmittance * alpha_at(scene, order[rank].value, place);
        if (share > most) {
            most = share;
            *row = order[rank].value;
        }
        transmittance -= share;
    }
    return SS_OK;
}
