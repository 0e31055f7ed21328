// Makes one surfel of each cluster: the mean of its members by area, with a disc that covers
// theirs.
#include "detail/clusters.h"

#include "base/parallel.h"
#include "base/srgb.h"

#include <string.h>

// In spacings. Discs overlap by the margin. Tiny ones would fill a stretched gap with tiny ones
// too, so only an outline has any.
static const float MARGIN = 0.1F, SMALLEST_INSIDE = 0.7F;

enum { MAX_BLOCKS = 4 * SS_INFLUENCES };

typedef struct {
    const ss_clusters *clusters;
    float to_linear[256];
} merging;

// The members of a cell whose parent is `number`.
typedef struct {
    const uint32_t *first, *last, *parents;
    uint32_t number;
} cluster;

#define EACH_MEMBER(group)                                                                         \
    for (const uint32_t *member = (group).first; member < (group).last; member++)                  \
        if ((group).parents[*member] == (group).number)

static uint8_t nearest_srgb(const float *to_linear, float light) {
    unsigned level = 0;
    for (unsigned step = 128; step; step /= 2)
        level += to_linear[level + step - 1] + to_linear[level + step] < 2 * light ? step : 0;
    return (uint8_t)level;
}

// Returns the member that is nearest to the middle.
static size_t merge_discs(const merging *task, cluster group, size_t merged) {
    const ss_level *fine = task->clusters->fine, *coarse = task->clusters->coarse;
    // Offsets keep their precision far from the origin, and a flat side stays exactly flat.
    const vec3s anchor = fine->positions[*group.first];
    vec3s offset = {0}, normal = {0}, light = {0};
    ss_footprint print = {0};
    EACH_MEMBER(group) {
        const ss_footprint own = ss_footprint_of(fine, *member);
        const float area = own.area / 4;
        offset = v3_madd(offset, v3_sub(fine->positions[*member], anchor), area);
        normal = v3_madd(normal, fine->normals[*member], area);
        for (size_t channel = 0; channel < 3; channel++)
            light.raw[channel] +=
                area * task->to_linear[fine->colors[3 * (size_t)*member + channel]];
        print.area += area;
        print.on_outline |= own.on_outline;
    }
    const vec3s position = v3_madd(anchor, offset, 1 / print.area);
    const float per_spacing = (float)(1 / coarse->spacing);
    size_t central = *group.first;
    float nearest = INFINITY;
    EACH_MEMBER(group) {
        const float distance =
            v3_length(v3_scale(v3_sub(fine->positions[*member], position), per_spacing));
        print.reach = glm_max(print.reach, distance + ss_footprint_of(fine, *member).reach / 2);
        if (distance < nearest) central = *member, nearest = distance;
    }
    const float radius = print.on_outline ? print.reach + MARGIN / 2
                                          : glm_max(print.reach + MARGIN, SMALLEST_INSIDE);
    coarse->positions[merged] = position;
    coarse->normals[merged] = v3_unit_or(normal, fine->normals[central]);
    coarse->radii[merged] = radius * (float)coarse->spacing;
    for (size_t channel = 0; channel < 3; channel++)
        coarse->colors[3 * merged + channel] =
            nearest_srgb(task->to_linear, light.raw[channel] / print.area);
    coarse->block[merged] = fine->block[central];
    coarse->footprints[merged] = print;
    return central;
}

static void merge_weights(const ss_clusters *clusters, cluster group, size_t merged) {
    const ss_level *fine = clusters->fine;
    uint32_t blocks[MAX_BLOCKS] = {0};
    float sums[MAX_BLOCKS] = {0}, total = 0;
    size_t count = 0;
    EACH_MEMBER(group) {
        const float area = ss_footprint_of(fine, *member).area;
        const size_t row = SS_INFLUENCES * (size_t)*member;
        for (size_t k = row; k < row + SS_INFLUENCES; k++) {
            size_t slot = 0;
            while (slot < count && blocks[slot] != fine->weight_blocks[k])
                slot++;
            if (slot == MAX_BLOCKS || !(fine->weights[k] > 0)) continue;
            count += slot == count;
            blocks[slot] = fine->weight_blocks[k];
            sums[slot] += area * fine->weights[k];
        }
    }
    uint32_t *kept_blocks = clusters->coarse->weight_blocks + SS_INFLUENCES * merged;
    float *kept = clusters->coarse->weights + SS_INFLUENCES * merged;
    for (size_t k = 0; k < SS_INFLUENCES; k++) {
        size_t strongest = 0;
        for (size_t slot = 1; slot < count; slot++)
            strongest = sums[slot] > sums[strongest] ? slot : strongest;
        kept_blocks[k] = blocks[strongest];
        total += kept[k] = sums[strongest];
        sums[strongest] = 0;
    }
    for (size_t k = 0; k < SS_INFLUENCES; k++)
        kept[k] = total > 0 ? kept[k] / total : k == 0;
}

// The player measures each offset from the cage, so the central member's binding serves them all.
static void merge_cage_binding(const ss_clusters *clusters, cluster group, size_t central,
                               size_t merged) {
    const ss_level *fine = clusters->fine, *coarse = clusters->coarse;
    const vec3s *bound = (const vec3s *)fine->cage_weights;
    float share = 0;
    EACH_MEMBER(group) {
        share += glms_vec3_hadd(bound[*member]) * ss_footprint_of(fine, *member).area / 4;
    }
    const float own = glms_vec3_hadd(bound[central]) * coarse->footprints[merged].area;
    if (!(own > 1e-20F)) return;
    ((vec3s *)coarse->cage_weights)[merged] = v3_scale(bound[central], share / own);
    memcpy(coarse->cage_corners + 3 * merged, fine->cage_corners + 3 * central,
           3 * sizeof(uint32_t));
}

static void merge_cells(void *context, size_t begin, size_t end) {
    const merging *task = context;
    const ss_clusters *clusters = task->clusters;
    const ss_level *coarse = clusters->coarse;
    for (size_t cell = begin; cell < end; cell++) {
        cluster group = {clusters->members + clusters->first_members[cell],
                         clusters->members + clusters->first_members[cell + 1], clusters->parents,
                         0};
        const uint32_t first = clusters->first_merged[cell];
        for (size_t merged = first; merged < clusters->first_merged[cell + 1]; merged++) {
            group.number = (uint32_t)(merged - first);
            const size_t central = merge_discs(task, group, merged);
            if (merged < coarse->soft_count) {
                merge_weights(clusters, group, merged);
                coarse->centrals[merged] = (uint32_t)central;
            }
            if (merged < coarse->riding_count) merge_cage_binding(clusters, group, central, merged);
        }
        for (const uint32_t *member = group.first; member < group.last; member++)
            clusters->parents[*member] += first;
    }
}

ss_status ss_merge_clusters(ss_job *job, ss_arena *arena, ss_clusters *clusters) {
    ss_level *coarse = clusters->coarse;
    SS_ALLOC(arena, coarse->positions, coarse->count);
    SS_ALLOC(arena, coarse->normals, coarse->count);
    SS_ALLOC(arena, coarse->radii, coarse->count);
    SS_ALLOC(arena, coarse->colors, 3 * coarse->count);
    SS_ALLOC(arena, coarse->block, coarse->count);
    SS_ALLOC(arena, coarse->footprints, coarse->count);
    SS_ALLOC(arena, coarse->centrals, coarse->soft_count);
    SS_ALLOC(arena, coarse->weight_blocks, SS_INFLUENCES * coarse->soft_count);
    SS_ALLOC(arena, coarse->weights, SS_INFLUENCES * coarse->soft_count);
    SS_ALLOC(arena, coarse->cage_corners, 3 * coarse->riding_count);
    SS_ALLOC(arena, coarse->cage_weights, 3 * coarse->riding_count);
    merging task = {.clusters = clusters};
    for (int level = 0; level < 256; level++)
        task.to_linear[level] = ss_linear_from_srgb(level);
    return ss_parallel_job(job, clusters->cell_count, 2048, merge_cells, &task);
}
