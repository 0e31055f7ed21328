// Lights the summed samples, and averages 2 x 2 of them into a pixel with straight alpha.

layout(location = 0) uniform uvec2 size; // In pixels.
layout(location = 1) uniform vec3 lens;
layout(location = 2) uniform vec4 background;

layout(binding = 1) uniform sampler2D albedos;
layout(binding = 2) uniform sampler2D normals;
layout(binding = 3) uniform sampler2D fringes;

layout(std430, binding = 0) writeonly buffer Pixels { uint pixels[]; };

// Premultiplied linear light.
vec4 light_at(ivec2 place) {
    vec4 albedo = texelFetch(albedos, place, 0), normal = texelFetch(normals, place, 0);
    vec4 fringe = texelFetch(fringes, place, 0);
    vec4 light = vec4(0.0);
    if (albedo.a > 0.0) {
        vec3 to_eye = -normalize(vec3(vec2(place) + 0.5 - lens.xy, lens.z));
        vec3 direction = normalize(normal.xyz / albedo.a + 1e-6 * to_eye);
        light = vec4(shade(albedo.rgb / albedo.a, direction, to_eye), 1.0);
    }
    return fringe.a > 0.0 ? mix(light, fringe / fringe.a, min(normal.a, 1.0)) : light;
}

void main() {
    uint index = invocation_index();
    if (index >= size.x * size.y) return;
    ivec2 first = 2 * ivec2(index % size.x, index / size.x);
    vec4 light = 0.25 * (light_at(first) + light_at(first + ivec2(1, 0)) +
                         light_at(first + ivec2(0, 1)) + light_at(first + ivec2(1, 1)));
    light += (1.0 - light.a) * background.a * vec4(to_linear(background.rgb), 1.0);
    bool is_seen = light.a > 0.5 / 255.0;
    pixels[index] = packUnorm4x8(is_seen ? vec4(to_srgb(light.rgb / light.a), light.a) : background);
}
