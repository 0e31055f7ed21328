// Surface splatting of discs: a visibility pass finds the nearest, and a second sums those of its surface.

VARYING vec2 place; // on the unit circle
VARYING float depth;
flat VARYING vec3 albedo, normal;
flat VARYING float is_back;

#ifdef VERTEX

uniform float nearest; // the least depth that is drawn
uniform int first_placement;

void main() {
    Surfel disc = surfel_at(gl_VertexID / 3, first_placement);
    vec3 axis = vec3(unpackSnorm2x16(disc.shape.x), unpackSnorm2x16(disc.shape.y).x);
    mat3 axes = mapped_disc(disc.to_view, axis);
    is_back = float(dot(axes[2], disc.center) > 0.0);
    normal = axes[2] * (1.0 - 2.0 * is_back);
    albedo = linear_from_srgb(disc.color.rgb);

    // A disc that is smaller than a pixel might cover none.
    float scale = sqrt(length(axes[0]) * length(axes[1]));
    float radius = max(disc.size, 0.7 * disc.center.z / (lens.z * scale));
    place = CORNERS[gl_VertexID % 3];
    vec3 corner = disc.center + radius * (axes * vec3(place, 0.0));
    depth = corner.z;
#ifdef VISIBILITY
    // Pushed back along its ray, it lets the rest of its surface pass the depth test.
    float radii = depth_tolerance(1.0, -dot(normal, normalize(disc.center))) + BACK_FACE_BIAS * is_back;
    corner *= 1.0 + radii * radius * scale / length(disc.center);
#endif
    gl_Position = vec4(corner.xy * vec2(1, -1) * lens.z / lens.xy, corner.z - 2.0 * nearest, corner.z);
}

#elif defined(VISIBILITY)

out uint visible; // the bits of 1 / depth, which is negative for a back face

void main() {
    if (dot(place, place) > 1.0) discard;
    visible = floatBitsToUint((1.0 - 2.0 * is_back) / depth);
}

#else

uniform usampler2D visible_discs;
layout(location = 0) out vec4 albedo_sum;
layout(location = 1) out vec4 normal_sum;

void main() {
    if (dot(place, place) > 1.0) discard;
    float weight = disc_kernel(place) + RIM_WEIGHT;
    uint visible = texelFetch(visible_discs, ivec2(gl_FragCoord.xy), 0).r;
    if (float(visible >> 31) != is_back) weight *= BACK_FACE_WEIGHT;
    albedo_sum = vec4(albedo, 1.0) * weight;
    normal_sum = vec4(normal, 1.0) * weight;
}

#endif
