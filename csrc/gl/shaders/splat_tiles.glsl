// Finds the furthest depth in each tile.

void main() {
    if (IS_IDLE) return;
    uint furthest = 0u;
    for (uint i = 0u; i < 64u; i++)
        furthest = max(furthest, depths[64u * ITEM + i]);
    tiles[ITEM] = furthest;
}
