// Culls a disc and rasterises it in software, or queues it for splat_large.glsl.

const float LARGEST_BOX = 32.0;

struct Queued {
    Surfel surfel;
    vec4 grain_and_weight;
};

layout(std430, binding = 6) buffer QueueBuffer {
    uint corner_count, queued_count;
    Queued queue[];
};

// Whether all the tiles under a box lie in front of the disc. That is so for half of a closed model.
bool is_hidden(uvec2 low, uvec2 high) {
    uvec2 first = low >> 3, last = (high - 1u) >> 3;
    float hiding_depth = 1.0 / disc.nearness_range.y + disc.back_bias - disc.tolerance;
    bool hidden = all(lessThan(last - first, uvec2(16)));
    for (uvec2 tile = first; hidden && tile.y <= last.y;) {
        hidden = uintBitsToFloat(tiles[tile_index(tile)]) < hiding_depth;
        tile = tile.x < last.x ? uvec2(tile.x + 1u, tile.y) : uvec2(first.x, tile.y + 1u);
    }
    return hidden;
}

void main() {
    if (IS_IDLE) return;
    float grain, weight;
    Surfel own = placed_surfel(grain, weight);
    if (own.radius == 0.0) return;
    vec2 box_low, box_high;
    if (!project_disc(own.position, own.radius, own.normal, own.color, grain, weight, box_low, box_high))
        return;
    uvec2 low = uvec2(box_low), high = uvec2(box_high);
#ifndef VISIBILITY
    if (is_hidden(low, high)) return;
#endif
    if (any(greaterThan(box_high - box_low, vec2(LARGEST_BOX)))) {
        corner_count = 4u;
        queue[atomicAdd(queued_count, 1u)] = Queued(own, vec4(grain, weight, 0.0, 0.0));
        return;
    }
    for (uvec2 pixel = low; pixel.y < high.y;) {
        splat(disc, pixel);
        pixel = pixel.x + 1u < high.x ? uvec2(pixel.x + 1u, pixel.y) : uvec2(low.x, pixel.y + 1u);
    }
}
