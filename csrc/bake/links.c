// Links: the samples round one grid cell form a polygon, which is cut into triangles wherever it
// touches soft surface or two blocks.
#include "bake/structure.h"

#include "base/parallel.h"

#include <string.h>

// Longer polygons come from noise within one cell, and are cut as fans.
enum { LONGEST_OPTIMISED = 24, SURFELS_PER_RANGE = 4096 };
static const float FLAT = 1e-4F, OUTSIDE = 1e3F;

typedef struct {
    ss_structure *structure;
    bool *loose;    // for each sample: it is soft, or next to something other than its block
    uint8_t *owned; // for each slot of each surfel: owned_corners, up to UINT8_MAX
    size_t *starts; // the first link of each range of surfels
} linker;

static void mark_loose(void *context, size_t begin, size_t end) {
    const linker *link = context;
    const int32_t *labels = link->structure->blocks->labels;
    const ss_samples samples = *link->structure->samples;
    bool *loose = link->loose;
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        bool differs = labels[i] == SS_SOFT;
        for (int k = 0; k < SS_MAX_NEIGHBORS; k++)
            differs |= labels[ss_neighbor(&samples, i, k)] != labels[i];
        loose[i] = differs;
    }
}

// The slot by which the polygon on the left of `slot` leaves its next corner.
static uint32_t turn_left(const ss_samples *samples, uint32_t slot) {
    uint32_t next = samples->joins[slot];
    do
        next = (next & ~3U) | ((next - 1) & 3);
    while (samples->joins[next] == SS_NONE);
    return next;
}

// The corners of the polygon on the left of `first`; or zero if it needs no links, or if they are
// left to a loose corner that comes earlier.
static size_t owned_corners(const linker *link, uint32_t first) {
    const ss_structure *structure = link->structure;
    const int32_t *labels = structure->blocks->labels;
    const uint32_t owner = structure->surfel_of[first / 4];
    bool needed = labels[first / 4] == SS_SOFT;
    size_t count = 1;
    for (uint32_t slot = turn_left(structure->samples, first); slot != first;
         slot = turn_left(structure->samples, slot), count++) {
        const uint32_t surfel = structure->surfel_of[slot / 4];
        if (link->loose[slot / 4] && (surfel < owner || (surfel == owner && slot < first)))
            return 0;
        needed |= labels[slot / 4] != labels[first / 4];
    }
    return needed && count >= 3 ? count : 0;
}

// The harmonic index, which Delaunay triangulations minimise. A triangle that faces away lies
// outside the polygon.
static float cost_of(vec3s a, vec3s b, vec3s c, vec3s facing) {
    const vec3s ab = v3_sub(b, a), ac = v3_sub(c, a), area = v3_cross(ab, ac);
    const float sides = v3_length2(ab) + v3_length2(ac) + v3_distance2(b, c);
    const float cost = sides / (v3_length(area) + FLAT);
    return v3_dot(area, facing) < -FLAT ? cost + OUTSIDE : cost;
}

static void cut_optimally(const vec3s *positions, const uint32_t *corners, int count, vec3s facing,
                          uint32_t *out) {
    float costs[LONGEST_OPTIMISED][LONGEST_OPTIMISED];
    uint8_t apexes[LONGEST_OPTIMISED][LONGEST_OPTIMISED] = {0};
    for (int span = 1; span < count; span++) {
        for (int i = 0, j = span; j < count; i++, j++) {
            costs[i][j] = 0;
            for (int k = i + 1; k < j; k++) {
                const float cost = costs[i][k] + costs[k][j] +
                                   cost_of(positions[corners[i]], positions[corners[k]],
                                           positions[corners[j]], facing);
                if (k > i + 1 && cost >= costs[i][j]) continue;
                costs[i][j] = cost;
                apexes[i][j] = (uint8_t)k;
            }
        }
    }
    int waiting[LONGEST_OPTIMISED][2] = {{0, count - 1}};
    for (int top = 1; top > 0; out += 3) {
        top--;
        const int ends[3] = {waiting[top][0], apexes[waiting[top][0]][waiting[top][1]],
                             waiting[top][1]};
        for (int k = 0; k < 3; k++)
            out[k] = corners[ends[k]];
        for (int side = 0; side < 2; side++) {
            if (ends[side + 1] - ends[side] < 2) continue;
            waiting[top][0] = ends[side];
            waiting[top++][1] = ends[side + 1];
        }
    }
}

// As cut_optimally does it: the four triangles of the two ways, a lane each.
static void cut_quad(const vec3s *positions, const uint32_t corners[4], vec3s facing,
                     uint32_t *out) {
    ss_float4 ab[3], ac[3], sides = {0}, area2 = {0}, along = {0};
    for (int axis = 0; axis < 3; axis++) {
        const float p = positions[corners[0]].raw[axis], q = positions[corners[1]].raw[axis];
        const float r = positions[corners[2]].raw[axis], s = positions[corners[3]].raw[axis];
        const ss_float4 a = {p, q, p, p}, b = {q, r, r, q}, c = {s, s, s, r};
        ab[axis] = b - a;
        ac[axis] = c - a;
        sides += ab[axis] * ab[axis] + ac[axis] * ac[axis] + (c - b) * (c - b);
    }
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        const ss_float4 area = ab[u] * ac[v] - ab[v] * ac[u];
        area2 += area * area;
        along += area * facing.raw[axis];
    }
    const ss_float4 areas = {sqrtf(area2[0]), sqrtf(area2[1]), sqrtf(area2[2]), sqrtf(area2[3])};
    const ss_float4 costs =
        sides / (areas + FLAT) - __builtin_convertvector(along < -FLAT, ss_float4) * OUTSIDE;
    static const uint8_t WAYS[2][6] = {{0, 1, 3, 1, 2, 3}, {0, 2, 3, 0, 1, 2}};
    const uint8_t *way = WAYS[costs[2] + costs[3] < costs[0] + costs[1]];
    for (int k = 0; k < 6; k++)
        out[k] = corners[way[k]];
}

// Triangles are wound about the normals, which a file may give against its own winding.
static void cut_polygon(const ss_structure *structure, uint32_t slot, size_t count, uint32_t *out) {
    const ss_samples *samples = structure->samples;
    const vec3s face = ss_area_vector(structure->surface, samples->triangles[slot / 4]);
    const bool reversed = v3_dot(face, samples->normals[slot / 4]) < 0;
    uint32_t corners[LONGEST_OPTIMISED] = {0};
    vec3s facing = {0};
    const uint32_t hub = structure->surfel_of[slot / 4];
    for (size_t k = 0; k < count; k++, slot = turn_left(samples, slot)) {
        facing = v3_add(facing, samples->normals[slot / 4]);
        if (count <= LONGEST_OPTIMISED) {
            corners[reversed ? count - 1 - k : k] = structure->surfel_of[slot / 4];
        } else if (k > 0 && k + 1 < count) {
            uint32_t *triangle = out + 3 * (k - 1);
            triangle[0] = hub;
            triangle[1 + reversed] = structure->surfel_of[slot / 4];
            triangle[2 - reversed] = structure->surfel_of[samples->joins[slot] / 4];
        }
    }
    if (count == 3)
        memcpy(out, corners, 3 * sizeof *out);
    else if (count == 4)
        cut_quad(structure->positions, corners, facing, out);
    else if (count <= LONGEST_OPTIMISED)
        cut_optimally(structure->positions, corners, (int)count, facing, out);
}

static bool are_twins(const ss_samples *samples, uint32_t a, uint32_t b) {
    uint32_t twin = ss_next_twin(samples, a);
    while (twin != a && twin != b)
        twin = ss_next_twin(samples, twin);
    return twin == b;
}

static bool can_part(const int32_t *labels, uint32_t a, uint32_t b) {
    return labels[a] != labels[b] && labels[a] != SS_SOFT && labels[b] != SS_SOFT;
}

// Blocks that meet at a crease are linked by triangles that have no area at rest.
static size_t link_across_crease(const ss_structure *structure, uint32_t a, uint32_t *out) {
    const ss_samples *samples = structure->samples;
    const uint32_t b = ss_next_twin(samples, a);
    if (b == a) return 0;
    const uint32_t next_a = samples->joins[4 * a + SS_ALONG] / 4;
    const uint32_t next_b = samples->joins[4 * b + SS_BACK] / 4;
    const int32_t *labels = structure->blocks->labels;
    if (a > next_b || !are_twins(samples, next_a, next_b) ||
        !(can_part(labels, a, b) || can_part(labels, next_a, next_b)))
        return 0;
    const uint32_t corners[6] = {a, b, next_b, a, next_b, next_a};
    for (int k = 0; k < 6 && out; k++)
        out[k] = structure->surfel_of[corners[k]];
    return 2;
}

static void count_links(void *context, size_t begin, size_t end) {
    const linker *link = context;
    const ss_structure *structure = link->structure;
    const ss_samples *samples = structure->samples;
    size_t count = 0;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = structure->sample_of[surfel];
        if (sample >= samples->hit_count) count += link_across_crease(structure, sample, NULL);
        // Left of a border's way back there is no surface.
        const uint32_t slots = sample < samples->hit_count ? 4 : SS_BACK;
        for (uint32_t k = 0; link->loose[sample] && k < slots; k++) {
            const uint32_t slot = 4 * sample + k;
            const size_t corners = samples->joins[slot] == SS_NONE ? 0 : owned_corners(link, slot);
            link->owned[4 * surfel + k] = corners < UINT8_MAX ? (uint8_t)corners : UINT8_MAX;
            count += corners ? corners - 2 : 0;
        }
    }
    link->starts[begin / SURFELS_PER_RANGE + 1] = count;
}

static void write_links(void *context, size_t begin, size_t end) {
    const linker *link = context;
    const ss_structure *structure = link->structure;
    uint32_t *out = structure->links.triangles + 3 * link->starts[begin / SURFELS_PER_RANGE];
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = structure->sample_of[surfel];
        if (sample >= structure->samples->hit_count)
            out += 3 * link_across_crease(structure, sample, out);
        for (uint32_t k = 0; link->loose[sample] && k < 4; k++) {
            size_t corners = link->owned[4 * surfel + k];
            if (corners == UINT8_MAX) corners = owned_corners(link, 4 * sample + k);
            if (!corners) continue;
            cut_polygon(structure, 4 * sample + k, corners, out);
            out += 3 * (corners - 2);
        }
    }
}

ss_status ss_find_links(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_structure *structure) {
    const size_t count = structure->samples->count,
                 ranges = ss_range_count(count, SURFELS_PER_RANGE);
    linker link = {.structure = structure};
    SS_ALLOC(scratch, link.loose, count);
    SS_ALLOC(scratch, link.owned, 4 * count);
    SS_ALLOC(scratch, link.starts, ranges + 1);
    SS_TRY(ss_parallel_job(job, count, 16384, mark_loose, &link));
    SS_TRY(ss_parallel_job(job, count, SURFELS_PER_RANGE, count_links, &link));
    structure->links.count = ss_running_sum(link.starts, ranges);
    SS_ALLOC(arena, structure->links.triangles, 3 * structure->links.count);
    return ss_parallel_job(job, count, SURFELS_PER_RANGE, write_links, &link);
}
