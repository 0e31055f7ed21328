// Builds the half-edge adjacency: welds seams, drops repeated triangles, and winds each part one
// way.
#include "bake/surface.h"

#include "base/sort.h"
#include "geometry/kdtree.h"
#include "geometry/sets.h"

#include <string.h>

// In units of the model's size: a few float32 roundings, far below any spacing.
static const float WELD_DISTANCE = 1e-6F;
static const size_t MAX_TRIANGLES = 500000000;
// Bounds the search among coincident vertices whose skin weights differ.
enum { MAX_UNLIKE = 64, VERTICES_PER_POLL = 1 << 16 };

static ss_status measure(ss_job *job, ss_arena *arena, ss_surface *surface) {
    const ss_source *source = surface->source;
    vec3s low = glms_vec3_broadcast(INFINITY), high = glms_vec3_broadcast(-INFINITY);
    for (size_t corner = 0; corner < 3 * source->face_count; corner++) {
        if (source->faces[corner] >= source->vertex_count)
            return SS_FAIL(job, SS_BAD_INPUT, "faces holds an index that is out of range");
        const vec3s position = ss_corner_position(source, corner);
        if (!glms_vec3_isvalid(position))
            return SS_FAIL(job, SS_BAD_INPUT, "vertices holds NaN or infinite values");
        low = glms_vec3_minv(low, position);
        high = glms_vec3_maxv(high, position);
    }
    surface->low = low;
    for (int axis = 0; axis < 3; axis++)
        surface->size = fmax(surface->size, (double)high.raw[axis] - low.raw[axis]);
    if (surface->size <= 0) return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no area to sample");
    SS_ALLOC(arena, surface->unit, source->vertex_count);
    for (size_t v = 0; v < source->vertex_count; v++)
        for (int axis = 0; axis < 3; axis++)
            surface->unit[v].raw[axis] =
                (float)(((double)source->vertices[v].raw[axis] - low.raw[axis]) / surface->size);
    return SS_OK;
}

static bool is_kept(const ss_surface *surface, size_t half) {
    return surface->parts[half / 3] != SS_NONE;
}

static void drop_collapsed(ss_surface *surface) {
    for (size_t half = 0; half < 3 * surface->source->face_count; half++)
        if (surface->corners[half] == ss_edge_end(surface, (uint32_t)half))
            surface->parts[half / 3] = SS_NONE;
}

static uint32_t lower_end(const ss_surface *surface, uint32_t half) {
    const uint32_t a = surface->corners[half], b = ss_edge_end(surface, half);
    return a < b ? a : b;
}

// Half-edges are listed by their lower end, and then meet in a table of their higher one.
static ss_status find_rings(ss_surface *surface) {
    SS_SCRATCH(scratch);
    const size_t halves = 3 * surface->source->face_count, vertices = surface->source->vertex_count;
    uint32_t *latest; // one more than the latest place in `listed`
    SS_ALLOC(scratch, latest, vertices);
    // The ring holds the keys until they are sorted.
    uint32_t *ring = surface->ring;
    for (uint32_t half = 0; half < halves; half++)
        ring[half] = is_kept(surface, half) ? lower_end(surface, half) : SS_NONE;
    ss_buckets by_end;
    SS_TRY(ss_counting_sort(scratch, ring, halves, vertices, &by_end));
    const uint32_t *starts = by_end.starts, *listed = by_end.members;
    for (uint32_t half = 0; half < halves; half++)
        ring[half] = half;
    for (uint32_t v = 0; v < vertices; v++) {
        for (uint32_t i = starts[v]; i < starts[v + 1]; i++) {
            const uint32_t half = listed[i];
            uint32_t *met = &latest[ss_other_end(surface, half, v)];
            if (*met > starts[v]) {
                ring[half] = ring[listed[*met - 1]];
                ring[listed[*met - 1]] = half;
            }
            *met = i + 1;
        }
    }
    return SS_OK;
}

typedef struct {
    uint32_t *sets;
    bool *open;
    uint32_t vertex;
    size_t unlike; // vertices near this one that move otherwise
    const ss_weight_table *skin;
} weld;

// Whether their strongest weights are the same, but for a file's rounding.
static bool move_alike(const ss_weight_table *skin, uint32_t a, uint32_t b) {
    enum { STRONGEST = 16 };
    const size_t first = skin->starts[a], other = skin->starts[b];
    float missing = 0;
    for (size_t i = first; i < skin->starts[a + 1] && i < first + STRONGEST; i++) {
        float shared = 0;
        for (size_t j = other; j < skin->starts[b + 1] && j < other + STRONGEST; j++)
            if (skin->blocks[j] == skin->blocks[i]) shared = skin->weights[j];
        missing += fmaxf(skin->weights[i] - shared, 0);
    }
    return missing < 0.02F;
}

static float join_vertex(void *context, uint32_t id, float distance2, float reach2) {
    weld *with = context;
    if (with->skin && !move_alike(with->skin, with->vertex, id))
        return ++with->unlike < MAX_UNLIKE ? reach2 : -1;
    ss_sets_join(with->sets, with->vertex, id);
    // A vertex this close would find the same ones again, which is quadratic among duplicates.
    if (4 * distance2 <= reach2) with->open[id] = false;
    return reach2;
}

// Only vertices on open edges are welded, so closed parts that merely touch stay apart.
static ss_status weld_seams(ss_job *job, ss_arena *scratch, ss_surface *surface, bool *changed) {
    const size_t halves = 3 * surface->source->face_count, vertices = surface->source->vertex_count;
    weld with = {.skin = surface->source->skin};
    SS_TRY(ss_sets_new(scratch, vertices, &with.sets));
    SS_ALLOC(scratch, with.open, vertices);
    for (uint32_t half = 0; half < halves; half++)
        if (is_kept(surface, half) && surface->ring[half] == half)
            with.open[surface->corners[half]] = with.open[ss_edge_end(surface, half)] = true;
    ss_kd_point *points;
    SS_ALLOC(scratch, points, vertices);
    size_t count = 0;
    for (uint32_t v = 0; v < vertices; v++)
        if (with.open[v]) points[count++] = (ss_kd_point){surface->unit[v], v};
    ss_kdtree tree;
    SS_TRY(ss_kdtree_build(scratch, points, count, &tree));
    for (size_t i = 0; i < count; i++) {
        if (i % VERTICES_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        with.vertex = points[i].id;
        with.unlike = 0;
        if (with.open[with.vertex])
            ss_kdtree_search(&tree, points[i].position, WELD_DISTANCE * WELD_DISTANCE, join_vertex,
                             &with);
    }
    for (size_t corner = 0; corner < halves; corner++) {
        const uint32_t welded = ss_sets_find(with.sets, surface->corners[corner]);
        *changed |= welded != surface->corners[corner];
        surface->corners[corner] = welded;
    }
    return SS_OK;
}

static uint32_t apex(const ss_surface *surface, uint32_t half) {
    return ss_edge_end(surface, ss_next_corner(half));
}

// Two-sided exports repeat every triangle, which would make every edge a junction.
static bool drop_repeats(ss_surface *surface) {
    enum { LONGEST_RING = 16 };
    bool dropped = false;
    for (uint32_t half = 0; half < 3 * surface->source->face_count; half += 3) {
        uint32_t other = surface->ring[half];
        for (int step = 0; step < LONGEST_RING && other != half; step++) {
            if (other < half && apex(surface, other) == apex(surface, half)) {
                surface->parts[half / 3] = SS_NONE;
                dropped = true;
            }
            other = surface->ring[other];
        }
    }
    return dropped;
}

static uint32_t sole_neighbor(const ss_surface *surface, uint32_t half) {
    const uint32_t other = surface->ring[half];
    return other != half && surface->ring[other] == half ? other : SS_NONE;
}

// Numbers the parts, and winds each as most of its triangles are.
static ss_status orient(ss_arena *scratch, ss_surface *surface, bool *changed) {
    const size_t triangles = surface->source->face_count;
    uint32_t *queue;
    bool *seen;
    SS_ALLOC(scratch, queue, triangles);
    SS_ALLOC(scratch, seen, triangles);
    for (uint32_t seed = 0; seed < triangles; seed++) {
        if (seen[seed] || surface->parts[seed] == SS_NONE) continue;
        size_t count = 0, flips = 0;
        queue[count++] = seed;
        seen[seed] = true;
        for (size_t i = 0; i < count; i++) {
            const uint32_t triangle = queue[i];
            surface->parts[triangle] = surface->part_count;
            flips += surface->flipped[triangle];
            for (uint32_t half = 3 * triangle; half < 3 * triangle + 3; half++) {
                const uint32_t other = sole_neighbor(surface, half);
                if (other == SS_NONE || seen[other / 3]) continue;
                const bool same_way = surface->corners[other] == surface->corners[half];
                surface->flipped[other / 3] = surface->flipped[triangle] != same_way;
                seen[other / 3] = true;
                queue[count++] = other / 3;
            }
        }
        surface->part_count++;
        *changed |= flips > 0;
        for (size_t i = 0; 2 * flips > count && i < count; i++)
            surface->flipped[queue[i]] = !surface->flipped[queue[i]];
    }
    for (size_t t = 0; t < triangles; t++) {
        if (!surface->flipped[t]) continue;
        const uint32_t second = surface->corners[3 * t + 1];
        surface->corners[3 * t + 1] = surface->corners[3 * t + 2];
        surface->corners[3 * t + 2] = second;
    }
    return SS_OK;
}

ss_status ss_surface_build(ss_job *job, ss_arena *arena, const ss_source *source,
                           ss_surface *surface) {
    *surface = (ss_surface){.source = source};
    SS_SCRATCH(scratch);
    const size_t triangles = source->face_count, halves = 3 * triangles;
    if (triangles > MAX_TRIANGLES || source->vertex_count > 3 * MAX_TRIANGLES)
        return SS_FAIL(job, SS_PAST_LIMIT, "the mesh is past the limit of %zu triangles",
                       MAX_TRIANGLES);
    SS_TRY(measure(job, arena, surface));
    SS_ALLOC(arena, surface->corners, halves);
    SS_ALLOC(arena, surface->ring, halves);
    SS_ALLOC(arena, surface->opposite, halves);
    SS_ALLOC(arena, surface->parts, triangles);
    SS_ALLOC(arena, surface->flipped, triangles);
    memcpy(surface->corners, source->faces, halves * sizeof(uint32_t));

    bool welded = false, rewound = false;
    drop_collapsed(surface);
    SS_TRY(find_rings(surface));
    if (drop_repeats(surface)) SS_TRY(find_rings(surface));
    SS_TRY(ss_job_poll(job));
    if (!source->is_welded) SS_TRY(weld_seams(job, scratch, surface, &welded));
    drop_collapsed(surface);
    if (welded) SS_TRY(find_rings(surface));
    if (welded && drop_repeats(surface)) SS_TRY(find_rings(surface));
    SS_TRY(ss_job_poll(job));
    SS_TRY(orient(scratch, surface, &rewound));
    if (rewound) SS_TRY(find_rings(surface));
    for (uint32_t half = 0; half < halves; half++) {
        // A one-sided surface keeps a cut where its windings meet.
        const uint32_t other = sole_neighbor(surface, half);
        const bool joined = other != SS_NONE && surface->corners[other] != surface->corners[half];
        surface->opposite[half] = joined ? other : SS_NONE;
    }
    ss_arena_free(scratch);
    return ss_surface_find_creases(job, arena, scratch, surface);
}
