// SPDX-License-Identifier: GPL-3.0-or-later
// The vertex shader of surface splatting: one corner of one disc's quad. A surfel is two texels: position
// and radius, normal and colour. A block is four: the rows of its matrix, and its paint.

const vec3 SOFT_PAINT = vec3(0.9), OLD_SOFT = vec3(0.25, 0.45, 0.8), NEW_SOFT = vec3(1.0, 0.3, 0.02);
const vec3 OLD_HARD = vec3(0.6);
const float TINT = 0.8;
const float SHININESS = 24.0; // Highlights are broad, as on the meshes beside the model.

vec3 linear_color(float number) {
    return linear_from_srgb(unpacked_color(number));
}

// Under Blender's studio light, as the rest of the scene is.
vec3 lit(vec3 albedo, vec3 normal, vec3 to_eye) {
    vec3 diffuse = params.ambient.rgb, gloss = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec3 to_light = params.light_directions[i].xyz, lamp = params.light_colors[i].rgb;
        diffuse += lamp * diffuse_term(normal, to_light, params.light_directions[i].w, 0.0);
        gloss += lamp * specular_term(normal, to_light, to_eye, SHININESS) * max(dot(normal, to_light), 0.0);
    }
    return albedo * diffuse + params.ambient.a * gloss;
}

void main() {
    int wanted = rows.x + SQUARES * gl_InstanceID + int(square.z), row = min(wanted, rows.y - 1);
    vec4 disc = FETCH(surfels, 2 * row), look = FETCH(surfels, 2 * row + 1);
    mat4 to_view = params.to_view;
    vec3 paint = SOFT_PAINT, age = row < first_new ? OLD_SOFT : NEW_SOFT;
    if (is_hard) {
        int block = 4 * int(FETCH(owners, row).r);
        to_view *= transpose(
            mat4(FETCH(blocks, block), FETCH(blocks, block + 1), FETCH(blocks, block + 2), vec4(0, 0, 0, 1)));
        paint = linear_color(FETCH(blocks, block + 3).r);
        age = OLD_HARD;
    }
    vec4 center = to_view * vec4(disc.xyz, 1.0);
    float share = row == wanted ? fade_weight(fade, (params.projection * center).w) : 0.0;
    if (share == 0.0) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
    }
    mat3 axes = mapped_disc(mat3(to_view), look.xyz);
    vec3 point = center.xyz + fade_scale(share) * disc.w * (axes * vec3(square.xy, 0.0)), normal = axes[2];
    vec3 to_eye = params.projection[3][3] == 1.0 ? vec3(0, 0, 1) : -normalize(point);
    offset = square.xy;
    gl_Position = params.projection * vec4(point, 1.0);

#ifdef BLEND
    // Discs on a silhouette face slightly away. A studio light would darken them, if they were turned over.
    bool is_back = dot(normal, to_eye) < -0.2;
    vec3 color = view == 0 ? linear_color(look.w) : view == 1 ? paint : age;
    float tint = is_tinted ? FETCH(tints, row).r : 0.0;
    if (tint > 0.0) color = mix(color, linear_color(tint), TINT);
    value = vec4(lit(color, is_back ? -normal : normal, to_eye), share * (is_back ? BACK_FACE_WEIGHT : 1.0));
#else
    // Pushed back, a disc lets the rest of its surface pass the depth test. Blender gets a depth that
    // is a spacing in front, which hides the points that stand for the model.
    vec3 lift = to_eye * spacing * pow(abs(determinant(mat3(to_view))), 1.0 / 3.0);
    float cosine = dot(normal, to_eye), behind = depth_tolerance(1.0, abs(cosine));
    value = params.projection * vec4(point + lift, 1.0);
    gl_Position = params.projection * vec4(point - lift * (cosine < 0.0 ? behind + BACK_FACE_BIAS : behind), 1.0);
#endif
}
