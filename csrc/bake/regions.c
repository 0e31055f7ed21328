// Tells paint from the fringes that soft brushes, resizing and JPEG put around it.
//
// A patch is a connected set of samples of exactly one colour. Patches, the most solid first, grow
// into regions over the samples of nearly their colour. A region is real if the map is flat in it.
// It is also real if it is no mixture of the real colours around it, and either has the very colour
// of a real region, or is even and not tiny.
#include "bake/blocks.h"

#include "base/sort.h"
#include "geometry/sets.h"

enum { SOFT_REGION = 1, SAME_SHADE = 3, EVEN_SHADE = 16, COLORS = 1 << 24 };
static const float FEWEST_TEXELS = 12;

typedef struct {
    ss_rgb color;
    bool plateau, varied, real;
    uint32_t begin, end; // into finder.members
    uint32_t calm;       // how many of them are
    uint32_t block;
} region;

typedef struct {
    const ss_hardness *hardness;
    const ss_samples *samples;
    const ss_paint *paint;
    // A map whose texels nearly all lie on edges has one texel for each block, and no fringes.
    bool palette;
    uint32_t *patches;
    bool *plateaus;      // for each patch
    uint32_t *region_of; // for each sample; 0 until it is claimed
    uint32_t *members;   // the samples, region by region
    region *regions;     // from SOFT_REGION up
    size_t region_end;
} finder;

// Gives the patches' first samples in `seeds`, the most solid patch first.
static ss_status find_patches(ss_arena *scratch, finder *find, ss_keyed **seeds, size_t *count) {
    const ss_samples *samples = find->samples;
    SS_TRY(ss_sets_new(scratch, samples->count, &find->patches));
    size_t calm = 0;
    for (uint32_t i = 0; i < samples->count; i++) {
        uint32_t neighbors[SS_MAX_NEIGHBORS];
        const uint32_t code = ss_rgb_code(find->paint[i].color);
        for (int k = ss_neighbors(samples, i, neighbors) - 1; k >= 0; k--)
            if (neighbors[k] < i && ss_rgb_code(find->paint[neighbors[k]].color) == code)
                ss_sets_join(find->patches, i, neighbors[k]);
        calm += (find->paint[i].flags & SS_CALM) != 0;
    }
    find->palette = 4 * calm < samples->count;
    *count = ss_sets_number(find->patches, samples->count);
    SS_ALLOC(scratch, *seeds, *count);
    SS_ALLOC(scratch, find->plateaus, *count);
    for (uint32_t i = 0; i < samples->count; i++) {
        ss_keyed *seed = &(*seeds)[find->patches[i]];
        seed->key -= 1 + (find->paint[i].flags & SS_SOLID ? (uint64_t)1 << 32 : 0);
        seed->value = i;
        find->plateaus[find->patches[i]] |= (find->paint[i].flags & SS_PLATEAU) != 0;
    }
    return ss_sort_keyed(*seeds, *count);
}

static void claim(finder *find, uint32_t sample) {
    find->region_of[sample] = (uint32_t)find->region_end;
    find->members[find->regions[find->region_end].end++] = sample;
}

// Completes the newest region from the members that it has.
static void grow(finder *find) {
    region *grown = &find->regions[find->region_end];
    size_t solid = 0, solid_and_same = 0;
    for (uint32_t i = grown->begin; i < grown->end; i++) {
        const ss_paint paint = find->paint[find->members[i]];
        const int drift = ss_rgb_distance(paint.color, grown->color);
        grown->varied |= drift > 0;
        grown->calm += (paint.flags & SS_CALM) != 0;
        solid += (paint.flags & SS_SOLID) != 0;
        solid_and_same += (paint.flags & SS_SOLID) && drift <= SAME_SHADE;
        uint32_t neighbors[SS_MAX_NEIGHBORS];
        for (int k = ss_neighbors(find->samples, find->members[i], neighbors) - 1; k >= 0; k--) {
            const uint32_t next = neighbors[k];
            if (find->region_of[next]) continue;
            // A wide, flat patch of a slightly different colour was painted so.
            const int reach = find->plateaus[find->patches[next]] ? SAME_SHADE : SS_SAME_PAINT;
            if (ss_rgb_distance(find->paint[next].color, grown->color) <=
                (find->palette ? 0 : reach))
                claim(find, next);
        }
    }
    // A very gentle gradient is flat in places too, but at many different colours.
    grown->real = find->palette ||
                  (10 * solid_and_same >= grown->end - grown->begin && 2 * solid_and_same > solid);
    find->region_end++;
}

static ss_status grow_regions(ss_arena *scratch, finder *find) {
    ss_keyed *seeds;
    size_t patch_count;
    SS_TRY(find_patches(scratch, find, &seeds, &patch_count));
    SS_ALLOC(scratch, find->region_of, find->samples->count);
    SS_ALLOC(scratch, find->members, find->samples->count);
    SS_ALLOC(scratch, find->regions, patch_count + SOFT_REGION + 1);
    find->region_end = SOFT_REGION;
    find->regions[SOFT_REGION].color = SS_WHITE;
    for (uint32_t i = 0; i < find->samples->count; i++)
        if (ss_rgb_distance(find->paint[i].color, SS_WHITE) == 0) claim(find, i);
    grow(find);
    for (size_t patch = 0; patch < patch_count; patch++) {
        const uint32_t seed = seeds[patch].value, begin = find->regions[find->region_end - 1].end;
        if (find->region_of[seed]) continue;
        find->regions[find->region_end] = (region){.color = find->paint[seed].color,
                                                   .plateau = find->plateaus[find->patches[seed]],
                                                   .begin = begin,
                                                   .end = begin};
        claim(find, seed);
        grow(find);
    }
    return SS_OK;
}

// Labels the samples of real regions with the region, for now.
static void label_by_region(const finder *find, int32_t *labels) {
    for (size_t i = 0; i < find->samples->count; i++) {
        const uint32_t index = find->region_of[i];
        if (index != SOFT_REGION)
            labels[i] = find->regions[index].real ? (int32_t)index : SS_STRAY;
        else
            labels[i] = find->palette || find->paint[i].flags ? SS_SOFT : SS_STRAY;
    }
}

// Every mixture of some colours lies in their box. Brushes mix red, green and blue; JPEG mixes luma
// and chroma, and each apart.
typedef struct {
    bool filled;
    vec3s bounds[2][2];
} color_box;

static vec3s in_space(ss_rgb color, int space) {
    const vec3s rgb = {{color.raw[0], color.raw[1], color.raw[2]}};
    const float luma = v3_dot(rgb, (vec3s){{0.299F, 0.587F, 0.114F}});
    return space ? (vec3s){{luma, 0.564F * (rgb.z - luma), 0.713F * (rgb.x - luma)}} : rgb;
}

static void extend(color_box *box, ss_rgb color) {
    for (int space = 0; space < 2; space++) {
        const vec3s at = in_space(color, space);
        box->bounds[space][0] = box->filled ? glms_vec3_minv(box->bounds[space][0], at) : at;
        box->bounds[space][1] = box->filled ? glms_vec3_maxv(box->bounds[space][1], at) : at;
    }
    box->filled = true;
}

// How many levels a region's colour is from being a mixture. Only a thin fringe can have its luma
// and chroma mixed apart, so a calm region is a mixture only if it lies in both boxes.
static int novelty(const color_box *box, const region *candidate) {
    float beyond[2] = {255, 255};
    for (int space = 0; space < 2 && box->filled; space++) {
        const vec3s at = in_space(candidate->color, space), *bounds = box->bounds[space];
        beyond[space] = glms_vec3_max(glms_vec3_maxv(v3_sub(bounds[0], at), v3_sub(at, bounds[1])));
    }
    const bool calm = 3 * (size_t)candidate->calm >= candidate->end - candidate->begin;
    return (int)glm_clamp(calm ? fmaxf(beyond[0], beyond[1]) : fminf(beyond[0], beyond[1]), 0, 255);
}

// Also moves the region's colour to its mean, as its seed may be noise.
static bool is_even_and_large(const finder *find, region *candidate) {
    const size_t size = candidate->end - candidate->begin;
    size_t sums[3] = {0}, even = 0;
    float texels = 0;
    for (uint32_t i = candidate->begin; i < candidate->end; i++) {
        for (int c = 0; c < 3; c++)
            sums[c] += find->paint[find->members[i]].color.raw[c];
        const float width = ss_texel_under(find->hardness, find->members[i]).width;
        // One sample speaks for the texels that were read around it, and no more.
        const float read = find->paint[find->members[i]].flags & SS_CALM ? 9 : 1;
        if (width > 0) texels += fminf(1 / (1.5F * width * width), read);
    }
    for (int c = 0; c < 3 && size; c++)
        candidate->color.raw[c] = (uint8_t)((sums[c] + size / 2) / size);
    for (uint32_t i = candidate->begin; i < candidate->end; i++)
        even +=
            ss_rgb_distance(find->paint[find->members[i]].color, candidate->color) <= EVEN_SHADE;
    return 2 * even >= size && (texels >= FEWEST_TEXELS || 100 * size >= find->samples->count);
}

// Thin lines and noisy patches have no flat texels.
static ss_status promote_unmixed(ss_arena *scratch, finder *find, const int32_t *labels) {
    uint32_t *groups;
    size_t group_count;
    color_box *boxes;
    SS_TRY(ss_group_strays(scratch, find->samples, labels, &groups, &group_count));
    SS_ALLOC(scratch, boxes, group_count);
    for (uint32_t i = 0; i < find->samples->count; i++) {
        if (labels[i] != SS_STRAY) continue;
        uint32_t neighbors[SS_MAX_NEIGHBORS];
        for (int k = ss_neighbors(find->samples, i, neighbors) - 1; k >= 0; k--) {
            const uint32_t beside = find->region_of[neighbors[k]];
            if (beside == SOFT_REGION || find->regions[beside].real)
                extend(&boxes[groups[i]], find->regions[beside].color);
        }
    }
    // The heart of a blurred spot comes before its skirt, which is then a mixture.
    ss_keyed *candidates;
    size_t count = 0;
    bool *is_paint; // by colour
    SS_ALLOC(scratch, candidates, find->region_end);
    SS_ALLOC(scratch, is_paint, COLORS);
    for (uint32_t r = SOFT_REGION + 1; r < find->region_end; r++) {
        const region *own = &find->regions[r];
        is_paint[ss_rgb_code(own->color)] |= own->real;
        if (own->real) continue;
        candidates[count++] =
            (ss_keyed){255 - (uint64_t)novelty(&boxes[groups[find->members[own->begin]]], own), r};
    }
    SS_TRY(ss_sort_keyed(candidates, count));
    for (size_t i = 0; i < count; i++) {
        region *candidate = &find->regions[candidates[i].value];
        color_box *box = &boxes[groups[find->members[candidate->begin]]];
        candidate->real =
            novelty(box, candidate) > SS_SAME_PAINT &&
            (is_paint[ss_rgb_code(candidate->color)] || is_even_and_large(find, candidate));
        if (candidate->real) extend(box, candidate->color);
    }
    return SS_OK;
}

// The nearest colour within `reach` that has a block, or else `color`.
static ss_rgb known_color(const uint32_t *block_of, ss_rgb color, int reach) {
    ss_rgb best = color;
    int best_distance = reach + 1;
    const int side = 2 * reach + 1;
    for (int i = 0; i < side * side * side; i++) {
        const ss_rgb other = {{(uint8_t)(color.raw[0] + i % side - reach),
                               (uint8_t)(color.raw[1] + i / side % side - reach),
                               (uint8_t)(color.raw[2] + i / side / side - reach)}};
        const int distance = ss_rgb_distance(color, other);
        if (distance >= best_distance || !block_of[ss_rgb_code(other)]) continue;
        best = other;
        best_distance = distance;
    }
    return best;
}

// Regions of one colour are one block; the noisier a region, the more its colour may be off.
static ss_status number_blocks(ss_job *job, ss_arena *arena, ss_arena *scratch, finder *find,
                               ss_blocks *blocks) {
    uint32_t *block_of; // by colour; only the pages that are touched take memory
    ss_keyed *colors;
    SS_ALLOC(scratch, block_of, COLORS);
    SS_ALLOC(scratch, colors, find->region_end);
    for (uint32_t r = SOFT_REGION + 1; r < find->region_end; r++) {
        region *own = &find->regions[r];
        if (!own->real) continue;
        if (own->varied) own->color = known_color(block_of, own->color, own->plateau ? 1 : 6);
        const uint32_t code = ss_rgb_code(own->color);
        if (!block_of[code]) colors[blocks->count++] = (ss_keyed){code, r};
        block_of[code] = 1;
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
        block_of[colors[b].key] = b;
        blocks->ids[b] = (int32_t)colors[b].key;
        blocks->blocks[b].color = find->regions[colors[b].value].color;
    }
    for (size_t r = SOFT_REGION + 1; r < find->region_end; r++)
        if (find->regions[r].real)
            find->regions[r].block = block_of[ss_rgb_code(find->regions[r].color)];
    return SS_OK;
}

// The centre of a region in the image, and in z its radius.
static vec3s footprint(const finder *find, const region *own) {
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

static ss_status find_mirrored(ss_arena *scratch, const finder *find, ss_blocks *blocks) {
    vec3s *firsts; // the footprint of each block's first region
    SS_ALLOC(scratch, firsts, blocks->count);
    for (size_t r = SOFT_REGION + 1; r < find->region_end; r++) {
        const region *own = &find->regions[r];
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
    finder find = {.hardness = hardness, .samples = hardness->samples, .paint = hardness->paint};
    SS_TRY(grow_regions(scratch, &find));
    SS_TRY(ss_job_poll(job));
    label_by_region(&find, blocks->labels);
    SS_TRY(promote_unmixed(scratch, &find, blocks->labels));
    label_by_region(&find, blocks->labels);
    SS_TRY(number_blocks(job, arena, scratch, &find, blocks));
    for (size_t i = 0; i < find.samples->count; i++)
        if (blocks->labels[i] >= 0)
            blocks->labels[i] = (int32_t)find.regions[blocks->labels[i]].block;
    return hardness->map->image.pixels ? find_mirrored(scratch, &find, blocks) : SS_OK;
}
