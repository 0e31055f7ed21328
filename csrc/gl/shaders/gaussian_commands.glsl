// Writes the indirect draw command of each batch of sorted Gaussians. Those that are not seen sort
// last, so a binary search tells how many of a batch to draw.

struct Command {
    uint index_count, instance_count, first_index, base_vertex, base_instance;
};

layout(std430, binding = 0) writeonly buffer CommandBuffer { Command commands[]; };
layout(binding = 0) uniform usamplerBuffer pairs;
layout(location = 1) uniform uvec2 sizes; // of a batch, and of all

void main() {
    if (IS_IDLE) return;
    uint first = ITEM * sizes.x, seen = first, end = min(first + sizes.x, sizes.y);
    while (seen < end) {
        uint middle = (seen + end) / 2u;
        if (texelFetch(pairs, 2 * int(middle)).x == UNSEEN)
            end = middle;
        else
            seen = middle + 1u;
    }
    commands[SLOT] = Command(6u * (seen - first), 1u, 0u, 4u * first, 0u);
}
