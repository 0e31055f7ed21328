// SPDX-License-Identifier: GPL-3.0-or-later
// Gives one Gaussian its footprint and its colour, as ss.render does. A Gaussian is three texels:
// position and opacity, scales and placement, and rotation. A posed one's `turns` are two more.

const float DILATION = 0.3, WIDEST_VIEW = 1.3, TINT = 0.65;

ivec2 texel(int index, ivec2 size) {
    return ivec2(index % size.x, index / size.x);
}

#define FETCH(table, index) texelFetch(table, texel(index, textureSize(table, 0)), 0)
#define TERMS(index) FETCH(harmonics, first + index)

vec3 turned(vec4 q, vec3 v) { // q is w, x, y, z
    return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v);
}

// Four terms fill three texels.
vec3 four_terms(int first, vec4 basis) {
    vec4 a = TERMS(0), b = TERMS(1), c = TERMS(2);
    return basis.x * a.xyz + basis.y * vec3(a.w, b.xy) + basis.z * vec3(b.zw, c.x) + basis.w * c.yzw;
}

vec3 color_along(vec3 ray, int row) {
    int first = row * ((3 * terms + 3) / 4);
    if (terms == 1) return 0.28209479 * TERMS(0).xyz + 0.5;
    float x = ray.x, y = ray.y, z = ray.z, xx = x * x, yy = y * y, zz = z * z;
    vec3 sum = 0.5 + four_terms(first, vec4(0.28209479, 0.48860251 * vec3(-y, z, -x)));
    if (terms == 4) return sum;
    sum += four_terms(first + 3, vec4(1.09254843 * x * y, -1.09254843 * y * z,
                                      0.31539157 * (2.0 * zz - xx - yy), -1.09254843 * x * z));
    if (terms == 9) return sum + 0.54627422 * (xx - yy) * TERMS(6).xyz;
    sum += four_terms(first + 6, vec4(0.54627422 * (xx - yy), -0.59004359 * y * (3.0 * xx - yy),
                                      2.89061144 * x * y * z, -0.45704580 * y * (4.0 * zz - xx - yy)));
    return sum + four_terms(first + 9, vec4(0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
                                            -0.45704580 * x * (4.0 * zz - xx - yy),
                                            1.44530572 * z * (xx - yy), -0.59004359 * x * (xx - 3.0 * yy)));
}

vec3 color_of(int row, int placement, vec3 ray) {
    ray = ray * mat3(FETCH(placements, placement + 4).xyz, FETCH(placements, placement + 5).xyz,
                     FETCH(placements, placement + 6).xyz);
    int source = first_source + row;
    if (is_posed) {
        vec2 origin = FETCH(turns, 2 * row + 1).xy;
        ray = turned(FETCH(turns, 2 * row) * vec4(1, -1, -1, -1), ray) * origin.y;
        source = int(origin.x);
    }
    vec3 own = clamp(color_along(ray, source), 0.0, 1e4);
    vec4 paint = FETCH(placements, placement + 7);
    int bits = is_tinted ? int(FETCH(tints, row).r) : 0;
    if (bits != 0) paint = vec4(vec3(bits & 255, (bits >> 8) & 255, bits >> 16) / 255.0, TINT);
    // Gaussians take no light, so only their own colours show the shape under the paint.
    return mix(own, paint.rgb, min(paint.a, 0.8));
}

void main() {
    int row = int(gl_FragCoord.x) + span.x * (int(gl_FragCoord.y) - span.y);
    if (row >= span.z) discard;
    vec4 point = FETCH(shapes, 3 * row), sizes = FETCH(shapes, 3 * row + 1);
    vec4 back = FETCH(shapes, 3 * row + 2) * vec4(1, -1, -1, -1);
    int placement = 8 * int(sizes.w);
    mat4 rows = mat4(FETCH(placements, placement), FETCH(placements, placement + 1),
                     FETCH(placements, placement + 2), vec4(0, 0, 0, 1));
    vec4 center = vec4(point.xyz - FETCH(placements, placement + 3).xyz, 1.0) * rows;
    vec4 clip = projection * center;
    rows = rows * transpose(projection);

    // Each of these has a component for each of the Gaussian's own axes.
    vec3 scales = sizes.xyz / clip.w, deep = turned(back, rows[3].xyz) * scales;
    vec2 place = clip.xy / clip.w, kept = clamp(place, -WIDEST_VIEW, WIDEST_VIEW);
    vec3 across = half_size.x * (turned(back, rows[0].xyz) * scales - kept.x * deep);
    vec3 up = half_size.y * (turned(back, rows[1].xyz) * scales - kept.y * deep);
    float xx = dot(across, across), xy = dot(across, up), yy = dot(up, up);
    float lean = 0.5 * (xx - yy), spread = length(vec2(lean, xy)), major = 0.5 * (xx + yy) + spread;
    vec3 normal = cross(across, up) * inversesqrt(major + 1e-12);
    vec2 axis = lean > 0.0 ? vec2(lean + spread, xy) : vec2(xy, spread - lean);
    axis = spread > 1e-9 ? normalize(axis) : vec2(1, 0);
    vec2 sigmas = sqrt(vec2(major, dot(normal, normal)) + DILATION);
    out_place = vec4(place * half_size, axis);

    // The lift hides the points that stand for the model, which lie at its Gaussians' centres.
    bool is_flat = projection[3][3] == 1.0;
    vec3 ray = is_flat ? vec3(0, 0, -1) : normalize(center.xyz);
    vec4 lifted = projection * vec4(center.xyz - ray * lift, 1.0);
    float depth = lifted.w > 0.0 ? 0.5 + 0.5 * lifted.z / lifted.w : 0.0;
    out_shape = vec4(sigmas, depth, float(selection));
    // How the depth at which it is densest changes with each sigma of its footprint.
    vec3 away = turned(back, (rows[2] - clip.z / clip.w * rows[3]).xyz) * scales;
    vec2 slope = 0.5 * vec2(dot(away, across), dot(away, up)) * mat2(axis, vec2(-axis.y, axis.x));
    out_slope = vec4(slope / sigmas, 0.0, 0.0);
    bool is_seen = major < 1e30 && clip.z < clip.w;
    out_color = vec4(color_of(row, placement, ray), is_seen ? point.w / max(length(deep), 1.0) : 0.0);
}
