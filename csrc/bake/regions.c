// Segments the hardness map by region growing, to tell paint from the fringes that soft brushes,
// resizing and JPEG put around it. Patches, the most solid first, grow over those of nearly their
// colour. A region is real if the map is flat in it; color_mixtures.c classifies the others.
#include "bake/regions.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { SAME_SHADE = 3 };

// Counts of samples in the region that is growing.
typedef struct {
    size_t solid, solid_and_same;
} solid_counts;

static uint32_t sample_in(const ss_regions *find, size_t patch) {
    return find->patches.runs[find->patches.patches[patch].last_run].begin;
}

static void claim(ss_regions *find, size_t index, solid_counts *sums) {
    const ss_patch *patch = &find->patches.patches[index];
    ss_region *grown = &find->regions[find->region_end];
    const int drift = ss_rgb_distance(find->paint[sample_in(find, index)].color, grown->color);
    grown->varied |= drift > 0;
    grown->smooth += patch->smooth;
    sums->solid += patch->solid;
    sums->solid_and_same += drift <= SAME_SHADE ? patch->solid : 0;
    const uint32_t region = (uint32_t)find->region_end;
    for (uint32_t r = patch->last_run; r != SS_NONE; r = find->patches.runs[r].earlier) {
        const ss_run run = find->patches.runs[r];
        uint32_t *members = find->members + grown->end, *region_of = find->region_of + run.begin;
        for (size_t k = 0; k < run.end - run.begin; k++) {
            region_of[k] = region;
            members[k] = run.begin + (uint32_t)k;
        }
        grown->end += run.end - run.begin;
    }
}

// Completes the newest region from the members that it has.
static void grow(ss_regions *find, solid_counts sums) {
    ss_region *grown = &find->regions[find->region_end];
    const ss_patches *patches = &find->patches;
    for (uint32_t i = grown->begin; i < grown->end; i++) {
        if (!(patches->marks[find->members[i]] & SS_ON_RIM)) continue;
        uint32_t neighbors[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(find->graph, find->members[i], neighbors) - 1; k >= 0; k--) {
            const uint32_t next = neighbors[k], patch = patches->patch_of[next];
            if (find->region_of[next]) continue;
            // A wide, flat patch of a slightly different colour was painted so.
            const int reach = patches->patches[patch].plateau ? SAME_SHADE : SS_SAME_PAINT;
            if (ss_rgb_distance(find->paint[next].color, grown->color) <=
                (find->palette ? 0 : reach))
                claim(find, patch, &sums);
        }
    }
    // The crest of a blur is flat in a small share, and a gentle gradient at many different
    // colours.
    const size_t share = grown->plateau || !grown->varied ? 10 : 2;
    grown->real = find->palette || (share * sums.solid_and_same >= grown->end - grown->begin &&
                                    2 * sums.solid_and_same > sums.solid);
    find->region_end++;
}

static ss_status grow_regions(ss_job *job, ss_arena *scratch, ss_regions *find) {
    SS_TRY(ss_find_patches(job, scratch, find->hardness, &find->patches));
    const size_t count = find->patches.count;
    const ss_patch *patches = find->patches.patches;
    ss_keyed *most_solid_first;
    size_t smooth = 0;
    SS_ALLOC(scratch, most_solid_first, count);
    for (uint32_t p = 0; p < count; p++) {
        most_solid_first[p] = (ss_keyed){~((uint64_t)patches[p].solid << 32 | patches[p].size), p};
        smooth += patches[p].smooth;
    }
    find->palette = 4 * smooth < find->graph->count;
    SS_TRY(ss_sort_keyed(most_solid_first, count));
    SS_ALLOC(scratch, find->region_of, find->graph->count);
    SS_ALLOC(scratch, find->members, find->graph->count);
    SS_ALLOC(scratch, find->regions, count + SS_SOFT_REGION + 1);
    find->region_end = SS_SOFT_REGION;
    find->regions[SS_SOFT_REGION].color = SS_WHITE;
    solid_counts white = {0};
    for (size_t p = 0; p < count; p++)
        if (ss_label_at(find->hardness, sample_in(find, p)) == SS_SOFT) claim(find, p, &white);
    grow(find, white);
    for (size_t i = 0; i < count; i++) {
        const uint32_t patch = most_solid_first[i].value, seed = sample_in(find, patch);
        if (find->region_of[seed]) continue;
        const uint32_t begin = find->regions[find->region_end - 1].end;
        find->regions[find->region_end] = (ss_region){.color = find->paint[seed].color,
                                                      .plateau = patches[patch].plateau,
                                                      .begin = begin,
                                                      .end = begin};
        solid_counts sums = {0};
        claim(find, patch, &sums);
        grow(find, sums);
    }
    return SS_OK;
}

typedef struct {
    const ss_regions *find;
    int32_t *labels;
} labelling;

// The samples of real regions get their region's block.
static void label_by_region(void *context, size_t begin, size_t end) {
    const ss_regions *find = ((const labelling *)context)->find;
    int32_t *labels = ((const labelling *)context)->labels;
    for (size_t i = begin; i < end; i++) {
        const ss_region *own = &find->regions[find->region_of[i]];
        if (find->region_of[i] != SS_SOFT_REGION)
            labels[i] = own->real ? (int32_t)own->block : SS_STRAY;
        else
            labels[i] = find->palette || find->paint[i].flags & (SS_SMOOTH | SS_HAIRLINE)
                            ? SS_SOFT
                            : SS_STRAY;
    }
}

// The nearest colour within `reach` that has a block, or else `color`.
static ss_rgb known_color(const ss_color_set *known, ss_rgb color, int reach) {
    ss_rgb best = color;
    int best_distance = reach + 1;
    const int side = 2 * reach + 1;
    for (int i = 0; i < side * side * side; i++) {
        const ss_rgb other = {{(uint8_t)(color.raw[0] + i % side - reach),
                               (uint8_t)(color.raw[1] + i / side % side - reach),
                               (uint8_t)(color.raw[2] + i / side / side - reach)}};
        const int distance = ss_rgb_distance(color, other);
        if (distance >= best_distance || !ss_has_color(known, other)) continue;
        best = other;
        best_distance = distance;
    }
    return best;
}

// Regions of one colour are one block; the noisier a region, the more its colour may be off.
static ss_status number_blocks(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_regions *find,
                               ss_blocks *blocks) {
    ss_color_set *known;
    ss_keyed *colors;
    SS_ALLOC(scratch, known, 1);
    SS_ALLOC(scratch, colors, find->region_end);
    for (uint32_t r = SS_SOFT_REGION + 1; r < find->region_end; r++) {
        ss_region *own = &find->regions[r];
        if (!own->real) continue;
        if (own->varied) own->color = known_color(known, own->color, own->plateau ? 1 : 6);
        if (ss_add_color(known, own->color))
            colors[blocks->count++] = (ss_keyed){ss_rgb_code(own->color), r};
    }
    if (blocks->count > SS_MAX_BLOCKS)
        return SS_FAIL(
            job, SS_PAST_LIMIT,
            "the hardness map has %zu separate colours, past the limit of %d blocks; paint "
            "each block in one flat colour",
            blocks->count, SS_MAX_BLOCKS);
    SS_TRY(ss_sort_keyed(colors, blocks->count));
    SS_ALLOC(arena, blocks->blocks, blocks->count);
    SS_ALLOC(arena, blocks->ids, blocks->count);
    for (uint32_t b = 0; b < blocks->count; b++) {
        blocks->ids[b] = (int32_t)colors[b].key;
        blocks->blocks[b].color = find->regions[colors[b].value].color;
    }
    for (size_t r = SS_SOFT_REGION + 1; r < find->region_end; r++)
        if (find->regions[r].real)
            find->regions[r].block = (uint32_t)ss_search_keyed(colors, blocks->count,
                                                               ss_rgb_code(find->regions[r].color));
    return SS_OK;
}

// The centre of a region in the image, and in z its radius.
static vec3s footprint(const ss_regions *find, const ss_region *own) {
    const uint32_t size = own->end - own->begin, stride = 1 + size / 4096;
    vec3s sum = {0};
    float count = 0;
    for (uint32_t i = own->begin; i < own->end; i += stride) {
        const vec2s at = ss_texel_under(find->hardness, find->members[i]).at;
        sum = v3_add(sum, (vec3s){{at.x, at.y, glms_vec2_norm2(at)}});
        count++;
    }
    sum = v3_scale(sum, 1 / count);
    sum.z = sqrtf(fmaxf(sum.z - sum.x * sum.x - sum.y * sum.y, 0));
    return sum;
}

static ss_status find_mirrored(ss_arena *scratch, const ss_regions *find, ss_blocks *blocks) {
    vec3s *firsts; // the footprint of each block's first region
    SS_ALLOC(scratch, firsts, blocks->count);
    for (size_t r = SS_SOFT_REGION + 1; r < find->region_end; r++) {
        const ss_region *own = &find->regions[r];
        if (!own->real) continue;
        const vec3s print = footprint(find, own);
        vec3s *first = &firsts[own->block];
        blocks->blocks[own->block].mirrored |= v3_distance(print, *first) < 0.2F * first->z;
        if (first->z == 0) *first = print;
    }
    return SS_OK;
}

ss_status ss_label_regions(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           const ss_hardness *hardness, ss_blocks *blocks) {
    ss_regions find = {.hardness = hardness, .graph = &hardness->graph, .paint = hardness->paint};
    labelling label = {&find, blocks->labels};
    SS_TRY(grow_regions(job, scratch, &find));
    SS_TRY(ss_parallel_job(job, find.graph->count, 16384, label_by_region, &label));
    SS_TRY(ss_promote_regions(scratch, &find, blocks->labels));
    SS_TRY(number_blocks(job, arena, scratch, &find, blocks));
    SS_TRY(ss_parallel_job(job, find.graph->count, 16384, label_by_region, &label));
    return hardness->map->image.pixels ? find_mirrored(scratch, &find, blocks) : SS_OK;
}
