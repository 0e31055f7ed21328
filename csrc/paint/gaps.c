// Measures the geodesic distance from the borders between blocks, over Steiner points on the edges.
#include "paint/gaps.h"

#include "base/heap.h"

// Paths bend only at nodes, which makes them a few percent too long.
static const float STEPS_IN_REACH = 4, MIN_EDGE_STEPS = 3;

typedef struct {
    uint32_t id;
    vec3s position;
} node;

static node edge_node(const ss_gaps *gaps, uint32_t half, int step) {
    const ss_surface *surface = &gaps->surface;
    const uint32_t a = surface->corners[half], b = ss_edge_end(surface, half);
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    const vec3s edge = v3_sub(surface->unit[high], surface->unit[low]);
    return (node){gaps->first_nodes[half] + (uint32_t)step - 1,
                  v3_madd(surface->unit[low], edge, (float)step / (float)gaps->steps[half])};
}

static int nodes_of(const ss_gaps *gaps, uint32_t triangle, node *nodes) {
    int count = 0;
    for (uint32_t half = 3 * triangle; half < 3 * triangle + 3; half++) {
        const uint32_t vertex = gaps->surface.corners[half];
        nodes[count++] = (node){vertex, gaps->surface.unit[vertex]};
        for (int step = 1; step < gaps->steps[half]; step++)
            nodes[count++] = edge_node(gaps, half, step);
    }
    return count;
}

static int32_t label_at(const ss_gaps *gaps, uint32_t corner) {
    return ss_corner_argmax(gaps->input, ss_source_corner(&gaps->surface, corner));
}

static bool are_other_blocks(int32_t a, int32_t b) {
    return a != b && a >= 0 && b >= 0;
}

// Whether another triangle on the edge `half` gives another block to the vertex at `corner`.
static bool meets_other_block(const ss_gaps *gaps, uint32_t half, uint32_t corner) {
    enum { LONGEST_RING = 16 };
    const ss_surface *surface = &gaps->surface;
    uint32_t other = surface->ring[half];
    for (int step = 0; step < LONGEST_RING && other != half; step++) {
        const bool same = surface->corners[other] == surface->corners[corner];
        if (are_other_blocks(label_at(gaps, corner),
                             label_at(gaps, same ? other : ss_next_corner(other))))
            return true;
        other = surface->ring[other];
    }
    return false;
}

static void add_border(ss_gap_patch *patch, vec3s from, vec3s to) {
    patch->borders[patch->border_count][0] = from;
    patch->borders[patch->border_count++][1] = to;
}

static void find_borders(const ss_gaps *gaps, uint32_t triangle, ss_gap_patch *patch) {
    const ss_surface *surface = &gaps->surface;
    ss_triangle_labels labelled;
    ss_gather_labels(gaps->input, triangle, &labelled);
    patch->border_count = ss_label_borders(&labelled, patch->borders);
    for (int i = 0; i < patch->border_count; i++)
        for (int end = 0; end < 2; end++)
            patch->borders[i][end] = ss_gaps_point(gaps, triangle, patch->borders[i][end]);
    for (uint32_t half = 3 * triangle; half < 3 * triangle + 3; half++) {
        const vec3s start = surface->unit[surface->corners[half]];
        const vec3s end = surface->unit[ss_edge_end(surface, half)];
        const vec3s middle = v3_scale(v3_add(start, end), 0.5F);
        if (meets_other_block(gaps, half, half)) add_border(patch, start, middle);
        if (meets_other_block(gaps, half, ss_next_corner(half))) add_border(patch, end, middle);
    }
}

static float border_distance2(const ss_gap_patch *patch, vec3s point) {
    float least = INFINITY;
    for (int i = 0; i < patch->border_count; i++) {
        const vec3s foot = v3_on_segment(point, patch->borders[i][0], patch->borders[i][1]);
        least = fminf(least, v3_distance2(point, foot));
    }
    return least;
}

typedef struct {
    ss_gaps *gaps;
    uint32_t *halves;           // for each inner node of an edge
    uint32_t *fans, *next_fans; // one more than a vertex's first corner, and than a corner's next
    ss_heap heap;
} search;

static void relax(search *s, uint32_t id, float distance) {
    if (distance < s->gaps->distances[id])
        ss_heap_push(&s->heap, id, s->gaps->distances[id] = distance);
}

static void relax_triangle(search *s, node from, uint32_t triangle) {
    node nodes[3 * SS_MAX_EDGE_STEPS];
    const float so_far = s->gaps->distances[from.id];
    for (int i = nodes_of(s->gaps, triangle, nodes) - 1; i >= 0; i--)
        relax(s, nodes[i].id, so_far + v3_distance(from.position, nodes[i].position));
}

static ss_status lay_nodes(ss_job *job, ss_arena *arena, search *s) {
    ss_gaps *gaps = s->gaps;
    const ss_surface *surface = &gaps->surface;
    const size_t halves = 3 * surface->source->face_count;
    size_t count = surface->source->vertex_count;
    SS_ALLOC(arena, gaps->first_nodes, halves);
    SS_ALLOC(arena, gaps->steps, halves);
    SS_ALLOC(arena, s->fans, count);
    SS_ALLOC(arena, s->next_fans, halves);
    for (uint32_t half = 0; half < halves; half++) {
        s->next_fans[half] = s->fans[surface->corners[half]];
        s->fans[surface->corners[half]] = half + 1;
        if (gaps->steps[half]) continue;
        const float length = v3_distance(surface->unit[surface->corners[half]],
                                         surface->unit[ss_edge_end(surface, half)]);
        const float wanted = fmaxf(ceilf(STEPS_IN_REACH * length / gaps->reach), MIN_EDGE_STEPS);
        for (uint32_t twin = half; !gaps->steps[twin]; twin = surface->ring[twin]) {
            gaps->steps[twin] = (uint8_t)fminf(wanted, SS_MAX_EDGE_STEPS);
            gaps->first_nodes[twin] = (uint32_t)count;
        }
        count += gaps->steps[half] - 1U;
        if (count >= INT32_MAX)
            return SS_FAIL(job, SS_PAST_LIMIT, "the gap is too narrow for so many triangles");
    }
    SS_ALLOC(arena, gaps->distances, count);
    SS_ALLOC(arena, s->halves, count);
    SS_TRY(ss_heap_new(arena, count, &s->heap));
    for (size_t id = 0; id < count; id++)
        gaps->distances[id] = gaps->reach;
    for (uint32_t half = 0; half < halves; half++)
        for (uint32_t step = 1; step < gaps->steps[half]; step++)
            s->halves[gaps->first_nodes[half] + step - 1] = half;
    return SS_OK;
}

static void start_at_borders(search *s) {
    ss_gap_patch patch;
    node nodes[3 * SS_MAX_EDGE_STEPS];
    for (uint32_t triangle = 0; triangle < s->gaps->surface.source->face_count; triangle++) {
        find_borders(s->gaps, triangle, &patch);
        if (!patch.border_count) continue;
        for (int i = nodes_of(s->gaps, triangle, nodes) - 1; i >= 0; i--)
            relax(s, nodes[i].id, sqrtf(border_distance2(&patch, nodes[i].position)));
    }
}

ss_status ss_gaps_find(ss_job *job, ss_arena *arena, const ss_label_weights *input, double gap,
                       ss_gaps *gaps) {
    enum { POLL_EVERY = 1 << 16 };
    *gaps = (ss_gaps){.input = input};
    const ss_surface *surface = &gaps->surface;
    SS_TRY(ss_surface_build(job, arena, input->source, &gaps->surface));
    gaps->reach = (float)fmin(fmax(gap / 2 / surface->size, 1e-9), 1e9);
    search s = {.gaps = gaps};
    SS_TRY(lay_nodes(job, arena, &s));
    start_at_borders(&s);
    for (size_t taken = 1; s.heap.size; taken++) {
        if (taken % POLL_EVERY == 0) SS_TRY(ss_job_poll(job));
        const uint32_t id = ss_heap_pop(&s.heap);
        if (id < input->source->vertex_count) {
            for (uint32_t corner = s.fans[id]; corner; corner = s.next_fans[corner - 1])
                relax_triangle(&s, (node){id, surface->unit[id]}, (corner - 1) / 3);
            continue;
        }
        uint32_t half = s.halves[id];
        const node from = edge_node(gaps, half, (int)(id - gaps->first_nodes[half]) + 1);
        do {
            relax_triangle(&s, from, half / 3);
            half = surface->ring[half];
        } while (half != s.halves[id]);
    }
    return SS_OK;
}

void ss_gaps_patch(const ss_gaps *gaps, uint32_t triangle, ss_gap_patch *patch) {
    node nodes[3 * SS_MAX_EDGE_STEPS];
    find_borders(gaps, triangle, patch);
    patch->node_count = 0;
    for (int i = nodes_of(gaps, triangle, nodes) - 1; i >= 0; i--) {
        const float left = gaps->reach - gaps->distances[nodes[i].id];
        if (left <= 0) continue;
        patch->nodes[patch->node_count].position = nodes[i].position;
        patch->nodes[patch->node_count++].reach2 = left * left;
    }
}

bool ss_gap_contains(const ss_gaps *gaps, const ss_gap_patch *patch, vec3s point) {
    if (border_distance2(patch, point) < gaps->reach * gaps->reach) return true;
    for (int i = 0; i < patch->node_count; i++)
        if (v3_distance2(point, patch->nodes[i].position) < patch->nodes[i].reach2) return true;
    return false;
}
