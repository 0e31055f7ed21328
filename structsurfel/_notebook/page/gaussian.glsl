// Rasterises sorted Gaussians in their base colours, for alpha blending from back to front.

VARYING vec2 place; // in sigmas
flat VARYING vec4 tint;
flat VARYING float nearness; // 1 / depth

#ifdef VERTEX

// For each: its record, and twice its subject's first placement, plus 1 if that is anti-aliased.
uniform usampler2D order;

void main() {
    ivec2 entry = ivec2(texelFetch(order, texel(gl_VertexID / 3), 0).rg);
    Surfel own = surfel_at(entry.x, entry.y / 2);
    bool antialiased = entry.y % 2 == 1;
    nearness = 1.0 / own.center.z;
    vec4 rotation = normalize(bytes_of(own.shape.x) - 127.0).yzwx;
    vec3 roots = bytes_of(own.shape.y).xyz / 255.0;
    Footprint seen = project_gaussian(own.center, transpose(own.to_view), rotation, own.size * roots * roots,
                                      own.color.a, antialiased, lens.zz, lens.xy);
    place = gaussian_reach(seen.opacity) * CORNERS[gl_VertexID % 3];
    tint = vec4(own.color.rgb, seen.opacity);
    vec2 corner = seen.center + ellipse_frame(seen.axis) * (seen.sigmas * place);
    gl_Position = seen.opacity > 0.0 ? vec4(corner * vec2(1, -1) / lens.xy, 0, 1) : vec4(0, 0, 2, 1);
}

#else

uniform bool has_discs;
uniform usampler2D visible_discs; // as disc.glsl leaves them
out vec4 color;

void main() {
    float alpha = gaussian_alpha(tint.a, place);
    if (alpha < FAINTEST) discard;
    if (has_discs) {
        uint visible = texelFetch(visible_discs, ivec2(gl_FragCoord.xy), 0).r;
        if (abs(uintBitsToFloat(visible)) > nearness) discard;
    }
    color = vec4(tint.rgb, 1.0) * alpha;
}

#endif
