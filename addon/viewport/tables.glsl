// SPDX-License-Identifier: GPL-3.0-or-later
// Reads arrays that lie row after row in float textures, since Python has no storage buffers.

ivec2 texel(int index, int width) {
    return ivec2(index % width, index / width);
}

// `index` must name no uniform. On Vulkan those are macros, which glslang would expand twice here.
#define FETCH(table, index) texelFetch(table, texel(index, textureSize(table, 0).x), 0)

// Three bytes in one whole number, red lowest.
vec3 unpacked_color(float number) {
    int bits = int(number);
    return vec3(bits & 255, (bits >> 8) & 255, bits >> 16) / 255.0;
}
