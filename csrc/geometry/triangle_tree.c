// Builds the hierarchy, and searches it depth first with the nearer child first.
#include "geometry/triangle_tree.h"

#include "geometry/kdtree_walk.h"

// The sine of the angle under which a triangle counts as a line.
static const float MIN_SINE = 1e-5F;

static void corners_of(const ss_triangle_tree *tree, size_t triangle, vec3s corners[3]) {
    for (size_t k = 0; k < 3; k++)
        corners[k] = tree->vertices[tree->triangles[3 * triangle + k]];
}

static ss_aabb box_of(const vec3s corners[3]) {
    return ss_aabb_union(ss_aabb_union(ss_aabb_at(corners[0]), ss_aabb_at(corners[1])),
                         ss_aabb_at(corners[2]));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than SS_KD_DEEPEST
static ss_aabb enclose(const ss_triangle_tree *tree, ss_kd_range part) {
    if (part.end - part.begin > SS_KD_LEAF)
        return tree->boxes[part.node] = ss_aabb_union(enclose(tree, ss_kd_half(part, false)),
                                                      enclose(tree, ss_kd_half(part, true)));
    ss_aabb box = {glms_vec3_broadcast(INFINITY), glms_vec3_broadcast(-INFINITY)};
    for (size_t i = part.begin; i < part.end; i++) {
        vec3s corners[3];
        corners_of(tree, tree->centroids.points[i].id, corners);
        box = ss_aabb_union(box, box_of(corners));
    }
    return tree->boxes[part.node] = box;
}

ss_status ss_triangle_tree_build(ss_job *job, ss_arena *arena, const vec3s *vertices,
                                 size_t vertex_count, const int32_t *triangles,
                                 size_t triangle_count, ss_triangle_tree *tree) {
    if (triangle_count > INT32_MAX)
        return SS_FAIL(job, SS_PAST_LIMIT, "the mesh has more than %d triangles", INT32_MAX);
    for (size_t i = 0; i < 3 * triangle_count; i++)
        if (triangles[i] < 0 || (size_t)triangles[i] >= vertex_count)
            return SS_FAIL(job, SS_BAD_INPUT, "a triangle refers to a missing vertex");
    *tree = (ss_triangle_tree){.vertices = vertices, .triangles = triangles};
    ss_kd_point *centroids;
    size_t count = 0, leaves = 1;
    SS_ALLOC(arena, centroids, triangle_count);
    for (uint32_t i = 0; i < triangle_count; i++) {
        vec3s c[3];
        corners_of(tree, i, c);
        const vec3s across = v3_cross(v3_unit(v3_sub(c[1], c[0])), v3_unit(v3_sub(c[2], c[0])));
        if (v3_length(across) > MIN_SINE)
            centroids[count++] =
                (ss_kd_point){v3_barycentric(c[0], c[1], c[2], 1 / 3.F, 1 / 3.F), i};
    }
    if (!count) return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no face with any area");
    SS_TRY(ss_kdtree_build(arena, centroids, count, &tree->centroids));
    while (leaves * SS_KD_LEAF < count)
        leaves *= 2;
    SS_ALLOC(arena, tree->boxes, 2 * leaves);
    enclose(tree, (ss_kd_range){1, 0, (uint32_t)count});
    return SS_OK;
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
    return ss_closest_on_edges(corners, point, weights);
}

ss_closest_point ss_triangle_tree_closest(const ss_triangle_tree *tree, vec3s point,
                                          int32_t guess) {
    vec3s corners[3], weights, best_weights = {0};
    float best = INFINITY;
    size_t leaf_visits = 0;
    // The first triangle is always taken, so a point that is NaN or too far to measure gets one.
    bool is_found = guess >= 0;
    if (is_found) {
        corners_of(tree, (size_t)guess, corners);
        best = nearest_on_triangle(corners, point, &weights);
        best_weights = weights;
    }
    ss_kd_range stack[SS_KD_DEEPEST];
    stack[0] = (ss_kd_range){1, 0, (uint32_t)tree->centroids.count};
    for (int top = 1; top > 0;) {
        const ss_kd_range part = stack[--top];
        if (is_found && !(ss_aabb_distance2(&tree->boxes[part.node], point) < best)) continue;
        if (part.end - part.begin > SS_KD_LEAF) {
            const ss_aabb *halves = &tree->boxes[2 * (size_t)part.node];
            const ss_kd_range lower = ss_kd_half(part, false), upper = ss_kd_half(part, true);
            // Neighbouring points go the same way, so a branch is faster here than a selection.
            if (ss_aabb_distance2(&halves[1], point) < ss_aabb_distance2(&halves[0], point))
                stack[top++] = lower, stack[top++] = upper;
            else
                stack[top++] = upper, stack[top++] = lower;
            continue;
        }
        leaf_visits++;
        for (size_t i = part.begin; i < part.end; i++) {
            const uint32_t triangle = tree->centroids.points[i].id;
            corners_of(tree, triangle, corners);
            const ss_aabb box = box_of(corners);
            if (is_found && !(ss_aabb_distance2(&box, point) < best)) continue;
            const float distance2 = nearest_on_triangle(corners, point, &weights);
            if (is_found && !(distance2 < best)) continue;
            is_found = true, guess = (int32_t)triangle;
            best = distance2, best_weights = weights;
        }
    }
    return (ss_closest_point){guess, best_weights, best, leaf_visits};
}
