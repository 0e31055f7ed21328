// Deferred shading: lights each pixel from its discs' weighted sums of albedo and normal.

#ifdef VERTEX

void main() {
    gl_Position = vec4(2.0 * CORNERS[gl_VertexID], 0.0, 1.0);
}

#else

uniform sampler2D albedo_sums, normal_sums;
uniform vec3 lens;
out vec4 color;

void main() {
    vec4 albedo = texelFetch(albedo_sums, ivec2(gl_FragCoord.xy), 0);
    vec3 normal = texelFetch(normal_sums, ivec2(gl_FragCoord.xy), 0).xyz;
    if (albedo.a <= 0.0) discard;
    vec3 to_eye = -normalize(vec3((gl_FragCoord.xy - lens.xy) * vec2(1, -1), lens.z));
    vec3 light = shade(albedo.rgb / albedo.a, normalize(normal + 1e-7 * to_eye), to_eye);
    color = vec4(srgb_from_linear(min(light, 1.0)), 1.0);
}

#endif
