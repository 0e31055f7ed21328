// The lights that move with the camera, as in lighting.glsl.

static const float KEY_LIGHT[3] = {-0.4211809F, -0.5214621F, -0.7420807F};
static const float FILL_LIGHT[3] = {0.8004403F, 0.1500826F, -0.5803193F};

// `normal` is on the side of the eye.
SS_LANE_FN lanes3 shade(lanes3 albedo, lanes3 normal, lanes3 to_eye) {
    const lanes key = l3_dot(normal, l3_all(KEY_LIGHT)), fill = l3_dot(normal, l3_all(FILL_LIGHT));
    // The light on the two sides has an even part, and an odd one that fades at the silhouette.
    const lanes even =
        l_fma(l_all(0.405F), l_sqrt(l_fma(key, key, l_all(0.06F))),
              l_fma(l_all(0.095F), l_sqrt(l_fma(fill, fill, l_all(0.06F))), l_all(0.11F)));
    const lanes odd = l_fma(l_all(0.405F), key, l_fma(l_all(0.095F), fill, -0.04F * normal.y));
    const lanes t = l_saturate(l3_dot(normal, to_eye) * (1 / 0.16F));
    const lanes light = l_fma(odd, t * t * l_fma(t, l_all(-2), l_all(3)), even);

    const lanes3 halfway = l3_add(l3_all(KEY_LIGHT), to_eye);
    const lanes cosine = l_max(l3_dot(normal, halfway), l_all(0));
    // Its 64th power. The floor keeps that a normal float, and is far too dark to show.
    lanes gloss = l_max(cosine * cosine / l3_dot(halfway, halfway), l_all(0.25F));
    SS_UNROLLED
    for (int k = 0; k < 5; k++)
        gloss *= gloss;
    gloss *= 0.05F;
    return l3_madd((lanes3){gloss, gloss, gloss}, albedo, light);
}

// From a point that the eye sees at these slopes.
SS_LANE_FN lanes3 towards_eye(lanes x, lanes y) {
    return l3_unit((lanes3){-x, -y, l_all(-1)});
}
