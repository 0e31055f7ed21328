// SPDX-License-Identifier: GPL-3.0-or-later
// Projects one Gaussian, and evaluates its spherical harmonics. A Gaussian is three texels: position and
// opacity, scales and placement, and rotation. A posed one's `turns` are two more.

// Gaussians take no light, so only their own colours show the shape: more of those stay than on discs.
const float TINT = 0.65, STRONGEST_PAINT = 0.8;

// Four terms fill three texels.
vec3 four_terms(int first, vec4 basis) {
    vec4 a = FETCH(harmonics, first), b = FETCH(harmonics, first + 1), c = FETCH(harmonics, first + 2);
    return basis.x * a.xyz + basis.y * vec3(a.w, b.xy) + basis.z * vec3(b.zw, c.x) + basis.w * c.yzw;
}

vec3 harmonic_sum(vec3 ray, int row) {
    int first = row * ((3 * terms + 3) / 4);
    if (terms == 1) return CONSTANT_HARMONIC * FETCH(harmonics, first).xyz;
    mat4 basis = harmonic_basis(ray);
    vec3 sum = four_terms(first, basis[0]);
    if (terms == 4) return sum;
    sum += four_terms(first + 3, basis[1]);
    if (terms == 9) return sum + basis[2].x * FETCH(harmonics, first + 6).xyz;
    return sum + four_terms(first + 6, basis[2]) + four_terms(first + 9, basis[3]);
}

vec3 color_of(int row, int placement, vec3 ray) {
    ray = ray * mat3(FETCH(placements, placement + 4).xyz, FETCH(placements, placement + 5).xyz,
                     FETCH(placements, placement + 6).xyz);
    int source = first_source + row;
    if (is_posed) {
        vec2 origin = FETCH(turns, 2 * row + 1).xy;
        ray = rotated(conjugate(FETCH(turns, 2 * row).yzwx), ray) * origin.y;
        source = int(origin.x);
    }
    vec4 paint = FETCH(placements, placement + 7);
    float tint = is_tinted ? FETCH(tints, row).r : 0.0;
    if (tint > 0.0) paint = vec4(unpacked_color(tint), TINT);
    return mix(harmonic_color(harmonic_sum(ray, source)), paint.rgb, min(paint.a, STRONGEST_PAINT));
}

void main() {
    int row = int(gl_FragCoord.x) + span.x * (int(gl_FragCoord.y) - span.y);
    if (row >= span.z) discard;
    vec4 point = FETCH(shapes, 3 * row), sizes = FETCH(shapes, 3 * row + 1);
    vec4 rotation = FETCH(shapes, 3 * row + 2).yzwx;
    int placement = 8 * int(sizes.w);
    mat4 rows = mat4(FETCH(placements, placement), FETCH(placements, placement + 1),
                     FETCH(placements, placement + 2), vec4(0, 0, 0, 1));
    vec4 center = vec4(point.xyz - FETCH(placements, placement + 3).xyz, 1.0) * rows;
    vec4 clip = projection * center;
    rows = rows * transpose(projection);
    Footprint seen = project_gaussian(clip.xyw, mat3(rows[0].xyz, rows[1].xyz, rows[3].xyz), rotation,
                                      sizes.xyz, point.w, is_antialiased, half_size, half_size);
    out_place = vec4(seen.center, seen.axis);

    // The lift hides the points that stand for the model, which lie at its Gaussians' centres.
    bool is_flat = projection[3][3] == 1.0;
    vec3 ray = is_flat ? vec3(0, 0, -1) : normalize(center.xyz);
    vec4 lifted = projection * vec4(center.xyz - ray * lift, 1.0);
    float depth = lifted.w > 0.0 ? 0.5 + 0.5 * lifted.z / lifted.w : 0.0;
    out_shape = vec4(seen.sigmas, depth, float(selection));
    // How the depth at which it is densest changes with each sigma of its footprint.
    vec3 away = per_sigma((rows[2] - clip.z / clip.w * rows[3]).xyz, rotation, sizes.xyz / clip.w);
    vec2 slope = 0.5 * vec2(dot(away, seen.dx), dot(away, seen.dy)) * ellipse_frame(seen.axis);
    out_slope = vec4(slope / seen.sigmas, 0.0, 0.0);
    out_color = vec4(color_of(row, placement, ray), clip.z < clip.w ? seen.opacity : 0.0);
}
