// Discs in two passes, as ss.render draws them: find the nearest, then sum those of its surface.

VARYING vec2 place; // on the unit circle
flat VARYING vec3 albedo, normal;
flat VARYING float is_back;

#ifdef VERTEX

uniform float nearest; // the least depth that is drawn

void main() {
    Surfel disc = surfel_at(gl_VertexID / 3);
    vec3 axis = vec3(unpackSnorm2x16(disc.shape.x), unpackSnorm2x16(disc.shape.y).x);
    vec3 side = normalize(cross(axis, abs(axis.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    vec3 u = disc.to_view * side, v = disc.to_view * cross(axis, side);
    normal = normalize(cross(u, v)) * sign(determinant(disc.to_view));
    is_back = float(dot(normal, disc.center) > 0.0);
    normal *= 1.0 - 2.0 * is_back;
    albedo = to_linear(disc.color.rgb);

    // A disc that is smaller than a pixel might cover none.
    float scale = sqrt(length(u) * length(v));
    float radius = max(disc.size, 0.7 * disc.center.z / (lens.z * scale));
    place = CORNERS[gl_VertexID % 3];
    vec3 corner = disc.center + radius * (place.x * u + place.y * v);
#ifdef VISIBILITY
    // Along its ray, by the depth of one surface. Of a thin part's two sides, the front wins.
    corner *= 1.0 + (0.6 + 0.2 * is_back) * radius * scale / length(disc.center);
#endif
    gl_Position = vec4(corner.xy * vec2(1, -1) * lens.z / lens.xy, corner.z - 2.0 * nearest, corner.z);
}

#elif defined(VISIBILITY)

out vec4 side;

void main() {
    if (dot(place, place) > 1.0) discard;
    side = vec4(is_back);
}

#else

uniform sampler2D sides;
layout(location = 0) out vec4 albedo_sum;
layout(location = 1) out vec4 normal_sum;

void main() {
    float kernel = 1.0 - dot(place, place);
    if (kernel < 0.0) discard;
    float weight = kernel * sqrt(kernel) + 2e-3;
    if (texelFetch(sides, ivec2(gl_FragCoord.xy), 0).r != is_back) weight *= 0.01;
    albedo_sum = vec4(albedo, 1.0) * weight;
    normal_sum = vec4(normal, 1.0) * weight;
}

#endif
