#include "play/packets.h"

#include "base/parallel.h"
#include "play/fill.h"

#include <string.h>

enum { PACKETS_PER_RANGE = 1024 };

typedef struct {
    const ss_plan *plan;
    ss_packets *packets;
} packing;

// Lists a packet's blocks, and their weights unless that is NULL. Returns how many there are.
static uint32_t list_blocks(const ss_influences *nodes, uint32_t *blocks, ss_floats *weights) {
    uint32_t count = 0;
    for (int node = 0; node < SS_PACKET; node++) {
        for (int k = 0; k < SS_WEIGHTS; k++) {
            if (!(nodes[node].weights[k] > 0)) continue;
            uint32_t found = 0;
            while (found < count && blocks[found] != nodes[node].blocks[k])
                found++;
            if (found == count) blocks[count++] = nodes[node].blocks[k];
            if (weights) weights[found][node] += nodes[node].weights[k];
        }
    }
    return count;
}

static void count_blocks(void *context, size_t begin, size_t end) {
    const packing *task = context;
    uint32_t blocks[SS_PACKET * SS_WEIGHTS];
    for (size_t p = begin; p < end; p++)
        task->packets->starts[p + 1] =
            list_blocks(task->plan->influences + SS_PACKET * p, blocks, NULL);
}

static void pack_rider(const ss_rider *rider, ss_rider_packet *packet, size_t lane) {
    for (int k = 0; k < 3; k++) {
        packet->weights[k][lane] = rider->weights.raw[k];
        packet->offset[k][lane] = rider->offset.raw[k];
        packet->corners[k][lane] = rider->corners[k] * (sizeof(ss_cage_point) / SS_PLACE_BYTES);
    }
}

static void pack_nodes(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const packing *)context)->plan;
    const ss_packets *packets = ((const packing *)context)->packets;
    for (size_t p = begin; p < end; p++) {
        list_blocks(plan->influences + SS_PACKET * p, packets->blocks + packets->starts[p],
                    packets->weights + packets->starts[p]);
        for (size_t lane = 0, node = SS_PACKET * p; lane < SS_PACKET; lane++, node++) {
            for (int k = 0; k < 3; k++) {
                packets->rest[p].position[k][lane] = plan->rest[node].raw[k];
                packets->chords[p].terms[k][lane] = plan->chords[node].terms.raw[k];
            }
            memcpy(&packets->colors[node], plan->looks[node].color, sizeof *packets->colors);
            packets->rest[p].radius[lane] = plan->rest[node].w;
            for (int k = 0; k < 4; k++)
                packets->chords[p].ends[k][lane] = plan->chords[node].ends[k] * SS_PLACES_PER_NODE;
            if (plan->caged) pack_rider(&plan->riders[node], &packets->riders[p], lane);
        }
    }
}

static ss_wings wings_of(const ss_plan *plan, const ss_link_edge *edge) {
    const ss_link *first = &plan->links[edge->sides[0] / 3],
                  *second = &plan->links[edge->sides[1] / 3];
    const uint32_t k = edge->sides[0] % 3;
    const uint32_t steps = first->rest >> SS_REST_BITS * k & ((1U << SS_REST_BITS) - 1);
    return (ss_wings){
        {{first->corners[k], first->corners[(k + 1) % 3], first->corners[(k + 2) % 3]},
         steps | (first->rest >> k & 1U << SS_OWNER_SHIFT) | ss_rim_flag(plan, first)},
        second->corners[(edge->sides[1] + 2) % 3]};
}

static void pack_edges(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const packing *)context)->plan;
    const ss_packets *packets = ((const packing *)context)->packets;
    for (size_t edge = begin; edge < end; edge++) {
        const ss_link link = (packets->wings[edge] = wings_of(plan, &plan->edges[edge])).link;
        const uint32_t a = link.corners[0], b = link.corners[1];
        const float steps = (float)(link.rest & ((1U << SS_REST_BITS) - 1));
        const float limit =
            (plan->rest[a].w + plan->rest[b].w) * 0.5F * (steps / SS_REST_STEPS + SS_SLACK);
        ss_edge_packet *packet = &packets->edges[edge / SS_PACKET];
        packet->ends[0][edge % SS_PACKET] = (a < b ? a : b) * SS_PLACES_PER_NODE;
        packet->ends[1][edge % SS_PACKET] = (a < b ? b : a) * SS_PLACES_PER_NODE;
        // A little short, so that rounding hides no edge from the exact test.
        packet->limit2[edge % SS_PACKET] = 0.9999F * limit * limit;
    }
}

ss_status ss_packets_build(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_packets *packets) {
    const size_t count = plan->node_count / SS_PACKET;
    packing task = {plan, packets};
    SS_ALLOC(arena, packets->starts, count + 1);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, count_blocks, &task));
    ss_running_sum32(packets->starts, count);
    SS_ALLOC(arena, packets->blocks, packets->starts[count]);
    SS_ALLOC(arena, packets->weights, packets->starts[count]);
    SS_ALLOC(arena, packets->rest, count);
    SS_ALLOC(arena, packets->chords, count);
    SS_ALLOC(arena, packets->colors, plan->node_count + 3);
    if (plan->caged) SS_ALLOC(arena, packets->riders, count);
    SS_ALLOC(arena, packets->edges, ss_range_count(plan->edge_count, SS_PACKET));
    SS_ALLOC(arena, packets->wings, plan->edge_count);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, pack_nodes, &task));
    return ss_parallel_job(job, plan->edge_count, (size_t)SS_PACKET * PACKETS_PER_RANGE, pack_edges,
                           &task);
}
