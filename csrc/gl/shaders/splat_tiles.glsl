// Builds a hierarchical depth buffer for occlusion culling: the furthest depth in each tile.

void main() {
    if (IS_IDLE) return;
    uvec4 furthest = uvec4(0);
    for (uint i = 0u; i < 16u; i++)
        furthest = max(furthest, depths[16u * ITEM + i]);
    tiles[ITEM] = max(max(furthest.x, furthest.y), max(furthest.z, furthest.w));
}
