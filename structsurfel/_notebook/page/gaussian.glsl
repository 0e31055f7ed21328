// Gaussians from back to front, in their base colours (Zwicker et al., "EWA Splatting", 2002).

VARYING vec2 place; // in sigmas
flat VARYING vec4 tint;

const float DILATION = 0.3, WIDEST_VIEW = 1.3, REACH = 3.0;

#ifdef VERTEX

uniform usampler2D order;

vec3 turned(vec4 q, vec3 v) { // q is w, x, y, z
    return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v);
}

void main() {
    Surfel own = surfel_at(int(texelFetch(order, texel(gl_VertexID / 3), 0).r));
    vec4 back = normalize(bytes_of(own.shape.x) - 127.0) * vec4(1, -1, -1, -1);
    vec3 roots = bytes_of(own.shape.y).xyz / 255.0;
    vec3 scales = own.size * roots * roots / own.center.z;

    // Each of these has a component for each of the Gaussian's own axes.
    mat3 rows = transpose(own.to_view);
    vec3 deep = turned(back, rows[2]) * scales;
    vec2 slope = own.center.xy / own.center.z, widest = WIDEST_VIEW * lens.xy / lens.z;
    vec2 kept = clamp(slope, -widest, widest);
    vec3 across = lens.z * (turned(back, rows[0]) * scales - kept.x * deep);
    vec3 down = lens.z * (turned(back, rows[1]) * scales - kept.y * deep);

    // The Cholesky factor of the footprint's covariance takes the unit circle to its ellipse.
    float wide = sqrt(dot(across, across) + DILATION), lean = dot(across, down) / wide;
    float tall = sqrt(max(dot(down, down) - lean * lean, 0.0) + DILATION);
    place = REACH * CORNERS[gl_VertexID % 3];
    vec2 corner = lens.z * slope + mat2(wide, lean, 0.0, tall) * place;
    tint = vec4(own.color.rgb, own.color.a / max(length(deep), 1.0));
    gl_Position = own.center.z > 0.0 ? vec4(corner * vec2(1, -1) / lens.xy, 0, 1) : vec4(0, 0, 2, 1);
}

#else

out vec4 color;

void main() {
    float square = dot(place, place);
    if (square > REACH * REACH) discard;
    color = vec4(tint.rgb, 1.0) * min(tint.a * exp(-0.5 * square), 0.99);
}

#endif
