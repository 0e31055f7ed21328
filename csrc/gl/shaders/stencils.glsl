// Applies subdivision stencils, as a sparse matrix product. An invocation makes four floats of one row.

layout(location = 1) uniform uint vectors_per_row;
layout(location = 2) uniform uint first_weight; // of their window

layout(binding = 0) uniform usamplerBuffer starts;
layout(binding = 1) uniform samplerBuffer coarse;
layout(std430, binding = 0) readonly buffer Sources { uint sources[]; };
layout(std430, binding = 1) readonly buffer Weights { float weights[]; };
layout(std430, binding = 2) writeonly buffer Fine { vec4 fine[]; };

void main() {
    if (IS_IDLE) return;
    uint row = ITEM / vectors_per_row, column = ITEM % vectors_per_row;
    uint end = texelFetch(starts, int(row + 1u)).x - first_weight;
    precise vec4 sum = vec4(0.0);
    for (uint k = texelFetch(starts, int(row)).x - first_weight; k < end; k++)
        sum += weights[k] * texelFetch(coarse, int(sources[k] * vectors_per_row + column));
    fine[SLOT] = sum;
}
