// Triangles that a contour may cross are refined by longest-edge bisection (Rivara, 1984), and then
// clipped as in marching triangles. A first pass makes the midpoints. A second splits every
// triangle at those on its edges, so that neighbours meet with no T-junctions.
#include "bake/trim.h"

#include "base/sort.h"

enum { MAX_MIDPOINTS = 1 << 22, MAX_DEPTH = 96, SEARCH_STEPS = 8, VISITS_PER_POLL = 1 << 16 };
static const double FINEST_TEXELS = 0.25;
// Keeps a crossing this share of its edge from the ends, as a sliver's normal would be noise.
static const float MARGIN = 0.03F;

typedef struct {
    uint32_t vertex;
    vec2s weights; // in the parent
} corner;

// An edge's midpoint, or where a contour crosses it. A key of zero is an empty entry.
typedef struct {
    uint64_t key;
    uint32_t vertex;
    float along; // from the lower end
} edge_point;

typedef struct {
    edge_point *entries;
    size_t count, room; // the room is a power of two
} edge_table;

typedef struct {
    uint32_t parent;
    corner corners[3];
} piece;

typedef struct {
    ss_job *job;
    ss_arena *arena;
    float step2;
    edge_table midpoints, crossings;
    vec3s *vertices;
    piece *pieces;
    size_t vertex_count, vertex_room, piece_count, piece_room, visits;
    // Of the parent at hand.
    uint32_t parent;
    ss_masked_triangle masked;
    bool is_cut;
} trimmer;

// A copy of `items` with twice the room, or NULL.
static void *doubled(ss_arena *arena, void *items, size_t *room, size_t size) {
    void *larger = ss_arena_alloc(arena, 2 * *room, size);
    if (!larger) return NULL;
    memcpy(larger, items, *room * size);
    ss_arena_release(arena, items);
    *room *= 2;
    return larger;
}

static edge_point *entry_of(const edge_table *table, uint64_t key) {
    size_t slot = (size_t)(key * 0x9E3779B97F4A7C15U >> 32);
    for (;; slot++) {
        edge_point *entry = &table->entries[slot & (table->room - 1)];
        if (!entry->key || entry->key == key) return entry;
    }
}

static edge_point find_point(const edge_table *table, corner a, corner b) {
    return *entry_of(table, ss_pair_key(a.vertex, b.vertex));
}

static ss_status grow_table(ss_arena *arena, edge_table *table) {
    const edge_table old = *table;
    table->room = old.room ? 2 * old.room : 64;
    SS_ALLOC(arena, table->entries, table->room);
    for (size_t i = 0; i < old.room; i++)
        if (old.entries[i].key) *entry_of(table, old.entries[i].key) = old.entries[i];
    ss_arena_release(arena, old.entries);
    return SS_OK;
}

// `along` is from `a`.
static ss_status add_point(trimmer *trim, edge_table *table, corner a, corner b, float along,
                           edge_point *point) {
    if (trim->vertex_count >= INT32_MAX) return SS_NO_MEMORY;
    if (2 * table->count >= table->room) SS_TRY(grow_table(trim->arena, table));
    if (trim->vertex_count == trim->vertex_room)
        trim->vertices = doubled(trim->arena, trim->vertices, &trim->vertex_room, sizeof(vec3s));
    if (!trim->vertices) return SS_NO_MEMORY;
    trim->vertices[trim->vertex_count] =
        glms_vec3_lerp(trim->vertices[a.vertex], trim->vertices[b.vertex], along);
    *point = (edge_point){ss_pair_key(a.vertex, b.vertex), (uint32_t)trim->vertex_count++,
                          a.vertex < b.vertex ? along : 1 - along};
    *entry_of(table, point->key) = *point;
    table->count++;
    return SS_OK;
}

static corner corner_at(edge_point point, corner a, corner b) {
    const float along = a.vertex < b.vertex ? point.along : 1 - point.along;
    return (corner){point.vertex, glms_vec2_lerp(a.weights, b.weights, along)};
}

static float edge_length2(const trimmer *trim, const corner at[3], int edge) {
    return v3_distance2(trim->vertices[at[edge].vertex], trim->vertices[at[(edge + 1) % 3].vertex]);
}

static int contents_of(const trimmer *trim, const corner at[3], double *extent) {
    return ss_mask_contents(&trim->masked, (vec2s[]){at[0].weights, at[1].weights, at[2].weights},
                            extent);
}

static ss_status poll_rarely(trimmer *trim) {
    return ++trim->visits % VISITS_PER_POLL ? SS_OK : ss_job_poll(trim->job);
}

// Stops early once there are too many midpoints.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static ss_status refine(trimmer *trim, const corner at[3], int depth) {
    SS_TRY(poll_rarely(trim));
    int edge = 0;
    for (int k = 1; k < 3; k++)
        if (edge_length2(trim, at, k) > edge_length2(trim, at, edge)) edge = k;
    double extent;
    if (!(edge_length2(trim, at, edge) > trim->step2) || depth == MAX_DEPTH ||
        trim->midpoints.count > MAX_MIDPOINTS || contents_of(trim, at, &extent) != SS_MIXED ||
        extent < FINEST_TEXELS)
        return SS_OK;
    const corner a = at[edge], b = at[(edge + 1) % 3], apex = at[(edge + 2) % 3];
    edge_point point = find_point(&trim->midpoints, a, b);
    if (!point.key) SS_TRY(add_point(trim, &trim->midpoints, a, b, 0.5F, &point));
    const corner middle = corner_at(point, a, b);
    SS_TRY(refine(trim, (corner[]){a, middle, apex}, depth + 1));
    return refine(trim, (corner[]){middle, b, apex}, depth + 1);
}

static ss_status add_piece(trimmer *trim, corner a, corner b, corner c) {
    if (trim->piece_count == trim->piece_room)
        trim->pieces = doubled(trim->arena, trim->pieces, &trim->piece_room, sizeof(piece));
    if (!trim->pieces) return SS_NO_MEMORY;
    trim->pieces[trim->piece_count++] = (piece){trim->parent, {a, b, c}};
    return SS_OK;
}

static ss_status find_crossing(trimmer *trim, corner kept, corner cut, corner *crossing) {
    edge_point point = find_point(&trim->crossings, kept, cut);
    if (!point.key) {
        float along = 0.5F;
        for (int step = 0; step < SEARCH_STEPS; step++) {
            const vec2s at = glms_vec2_lerp(kept.weights, cut.weights, along);
            along += (ss_is_kept(&trim->masked, at) ? 0.25F : -0.25F) / (float)(1 << step);
        }
        SS_TRY(add_point(trim, &trim->crossings, kept, cut, glm_clamp(along, MARGIN, 1 - MARGIN),
                         &point));
    }
    *crossing = corner_at(point, kept, cut);
    return SS_OK;
}

static ss_status clip(trimmer *trim, const corner at[3]) {
    bool kept[3];
    for (int k = 0; k < 3; k++)
        kept[k] = ss_is_kept(&trim->masked, at[k].weights);
    corner polygon[4];
    int count = 0;
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3;
        trim->is_cut |= !kept[k];
        if (kept[k]) polygon[count++] = at[k];
        if (kept[k] == kept[next]) continue;
        SS_TRY(
            find_crossing(trim, at[kept[k] ? k : next], at[kept[k] ? next : k], &polygon[count++]));
    }
    for (int k = 2; k < count; k++)
        SS_TRY(add_piece(trim, polygon[0], polygon[k - 1], polygon[k]));
    return SS_OK;
}

// Splits the longest edge that has a midpoint, and so retraces `refine` as far as that went.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static ss_status split(trimmer *trim, const corner at[3], int contents, int depth) {
    SS_TRY(poll_rarely(trim));
    if (contents == SS_MIXED) contents = contents_of(trim, at, &(double){0});
    trim->is_cut |= contents == SS_HAS_CUT;
    if (contents == SS_HAS_CUT) return SS_OK;
    int edge = -1;
    edge_point point = {0};
    for (int k = 0; k < 3 && depth < 3 * MAX_DEPTH; k++) {
        if (edge >= 0 && !(edge_length2(trim, at, k) > edge_length2(trim, at, edge))) continue;
        const edge_point found = find_point(&trim->midpoints, at[k], at[(k + 1) % 3]);
        if (!found.key) continue;
        edge = k;
        point = found;
    }
    if (edge < 0)
        return contents == SS_MIXED ? clip(trim, at) : add_piece(trim, at[0], at[1], at[2]);
    const corner a = at[edge], b = at[(edge + 1) % 3], apex = at[(edge + 2) % 3];
    const corner middle = corner_at(point, a, b);
    SS_TRY(split(trim, (corner[]){a, middle, apex}, contents, depth + 1));
    return split(trim, (corner[]){middle, b, apex}, contents, depth + 1);
}

// Makes a triangle the parent at hand. Returns whether it has a mask.
static bool enter(trimmer *trim, const ss_surface *surface, const ss_alpha_mask *masks,
                  uint32_t triangle, corner at[3]) {
    for (int k = 0; k < 3; k++)
        at[k] = (corner){surface->corners[3 * (size_t)triangle + k], {{k == 1, k == 2}}};
    trim->parent = triangle;
    trim->is_cut = false;
    const ss_alpha_mask *mask = &masks[ss_material_index(surface->source, triangle)];
    if (mask->material) trim->masked = ss_mask_triangle(mask, surface, triangle);
    return mask->material;
}

static ss_status find_midpoints(trimmer *trim, const ss_surface *surface,
                                const ss_alpha_mask *masks, double step) {
    const ss_source *source = surface->source;
    ss_arena_free(trim->arena);
    *trim = (trimmer){.job = trim->job,
                      .arena = trim->arena,
                      .step2 = (float)(step * step),
                      .vertex_count = source->vertex_count,
                      .vertex_room = source->vertex_count,
                      .piece_room = source->face_count};
    SS_ALLOC(trim->arena, trim->vertices, trim->vertex_room);
    SS_ALLOC(trim->arena, trim->pieces, trim->piece_room);
    memcpy(trim->vertices, source->vertices, source->vertex_count * sizeof(vec3s));
    SS_TRY(grow_table(trim->arena, &trim->midpoints));
    SS_TRY(grow_table(trim->arena, &trim->crossings));
    for (uint32_t t = 0; t < source->face_count; t++) {
        corner at[3];
        if (surface->parts[t] != SS_NONE && enter(trim, surface, masks, t, at))
            SS_TRY(refine(trim, at, 0));
    }
    return SS_OK;
}

static ss_status hand_over(ss_arena *arena, const trimmer *trim, const ss_surface *surface,
                           ss_trimmed *trimmed) {
    const size_t count = trim->piece_count;
    uint32_t *faces;
    vec3s *normals;
    SS_ALLOC(arena, faces, 3 * count);
    SS_ALLOC(arena, normals, 3 * count);
    SS_ALLOC(arena, trimmed->weights, 3 * count);
    SS_ALLOC(arena, trimmed->parents, count);
    for (size_t t = 0; t < count; t++) {
        const piece *own = &trim->pieces[t];
        const vec3s *given = surface->normals + 3 * (size_t)own->parent;
        trimmed->parents[t] = own->parent;
        for (size_t k = 0; k < 3; k++) {
            const vec2s at = own->corners[k].weights;
            faces[3 * t + k] = own->corners[k].vertex;
            normals[3 * t + k] = v3_barycentric(given[0], given[1], given[2], at.x, at.y);
            trimmed->weights[3 * t + k] = at;
        }
    }
    ss_arena_move(trim->arena, arena, trim->vertices);
    trimmed->source = (ss_source){.vertex_count = trim->vertex_count,
                                  .face_count = count,
                                  .vertices = trim->vertices,
                                  .faces = faces,
                                  .normals = {normals, true},
                                  .is_welded = true};
    return SS_OK;
}

ss_status ss_trim(ss_job *job, ss_arena *arena, const ss_surface *surface,
                  const ss_alpha_mask *masks, double step, ss_trimmed *trimmed) {
    SS_SCRATCH(scratch);
    *trimmed = (ss_trimmed){0};
    trimmer trim = {.job = job, .arena = scratch};
    // Floats could not tell the ends of a shorter edge apart.
    step = fmax(step, 1e-5 * (surface->size + glms_vec3_norm_inf(surface->low)));
    do {
        SS_TRY(find_midpoints(&trim, surface, masks, step));
        step *= 2;
    } while (trim.midpoints.count > MAX_MIDPOINTS);
    for (uint32_t t = 0; t < surface->source->face_count; t++) {
        if (surface->parts[t] == SS_NONE) continue;
        corner at[3];
        const bool is_masked = enter(&trim, surface, masks, t, at);
        SS_TRY(split(&trim, at, is_masked ? SS_MIXED : SS_HAS_KEPT, 0));
        trimmed->cut_count += trim.is_cut;
    }
    return hand_over(arena, &trim, surface, trimmed);
}
