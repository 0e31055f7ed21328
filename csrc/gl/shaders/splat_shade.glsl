// Lights one sample from its sums, and lays its fringe over it.

layout(location = 0) uniform vec3 lens;

layout(binding = 1) uniform sampler2D albedos;
layout(binding = 2) uniform sampler2D normals;
layout(binding = 3) uniform sampler2D fringes;

out vec4 light; // Linear, and premultiplied.

void main() {
    ivec2 place = ivec2(gl_FragCoord.xy);
    vec4 albedo = texelFetch(albedos, place, 0), normal = texelFetch(normals, place, 0);
    vec4 fringe = texelFetch(fringes, place, 0);
    light = vec4(0.0);
    if (albedo.a > 0.0) {
        vec3 to_eye = -normalize(vec3(gl_FragCoord.xy - lens.xy, lens.z));
        vec3 direction = restore_normal(normal.xy / albedo.a);
        light = vec4(shade(albedo.rgb / albedo.a, direction, to_eye), 1.0);
    }
    // Summed coverage is right for sparse specks, but makes a hard edge of discs that overlap.
    float coverage = normal.z, outline = normal.w;
    if (fringe.a > 0.0) light = mix(light, fringe / fringe.a, min(coverage, outline));
}
