// Lights one sample from its sums, and lays its fringe over it. It blanks the sums that it reads,
// which costs far less than blanking them all.

layout(binding = 0, rgba16f) writeonly uniform image2D lights; // Linear, and premultiplied.

uint take_surface(uint sum) {
    uint index = sum_index(ITEM, sum), value = surfaces[index];
    surfaces[index] = 0u;
    return value;
}

float take_fringe(uint sum) {
    uint index = sum_index(ITEM, sum), value = fringes[index];
    fringes[index] = 0u;
    return float(value);
}

void main() {
    if (IS_IDLE) return;
    uint tile = ITEM >> 6;
    uvec2 place = 8u * uvec2(tile % tile_columns, tile / tile_columns) + (uvec2(ITEM, ITEM >> 3) & 7u);
    if (any(greaterThanEqual(vec2(place), canvas_size))) return;
    vec4 light = vec4(0.0);
    if (depths[ITEM] != NO_DEPTH) {
        depths[ITEM] = NO_DEPTH;
        float weight = float(take_surface(0u));
        vec3 albedo = vec3(take_surface(1u), take_surface(2u), take_surface(3u)) / weight;
        vec2 normal = vec2(int(take_surface(4u)), int(take_surface(5u))) / weight;
        vec3 to_eye = -normalize(vec3(vec2(place) + 0.5 - lens.xy, lens.z));
        if (weight > 0.0) light = vec4(shade(albedo, restore_normal(normal), to_eye), 1.0);
    }
    if (fringes[sum_index(ITEM, 0u)] != 0u) {
        vec3 lit = vec3(take_fringe(1u), take_fringe(2u), take_fringe(3u)) / take_fringe(0u);
        // Summed coverage is right for sparse specks, but makes a hard edge of discs that overlap.
        light = mix(light, vec4(lit, 1.0), min(take_fringe(4u), take_fringe(5u)) / UNIT);
    }
    imageStore(lights, ivec2(place), light);
}
