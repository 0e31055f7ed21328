#include "play/edges.h"

#include "base/parallel.h"

typedef struct {
    uint32_t side, high; // as in ss_link_edge, and the higher of its two nodes
} half_edge;

static void ends_of(const ss_plan *plan, size_t link, int k, uint32_t *low, uint32_t *high) {
    const uint32_t a = plan->links[link].corners[k], b = plan->links[link].corners[(k + 1) % 3];
    *low = a < b ? a : b;
    *high = a < b ? b : a;
}

// By counting, so that those of node n are [starts[n], starts[n + 1]), in the order of their links.
// Unlike ss_counting_sort it carries the higher nodes along, which opens a player 5% sooner.
static void sort_by_lower_node(const ss_plan *plan, uint32_t *starts, half_edge *halves) {
    uint32_t low, high;
    for (size_t link = 0; link < plan->model.link_count; link++) {
        for (int k = 0; k < 3; k++) {
            ends_of(plan, link, k, &low, &high);
            starts[low + 2]++;
        }
    }
    ss_running_sum32(starts, plan->node_count + 1);
    for (size_t link = 0; link < plan->model.link_count; link++) {
        for (int k = 0; k < 3; k++) {
            ends_of(plan, link, k, &low, &high);
            halves[starts[low + 1]++] = (half_edge){(uint32_t)(3 * link + k), high};
        }
    }
}

ss_status ss_find_link_edges(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_plan *plan) {
    uint32_t *starts, *newest; // by node: one past the newest edge that has it as its higher end
    half_edge *halves;
    SS_ALLOC(scratch, starts, plan->node_count + 2);
    SS_ALLOC(scratch, newest, plan->node_count);
    SS_ALLOC(scratch, halves, 3 * plan->model.link_count);
    // About half of this is never touched.
    SS_ALLOC(arena, plan->edges, 3 * plan->model.link_count);
    sort_by_lower_node(plan, starts, halves);
    SS_TRY(ss_job_poll(job));
    uint32_t count = 0;
    for (size_t node = 0; node < plan->node_count; node++) {
        const uint32_t first = count;
        for (const half_edge *half = halves + starts[node]; half < halves + starts[node + 1];
             half++) {
            if (newest[half->high] <= first) {
                plan->links[half->side / 3].rest |= 1U << (SS_OWNER_SHIFT + half->side % 3);
            } else {
                uint32_t *sides = plan->edges[newest[half->high] - 1].sides;
                if (sides[0] == sides[1]) {
                    sides[1] = half->side;
                    continue;
                }
            }
            plan->edges[count] = (ss_link_edge){{half->side, half->side}};
            newest[half->high] = ++count;
        }
    }
    plan->edge_count = count;
    return SS_OK;
}
