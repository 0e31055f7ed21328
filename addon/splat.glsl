// SPDX-License-Identifier: GPL-3.0-or-later
// One corner of one surfel's hexagon. A surfel is three texels: position and radius, normal, colour.

vec4 texel(int offset) {
    int place = 3 * gl_InstanceID + offset;
    int width = textureSize(surfels, 0).x;
    return texelFetch(surfels, ivec2(place % width, place / width), 0);
}

void main() {
    vec4 disc = texel(0);
    vec3 normal = texel(1).xyz;
    vec3 across = normalize(cross(normal, abs(normal.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    vec3 along = cross(normal, across);
    vec3 x = (to_view * vec4(across, 0.0)).xyz;
    vec3 y = (to_view * vec4(along, 0.0)).xyz;
    vec3 center = (to_view * vec4(disc.xyz, 1.0)).xyz;
    vec3 point = center + disc.w * (corner.x * x + corner.y * y);

    // The middle is pulled towards the eye, so that each pixel shows its nearest surfel.
    bool is_orthographic = projection[3][3] == 1.0;
    vec3 to_eye = is_orthographic ? vec3(0, 0, 1) : -normalize(point);
    point += to_eye * disc.w * length(x) * (1.0 - 0.5 * length(corner));
    gl_Position = projection * vec4(point, 1.0);

    vec3 facing = normalize(cross(x, y)) * sign(determinant(mat3(to_view)));
    // Discs on an outline face slightly away, and would go dark if they counted as back sides.
    if (dot(facing, to_eye) < -0.3) facing = -facing;
    float key = max(dot(facing, normalize(vec3(-0.35, 0.55, 0.75))), 0.0);
    float fill = max(dot(facing, normalize(vec3(0.8, -0.1, 0.5))), 0.0);
    shade = texel(2).rgb * (0.08 + 0.62 * key * key + 0.16 * fill);
}
