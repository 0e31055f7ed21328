#include "geometry/nearest.h"

#include "base/parallel.h"
#include "geometry/kdtree.h"

#include <string.h>

// Node n covers a range of the triangles, and its children 2n and 2n + 1 cover the halves of it.
enum { LEAF_SIZE = SS_KD_LEAF, MAX_DEPTH = 64, GRAIN = 256 };

// The sine of the angle under which a triangle counts as a line.
static const float least_sine = 1e-5F;

typedef struct {
    size_t node, begin, end;
} range;

typedef struct {
    const ss_nearest_input *input;
    ss_kd_point *order;
    size_t count;
    ss_aabb *boxes;
    int32_t *triangles;
    float *weights;
} search;

static vec3s row_of(const float *rows, size_t row) {
    return (vec3s){{rows[3 * row], rows[3 * row + 1], rows[3 * row + 2]}};
}

static void corners_of(const ss_nearest_input *input, size_t triangle, vec3s corners[3]) {
    for (size_t k = 0; k < 3; k++)
        corners[k] = row_of(input->vertices, (size_t)input->triangles[3 * triangle + k]);
}

static range half(range whole, bool upper) {
    const size_t middle = whole.begin + (whole.end - whole.begin) / 2;
    return upper ? (range){2 * whole.node + 1, middle, whole.end}
                 : (range){2 * whole.node, whole.begin, middle};
}

static ss_aabb box_of(const vec3s corners[3]) {
    return ss_aabb_union(ss_aabb_union(ss_aabb_at(corners[0]), ss_aabb_at(corners[1])),
                         ss_aabb_at(corners[2]));
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the range.
static ss_aabb enclose(const search *s, range part) {
    ss_aabb all = {glms_vec3_broadcast(INFINITY), glms_vec3_broadcast(-INFINITY)};
    if (part.end - part.begin > LEAF_SIZE)
        all = ss_aabb_union(enclose(s, half(part, false)), enclose(s, half(part, true)));
    else
        for (size_t i = part.begin; i < part.end; i++) {
            vec3s corners[3];
            corners_of(s->input, s->order[i].id, corners);
            all = ss_aabb_union(all, box_of(corners));
        }
    return s->boxes[part.node] = all;
}

// Returns the squared distance.
static float nearest_on_triangle(const vec3s corners[3], vec3s point, vec3s *weights) {
    const vec3s along = v3_unit(v3_sub(corners[1], corners[0]));
    const vec3s normal = v3_unit(v3_cross(along, v3_sub(corners[2], corners[0])));
    vec3s areas;
    for (int k = 0; k < 3; k++) {
        const vec3s from = corners[(k + 1) % 3], edge = v3_sub(corners[(k + 2) % 3], from);
        areas.raw[k] = v3_dot(v3_cross(edge, v3_sub(point, from)), normal);
    }
    const float whole = areas.x + areas.y + areas.z;
    if (glms_vec3_min(areas) >= 0 && whole > 0) {
        const float height = v3_dot(v3_sub(point, corners[0]), normal);
        *weights = glms_vec3_divs(areas, whole);
        return height * height;
    }
    float best = INFINITY;
    for (int k = 0; k < 3; k++) {
        const vec3s from = corners[k], to = corners[(k + 1) % 3];
        const float share = v3_along_segment(point, from, to);
        const float distance2 = v3_distance2(point, v3_madd(from, v3_sub(to, from), share));
        if (k > 0 && !(distance2 < best)) continue;
        best = distance2;
        *weights = GLMS_VEC3_ZERO;
        weights->raw[k] = 1 - share;
        weights->raw[(k + 1) % 3] = share;
    }
    return best;
}

// `guess` is a triangle to try first, or negative. Returns how many leaves it has looked at.
static size_t find_one(const search *s, size_t index, int32_t guess) {
    const vec3s point = row_of(s->input->points, index);
    range stack[MAX_DEPTH] = {{1, 0, s->count}};
    vec3s corners[3], weights;
    float best = INFINITY;
    size_t leaves = 0;
    bool is_found = guess >= 0;
    if (is_found) {
        corners_of(s->input, (size_t)guess, corners);
        best = nearest_on_triangle(corners, point, &weights);
        s->triangles[index] = guess;
        memcpy(s->weights + 3 * index, weights.raw, sizeof weights.raw);
    }
    for (int depth = 1; depth > 0;) {
        const range part = stack[--depth];
        if (is_found && !(ss_aabb_distance2(&s->boxes[part.node], point) < best)) continue;
        if (part.end - part.begin > LEAF_SIZE) {
            const bool is_upper_nearer = ss_aabb_distance2(&s->boxes[2 * part.node + 1], point) <
                                         ss_aabb_distance2(&s->boxes[2 * part.node], point);
            stack[depth++] = half(part, !is_upper_nearer);
            stack[depth++] = half(part, is_upper_nearer);
            continue;
        }
        leaves++;
        for (size_t i = part.begin; i < part.end; i++) {
            corners_of(s->input, s->order[i].id, corners);
            const ss_aabb own = box_of(corners);
            if (is_found && !(ss_aabb_distance2(&own, point) < best)) continue;
            const float distance2 = nearest_on_triangle(corners, point, &weights);
            if (is_found && !(distance2 < best)) continue;
            best = distance2;
            is_found = true;
            s->triangles[index] = (int32_t)s->order[i].id;
            memcpy(s->weights + 3 * index, weights.raw, sizeof weights.raw);
        }
    }
    return leaves;
}

// Points in a row are often neighbours. The costliest search is not repeated for its duplicates,
// since one from the middle of a hollow mesh looks at all of it.
static void find_range(void *context, size_t begin, size_t end) {
    const search *s = context;
    const float *points = s->input->points;
    for (size_t i = begin, costliest = begin, most = 0; i < end; i++) {
        if (i > begin && glms_vec3_eqv(row_of(points, i), row_of(points, costliest))) {
            s->triangles[i] = s->triangles[costliest];
            memcpy(s->weights + 3 * i, s->weights + 3 * costliest, 3 * sizeof *s->weights);
            continue;
        }
        const size_t leaves = find_one(s, i, i > begin ? s->triangles[i - 1] : -1);
        if (leaves > most) most = leaves, costliest = i;
    }
}

static ss_status list_triangles(ss_job *job, search *s) {
    const ss_nearest_input *input = s->input;
    for (size_t i = 0; i < 3 * input->triangle_count; i++)
        if (input->triangles[i] < 0 || (size_t)input->triangles[i] >= input->vertex_count)
            return SS_FAIL(job, SS_BAD_INPUT, "a triangle refers to a missing vertex");
    for (uint32_t i = 0; i < input->triangle_count; i++) {
        vec3s c[3];
        corners_of(input, i, c);
        const vec3s across = v3_cross(v3_unit(v3_sub(c[1], c[0])), v3_unit(v3_sub(c[2], c[0])));
        if (v3_length(across) > least_sine)
            s->order[s->count++] =
                (ss_kd_point){v3_barycentric(c[0], c[1], c[2], 1 / 3.F, 1 / 3.F), i};
    }
    return s->count ? SS_OK : SS_FAIL(job, SS_BAD_INPUT, "the mesh has no face with any area");
}

static ss_status find_all(ss_job *job, ss_arena *scratch, search *s) {
    if (s->input->triangle_count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "the mesh has more than %d triangles", INT32_MAX);
    SS_ALLOC(scratch, s->order, s->input->triangle_count);
    SS_TRY(list_triangles(job, s));
    ss_kdtree tree;
    SS_TRY(ss_kdtree_build(scratch, s->order, s->count, &tree));
    size_t leaves = 1;
    while (leaves * LEAF_SIZE < s->count)
        leaves *= 2;
    SS_ALLOC(scratch, s->boxes, 2 * leaves);
    enclose(s, (range){1, 0, s->count});
    return ss_parallel_job(job, s->input->point_count, GRAIN, find_range, s);
}

ss_status ss_nearest_on_mesh(ss_job *job, const ss_nearest_input *input, int32_t *triangles,
                             float *weights) {
    ss_arena scratch = {0};
    search s = {.input = input};
    s.triangles = triangles;
    s.weights = weights;
    const ss_status status = find_all(job, &scratch, &s);
    ss_arena_free(&scratch);
    return status;
}
