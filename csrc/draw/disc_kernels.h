// What the kernels that splat a tile of discs work on. Lengths on the screen are in samples.
#pragma once

#include "base/packet.h"
#include "draw/splatting.h"
#include "draw/tiles.h"

// A tile is drawn with an apron, from which its filter and its search for edges take neighbours.
// Rows that were a power of two apart would compete for the same lines of the cache.
enum { SS_TILE = 120, SS_APRON = 4, SS_CANVAS = 128, SS_STRIDE = SS_CANVAS + SS_PACKET };

// A piece on the screen: the samples that it may reach, from the picture's corner, and how near a
// surface must be to hide it.
typedef struct {
    int16_t left, right, top, bottom;
    float hiding_nearness;
} ss_sight;

typedef struct {
    const ss_picture *picture;
    ss_image image;
    ss_pieces pieces;
    ss_sight *sights;
    int samples;
    float focal_length;
    float kernel_margin; // how far past its rim a disc blends with others: half a pixel
    float fringe_margin; // over which its rim fades
    float linear[256];   // for each level of sRGB
} ss_splatting;

enum { SS_RED, SS_GREEN, SS_BLUE, SS_ALPHA, SS_NEARNESS, SS_LIT_PLANES, SS_LIT_ROWS = 4 };

typedef struct {
    // Sums for each sample, which shading leaves zeroed. Of its surface: the albedo, the weight and
    // the flattened normal. Of the fringe in front: the lit colour, the weight, the nearness and
    // the coverage.
    ss_floats surface[SS_CANVAS * SS_STRIDE], fringe[SS_CANVAS * SS_STRIDE];
    float outline[SS_CANVAS * SS_STRIDE]; // the largest in the fringe
    // 1 / depth of the nearest disc, with the lowest bit set for a back. It has a row of zeros
    // above and below.
    float nearest[(SS_CANVAS + 2) * SS_STRIDE];
    // The same, but negative for a back, and with the lowest bit set beside an edge.
    float marked[SS_CANVAS * SS_STRIDE];
    float lit[SS_LIT_ROWS][SS_LIT_PLANES][SS_STRIDE]; // the latest rows, premultiplied
} ss_disc_canvas;

void ss_splat_tile_simd(const void *splatting, const ss_screen_tile *tile);
void ss_splat_tile_scalar(const void *splatting, const ss_screen_tile *tile);
