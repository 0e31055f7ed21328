// Counts the new surfels that each link's triangle needs, for a prefix sum.

layout(std430, binding = 0) readonly buffer LinkBuffer { uvec4 links[]; };
layout(std430, binding = 1) writeonly buffer SumBuffer { uint sums[]; };

void main() {
    if (IS_IDLE) return;
    Shape link = shape_of(links[SLOT]);
    vec4 unused = vec4(0);
    sums[SLOT] = max_of(link.growth) > 0.0 ? fill_link(link, NO_SURFEL, unused) : 0u;
}
