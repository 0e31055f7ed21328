// Limits a Gaussian's stretch, and follows its spine: the bent long axis, which its copies lie along.
// The twin of spine.inc.

// Lengths are in units of the node's size. Texels of this size hold it between the passes.
struct Split {
    vec4 rotation;
    vec3 sigmas;
    float width;
    vec3 in_sigmas;
    float full_length; // Strict compilers take ".length" for the method of arrays.
    vec3 posed;
    float unused;
};

float widest(Ellipsoid shape, Split split, float rest, float growth) {
    float bend = abs(dot(shape.bending, split.in_sigmas));
    float straight = max(split.full_length * (SS_MOST_BEND / (bend + 1e-9)), SS_SHORTEST * rest);
    return min(split.full_length, min(growth * rest, straight) * coarsening);
}

Split cut_longest(Node node, Ellipsoid shape) {
    vec3 sigmas = find_axes(shape);
    float high = max_of(sigmas), mid = middle(sigmas), low = min_of(sigmas);
    vec3 longest = sigmas.x == high ? vec3(1, 0, 0) : sigmas.y == high ? vec3(0, 1, 0) : vec3(0, 0, 1);
    Split split = Split(shape.rotation, sigmas, high, shape.rows * longest / (high + 1e-20), high,
                        rotated(shape.rotation, longest), 0.0);
    if (node.is_still) return split;
    float width = split.width = max(widest(shape, split, 1.0, SS_LONGEST), mid);
    float cut = high / (width + 1e-20), flatness = low / (mid + 1e-20);
    float wider = high > width ? max(mid, min(mid * cut, min(middle(node.shape), width))) : mid;
    float thicker = low + (wider - mid) * flatness * flatness * flatness * flatness;
    split.sigmas = mix(vec3(thicker), max(min(sigmas, width), wider), greaterThan(sigmas, vec3(low)));
    return split;
}

Split cut_across(Node node, Ellipsoid shape) {
    vec3 across = vec3(0);
    for (int k = node.first; k < node.end; k++)
        across += level_at(node, k).yzw * pull_at(node, k).x;
    across *= inversesqrt(dot(across, across) + 1e-30);
    vec3 posed = across * shape.rows, rest = across * node.shape;
    float size = sqrt(dot(posed, posed) + 1e-30);
    Split split = Split(vec4(0), vec3(0), size, across, size, rotated(shape.rotation, posed / size), 0.0);
    if (node.is_still) return split;
    split.width = widest(shape, split, sqrt(dot(rest, rest) + 1e-30), SS_HARD_GROWTH);
    shape.rows += outerProduct(across, posed * (split.width / size - 1.0));
    split.sigmas = find_axes(shape);
    split.rotation = shape.rotation;
    return split;
}

// One sigma of the spine, at rest.
vec3 spine_of(Node node, Split split) {
    return rotated(node.rotation, node.map * split.in_sigmas) * node.size;
}

float weight_along(Node node, Split split, int slot, float along) {
    return smoothstep(0.0, 1.0, dot(level_at(node, slot), vec4(1, split.in_sigmas * along)));
}

float posed_distance(Node node, Bent bent, Split split, float along) {
    float shift = 0.0, start = 0.0, total = 1e-9;
    for (int k = node.first; k < node.end; k++) {
        float weight = weight_along(node, split, k, along);
        float own = dot(split.posed, shift_to(node, bent, k));
        shift += weight * own;
        start += pull_at(node, k).x * own;
        total += weight * presence_of(bent.first_motion, k);
    }
    float pace = dot(split.posed, vec4(spine_of(node, split), 0) * bent.motion.stretch);
    return along * pace + (shift / total - start);
}
