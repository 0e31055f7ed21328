// A supersampled G-buffer in storage buffers, in tiles of 8 x 8 samples. Sums are in fixed point, since
// OpenGL has no atomics for floats; so they also come out the same in any order.

const uint NO_DEPTH = 0x70000000u;
const float UNIT = float(1 << 20);
// Past this weight a sample takes no more discs, so that its sums cannot wrap round.
const uint FULL = 1u << 30;

// Passes over whole tiles take four samples at once.
#ifndef WORDS
#define WORDS uint
#endif

// The bits of the nearest disc's depth.
layout(std430, binding = 2) buffer DepthBuffer { WORDS depths[]; };
// Six sums for each sample: the weight, and the albedo and the flattened normal times that.
layout(std430, binding = 3) buffer SurfaceBuffer { WORDS surfaces[]; };
// And six more: the weight, the lit colour times that, the coverage, and the largest outline.
layout(std430, binding = 4) buffer FringeBuffer { WORDS fringes[]; };
// The furthest of each tile's depths.
layout(std430, binding = 5) buffer TileBuffer { uint tiles[]; };
layout(location = 2) uniform uint tile_columns;

uint tile_index(uvec2 tile) {
    return tile.y * tile_columns + tile.x;
}

uint sample_index(uvec2 place) {
    return tile_index(place >> 3) << 6 | (place.y & 7u) << 3 | place.x & 7u;
}

// Like sums of 8 neighbours lie side by side, so that a GPU joins their atomics into one.
uint sum_index(uint index, uint sum) {
    return (index & ~7u) * 6u + (index & 7u) + 8u * sum;
}
