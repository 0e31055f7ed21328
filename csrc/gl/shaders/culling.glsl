// What the culling of clusters and the splatting of their discs share.

// A list of pieces starts with the three words of its indirect dispatch.
layout(std430, binding = 7) buffer ListBuffer { uint lists[]; };
layout(location = 5) uniform uint list;
const uint LIST_START = 3u;

// Whether all the tiles under the samples [low, high) lie in front of a depth.
bool is_hidden(uvec2 low, uvec2 high, float depth) {
    uvec2 first = low >> 3, last = (high - 1u) >> 3;
    bool hidden = all(lessThan(last - first, uvec2(16)));
    for (uvec2 tile = first; hidden && tile.y <= last.y;) {
        hidden = uintBitsToFloat(tiles[tile_index(tile)]) < depth;
        tile = tile.x < last.x ? uvec2(tile.x + 1u, tile.y) : uvec2(first.x, tile.y + 1u);
    }
    return hidden;
}
