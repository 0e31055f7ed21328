// Betters the shapes of triangles and keeps their number: by flipping edges and sliding vertices.
#include "simplify/remeshing.h"

#include "base/parallel.h"

enum { MOST_FLIP_PASSES = 8 };
// How far a flip may move the surface, as a share of the shorter diagonal.
static const float FLIP_HEIGHT = 0.12F;
// Cosines: of the angle between the faces at a crease, and of the turn at a corner of one.
static const float CREASE = 0.7F, CORNER = 0.9F;
// A vertex may move while its worst triangle stays this good, or gets better.
static const float GOOD_SHAPE = 0.6F;

static bool should_flip(const ss_half_edges *mesh, uint32_t half) {
    const vec3s *vertices = mesh->list.vertices;
    const vec3s a = ss_tail_position(mesh, half), b = vertices[ss_head(mesh, half)];
    const vec3s c = vertices[ss_apex(mesh, half)],
                d = vertices[ss_apex(mesh, mesh->opposite[half])];
    const vec3s normal = v3_unit(ss_edge_normal(mesh, half));
    const float before =
        glm_min(ss_shape_quality(a, b, c, normal), ss_shape_quality(b, a, d, normal));
    const float after =
        glm_min(ss_shape_quality(d, c, a, normal), ss_shape_quality(c, d, b, normal));
    if (after < before + 0.01F * fabsf(before) + 1e-6F) return false;
    const float height = v3_dot(normal, v3_sub(c, a));
    return glm_pow2(height) <=
           glm_pow2(FLIP_HEIGHT) * glm_min(v3_distance2(a, b), v3_distance2(c, d));
}

void ss_flip_to_shape(const ss_half_edges *mesh) {
    size_t flips = SIZE_MAX;
    for (int pass = 0; pass < MOST_FLIP_PASSES && flips > mesh->list.face_count / 256; pass++) {
        flips = 0;
        for (uint32_t half = 0; half < 3 * mesh->list.face_count; half++)
            if (mesh->opposite[half] < half && should_flip(mesh, half) && ss_can_flip(mesh, half))
                ss_flip_edge(mesh, half), flips++;
    }
}

typedef struct {
    const ss_half_edges *mesh;
    const ss_triangle_tree *reference;
    uint32_t *starts;
    vec3s *normals, *targets;
} relaxing;

static bool is_crease(const ss_half_edges *mesh, uint32_t half) {
    const uint32_t other = mesh->opposite[half];
    return other == SS_NONE || v3_dot(v3_unit(ss_face_cross(&mesh->list, half / 3)),
                                      v3_unit(ss_face_cross(&mesh->list, other / 3))) < CREASE;
}

// Toward the further of a vertex's two neighbours on its crease, which lie at these offsets.
static vec3s step_along_crease(vec3s one, vec3s other) {
    if (-v3_dot(v3_unit(one), v3_unit(other)) < CORNER) return (vec3s){0};
    const float lead = v3_length(one) - v3_length(other);
    return v3_scale(v3_unit(lead > 0 ? one : other), fabsf(lead) / 3);
}

static void find_targets(void *context, size_t begin, size_t end) {
    const relaxing *task = context;
    const ss_half_edges *mesh = task->mesh;
    for (size_t vertex = begin; vertex < end; vertex++) {
        const uint32_t start = task->starts[vertex];
        vec3s normal = {0}, sum = {0}, creases[2];
        size_t count = 0, crease_count = 0;
        SS_FOR_FAN (half, mesh, start) {
            const uint32_t back = ss_previous_corner(half);
            normal = v3_add(normal, ss_face_cross(&mesh->list, half / 3));
            sum = v3_add(sum, ss_edge_vector(mesh, half)), count++;
            if (is_crease(mesh, half)) creases[crease_count++ % 2] = ss_edge_vector(mesh, half);
            if (mesh->opposite[back] == SS_NONE)
                creases[crease_count++ % 2] = v3_scale(ss_edge_vector(mesh, back), -1);
        }
        normal = task->normals[vertex] = v3_unit(normal);
        vec3s step = {0};
        if (crease_count < 2) step = v3_reject(v3_scale(sum, 0.7F / (float)count), normal);
        if (crease_count == 2) step = step_along_crease(creases[0], creases[1]);
        task->targets[vertex] = mesh->list.vertices[vertex];
        if (v3_length2(step) > 0)
            task->targets[vertex] =
                ss_onto_reference(task->reference, v3_add(task->targets[vertex], step), normal);
    }
}

static float worst_shape(const relaxing *task, size_t vertex, vec3s position) {
    const ss_half_edges *mesh = task->mesh;
    float worst = GOOD_SHAPE;
    SS_FOR_FAN (half, mesh, task->starts[vertex])
        worst = glm_min(worst, ss_shape_quality(position, mesh->list.vertices[ss_head(mesh, half)],
                                                mesh->list.vertices[ss_apex(mesh, half)],
                                                task->normals[vertex]));
    return worst;
}

ss_status ss_relax(ss_job *job, const ss_half_edges *mesh, const ss_triangle_tree *reference) {
    SS_SCRATCH(scratch);
    const size_t count = mesh->list.vertex_count;
    relaxing task = {.mesh = mesh, .reference = reference};
    SS_TRY(ss_find_fan_starts(scratch, mesh, &task.starts));
    SS_ALLOC(scratch, task.normals, count);
    SS_ALLOC(scratch, task.targets, count);
    SS_TRY(ss_parallel_job(job, count, 256, find_targets, &task));
    for (size_t vertex = 0; vertex < count; vertex++) {
        vec3s *position = &mesh->list.vertices[vertex];
        if (worst_shape(&task, vertex, task.targets[vertex]) >=
            worst_shape(&task, vertex, *position))
            *position = task.targets[vertex];
    }
    return SS_OK;
}
