// Vertex pulling: reads a surfel from the textures of records.py. Each is drawn as one triangle round the
// unit circle, which software renderers draw far faster than instances.

uniform usampler2D hard, soft;
uniform sampler2D placements, block_colors;
uniform int hard_count; // Soft records are numbered after the hard ones.
uniform bool by_block;
uniform mat4x3 to_view; // to how far a point lies right of the eye, below it and ahead
uniform vec3 lens; // half the picture's size, and the focal length

const vec2 CORNERS[3] = vec2[](vec2(0.0, 2.0), vec2(-1.73206, -1.0), vec2(1.73206, -1.0));

struct Surfel {
    vec3 center; // in view
    mat3 to_view;
    float size;
    uvec2 shape;
    vec4 color; // sRGB, and opacity
};

ivec2 texel(int index) {
    return ivec2(index % ROW_TEXELS, index / ROW_TEXELS);
}

vec4 bytes_of(uint word) {
    return vec4((uvec4(word) >> uvec4(0, 8, 16, 24)) & 255u);
}

uvec4 half_record(int index, int part) {
    if (index < hard_count) return texelFetch(hard, texel(2 * index + part), 0);
    return texelFetch(soft, texel(2 * (index - hard_count) + part), 0);
}

// A record's placement counts from the first of its subject's.
Surfel surfel_at(int index, int first_placement) {
    vec4 place = uintBitsToFloat(half_record(index, 0));
    uvec4 look = half_record(index, 1);
    int placement = first_placement + int(look.w), row = 3 * placement;
    mat4x3 moved = transpose(mat3x4(texelFetch(placements, texel(row), 0),
                                    texelFetch(placements, texel(row + 1), 0),
                                    texelFetch(placements, texel(row + 2), 0)));
    vec4 color = bytes_of(look.z) / 255.0;
    if (by_block) {
        vec4 painted = texelFetch(block_colors, texel(placement), 0);
        color.rgb = mix(color.rgb, painted.rgb, painted.a);
    }
    vec3 center = to_view * vec4(moved * vec4(place.xyz, 1.0), 1.0);
    return Surfel(center, mat3(to_view) * mat3(moved), place.w, look.xy, color);
}
