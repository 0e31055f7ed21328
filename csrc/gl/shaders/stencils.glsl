// Sums rows by a subdivision table. An invocation makes four floats of one row.

layout(location = 0) uniform uint row_count;
layout(location = 1) uniform uint vectors_per_row;

layout(std430, binding = 0) readonly buffer Starts { uint starts[]; };
layout(std430, binding = 1) readonly buffer Sources { uint sources[]; };
layout(std430, binding = 2) readonly buffer Weights { float weights[]; };
layout(std430, binding = 3) readonly buffer Coarse { vec4 coarse[]; };
layout(std430, binding = 4) writeonly buffer Fine { vec4 fine[]; };

void main() {
    uint index = invocation_index();
    uint row = index / vectors_per_row, column = index % vectors_per_row;
    if (row >= row_count) return;
    precise vec4 sum = vec4(0.0);
    for (uint k = starts[row], end = starts[row + 1u]; k < end; k++)
        sum += weights[k] * coarse[sources[k] * vectors_per_row + column];
    fine[index] = sum;
}
