// Transforms a disc to view space, by its block's matrix from scene.c.

layout(std430, binding = 0) readonly buffer SurfelBuffer { Surfel surfels[]; };
layout(std430, binding = 1) readonly buffer BlockBuffer { int blocks[]; };
layout(binding = 0) uniform usamplerBuffer placements;
layout(location = 1) uniform uvec3 layer; // its first placement, their number, and if it has blocks
layout(location = 10) uniform vec4 fade;

// Also gives the typical radius around it, and its layer's weight.
Surfel placed_surfel(out float grain, out float weight) {
    Surfel own = surfels[SLOT];
    uint index = layer.z != 0u ? min(uint(blocks[SLOT] + 2), layer.y - 1u) : 1u;
    int start = 5 * int(layer.x + (own.color >= GENERATED ? 0u : index));
    vec4 x = uintBitsToFloat(texelFetch(placements, start));
    vec4 y = uintBitsToFloat(texelFetch(placements, start + 1));
    vec4 z = uintBitsToFloat(texelFetch(placements, start + 2));
    vec4 pivot_and_size = uintBitsToFloat(texelFetch(placements, start + 3));
    uvec4 rest = texelFetch(placements, start + 4);
    grain = uintBitsToFloat(rest.x);

    precise vec3 offset = (own.position - pivot_and_size.xyz) * pivot_and_size.w;
    mat3 cofactors = mat3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
    vec3 center = vec4(offset, 1.0) * mat3x4(x, y, z);
    weight = fade_weight(fade, center.z);
    return Surfel(center, own.radius * pivot_and_size.w * fade_scale(weight),
                  normalize(own.normal * cofactors) * uintBitsToFloat(rest.y),
                  rest.w >> 24 != 0u ? rest.w : own.color);
}
