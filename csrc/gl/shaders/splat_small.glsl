// A work group draws a listed piece. Each lane culls a disc and rasterises it in software, or queues
// it for splat_large.glsl.

const float LARGEST_BOX = 32.0;

struct Queued {
    Surfel surfel;
    vec4 grain_and_weight;
};

layout(std430, binding = 6) buffer QueueBuffer {
    uint corner_count, queued_count;
    Queued queue[];
};

void draw(Piece piece) {
    Surfel own;
    float grain, weight;
    if (!place_surfel(piece, own, grain, weight) || own.radius == 0.0) return;
    vec2 box_low, box_high;
    if (!project_disc(own.position, own.radius, own.normal, own.color, grain, weight, box_low, box_high))
        return;
    uvec2 low = uvec2(box_low), high = uvec2(box_high);
#ifndef VISIBILITY
    if (is_hidden(low, high, 1.0 / disc.nearness_range.y + disc.back_bias - disc.tolerance)) return;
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

void main() {
#ifdef GATHERS
    clear_tile();
#endif
    draw(piece_at(lists[list + LIST_START + gl_WorkGroupID.x]));
#ifdef GATHERS
    flush_tile();
#endif
}
