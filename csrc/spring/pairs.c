// Which neighbouring blocks get a joint, which get only a diagonal spring, and which get none.
#include "spring/system.h"

#include "base/sort.h"

// The sides of a square are 0.71 of its diagonal, and the way along two of them is 1.41 of it.
static const float DIAGONAL_RATIO = 0.85F, STRAIGHT_DETOUR = 1.2F;

enum { MAX_HOPS = 16, POLL_ARCS = 4096 };

// Both arcs of each pair, sorted by keys of (from, to).
typedef struct {
    const ss_rigid_body *bodies;
    ss_keyed *arcs;
    size_t *starts;
} graph;

static float distance(const graph *g, uint32_t a, uint32_t b) {
    return v3_distance(g->bodies[a].center, g->bodies[b].center);
}

static size_t degree(const graph *g, uint32_t block) {
    return g->starts[block + 1] - g->starts[block];
}

static bool are_neighbors(const graph *g, uint32_t a, uint32_t b) {
    const ss_keyed *arcs = g->arcs + g->starts[a];
    const size_t found = ss_search_keyed(arcs, degree(g, a), (uint64_t)a << 32 | b);
    return found < degree(g, a) && arcs[found].value == b;
}

// True if a neighbour of both blocks is clearly nearer to each than they are to one another.
static bool is_diagonal(const graph *g, uint32_t from, uint32_t to) {
    const float limit = DIAGONAL_RATIO * distance(g, from, to);
    for (size_t i = g->starts[from]; i < g->starts[from + 1]; i++) {
        const uint32_t third = g->arcs[i].value;
        if (distance(g, from, third) < limit && distance(g, to, third) < limit &&
            are_neighbors(g, to, third))
            return true;
    }
    return false;
}

// True if clearly shorter hops lead almost straight from one block to the other. Such blocks only
// meet round the side of those between, and a spring would stiffen a chain by chance.
static bool is_bypass(const graph *g, uint32_t from, uint32_t to) {
    const float span = distance(g, from, to), limit = DIAGONAL_RATIO * span;
    float travelled = 0;
    for (int hop = 0; hop < MAX_HOPS; hop++) {
        const float left = distance(g, from, to);
        if (left < limit && are_neighbors(g, from, to)) return true;
        uint32_t next = from;
        float shortest = STRAIGHT_DETOUR * span - travelled;
        for (size_t i = g->starts[from]; i < g->starts[from + 1]; i++) {
            const uint32_t third = g->arcs[i].value;
            const float step = distance(g, from, third), rest = distance(g, third, to);
            if (step < limit && rest < left && step + rest < shortest)
                shortest = step + rest, next = third;
        }
        if (next == from) break;
        travelled += distance(g, from, next);
        from = next;
    }
    return false;
}

ss_status ss_springs_pair_bodies(ss_job *job, ss_arena *scratch, const ss_spring_input *input,
                                 const ss_springs *springs, ss_joint *joints, size_t *count) {
    const size_t arc_count = 2 * input->pair_count;
    graph g = {.bodies = springs->bodies};
    SS_ALLOC(scratch, g.arcs, arc_count);
    SS_ALLOC(scratch, g.starts, springs->body_count + 1);
    for (size_t i = 0; i < arc_count; i++) {
        const uint32_t from = (uint32_t)input->pairs[i], to = (uint32_t)input->pairs[i ^ 1];
        g.arcs[i] = (ss_keyed){(uint64_t)from << 32 | to, to};
    }
    SS_TRY(ss_sort_keyed(g.arcs, arc_count));
    for (size_t i = 0; i <= springs->body_count; i++)
        g.starts[i] = ss_search_keyed(g.arcs, arc_count, (uint64_t)i << 32);

    *count = 0;
    for (size_t i = 0; i < arc_count; i++) {
        if (i % POLL_ARCS == 0) SS_TRY(ss_job_poll(job));
        const uint32_t a = (uint32_t)(g.arcs[i].key >> 32), b = g.arcs[i].value;
        if (a >= b || (i && g.arcs[i - 1].key == g.arcs[i].key)) continue;
        if (g.bodies[a].pinned && g.bodies[b].pinned) continue;
        // One block may border thousands, so the search starts from the other.
        const uint32_t from = degree(&g, a) <= degree(&g, b) ? a : b, to = from == a ? b : a;
        if (is_bypass(&g, from, to)) continue;
        joints[(*count)++] =
            (ss_joint){.blocks = {(int32_t)a, (int32_t)b}, .diagonal = is_diagonal(&g, from, to)};
    }
    return SS_OK;
}
