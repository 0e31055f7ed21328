// Assigns each stray sample, which is in no painted region, to the nearest region in 3D. Only
// regions that border its own connected group of strays count, which keeps it on its own surface.
#include "bake/blocks.h"

#include "base/parallel.h"
#include "geometry/kdtree.h"
#include "geometry/sets.h"

// Regions this much further than the nearest tie with it, in spacings, and colour decides.
static const float TIE = 1;
// White next to paint is a stray, and the nearest certain white lies a little further in.
static const float WHITE_TIE = 1.5F, WHITE_TIE_TEXELS = 2.5F;
// Bounds the search among near-duplicate points.
enum { MAX_TIES = 512 };

ss_status ss_group_strays(ss_arena *scratch, const ss_sample_graph *graph, const int32_t *labels,
                          uint32_t **groups, size_t *count) {
    SS_ALLOC(scratch, *groups, graph->count);
    uint32_t *sets = *groups;
    for (uint32_t i = 0; i < graph->count; i++)
        if (labels[i] == SS_STRAY) sets[i] = i;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (labels[i] != SS_STRAY) continue;
        uint32_t neighbors[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(graph, i, neighbors) - 1; k >= 0; k--)
            if (labels[neighbors[k]] == SS_STRAY) ss_sets_join(sets, i, neighbors[k]);
    }
    uint32_t next = 1;
    for (uint32_t i = 0; i < graph->count; i++)
        if (labels[i] == SS_STRAY) sets[i] = sets[i] == i ? next++ : sets[sets[i]];
    *count = next;
    return SS_OK;
}

// A labelled sample that is adjacent to a group of strays.
typedef struct {
    uint32_t sample, group;
    int32_t label;
} border;

typedef struct {
    const ss_hardness *hardness;
    ss_blocks *blocks;
    uint32_t *groups, *strays;
    bool *has_border; // for each group
    border *borders;
    ss_kdtree tree;
} merger;

typedef struct {
    const merger *merge;
    uint32_t group;
    ss_rgb color;
    int32_t label;
    float score;
    size_t ties;
} choice;

static ss_rgb color_of(const ss_blocks *blocks, int32_t label) {
    return label == SS_SOFT ? SS_WHITE : blocks->blocks[label].color;
}

static bool on_own_border(const void *context, uint32_t id) {
    const choice *best = context;
    return best->merge->borders[id].group == best->group;
}

static void weigh(choice *best, int32_t label) {
    const float score = (float)ss_rgb_distance(best->color, color_of(best->merge->blocks, label));
    if (score >= best->score) return;
    best->score = score;
    best->label = label;
}

static float break_tie(void *context, uint32_t id, float distance2, float reach2) {
    (void)distance2;
    choice *best = context;
    if (on_own_border(best, id)) weigh(best, best->merge->borders[id].label);
    return best->score > 0 && ++best->ties < MAX_TIES ? reach2 : -1;
}

static void choose_label(choice *best, uint32_t sample) {
    const merger *merge = best->merge;
    const ss_hardness *hardness = merge->hardness;
    const vec3s *positions = hardness->graph.positions, at = positions[sample];
    const uint32_t found = ss_kdtree_nearest(&merge->tree, at, INFINITY, on_own_border, best);
    if (found == SS_NONE) return;
    weigh(best, merge->borders[found].label);
    if (!hardness->paint) return;
    const float tie = ss_rgb_distance(best->color, SS_WHITE) == 0
                          ? WHITE_TIE + WHITE_TIE_TEXELS * ss_texel_under(hardness, sample).width
                          : TIE;
    const float nearest = v3_distance(at, positions[merge->borders[found].sample]);
    ss_kdtree_search(&merge->tree, at, glm_pow2(nearest + tie), break_tie, best);
    // A smooth, pale band is a white gap that was blurred away.
    if (hardness->paint[sample].flags & SS_SMOOTH) weigh(best, SS_SOFT);
}

static void place_strays(void *context, size_t begin, size_t end) {
    const merger *merge = context;
    const ss_paint *paint = merge->hardness->paint;
    for (size_t i = begin; i < end; i++) {
        const uint32_t sample = merge->strays[i];
        const ss_rgb color = paint ? paint[sample].color : SS_WHITE;
        choice best = {merge, merge->groups[sample], color, SS_SOFT, INFINITY, 0};
        if (merge->has_border[best.group]) {
            choose_label(&best, sample);
        } else if (paint) {
            // A loose part with no sure paint on it has only its colour to go by.
            for (int32_t label = SS_SOFT; label < (int32_t)merge->blocks->count; label++)
                weigh(&best, label);
            if (best.score > SS_SAME_PAINT) best.label = SS_SOFT;
        }
        merge->blocks->labels[sample] = best.label;
    }
}

static ss_status count_merged(ss_arena *scratch, const merger *merge, size_t stray_count) {
    ss_color_set *seen;
    SS_ALLOC(scratch, seen, 1);
    ss_blocks *blocks = merge->blocks;
    for (size_t i = 0; i < stray_count; i++) {
        const uint32_t sample = merge->strays[i];
        const ss_rgb color = merge->hardness->paint[sample].color;
        if (ss_rgb_distance(color, color_of(blocks, blocks->labels[sample])) == 0) continue;
        blocks->stray_samples++;
        blocks->stray_colors += ss_add_color(seen, color);
    }
    return SS_OK;
}

ss_status ss_merge_strays(ss_job *job, ss_arena *scratch, const ss_hardness *hardness,
                          ss_blocks *blocks) {
    const ss_sample_graph *graph = &hardness->graph;
    merger merge = {.hardness = hardness, .blocks = blocks};
    size_t group_count, stray_count = 0, border_count = 0;
    SS_TRY(ss_group_strays(scratch, graph, blocks->labels, &merge.groups, &group_count));
    for (size_t i = 0; i < graph->count; i++)
        stray_count += blocks->labels[i] == SS_STRAY;
    ss_kd_point *points;
    SS_ALLOC(scratch, merge.strays, stray_count);
    SS_ALLOC(scratch, merge.has_border, group_count);
    SS_ALLOC(scratch, merge.borders, SS_MAX_ADJACENT * stray_count);
    SS_ALLOC(scratch, points, SS_MAX_ADJACENT * stray_count);
    // The group that each sample was last listed for. Duplicates all have the same few neighbours.
    uint32_t *bordered;
    SS_ALLOC(scratch, bordered, graph->count);
    for (uint32_t i = 0, stray = 0; i < graph->count; i++) {
        if (blocks->labels[i] != SS_STRAY) continue;
        merge.strays[stray++] = i;
        uint32_t neighbors[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(graph, i, neighbors) - 1; k >= 0; k--) {
            if (blocks->labels[neighbors[k]] == SS_STRAY ||
                bordered[neighbors[k]] == merge.groups[i])
                continue;
            bordered[neighbors[k]] = merge.groups[i];
            merge.has_border[merge.groups[i]] = true;
            merge.borders[border_count] =
                (border){neighbors[k], merge.groups[i], blocks->labels[neighbors[k]]};
            points[border_count] =
                (ss_kd_point){graph->positions[neighbors[k]], (uint32_t)border_count};
            border_count++;
        }
    }
    SS_TRY(ss_kdtree_build(scratch, points, border_count, &merge.tree));
    SS_TRY(ss_parallel_job(job, stray_count, 1024, place_strays, &merge));
    return hardness->paint ? count_merged(scratch, &merge, stray_count) : SS_OK;
}
