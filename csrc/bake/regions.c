// Tells paint from the fringes that soft brushes, resizing and JPEG put around it.
//
// A patch is a connected set of samples of exactly one colour. Patches, the most solid first, grow
// into regions over the samples of nearly their colour. A region is real if the map is flat in it;
// fringes.c judges the others.
#include "bake/regions.h"

#include "base/sort.h"
#include "geometry/sets.h"

enum { SAME_SHADE = 3 };

// Gives the patches' first samples in `seeds`, the most solid patch first.
static ss_status find_patches(ss_arena *scratch, ss_regions *find, ss_keyed **seeds,
                              size_t *count) {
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

static void claim(ss_regions *find, uint32_t sample) {
    find->region_of[sample] = (uint32_t)find->region_end;
    find->members[find->regions[find->region_end].end++] = sample;
}

// Completes the newest region from the members that it has.
static void grow(ss_regions *find) {
    ss_region *grown = &find->regions[find->region_end];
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
    // The crest of a blur is flat in a small share, and a gentle gradient at many different
    // colours.
    const size_t share = grown->plateau || !grown->varied ? 10 : 2;
    grown->real = find->palette || (share * solid_and_same >= grown->end - grown->begin &&
                                    2 * solid_and_same > solid);
    find->region_end++;
}

static ss_status grow_regions(ss_arena *scratch, ss_regions *find) {
    ss_keyed *seeds;
    size_t patch_count;
    SS_TRY(find_patches(scratch, find, &seeds, &patch_count));
    SS_ALLOC(scratch, find->region_of, find->samples->count);
    SS_ALLOC(scratch, find->members, find->samples->count);
    SS_ALLOC(scratch, find->regions, patch_count + SS_SOFT_REGION + 1);
    find->region_end = SS_SOFT_REGION;
    find->regions[SS_SOFT_REGION].color = SS_WHITE;
    for (uint32_t i = 0; i < find->samples->count; i++)
        if (ss_rgb_distance(find->paint[i].color, SS_WHITE) == 0) claim(find, i);
    grow(find);
    for (size_t patch = 0; patch < patch_count; patch++) {
        const uint32_t seed = seeds[patch].value, begin = find->regions[find->region_end - 1].end;
        if (find->region_of[seed]) continue;
        find->regions[find->region_end] =
            (ss_region){.color = find->paint[seed].color,
                        .plateau = find->plateaus[find->patches[seed]],
                        .begin = begin,
                        .end = begin};
        claim(find, seed);
        grow(find);
    }
    return SS_OK;
}

// Labels the samples of real regions with the region, for now.
static void label_by_region(const ss_regions *find, int32_t *labels) {
    for (size_t i = 0; i < find->samples->count; i++) {
        const uint32_t index = find->region_of[i];
        if (index != SS_SOFT_REGION)
            labels[i] = find->regions[index].real ? (int32_t)index : SS_STRAY;
        else
            labels[i] = find->palette || find->paint[i].flags & (SS_CALM | SS_HAIRLINE) ? SS_SOFT
                                                                                        : SS_STRAY;
    }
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
static ss_status number_blocks(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_regions *find,
                               ss_blocks *blocks) {
    uint32_t *block_of; // by colour; only the pages that are touched take memory
    ss_keyed *colors;
    SS_ALLOC(scratch, block_of, SS_COLORS);
    SS_ALLOC(scratch, colors, find->region_end);
    for (uint32_t r = SS_SOFT_REGION + 1; r < find->region_end; r++) {
        ss_region *own = &find->regions[r];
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
    for (size_t r = SS_SOFT_REGION + 1; r < find->region_end; r++)
        if (find->regions[r].real)
            find->regions[r].block = block_of[ss_rgb_code(find->regions[r].color)];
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
    ss_regions find = {
        .hardness = hardness, .samples = hardness->samples, .paint = hardness->paint};
    SS_TRY(grow_regions(scratch, &find));
    SS_TRY(ss_job_poll(job));
    label_by_region(&find, blocks->labels);
    SS_TRY(ss_promote_regions(scratch, &find, blocks->labels));
    label_by_region(&find, blocks->labels);
    SS_TRY(number_blocks(job, arena, scratch, &find, blocks));
    for (size_t i = 0; i < find.samples->count; i++)
        if (blocks->labels[i] >= 0)
            blocks->labels[i] = (int32_t)find.regions[blocks->labels[i]].block;
    return hardness->map->image.pixels ? find_mirrored(scratch, &find, blocks) : SS_OK;
}
