// Binary search in a prefix sum: which of `count` items emits the output `index`.

uint owner_of(usamplerBuffer sums, uint count, uint index) {
    uint owner = 0u, after = count;
    while (after - owner > 1u) {
        uint middle = (owner + after) / 2u;
        if (texelFetch(sums, int(middle)).x <= index)
            owner = middle;
        else
            after = middle;
    }
    return owner;
}
