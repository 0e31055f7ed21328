// Which blocks are neighbours over the surface, and which may share a channel of the solver.
#include "bake/membrane.h"

#include "base/sort.h"

#include <string.h>

void ss_nearest_blocks(const ss_membrane *membrane, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest) {
    const ss_graph graph = membrane->graph;
    size_t count = 0;
    for (const ss_tie *tie = membrane->ties; tie < membrane->ties + membrane->tie_count; tie++) {
        if (nearest[tie->node] != SS_NONE || (channels && channels[tie->block] != channel))
            continue;
        nearest[tie->node] = tie->block;
        queue[count++] = tie->node;
    }
    for (size_t i = 0; i < count; i++) {
        // The front wanders over memory in a way that the processor cannot foresee.
        if (i + 16 < count) {
            __builtin_prefetch(&graph.starts[queue[i + 16]]);
            __builtin_prefetch(&graph.arcs[graph.starts[queue[i + 8]]]);
        }
        const uint32_t node = queue[i], block = nearest[node];
        const ss_arc *arc = graph.arcs + graph.starts[node], *end = arc + graph.degrees[node];
        for (; arc < end; arc++) {
            const uint32_t next = arc->to, known = nearest[next], fresh = known == SS_NONE;
            nearest[next] = known & (block | (fresh - 1));
            queue[count] = next;
            count += fresh;
        }
    }
}

static uint32_t territory_of(const ss_rig *rig, const ss_membrane *membrane,
                             const uint32_t *nearest, uint32_t surfel) {
    if (surfel < rig->soft_count) surfel = membrane->stand_ins[surfel];
    return surfel < rig->soft_count ? nearest[surfel] : (uint32_t)ss_block_of(rig, surfel);
}

// Writes the pair to `borders`, unless that is NULL. Returns the new count.
static size_t add_border(const ss_rig *rig, uint32_t a, uint32_t b, ss_keyed *borders,
                         size_t count) {
    if (a == b || a == SS_NONE || b == SS_NONE || ss_are_apart(&rig->apart, (int32_t)a, (int32_t)b))
        return count;
    if (borders) borders[count].key = ss_pair_key(a, b);
    return count + 1;
}

// Lists the edges between two blocks' territories into `borders`, unless that is NULL.
static size_t list_borders(const ss_rig *rig, const ss_membrane *membrane, const uint32_t *nearest,
                           ss_keyed *borders) {
    size_t count = 0;
    for (size_t i = 0; i < membrane->bond_count; i++) {
        const ss_bond *bond = &membrane->bonds[i];
        if (ss_bond_holds(bond))
            count = add_border(rig, territory_of(rig, membrane, nearest, bond->ends[0]),
                               territory_of(rig, membrane, nearest, bond->ends[1]), borders, count);
    }
    for (size_t link = 0; link < rig->link_count && !membrane->bonds; link++) {
        uint32_t owners[3];
        for (int k = 0; k < 3; k++)
            owners[k] = territory_of(rig, membrane, nearest, rig->links[3 * link + k]);
        if (owners[0] == owners[1] && owners[1] == owners[2]) continue;
        for (int k = 0; k < 3; k++)
            count = add_border(rig, owners[k], owners[(k + 1) % 3], borders, count);
    }
    return count;
}

ss_status ss_find_neighbors(ss_arena *arena, ss_arena *scratch, const ss_membrane *membrane,
                            const uint32_t *nearest, ss_rig *rig) {
    const size_t count = list_borders(rig, membrane, nearest, NULL);
    ss_keyed *borders, *longest_first;
    SS_ALLOC(scratch, borders, count);
    SS_ALLOC(scratch, longest_first, count);
    list_borders(rig, membrane, nearest, borders);
    SS_TRY(ss_sort_keyed(borders, count));
    size_t pairs = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || borders[i].key != borders[i - 1].key) longest_first[pairs++].value = i;
        longest_first[pairs - 1].key--;
    }
    SS_TRY(ss_sort_keyed(longest_first, pairs));
    SS_ALLOC(arena, rig->neighbors, 2 * pairs);
    for (size_t i = 0; i < pairs; i++) {
        const uint64_t key = borders[longest_first[i].value].key;
        rig->neighbors[2 * i] = (uint32_t)(key >> 32);
        rig->neighbors[2 * i + 1] = (uint32_t)key;
    }
    rig->neighbor_count = pairs;
    return SS_OK;
}

ss_status ss_assign_channels(ss_arena *scratch, const ss_rig *rig, uint8_t *channels) {
    const size_t count = rig->blocks->count, arc_count = 2 * rig->neighbor_count;
    if (count <= SS_MOST_CHANNELS) {
        for (size_t block = 0; block < count; block++)
            channels[block] = (uint8_t)block;
        return SS_OK;
    }
    ss_keyed *arcs, *busiest_first;
    SS_ALLOC(scratch, arcs, arc_count);
    SS_ALLOC(scratch, busiest_first, count);
    for (size_t i = 0; i < arc_count; i++) {
        arcs[i] = (ss_keyed){rig->neighbors[i], rig->neighbors[i ^ 1]};
        busiest_first[rig->neighbors[i]].key--;
    }
    for (uint32_t block = 0; block < count; block++)
        busiest_first[block].value = block;
    SS_TRY(ss_sort_keyed(arcs, arc_count));
    SS_TRY(ss_sort_keyed(busiest_first, count));
    // The extra channel collects the blocks that have none yet.
    memset(channels, SS_MOST_CHANNELS, count);
    for (size_t turn = 0; turn < count; turn++) {
        const uint32_t block = busiest_first[turn].value;
        double crowding[SS_MOST_CHANNELS + 1] = {0};
        for (size_t i = ss_search_keyed(arcs, arc_count, block);
             i < arc_count && arcs[i].key == block; i++) {
            const uint32_t next = arcs[i].value;
            crowding[channels[next]] += 1e6;
            for (size_t j = ss_search_keyed(arcs, arc_count, next);
                 j < arc_count && arcs[j].key == next; j++) {
                const float distance2 =
                    v3_distance2(rig->centers[block], rig->centers[arcs[j].value]);
                crowding[channels[arcs[j].value]] += 1 / (1 + glm_pow2(distance2));
            }
        }
        size_t best = turn % SS_MOST_CHANNELS;
        for (size_t channel = 0; channel < SS_MOST_CHANNELS; channel++)
            if (crowding[channel] < crowding[best]) best = channel;
        channels[block] = (uint8_t)best;
    }
    return SS_OK;
}
