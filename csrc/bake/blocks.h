// Segments the samples into blocks by the hardness map. hardness.c reads the map, regions.c finds
// what was painted on purpose, and strays.c assigns the rest.
#pragma once

#include "bake/colors.h"
#include "bake/sample_graph.h"

enum { SS_SOFT = -1, SS_STRAY = -2, SS_MAX_BLOCKS = 65535 };

typedef struct {
    ss_rgb color;
    bool mirrored; // the same paint shows in separate places
} ss_block;

typedef struct {
    int32_t *labels; // for each sample: its block, or SS_SOFT
    size_t count;
    ss_block *blocks;
    int32_t *ids; // rising: each block's colour as 0xRRGGBB, or its label in a map of labels
    size_t stray_samples, stray_colors, merged_blocks; // counts for the bake's report
} ss_blocks;

// The map at one sample, and what the texels around it are like.
typedef struct {
    ss_rgb color; // white wherever the map is transparent or nearly white
    uint8_t flags;
} ss_paint;

enum {
    SS_SMOOTH = 1,       // the adjacent texels are within SS_SMOOTH_STEP of it
    SS_SOLID = 2,        // they equal it, or those further out are very close
    SS_PLATEAU = 4,      // those further out equal it too
    SS_HAIRLINE = 8,     // white, between two different paints
    SS_TRANSLUCENT = 16, // over half opaque, but not fully
};

static const ss_rgb SS_WHITE = {{255, 255, 255}};

// Colours this close may be one paint, disturbed by compression or resampling.
enum { SS_SAME_PAINT = 24 };
// The largest difference between adjacent texels, in levels, at which the map counts as smooth.
enum { SS_SMOOTH_STEP = 12 };

ss_rgb ss_paint_color(const uint8_t *rgba);

typedef struct {
    const ss_surface *surface; // NULL for a cloud, whose points are the samples here
    ss_sample_graph graph;
    const ss_map *map;
    ss_paint *paint; // for each sample, from a map of colours
    int32_t *given;  // for each sample, from a map of labels
} ss_hardness;

// Fills `given`, or the colours of `paint`.
ss_status ss_read_hardness(ss_job *job, ss_arena *arena, ss_hardness *hardness);

// What the map says at a sample: SS_SOFT, a colour as 0xRRGGBB, or the label of a map of labels.
static inline int32_t ss_label_at(const ss_hardness *hardness, size_t sample) {
    if (hardness->given) return hardness->given[sample];
    const uint32_t code = ss_rgb_code(hardness->paint[sample].color);
    return code == ss_rgb_code(SS_WHITE) ? SS_SOFT : (int32_t)code;
}

// `most` is the number of blocks to merge down to, or zero. Paint must have its flags.
ss_status ss_find_blocks(ss_job *job, ss_arena *arena, const ss_hardness *hardness, size_t most,
                         ss_blocks *blocks);

// For `count` samples with no hardness map.
ss_status ss_leave_soft(ss_arena *arena, size_t count, ss_blocks *blocks);

// Fills the flags of a mesh's `paint`.
ss_status ss_classify_paint(ss_job *job, const ss_hardness *hardness);

// Where a sample is in the image, from 0 to 1, and how wide a texel is there, in spacings.
typedef struct {
    vec2s at;
    float width;
} ss_texel;

ss_texel ss_texel_under(const ss_hardness *hardness, size_t sample);

// Labels the samples of solid paint, and leaves the others SS_STRAY.
ss_status ss_label_regions(ss_job *job, ss_arena *arena, ss_arena *scratch,
                           const ss_hardness *hardness, ss_blocks *blocks);

// For each stray sample, a number that it shares with the strays that it is connected to.
ss_status ss_group_strays(ss_arena *scratch, const ss_sample_graph *graph, const int32_t *labels,
                          uint32_t **groups, size_t *count);

ss_status ss_merge_strays(ss_job *job, ss_arena *scratch, const ss_hardness *hardness,
                          ss_blocks *blocks);
