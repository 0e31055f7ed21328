// Adds a disc's share to the sums of a sample.

void store_surface(uint index, uint units, uvec3 color, uvec2 direction) {
    if (atomicAdd(surfaces[sum_index(index, 0u)], units) >= FULL) {
        atomicAdd(surfaces[sum_index(index, 0u)], -units);
        return;
    }
    atomicAdd(surfaces[sum_index(index, 1u)], color.r);
    atomicAdd(surfaces[sum_index(index, 2u)], color.g);
    atomicAdd(surfaces[sum_index(index, 3u)], color.b);
    atomicAdd(surfaces[sum_index(index, 4u)], direction.x);
    atomicAdd(surfaces[sum_index(index, 5u)], direction.y);
}

#ifdef GATHERS

// A work group gathers the sums of the tile that its cluster covers in shared memory, and stores each
// once. The tile takes the cluster's shape: a slot belongs to the first sample that asks for it, and
// another sample with that slot is stored at once. It takes 28 of the 32 kB that OpenGL promises.
const uint SLOTS = 1024u, ROW_STEP = 37u, NO_SAMPLE = 0xFFFFFFFFu;
shared uint owners[SLOTS], gathered[6][SLOTS];

void clear_tile() {
    for (uint slot = LANE; slot < SLOTS; slot += GROUP_SIZE) {
        owners[slot] = NO_SAMPLE;
        for (int sum = 0; sum < 6; sum++)
            gathered[sum][slot] = 0u;
    }
    synchronize();
}

bool gather(uvec2 pixel, uint units, uvec3 color, uvec2 direction) {
    uint index = sample_index(pixel), slot = (pixel.x + ROW_STEP * pixel.y) % SLOTS;
    uint owner = atomicCompSwap(owners[slot], NO_SAMPLE, index);
    if (owner != NO_SAMPLE && owner != index) return false;
    atomicAdd(gathered[0][slot], units);
    atomicAdd(gathered[1][slot], color.r);
    atomicAdd(gathered[2][slot], color.g);
    atomicAdd(gathered[3][slot], color.b);
    atomicAdd(gathered[4][slot], direction.x);
    atomicAdd(gathered[5][slot], direction.y);
    return true;
}

void flush_tile() {
    synchronize();
    for (uint slot = LANE; slot < SLOTS; slot += GROUP_SIZE)
        if (owners[slot] != NO_SAMPLE)
            store_surface(owners[slot], gathered[0][slot],
                          uvec3(gathered[1][slot], gathered[2][slot], gathered[3][slot]),
                          uvec2(gathered[4][slot], gathered[5][slot]));
}

#endif

void add_surface(uvec2 pixel, float weight, vec3 albedo, vec2 normal) {
    uint units = uint(weight * UNIT + 0.5);
    if (units == 0u) return;
    uvec3 color = uvec3(albedo * float(units) + 0.5);
    uvec2 direction = uvec2(ivec2(round(normal * float(units))));
#ifdef GATHERS
    if (gather(pixel, units, color, direction)) return;
#endif
    store_surface(sample_index(pixel), units, color, direction);
}

// Only outlines have a fringe, so it is not worth gathering.
void add_fringe(uint index, float weight, vec3 lit, float coverage, float outline) {
    uint units = uint(ceil(weight * UNIT));
    if (units == 0u) return;
    if (atomicAdd(fringes[sum_index(index, 0u)], units) >= FULL) {
        atomicAdd(fringes[sum_index(index, 0u)], -units);
        return;
    }
    uvec3 color = uvec3(lit * float(units) + 0.5);
    atomicAdd(fringes[sum_index(index, 1u)], color.r);
    atomicAdd(fringes[sum_index(index, 2u)], color.g);
    atomicAdd(fringes[sum_index(index, 3u)], color.b);
    atomicAdd(fringes[sum_index(index, 4u)], uint(coverage * UNIT + 0.5));
    atomicMax(fringes[sum_index(index, 5u)], uint(outline * UNIT));
}
