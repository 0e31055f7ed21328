#include "play/packets.h"

#include "base/parallel.h"
#include "play/fill.h"

#include <string.h>

enum { PACKETS_PER_RANGE = 1024 };

typedef struct {
    const ss_plan *plan;
    ss_packets *packets;
} packing;

// Float32 leaves a skin's surfel this far off its triangle, in radii, and its share this far off 1.
static const float ROUNDED_OFFSET = 4e-3F, ROUNDED_SHARE = 1e-6F;

static ss_riding riding_of(const ss_rider *rider, float radius) {
    if (rider->share == 0) return SS_UNCAGED;
    if (!(fabsf(rider->share - 1) < ROUNDED_SHARE)) return SS_SHARED;
    return v3_length(rider->offset) < ROUNDED_OFFSET * radius ? SS_SEATED : SS_CARRIED;
}

static void pack_rider(const ss_plan *plan, const ss_packets *packets, size_t node) {
    const ss_rider *rider = &plan->riders[node];
    const size_t p = node / SS_PACKET, lane = node % SS_PACKET;
    for (int k = 0; k < 3; k++) {
        packets->riders[p].weights[k][lane] = rider->weights.raw[k];
        packets->riders[p].corners[k][lane] =
            rider->corners[k] * (sizeof(ss_cage_point) / SS_PLACE_BYTES);
        packets->offsets[p].along[k][lane] = rider->offset.raw[k];
    }
    const ss_riding own = riding_of(rider, plan->rest[node].w);
    packets->riding[p] = lane ? ss_joint_riding(packets->riding[p], own) : own;
}

static void pack_nodes(void *context, size_t begin, size_t end) {
    const ss_plan *plan = ((const packing *)context)->plan;
    const ss_packets *packets = ((const packing *)context)->packets;
    for (size_t p = begin; p < end; p++) {
        for (size_t lane = 0, node = SS_PACKET * p; lane < SS_PACKET; lane++, node++) {
            for (int k = 0; k < 3; k++) {
                packets->positions[p].along[k][lane] = plan->rest[node].raw[k];
                packets->chords[p].terms[k][lane] = plan->chords[node].terms.raw[k];
            }
            memcpy(&packets->colors[node], plan->looks[node].color, sizeof *packets->colors);
            packets->radii[node] = plan->rest[node].w;
            for (int k = 0; k < 4; k++)
                packets->chords[p].ends[k][lane] = plan->chords[node].ends[k] * SS_PLACES_PER_NODE;
            if (plan->caged) pack_rider(plan, packets, node);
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

static float limit2_of(const ss_plan *plan, const ss_link *link) {
    const float steps = (float)(link->rest & ((1U << SS_REST_BITS) - 1));
    const float radius = (plan->rest[link->corners[0]].w + plan->rest[link->corners[1]].w) * 0.5F;
    return glm_pow2(radius * (steps / SS_REST_STEPS + SS_SLACK));
}

static void pack_edge(const ss_plan *plan, const ss_packets *packets, size_t edge) {
    ss_edge_packet *packet = &packets->edges[edge / SS_PACKET];
    const size_t lane = edge % SS_PACKET;
    packet->limit2[lane] = INFINITY; // Padding has no wings, and must never count as grown.
    if (edge >= plan->edge_count) return;
    const ss_link link = (packets->wings[edge] = wings_of(plan, &plan->edges[edge])).link;
    const uint32_t a = link.corners[0], b = link.corners[1];
    const size_t start = ss_tile_of_edges(packets, edge / SS_PACKET) * SS_NODES_PER_TILE;
    const size_t lower = ((a < b ? a : b) - start) * SS_PLACES_PER_NODE;
    packet->higher[lane] = (a < b ? b : a) * SS_PLACES_PER_NODE;
    // Short by more than the place can add, so that no edge is hidden from the exact test. One
    // whose place does not fit always takes that test.
    packet->limit2[lane] = lower <= UINT16_MAX ? 0.992F * limit2_of(plan, &link) : -1;
    packet->lower[lane] &= ~(uint32_t)UINT16_MAX;
    if (lower <= UINT16_MAX) packet->lower[lane] |= (uint32_t)lower;
}

static void pack_edges(void *context, size_t begin, size_t end) {
    const packing *task = context;
    for (size_t edge = begin * SS_PACKET; edge < end * SS_PACKET; edge++)
        pack_edge(task->plan, task->packets, edge);
}

ss_status ss_packets_build(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_packets *packets) {
    const size_t count = plan->node_count / SS_PACKET;
    packing task = {plan, packets};
    SS_TRY(ss_pack_weights(job, arena, plan, &packets->pulls));
    SS_ALLOC(arena, packets->positions, count);
    SS_ALLOC(arena, packets->radii, plan->node_count);
    SS_ALLOC(arena, packets->chords, count);
    SS_ALLOC(arena, packets->colors, plan->node_count + 3);
    if (plan->caged) {
        SS_ALLOC(arena, packets->riders, count);
        SS_ALLOC(arena, packets->offsets, count);
        SS_ALLOC(arena, packets->riding, count);
    }
    const size_t edge_packets = ss_range_count(plan->edge_count, SS_PACKET);
    SS_ALLOC(arena, packets->edges, edge_packets);
    SS_ALLOC(arena, packets->wings, plan->edge_count);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, pack_nodes, &task));
    return ss_parallel_job(job, edge_packets, PACKETS_PER_RANGE, pack_edges, &task);
}
