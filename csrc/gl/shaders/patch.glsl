// Emits each new surfel, on the quadratic patch over its link. The twin of grow_lanes in gaps.inc.

layout(binding = 2) uniform usamplerBuffer links;
layout(binding = 3) uniform usamplerBuffer sums;
layout(binding = 4) uniform usamplerBuffer posed_looks;
layout(binding = 5) uniform usamplerBuffer total;
layout(location = 4) uniform uint link_count;

float shear_of(float rise2, float length2) {
    float sine2 = rise2 / (4.0 * length2 + 1e-30);
    return clamp((sine2 - SS_ARC_SINE2) / (SS_SHEAR_SINE2 - SS_ARC_SINE2), 0.0, 1.0);
}

void main() {
    if (IS_IDLE) return;
    uint surfel = ITEM - soft_count;
    if (surfel >= texelFetch(total, 0).x) { // The count was guessed, and this one is spare.
        write_surfel(node_at(0u).xyz, vec3(0, 0, 1), 0.0, GENERATED);
        return;
    }
    int index = int(owner_of(sums, link_count, surfel));
    uvec4 link = texelFetch(links, index);
    vec4 seed = vec4(1, 0, 0, 0);
    fill_link(shape_of(link), surfel - texelFetch(sums, index).x, seed);

    vec4 corners[3], color = vec4(0);
    vec3 normals[3], edges[3], blended = vec3(0), bulge = vec3(0);
    float radius = 0.0, highest = 0.0, longest = 0.0;
    for (int k = 0; k < 3; k++) {
        corners[k] = node_at(link[k]);
        uvec4 look = texelFetch(posed_looks, int(link[k]));
        normals[k] = uintBitsToFloat(look.xyz);
        blended += seed[k] * normals[k];
        radius += seed[k] * abs(corners[k].w);
        color += seed[k] * unpackUnorm4x8(look.w);
    }
    for (int k = 0; k < 3; k++) {
        int next = (k + 1) % 3;
        edges[k] = corners[next].xyz - corners[k].xyz;
        vec3 both = normals[k] + normals[next];
        float rise = dot(edges[k], both), length2 = dot(edges[k], edges[k]);
        float bend = dot(edges[k], normals[next] - normals[k]) * (0.5 - dot(both, both) * 0.0625);
        bulge += both * (seed[k] * seed[next] * bend * (1.0 - shear_of(rise * rise, length2)));
        highest = max(highest, rise * rise);
        longest = max(longest, length2);
    }
    vec3 position = corners[0].xyz + (bulge + edges[0] * seed.y - edges[2] * seed.z);
    vec3 across = cross(edges[0], edges[1]);
    float shear = shear_of(highest, longest);
    float area = sqrt(dot(across, across) + 1e-6 * longest * radius * radius + 1e-37);
    vec3 normal = blended * (1.0 - 0.99 * shear) + across * (sign(corners[0].w) * shear / area) + 1e-5 * normals[0];
    write_surfel(position, normalize(normal), radius * coarsening * max(seed.w, SS_SMALLEST_SHARE),
                 packUnorm4x8(color) | GENERATED);
}
