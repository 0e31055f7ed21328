// Carries the links over to the merged surfels, by Rossignac and Borrel's vertex clustering, and
// picks the chords for their normals.
#include "detail/clusters.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

typedef struct {
    uint64_t *slots; // zero is empty, and is no edge's key
    size_t size;
} edge_set;

// Returns whether the edge is new.
static bool add_edge(edge_set *set, uint32_t a, uint32_t b) {
    const uint64_t key = ss_pair_key(a, b);
    size_t slot = (size_t)((key * 0x9E3779B97F4A7C15 >> 32) * set->size >> 32);
    while (set->slots[slot] && set->slots[slot] != key)
        slot = slot + 1 < set->size ? slot + 1 : 0;
    const bool is_new = !set->slots[slot];
    set->slots[slot] = key;
    return is_new;
}

// Returns how many edges are left of a link: 3, 1 or none. A lone one is from corner 0 to 1.
static int collapse(const ss_clusters *clusters, size_t link, uint32_t corners[3]) {
    for (size_t k = 0; k < 3; k++)
        corners[k] = clusters->parents[clusters->fine->links[3 * link + k]];
    if (corners[0] == corners[1]) corners[1] = corners[2];
    if (corners[0] == corners[1]) return 0;
    return corners[2] == corners[0] || corners[2] == corners[1] ? 1 : 3;
}

// A ribbon that is narrower than a cell leaves edges of no triangle. They stay as links with no
// area, so that it is still filled when it is stretched.
static ss_status collapse_links(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                const ss_clusters *clusters) {
    ss_level *coarse = clusters->coarse;
    size_t by_edges[4] = {0};
    uint32_t corners[3], *links;
    for (size_t link = 0; link < clusters->fine->link_count; link++)
        by_edges[collapse(clusters, link, corners)]++;
    edge_set edges = {.size = 4 * by_edges[3] + 2 * by_edges[1] + 1};
    if (edges.size > UINT32_MAX) return SS_NO_MEMORY;
    SS_ALLOC(scratch, edges.slots, edges.size);
    SS_ALLOC(scratch, links, 3 * (by_edges[3] + by_edges[1]));
    for (int wanted = 3; wanted > 0; wanted -= 2) {
        SS_TRY(ss_job_poll(job));
        for (size_t link = 0; link < clusters->fine->link_count; link++) {
            if (collapse(clusters, link, corners) != wanted) continue;
            bool is_kept = wanted == 3;
            for (int k = 0; k < wanted; k++)
                is_kept |= add_edge(&edges, corners[k], corners[(k + 1) % 3]);
            if (is_kept) memcpy(links + 3 * coarse->link_count++, corners, sizeof corners);
        }
    }
    ss_arena_release(scratch, edges.slots);
    SS_ALLOC(arena, coarse->links, 3 * coarse->link_count);
    memcpy(coarse->links, links, coarse->link_count * sizeof corners);
    return SS_OK;
}

// Each end of a chord is the linked surfel that is nearest to a goal, a spacing away along u or v.
typedef struct {
    vec3s u, v;
    float misses[4]; // squared distances from the goals, less the surfel's own
} chord_pick;

typedef struct {
    const ss_level *level;
    chord_pick *picks;
} picking;

static void start_picks(void *context, size_t begin, size_t end) {
    const picking *task = context;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const vec3s normal = task->level->normals[surfel];
        const vec3s u = v3_tangent(normal);
        task->picks[surfel] = (chord_pick){u, v3_cross(normal, u), {0}};
        for (size_t k = 0; k < 4; k++)
            task->level->chords[4 * surfel + k] = (uint32_t)surfel;
    }
}

static void offer_end(const picking *task, size_t surfel, uint32_t end) {
    const ss_level *level = task->level;
    if (!(v3_dot(level->normals[surfel], level->normals[end]) > 0)) return;
    chord_pick *pick = &task->picks[surfel];
    uint32_t *ends = level->chords + 4 * surfel;
    const vec3s step = v3_scale(v3_sub(level->positions[end], level->positions[surfel]),
                                1 / (float)level->spacing);
    const float u = v3_dot(step, pick->u), v = v3_dot(step, pick->v), along[4] = {u, -u, v, -v};
    for (size_t k = 0; k < 4; k++) {
        const float miss = v3_length2(step) - 2 * along[k];
        // A branch here would be mispredicted half the time.
        ends[k] ^= (ends[k] ^ end) & -(uint32_t)(miss < pick->misses[k]);
        pick->misses[k] = glm_min(miss, pick->misses[k]);
    }
}

ss_status ss_link_clusters(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           const ss_clusters *clusters) {
    SS_TRY(collapse_links(job, arena, scratch, clusters));
    ss_level *coarse = clusters->coarse;
    picking task = {.level = coarse};
    SS_ALLOC(scratch, task.picks, coarse->soft_count);
    SS_ALLOC(arena, coarse->chords, 4 * coarse->soft_count);
    SS_TRY(ss_parallel_job(job, coarse->soft_count, 16384, start_picks, &task));
    for (size_t link = 0; link < coarse->link_count; link++) {
        const uint32_t *corners = coarse->links + 3 * link;
        for (size_t k = 0; k < 3; k++) {
            if (corners[k] >= coarse->soft_count) continue;
            offer_end(&task, corners[k], corners[(k + 1) % 3]);
            offer_end(&task, corners[k], corners[(k + 2) % 3]);
        }
    }
    return SS_OK;
}
