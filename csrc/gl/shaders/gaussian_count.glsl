// Counts the copies that a stretched Gaussian splits into, on each side of it, for a prefix sum.

layout(std430, binding = 0) writeonly buffer SplitBuffer { Split splits[]; };
layout(std430, binding = 3) writeonly buffer SumBuffer { uvec2 sums[]; };

void main() {
    if (IS_IDLE) return;
    sums[SLOT] = uvec2(0);
    Node node = node_at(ITEM, false);
    if (node.is_still) return;
    Bent bent = bend(node, 0);
    Ellipsoid shape = stretched(node, bent);
    Split split = node.is_soft ? cut_longest(node, shape) : cut_across(node, shape);
    if (!(split.full_length > split.width)) return;
    splits[SLOT] = split;
    vec2 ends = vec2(posed_distance(node, bent, split, SS_GAUSSIAN_REACH),
                     -posed_distance(node, bent, split, -SS_GAUSSIAN_REACH));
    sums[SLOT] = uvec2(clamp(ends / (SS_COPY_PITCH * split.width * bent.size), 0.0, SS_MOST_COPIES));
}
