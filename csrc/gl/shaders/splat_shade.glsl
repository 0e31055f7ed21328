// Deferred shading of four samples in a row, with their anti-aliased fringes laid over them. It clears
// the sums that it reads, which costs far less than clearing them all.

layout(binding = 0, rgba16f) writeonly uniform image2D lights; // Linear, and premultiplied.

uvec4 take_surface(uint sum) {
    uint index = sum_index(4u * ITEM, sum) / 4u;
    uvec4 value = surfaces[index];
    surfaces[index] = uvec4(0);
    return value;
}

uvec4 take_fringe(uint sum) {
    uint index = sum_index(4u * ITEM, sum) / 4u;
    uvec4 value = fringes[index];
    fringes[index] = uvec4(0);
    return value;
}

// The last of `albedo` and of `fringe` is its weight.
void light_sample(uvec2 place, vec4 albedo, vec4 fringe, vec4 normal_coverage_outline) {
    vec4 light = vec4(0.0);
    if (albedo.a > 0.0) {
        vec3 to_eye = -normalize(vec3(vec2(place) + 0.5 - lens.xy, lens.z));
        vec3 normal = restore_normal(normal_coverage_outline.xy / albedo.a);
        light = vec4(shade(albedo.rgb / albedo.a, normal, to_eye), 1.0);
    }
    // Summed coverage is right for sparse specks, but makes a hard edge of discs that overlap.
    float coverage = normal_coverage_outline.z, outline = normal_coverage_outline.w;
    if (fringe.a > 0.0) light = mix(light, fringe / fringe.a, min(coverage, outline) / UNIT);
    if (all(lessThan(vec2(place), canvas_size))) imageStore(lights, ivec2(place), light);
}

void main() {
    if (IS_IDLE) return;
    // Each row of these is a sample.
    mat4 albedos = mat4(0.0), lit = mat4(0.0), others = mat4(0.0);
    if (depths[ITEM] != uvec4(NO_DEPTH)) {
        depths[ITEM] = uvec4(NO_DEPTH);
        albedos = mat4(take_surface(1u), take_surface(2u), take_surface(3u), take_surface(0u));
        others[0] = vec4(ivec4(take_surface(4u)));
        others[1] = vec4(ivec4(take_surface(5u)));
    }
    if (fringes[sum_index(4u * ITEM, 0u) / 4u] != uvec4(0)) {
        lit = mat4(take_fringe(1u), take_fringe(2u), take_fringe(3u), take_fringe(0u));
        others[2] = vec4(take_fringe(4u));
        others[3] = vec4(take_fringe(5u));
    }
    albedos = transpose(albedos), lit = transpose(lit), others = transpose(others);
    uint tile = ITEM >> 4;
    uvec2 place = 8u * uvec2(tile % tile_columns, tile / tile_columns) + (uvec2(ITEM << 2, ITEM >> 1) & 7u);
    light_sample(place, albedos[0], lit[0], others[0]);
    light_sample(place + uvec2(1, 0), albedos[1], lit[1], others[1]);
    light_sample(place + uvec2(2, 0), albedos[2], lit[2], others[2]);
    light_sample(place + uvec2(3, 0), albedos[3], lit[3], others[3]);
}
