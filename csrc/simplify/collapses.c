// One pass of edge collapses that keep the mesh manifold. An edge costs its memoryless quadric
// error (Lindstrom and Turk 1998) plus a share of its length, so flat surface keeps evenly spread
// vertices.
#include "simplify/remeshing.h"

#include "base/sort.h"

// Moving along the surface costs as much as leaving it at this slope.
static const float EVENNESS = 0.15F;
// An end that is this many times as costly to move stays where it is, as a crease must.
static const float STIFFER = 3;
// The cosine of the furthest that a face may turn.
static const float LEAST_ALIGNMENT = 0.2F;
// The shape of a triangle whose normal means little.
static const float SLIVER = 0.05F;
// The girth of the thickest handle that is cut, in edges of an even mesh.
static const float HANDLE = 1.5F;

// The planes round a vertex all pass through it, so their quadric is the mean of n n^T.
typedef struct {
    vec3s rows[3];
    float weight;
    bool is_border;
} quadric;

static void add_plane(quadric *own, vec3s normal, float weight) {
    for (int axis = 0; axis < 3; axis++)
        own->rows[axis] = v3_madd(own->rows[axis], normal, weight * normal.raw[axis]);
    own->weight += weight;
}

static void sum_quadrics(const ss_half_edges *mesh, quadric *quadrics) {
    for (uint32_t face = 0; face < mesh->list.face_count; face++) {
        const vec3s cross = ss_face_cross(&mesh->list, face), normal = v3_unit(cross);
        const float weight = v3_length(cross);
        for (uint32_t half = 3 * face; half < 3 * face + 3; half++) {
            quadric *ends[] = {&quadrics[mesh->list.corners[half]], &quadrics[ss_head(mesh, half)]};
            add_plane(ends[0], normal, weight);
            if (mesh->opposite[half] != SS_NONE) continue;
            const vec3s outward = v3_unit(v3_cross(ss_edge_vector(mesh, half), normal));
            for (int k = 0; k < 2; k++)
                add_plane(ends[k], outward, 2 * weight), ends[k]->is_border = true;
        }
    }
}

static float cost_of_move(const quadric *own, vec3s step) {
    float error = 0;
    for (int axis = 0; axis < 3; axis++)
        error += step.raw[axis] * v3_dot(own->rows[axis], step);
    return glm_max(error, 0) / glm_max(own->weight, FLT_MIN) +
           glm_pow2(EVENNESS) * v3_length2(step);
}

// Also gives how far along the edge its ends meet.
static float cost_of_collapse(const ss_half_edges *mesh, const quadric *quadrics, uint32_t half,
                              float *along) {
    const quadric *tail = &quadrics[mesh->list.corners[half]],
                  *head = &quadrics[ss_head(mesh, half)];
    const vec3s edge = ss_edge_vector(mesh, half);
    const float of_tail = cost_of_move(tail, edge), of_head = cost_of_move(head, edge);
    if (tail->is_border != head->is_border)
        *along = head->is_border;
    else
        *along = of_tail > STIFFER * of_head ? 0 : of_head > STIFFER * of_tail ? 1 : 0.5F;
    return *along == 0 ? of_head : *along == 1 ? of_tail : (of_tail + of_head) / 2;
}

// Whether a face that stays would turn over, if the tail of `half` went to `position`.
static bool would_fold(const ss_half_edges *mesh, uint32_t half, uint32_t other_end,
                       vec3s position) {
    const uint32_t start = ss_fan_start(mesh, half);
    const vec3s from = ss_tail_position(mesh, half);
    SS_FOR_FAN (at, mesh, start) {
        if (ss_head(mesh, at) == other_end || ss_apex(mesh, at) == other_end) continue;
        const vec3s b = mesh->list.vertices[ss_head(mesh, at)];
        const vec3s c = mesh->list.vertices[ss_apex(mesh, at)];
        const vec3s normal = v3_unit(ss_cross_of(from, b, c));
        if (v3_dot(normal, v3_unit(ss_cross_of(position, b, c))) < LEAST_ALIGNMENT &&
            ss_shape_quality(from, b, c, normal) > SLIVER)
            return true;
    }
    return false;
}

ss_status ss_collapse_cheapest(ss_half_edges *mesh, const ss_triangle_tree *reference,
                               size_t faces) {
    SS_SCRATCH(scratch);
    const ss_triangles *list = &mesh->list;
    quadric *quadrics;
    ss_keyed *edges;
    bool *has_moved, *marks;
    SS_ALLOC(scratch, quadrics, list->vertex_count);
    SS_ALLOC(scratch, edges, 3 * list->face_count);
    SS_ALLOC(scratch, has_moved, list->vertex_count);
    SS_ALLOC(scratch, marks, list->vertex_count);
    sum_quadrics(mesh, quadrics);
    const float girth = HANDLE * ss_even_edge(ss_total_area(list), faces);
    size_t count = 0, blocked = 0, left = list->face_count;
    float along;
    for (uint32_t half = 0; half < 3 * list->face_count; half++)
        if (ss_is_first_half(mesh, half))
            edges[count++] =
                (ss_keyed){ss_float_bits(cost_of_collapse(mesh, quadrics, half, &along)), half};
    SS_TRY(ss_sort_keyed(edges, count));
    // The costlier edges wait for the next pass, unless cheap ones cannot go at all.
    for (size_t i = 0, cheap = count / 4 + 1; i < count && i < cheap && left > faces; i++) {
        const uint32_t half = edges[i].value, tail = list->corners[half],
                       head = ss_head(mesh, half);
        if (tail == SS_NONE || has_moved[tail] || has_moved[head]) continue;
        cost_of_collapse(mesh, quadrics, half, &along);
        vec3s position = list->vertices[along == 1 ? head : tail];
        if (along == 0.5F)
            position =
                ss_onto_reference(reference, v3_madd(position, ss_edge_vector(mesh, half), along),
                                  ss_edge_normal(mesh, half));
        if (!ss_can_collapse(mesh, half, marks) || would_fold(mesh, half, head, position) ||
            would_fold(mesh, ss_next_corner(half), tail, position)) {
            cheap++;
            edges[blocked++] = edges[i];
            continue;
        }
        left -= ss_collapse_edge(mesh, half, position);
        has_moved[tail] = true;
    }
    // Once the count is reached, a cut would go over it.
    for (size_t i = 0; i < blocked && left > faces; i++)
        SS_TRY(ss_cut_handle(mesh, edges[i].value, girth));
    return ss_compact(mesh);
}
