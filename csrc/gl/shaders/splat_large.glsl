// Rasterises a large disc from the queue, as an instanced quad.

#ifdef VERTEX

layout(location = 0) in uvec4 center_and_radius;
layout(location = 1) in uvec4 normal_and_color;
layout(location = 2) in uvec4 grain_and_weight;

flat out Disc projected;

void main() {
    vec4 sphere = uintBitsToFloat(center_and_radius);
    vec2 extras = uintBitsToFloat(grain_and_weight.xy), low, high;
    project_disc(sphere.xyz, sphere.w, uintBitsToFloat(normal_and_color.xyz), normal_and_color.w,
                 extras.x, extras.y, low, high);
    projected = disc;
    vec2 corner = mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1));
    gl_Position = vec4(corner / canvas_size * 2.0 - 1.0, 0.0, 1.0);
}

#else

flat in Disc projected;

void main() {
    splat(projected, uvec2(gl_FragCoord.xy));
}

#endif
