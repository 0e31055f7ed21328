// What the kernels that project and blend Gaussians work on. Lengths on the screen are in pixels.
#pragma once

#include "base/packet.h"
#include "draw/compositing.h"
#include "draw/tiles.h"
#include "geometry/depth_order.h"

// A tile has 64 cells of 8 x 8 pixels, each of which is known to be opaque by one bit. A block is
// 4 x 2 pixels.
enum { SS_STRIP_WIDTH = 128, SS_STRIP_HEIGHT = 32, SS_CELL = 8 };
enum { SS_BLOCKS_ACROSS = SS_STRIP_WIDTH / 4, SS_BLOCKS_DOWN = SS_STRIP_HEIGHT / 2 };

typedef struct {
    float x, y, opacity, nearness; // Pixels lie at whole numbers.
    float u[2], v[2];              // the gradients of the offsets along its axes, in sigmas
    float color[3], reach;         // `reach` is in sigmas, squared.
    uint16_t left, right, top, bottom;
} ss_footprint;

// Rows of one layer's Gaussians, which get the footprints from `start` on.
typedef struct {
    const ss_gaussian_layer *layer;
    const ss_gaussian_arrays *arrays;
    const ss_picture *picture;
    size_t first, start;
    ss_footprint *footprints;
    ss_depth_pair *pairs; // A Gaussian that is not seen gets the key 0.
    ss_tile_range *ranges;
} ss_projection;

typedef struct {
    const ss_picture *picture;
    ss_image image;
    const ss_footprint *footprints;
    const ss_depth_pair *pairs; // from front to back
} ss_compositing;

// Premultiplied colour, and how much of what lies behind still shows.
typedef struct {
    ss_floats red, green, blue, clear;
} ss_block;

// The discs among the Gaussians, and how much of them still shows.
typedef struct {
    ss_floats nearness, passed, shown;
} ss_barrier;

typedef struct {
    ss_block blocks[SS_BLOCKS_DOWN][SS_BLOCKS_ACROSS + 1];
    ss_barrier barriers[SS_BLOCKS_DOWN][SS_BLOCKS_ACROSS];
} ss_gaussian_canvas;

void ss_project_gaussians_simd(void *projection, size_t begin, size_t end);
void ss_project_gaussians_scalar(void *projection, size_t begin, size_t end);
void ss_blend_tile_simd(const void *compositing, const ss_screen_tile *tile);
void ss_blend_tile_scalar(const void *compositing, const ss_screen_tile *tile);
