// Reads packets and blends motions, for the kernels of discs and of Gaussians.

// The place in its packet of an index that is a multiple of SS_LANES.
SS_LANE_FN size_t lane_of(size_t index) {
    return index / SS_LANES % (SS_PACKET / SS_LANES) * SS_LANES;
}

SS_LANE_FN void fetch(const void *row, size_t bytes) {
    enum { CACHE_LINE = 64 };
    SS_UNROLLED
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        __builtin_prefetch((const char *)row + offset);
}

// These kernels read several arrays at once, and the processor's own prefetching falls behind.
SS_LANE_FN void fetch_ahead(const void *row, size_t bytes) {
    enum { AHEAD = 1024 };
    fetch((const char *)row + AHEAD, bytes);
}

SS_LANE_FN lanes3 times(const lanes4 rows[3], lanes3 v) {
    return (lanes3){l3_dot(rows[0].v, v), l3_dot(rows[1].v, v), l3_dot(rows[2].v, v)};
}

SS_LANE_FN lanes3 offset_of(const lanes4 rows[3]) {
    return (lanes3){rows[0].w, rows[1].w, rows[2].w};
}

typedef struct {
    lanes4 rotation, dual, stretch[3];
    lanes scale, handedness;
} blend;

SS_LANE_FN void blend_in(blend *sum, const ss_motion *motion, lanes weight, bool stretched) {
    sum->rotation = l4_madd(sum->rotation, l4_all(motion->rotation.raw), weight);
    sum->dual = l4_madd(sum->dual, l4_all(motion->dual.raw), weight);
    if (!stretched) return;
    SS_UNROLLED
    for (int row = 0; row < 3; row++)
        sum->stretch[row] = l4_madd(sum->stretch[row], l4_all(motion->stretch[row].raw), weight);
    sum->scale = l_fma(weight, l_all(motion->soft_scale), sum->scale);
    sum->handedness = l_fma(weight, l_all(motion->handedness), sum->handedness);
}

// Where only modes stretch, a blend starts from the blocks' identity, and leaves theirs out.
SS_LANE_FN blend start_of_blend(const ss_split_pose *pose, bool stretched) {
    blend sum = {0};
    if (stretched && pose->only_bulged)
        sum.stretch[0].v.x = sum.stretch[1].v.y = sum.stretch[2].v.z = sum.scale = sum.handedness =
            l_all(1);
    return sum;
}

SS_LANE_FN void blend_on(blend *sum, const ss_split_pose *pose, uint32_t motion, lanes weight,
                         bool stretched) {
    const ss_motion *own = &pose->motions[motion];
    blend_in(sum, own, weight, stretched && (!pose->only_bulged || own->bulges > 0));
}

// Adds to `p` a change that was worked out with a quaternion of any length.
SS_LANE_FN lanes3 changed(lanes3 p, lanes3 change, lanes4 rotation) {
    const lanes last = l_fma(rotation.w, rotation.w, l_all(1e-20F));
    return l3_madd(p, change, 2.F / l3_dot_plus(rotation.v, rotation.v, last));
}

SS_LANE_FN lanes3 turn(lanes4 rotation, lanes3 p) {
    const lanes3 inner = l3_cross_plus(rotation.v, p, l3_scale(p, rotation.w));
    return changed(p, l3_cross(rotation.v, inner), rotation);
}

// Turns and moves `p` by a dual quaternion.
SS_LANE_FN lanes3 screw(lanes4 rotation, lanes4 dual, lanes3 p) {
    const lanes3 inner = l3_cross_plus(rotation.v, p, l3_madd(dual.v, p, rotation.w));
    const lanes3 move = l3_madd(l3_scale(dual.v, rotation.w), rotation.v, -dual.w);
    return changed(p, l3_cross_plus(rotation.v, inner, move), rotation);
}
