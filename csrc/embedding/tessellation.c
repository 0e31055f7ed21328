// Divides the faces that are soft anywhere. Each edge is divided evenly, alike for both its faces.
// Rungs then join a face's most divided edge to its other two, and are zipped to each other, so a
// long, thin face gets only as many pieces as it is long.
#include "embedding/embedding.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { GRAIN = 1024, MOST_PIECES = 600000, MOST_STEPS = 1 << 14, SHARERS = 8 };
// In spacings, unless that would give too many pieces.
static const float PITCH = 1.6F;

typedef struct {
    ss_embedder *all;
    float pitch; // the longest that a soft edge stays
    bool *is_soft;
    // For the edge from each corner: its number of steps, and the first of the points between.
    uint16_t *steps;
    uint32_t *firsts;
    size_t *point_starts, *piece_starts; // for each range of faces
} tessellator;

typedef struct {
    uint32_t id;
    vec3s shares;
} knot;

// Its inner points are numbered from `first`, upward or downward.
typedef struct {
    knot from, to;
    int steps, way;
    uint32_t first;
} line;

// Where one face's points and pieces go. They are only counted until there is room.
typedef struct {
    const tessellator *task;
    size_t face, point, piece;
    vec3s corners[3];
} cursor;

static size_t next_corner(size_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static vec3s corner_at(const ss_embedded_source *source, size_t corner) {
    return source->vertices[source->faces[corner]];
}

static float edge_length(const ss_embedded_source *source, size_t corner) {
    return v3_distance(corner_at(source, corner), corner_at(source, next_corner(corner)));
}

static int steps_over(const tessellator *task, float length) {
    return (int)glm_clamp(ceilf(length / task->pitch), 1, MOST_STEPS);
}

// By sphere tracing. A sliver can cross a gap and have no surfel of its own there.
static bool passes_node(const ss_embedder *all, vec3s from, vec3s to) {
    const float length = v3_distance(from, to),
                near = SS_STENCIL_REACH * (float)all->model->spacing;
    float along = 0;
    for (int step = 0; step < MOST_STEPS && along < length; step++) {
        const vec3s place = glms_vec3_lerp(from, to, along / length);
        const uint32_t node =
            ss_kdtree_nearest(&all->nodes, place, glm_pow2(length - along + near), NULL, NULL);
        if (node == SS_NONE) break;
        const float distance = v3_distance(place, all->model->positions[node]);
        if (distance < near) return true;
        along += distance - near / 2;
    }
    return false;
}

static void find_soft_faces(void *context, size_t begin, size_t end) {
    const tessellator *task = context;
    const ss_embedded_source *source = task->all->source;
    for (size_t corner = 3 * begin; corner < 3 * end; corner++)
        if (!task->is_soft[corner / 3] && edge_length(source, corner) > task->pitch)
            task->is_soft[corner / 3] = passes_node(task->all, corner_at(source, corner),
                                                    corner_at(source, next_corner(corner)));
}

// What the pieces would number at this pitch, roughly.
static double count_pieces(const tessellator *task) {
    const ss_embedded_source *source = task->all->source;
    double count = 0;
    for (size_t face = 0; face < source->face_count; face++) {
        if (!task->is_soft[face]) continue;
        const vec3s first = corner_at(source, 3 * face);
        const vec3s u = v3_scale(v3_sub(corner_at(source, 3 * face + 1), first), 1 / task->pitch),
                    v = v3_scale(v3_sub(corner_at(source, 3 * face + 2), first), 1 / task->pitch);
        count += v3_length(v3_cross(u, v));
        for (size_t corner = 3 * face; corner < 3 * face + 3; corner++)
            count += steps_over(task, edge_length(source, corner)) - 1;
    }
    return count;
}

static bool runs_upward(const ss_embedder *all, size_t corner) {
    const uint32_t *faces = all->source->faces;
    return all->welded[faces[corner]] < all->welded[faces[next_corner(corner)]];
}

static uint64_t edge_key(const ss_embedded_source *source, size_t corner) {
    return ss_pair_key(source->faces[corner], source->faces[next_corner(corner)]);
}

// Faces share an edge's points if they share its vertices. Across a seam the places are the same.
static ss_status divide_edges(const tessellator *task, size_t *point_count) {
    SS_SCRATCH(scratch);
    const ss_embedded_source *source = task->all->source;
    const uint32_t *welded = task->all->welded;
    ss_keyed *edges;
    size_t count = 0;
    SS_ALLOC(scratch, edges, 3 * source->face_count);
    for (uint32_t corner = 0; corner < 3 * source->face_count; corner++) {
        task->steps[corner] = 1;
        if (edge_length(source, corner) > task->pitch)
            edges[count++] = (ss_keyed){ss_pair_key(welded[source->faces[corner]],
                                                    welded[source->faces[next_corner(corner)]]),
                                        corner};
    }
    SS_TRY(ss_sort_keyed(edges, count));
    for (size_t first = 0, last = 0; first < count; first = last) {
        bool is_soft = false;
        for (; last < count && edges[last].key == edges[first].key; last++)
            is_soft |= task->is_soft[edges[last].value / 3];
        for (size_t k = first; k < last && is_soft; k++) {
            const uint32_t corner = edges[k].value;
            size_t other = k - ss_least(k - first, SHARERS);
            while (edge_key(source, edges[other].value) != edge_key(source, corner))
                other++;
            task->steps[corner] = (uint16_t)steps_over(task, edge_length(source, corner));
            task->firsts[corner] =
                other < k ? task->firsts[edges[other].value] : (uint32_t)*point_count;
            if (other == k) *point_count += task->steps[corner] - 1U;
        }
    }
    return SS_OK;
}

static void place_edge_points(const tessellator *task) {
    const ss_embedder *all = task->all;
    for (size_t corner = 0; corner < 3 * all->source->face_count; corner++) {
        if (task->steps[corner] == 1) continue;
        const bool is_up = runs_upward(all, corner);
        const vec3s from = corner_at(all->source, is_up ? corner : next_corner(corner)),
                    to = corner_at(all->source, is_up ? next_corner(corner) : corner);
        for (uint32_t step = 1, point = task->firsts[corner]; step < task->steps[corner]; step++) {
            all->out->points[point] =
                glms_vec3_lerp(from, to, (float)step / (float)task->steps[corner]);
            all->point_faces[point++ - all->source->vertex_count] = (uint32_t)(corner / 3);
        }
    }
}

static knot knot_of(const line *own, int step) {
    if (step == 0 || step == own->steps) return step ? own->to : own->from;
    return (knot){
        own->first + (uint32_t)(own->way > 0 ? step - 1 : own->steps - 1 - step),
        glms_vec3_lerp(own->from.shares, own->to.shares, (float)step / (float)own->steps)};
}

static line edge_of(const tessellator *task, size_t corner) {
    const uint32_t *faces = task->all->source->faces;
    line own = {{.id = faces[corner]},
                {.id = faces[next_corner(corner)]},
                task->steps[corner],
                runs_upward(task->all, corner) ? 1 : -1,
                task->firsts[corner]};
    own.from.shares.raw[corner % 3] = own.to.shares.raw[next_corner(corner) % 3] = 1;
    return own;
}

static vec3s place_of(const cursor *at, knot own) {
    return v3_barycentric(at->corners[0], at->corners[1], at->corners[2], own.shares.y,
                          own.shares.z);
}

static void add_piece(cursor *at, knot a, knot b, knot c) {
    const ss_embedding *out = at->task->all->out;
    const knot corners[] = {a, b, c};
    for (size_t k = 0; k < 3 && out->pieces; k++)
        out->pieces[3 * at->piece + k] = corners[k].id,
                                    out->shares[3 * at->piece + k] = corners[k].shares;
    if (out->pieces) out->origins[at->piece] = (uint32_t)at->face;
    at->piece++;
}

static line add_rung(cursor *at, knot from, knot to) {
    const ss_embedder *all = at->task->all;
    const float length = v3_distance(place_of(at, from), place_of(at, to));
    const line rung = {from, to, at->task->is_soft[at->face] ? steps_over(at->task, length) : 1, 1,
                       (uint32_t)at->point};
    for (int step = 1; step < rung.steps; step++, at->point++) {
        if (!all->out->pieces) continue;
        all->out->points[at->point] = place_of(at, knot_of(&rung, step));
        all->point_faces[at->point - all->source->vertex_count] = (uint32_t)at->face;
    }
    return rung;
}

// The two may share an end, and a corner of the face is a rung with no steps.
static void zip_rungs(cursor *at, const line *left, const line *right) {
    const int joined[] = {left->from.id == right->from.id, left->to.id == right->to.id};
    int a = joined[0], b = joined[0];
    if (joined[0]) add_piece(at, left->from, knot_of(right, 1), knot_of(left, 1));
    const int last_a = left->steps - joined[1], last_b = right->steps - joined[1];
    while (a < last_a || b < last_b) {
        const bool is_left =
            b >= last_b || (a < last_a && (a + 1) * right->steps < (b + 1) * left->steps);
        add_piece(at, knot_of(left, a), knot_of(right, b),
                  is_left ? knot_of(left, a + 1) : knot_of(right, b + 1));
        *(is_left ? &a : &b) += 1;
    }
    if (joined[1]) add_piece(at, knot_of(left, a), knot_of(right, b), left->to);
}

// From the base's start, over the apex, to its end.
static knot on_roof(const line edges[3], int step) {
    return step <= edges[2].steps ? knot_of(&edges[2], edges[2].steps - step)
                                  : knot_of(&edges[1], edges[2].steps + edges[1].steps - step);
}

static void divide_face(cursor *at) {
    const tessellator *task = at->task;
    size_t corner = 3 * at->face;
    for (size_t other = 3 * at->face; other < 3 * at->face + 3; other++) {
        at->corners[other % 3] = corner_at(task->all->source, other);
        if (task->steps[other] > task->steps[corner]) corner = other;
    }
    const line edges[] = {edge_of(task, corner), edge_of(task, next_corner(corner)),
                          edge_of(task, next_corner(next_corner(corner)))},
               *base = edges;
    const vec3s way = v3_unit(v3_sub(place_of(at, base->to), place_of(at, base->from)));
    const int last_low = base->steps - 1, last_high = edges[1].steps + edges[2].steps - 1;
    line left = {base->from, base->from, 0, 1, 0};
    for (int low = 1, high = 1; low <= last_low;) {
        const line right = add_rung(at, knot_of(base, low), on_roof(edges, high));
        zip_rungs(at, &left, &right);
        left = right;
        if (low == last_low && high == last_high) break;
        const float lead = v3_dot(
            v3_sub(place_of(at, on_roof(edges, high + 1)), place_of(at, knot_of(base, low + 1))),
            way);
        const bool is_low = low < last_low && (high == last_high || !(lead < -task->pitch / 2));
        high += high < last_high && !(is_low && lead > task->pitch / 2), low += is_low;
    }
    zip_rungs(at, &left, &(line){base->to, base->to, 0, 1, 0});
}

static void divide_faces(void *context, size_t begin, size_t end) {
    const tessellator *task = context;
    const ss_embedding *out = task->all->out;
    const size_t range = begin / GRAIN;
    cursor at = {.task = task};
    if (out->pieces) at.point = task->point_starts[range], at.piece = task->piece_starts[range];
    for (at.face = begin; at.face < end; at.face++) {
        const uint16_t *steps = task->steps + 3 * at.face;
        out->is_divided[at.face] = steps[0] + steps[1] + steps[2] > 3;
        if (out->is_divided[at.face]) divide_face(&at);
    }
    if (!out->pieces)
        task->point_starts[range + 1] = at.point, task->piece_starts[range + 1] = at.piece;
}

ss_status ss_tessellate(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_embedder *all) {
    SS_SCRATCH(own);
    const ss_embedded_source *source = all->source;
    ss_embedding *out = all->out;
    const size_t faces = source->face_count, ranges = ss_range_count(faces, GRAIN);
    tessellator task = {.all = all, .pitch = PITCH * (float)all->model->spacing};
    SS_ALLOC(own, task.is_soft, faces);
    SS_ALLOC(own, task.steps, 3 * faces);
    SS_ALLOC(own, task.firsts, 3 * faces);
    SS_ALLOC(own, task.point_starts, ranges + 1);
    SS_ALLOC(own, task.piece_starts, ranges + 1);
    SS_ALLOC(arena, out->is_divided, faces);
    for (size_t k = 0; k < all->nodes.count; k++)
        task.is_soft[source->surfel_faces[all->nodes.points[k].id]] = true;
    if (all->nodes.count) SS_TRY(ss_parallel_job(job, faces, GRAIN, find_soft_faces, &task));
    while (count_pieces(&task) > MOST_PIECES + (double)faces) {
        task.pitch *= 1.2F;
        SS_TRY(ss_job_poll(job));
    }
    task.point_starts[0] = source->vertex_count;
    SS_TRY(divide_edges(&task, task.point_starts));
    SS_TRY(ss_parallel_job(job, faces, GRAIN, divide_faces, &task));
    out->point_count = ss_running_sum(task.point_starts, ranges);
    out->piece_count = ss_running_sum(task.piece_starts, ranges);
    if (out->point_count > INT32_MAX || out->piece_count > INT32_MAX / 4)
        return SS_FAIL(job, SS_PAST_LIMIT, "the soft surface would have too many triangles");
    SS_ALLOC(arena, out->points, out->point_count);
    SS_ALLOC(arena, out->pieces, 3 * out->piece_count);
    SS_ALLOC(arena, out->origins, out->piece_count);
    SS_ALLOC(arena, out->shares, 3 * out->piece_count);
    SS_ALLOC(scratch, all->point_faces, out->point_count - source->vertex_count);
    memcpy(out->points, source->vertices, source->vertex_count * sizeof *out->points);
    place_edge_points(&task);
    return ss_parallel_job(job, faces, GRAIN, divide_faces, &task);
}
