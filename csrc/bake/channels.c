// Finds which blocks are neighbours over the surface, and colours that graph greedily, so that
// distant blocks share a channel of the solver.
#include "bake/laplacian.h"

#include "base/sort.h"

#include <string.h>

void ss_nearest_blocks(const ss_laplacian *laplacian, const uint8_t *channels, int channel,
                       uint32_t *queue, uint32_t *nearest) {
    const ss_graph graph = laplacian->graph;
    size_t count = 0;
    for (const ss_boundary_edge *edge = laplacian->boundary;
         edge < laplacian->boundary + laplacian->boundary_count; edge++) {
        if (nearest[edge->node] != SS_NONE || (channels && channels[edge->block] != channel))
            continue;
        nearest[edge->node] = edge->block;
        queue[count++] = edge->node;
    }
    for (size_t i = 0; i < count; i++) {
        // The hardware prefetcher cannot predict a breadth-first front.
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

static uint32_t nearest_block_of(const ss_structure *structure, const ss_laplacian *laplacian,
                                 const uint32_t *nearest, uint32_t surfel) {
    if (surfel < structure->soft_count) surfel = laplacian->proxies[surfel];
    return surfel < structure->soft_count ? nearest[surfel]
                                          : (uint32_t)ss_block_of(structure, surfel);
}

// Writes the pair to `borders`, unless that is NULL. Returns the new count.
static size_t add_border(const ss_structure *structure, uint32_t a, uint32_t b, ss_keyed *borders,
                         size_t count) {
    if (a == b || a == SS_NONE || b == SS_NONE ||
        ss_are_apart(&structure->apart, (int32_t)a, (int32_t)b))
        return count;
    if (borders) borders[count].key = ss_pair_key(a, b);
    return count + 1;
}

// Counts the edges whose ends have different nearest blocks, and lists them unless `borders` is
// NULL.
static size_t list_borders(const ss_structure *structure, const ss_laplacian *laplacian,
                           const uint32_t *nearest, ss_keyed *borders) {
    size_t count = 0;
    for (size_t i = 0; i < laplacian->edge_count; i++) {
        const ss_graph_edge *edge = &laplacian->edges[i];
        if (ss_is_edge(edge))
            count = add_border(
                structure, nearest_block_of(structure, laplacian, nearest, edge->ends[0]),
                nearest_block_of(structure, laplacian, nearest, edge->ends[1]), borders, count);
    }
    for (size_t link = 0; link < structure->links.count && !laplacian->edges; link++) {
        uint32_t blocks[3];
        for (int k = 0; k < 3; k++)
            blocks[k] = nearest_block_of(structure, laplacian, nearest,
                                         structure->links.triangles[3 * link + k]);
        if (blocks[0] == blocks[1] && blocks[1] == blocks[2]) continue;
        for (int k = 0; k < 3; k++)
            count = add_border(structure, blocks[k], blocks[(k + 1) % 3], borders, count);
    }
    return count;
}

ss_status ss_find_neighbors(ss_arena *arena, ss_arena *scratch, const ss_laplacian *laplacian,
                            const uint32_t *nearest, ss_structure *structure) {
    const size_t count = list_borders(structure, laplacian, nearest, NULL);
    ss_keyed *borders, *longest_first;
    SS_ALLOC(scratch, borders, count);
    SS_ALLOC(scratch, longest_first, count);
    list_borders(structure, laplacian, nearest, borders);
    SS_TRY(ss_sort_keyed(borders, count));
    size_t pairs = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || borders[i].key != borders[i - 1].key) longest_first[pairs++].value = i;
        longest_first[pairs - 1].key--;
    }
    SS_TRY(ss_sort_keyed(longest_first, pairs));
    SS_ALLOC(arena, structure->neighbors, 2 * pairs);
    for (size_t i = 0; i < pairs; i++) {
        const uint64_t key = borders[longest_first[i].value].key;
        structure->neighbors[2 * i] = (uint32_t)(key >> 32);
        structure->neighbors[2 * i + 1] = (uint32_t)key;
    }
    structure->neighbor_count = pairs;
    return SS_OK;
}

ss_status ss_assign_channels(ss_arena *scratch, const ss_structure *structure, uint8_t *channels) {
    const size_t count = structure->blocks->count, arc_count = 2 * structure->neighbor_count;
    if (count <= SS_MAX_CHANNELS) {
        for (size_t block = 0; block < count; block++)
            channels[block] = (uint8_t)block;
        return SS_OK;
    }
    // Arc i leads from ends[i] to ends[i ^ 1].
    const uint32_t *ends = structure->neighbors;
    ss_buckets arcs;
    ss_keyed *busiest_first;
    SS_TRY(ss_counting_sort(scratch, ends, arc_count, count, &arcs));
    SS_ALLOC(scratch, busiest_first, count);
    for (uint32_t block = 0; block < count; block++)
        busiest_first[block] =
            (ss_keyed){-(uint64_t)(arcs.starts[block + 1] - arcs.starts[block]), block};
    SS_TRY(ss_sort_keyed(busiest_first, count));
    // The extra channel collects the blocks that have none yet.
    memset(channels, SS_MAX_CHANNELS, count);
    for (size_t turn = 0; turn < count; turn++) {
        const uint32_t block = busiest_first[turn].value;
        double crowding[SS_MAX_CHANNELS + 1] = {0};
        for (size_t i = arcs.starts[block]; i < arcs.starts[block + 1]; i++) {
            const uint32_t next = ends[arcs.members[i] ^ 1];
            crowding[channels[next]] += 1e6;
            for (size_t j = arcs.starts[next]; j < arcs.starts[next + 1]; j++) {
                const uint32_t beyond = ends[arcs.members[j] ^ 1];
                const float distance2 =
                    v3_distance2(structure->centers[block], structure->centers[beyond]);
                crowding[channels[beyond]] += 1 / (1 + glm_pow2(distance2));
            }
        }
        size_t best = turn % SS_MAX_CHANNELS;
        for (size_t channel = 0; channel < SS_MAX_CHANNELS; channel++)
            if (crowding[channel] < crowding[best]) best = channel;
        channels[block] = (uint8_t)best;
    }
    return SS_OK;
}
