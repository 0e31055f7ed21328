// SPDX-License-Identifier: GPL-3.0-or-later
// One corner of one surfel's square. A surfel is two texels: position and radius, normal and colour.
// A block is four: the rows of its matrix, and its paint.

const vec3 SOFT_PAINT = vec3(0.9), OLD_SOFT = vec3(0.25, 0.45, 0.8), NEW_SOFT = vec3(1.0, 0.3, 0.02);
const vec3 OLD_HARD = vec3(0.6);
const float TINT = 0.8;

ivec2 texel(int index, int width) {
    return ivec2(index % width, index / width);
}

vec4 block_row(int block, int row) {
    return texelFetch(blocks, texel(4 * block + row, textureSize(blocks, 0).x), 0);
}

vec3 linear_color(float rgb) {
    int bits = int(rgb);
    vec3 srgb = vec3(bits & 255, (bits >> 8) & 255, bits >> 16) / 255.0;
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 lit(vec3 color, vec3 normal, vec3 to_eye) {
    vec3 diffuse = params.ambient.rgb, gloss = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec3 to_light = params.light_directions[i].xyz;
        float wrap = params.light_directions[i].w, facing = dot(normal, to_light);
        diffuse += params.light_colors[i].rgb * max(facing + wrap, 0.0) / ((1.0 + wrap) * (1.0 + wrap));
        float mirror = max(dot(normal, normalize(to_light + to_eye)), 0.0);
        gloss += params.light_colors[i].rgb * pow(mirror, 24.0) * max(facing, 0.0);
    }
    return color * diffuse + params.ambient.a * gloss;
}

void main() {
    vec2 corner = square.xy;
    int wanted = rows.x + SQUARES * gl_InstanceID + int(square.z), row = min(wanted, rows.y - 1);
    int width = textureSize(surfels, 0).x;
    vec4 disc = texelFetch(surfels, texel(2 * row, width), 0);
    vec4 look = texelFetch(surfels, texel(2 * row + 1, width), 0);
    mat4 to_view = params.to_view;
    vec3 paint = SOFT_PAINT, age = row < first_new ? OLD_SOFT : NEW_SOFT;
    if (is_hard) {
        int block = int(texelFetch(owners, texel(row, textureSize(owners, 0).x), 0).r);
        to_view *= transpose(
            mat4(block_row(block, 0), block_row(block, 1), block_row(block, 2), vec4(0, 0, 0, 1)));
        paint = linear_color(block_row(block, 3).r);
        age = OLD_HARD;
    }
    // Of two levels of detail that blend, one always has its discs at full size.
    vec4 center = to_view * vec4(disc.xyz, 1.0);
    vec2 lines = fade.xz + fade.yw * (params.projection * center).w;
    float share = row == wanted ? clamp(min(lines.x, lines.y), 0.0, 1.0) : 0.0;
    if (share == 0.0) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
        return;
    }
    vec3 across = normalize(cross(look.xyz, abs(look.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    vec3 x = mat3(to_view) * across * disc.w, y = mat3(to_view) * cross(look.xyz, across) * disc.w;
    vec3 point = center.xyz + min(2.0 * share, 1.0) * (corner.x * x + corner.y * y);
    vec3 to_eye = params.projection[3][3] == 1.0 ? vec3(0, 0, 1) : -normalize(point);
    offset = corner;
    gl_Position = params.projection * vec4(point, 1.0);

#ifdef BLEND
    vec3 normal = normalize(cross(x, y)) * sign(determinant(mat3(to_view)));
    // Discs on an outline face slightly away, and would go dark if they counted as back sides.
    bool is_back = dot(normal, to_eye) < -0.2;
    vec3 color = view == 0 ? linear_color(look.w) : view == 1 ? paint : age;
    float tint = is_tinted ? texelFetch(tints, texel(row, textureSize(tints, 0).x), 0).r : 0.0;
    if (tint > 0.0) color = mix(color, linear_color(tint), TINT);
    // The far side of a thin part is within the blending depth too, and must hardly count.
    value = vec4(lit(color, is_back ? -normal : normal, to_eye), share * (is_back ? 0.02 : 1.0));
#else
    // Discs that lie up to a spacing behind the nearest are the same surface. Blender gets a depth as
    // far in front, which hides the points that stand for the model.
    vec3 lift = to_eye * spacing * pow(abs(determinant(mat3(to_view))), 1.0 / 3.0);
    value = params.projection * vec4(point + lift, 1.0);
    gl_Position = params.projection * vec4(point - lift, 1.0);
#endif
}
