// Vectors of lanes, for any width. Include lanes_scalar.h or lanes_avx2.h, which include this.
#pragma once

typedef struct {
    lanes x, y, z;
} lanes3;

typedef struct {
    lanes3 v;
    lanes w;
} lanes4;

#define SS_UNROLLED _Pragma("GCC unroll 8")

SS_LANE_FN lanes l_all(float value);
SS_LANE_FN lanes l_min(lanes a, lanes b);
SS_LANE_FN lanes l_max(lanes a, lanes b);
SS_LANE_FN lanes4 l4_from(const void *const rows[SS_LANES]);

SS_LANE_FN lanes l_saturate(lanes a) {
    return l_min(l_max(a, l_all(0)), l_all(1));
}

SS_LANE_FN lanes3 l3_add(lanes3 a, lanes3 b) {
    return (lanes3){a.x + b.x, a.y + b.y, a.z + b.z};
}

SS_LANE_FN lanes3 l3_sub(lanes3 a, lanes3 b) {
    return (lanes3){a.x - b.x, a.y - b.y, a.z - b.z};
}

SS_LANE_FN lanes3 l3_scale(lanes3 a, lanes scale) {
    return (lanes3){a.x * scale, a.y * scale, a.z * scale};
}

// a + b * scale
SS_LANE_FN lanes3 l3_madd(lanes3 a, lanes3 b, lanes scale) {
    return l3_add(a, l3_scale(b, scale));
}

SS_LANE_FN lanes4 l4_madd(lanes4 a, lanes4 b, lanes scale) {
    return (lanes4){l3_madd(a.v, b.v, scale), a.w + b.w * scale};
}

SS_LANE_FN lanes l3_dot(lanes3 a, lanes3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SS_LANE_FN lanes3 l3_cross(lanes3 a, lanes3 b) {
    return (lanes3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

SS_LANE_FN lanes3 l3_all(const float value[3]) {
    return (lanes3){l_all(value[0]), l_all(value[1]), l_all(value[2])};
}

SS_LANE_FN lanes4 l4_all(const float value[4]) {
    return (lanes4){l3_all(value), l_all(value[3])};
}

// Four floats for each lane, `stride` bytes apart.
SS_LANE_FN lanes4 l4_load(const void *first, size_t stride) {
    const void *rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_LANES; lane++)
        rows[lane] = (const char *)first + lane * stride;
    return l4_from(rows);
}

// Four floats from the row of `table` that each lane's index names. Both strides are in bytes.
SS_LANE_FN lanes4 l4_gather(const void *table, size_t row_stride, const uint32_t *first_index,
                            size_t index_stride) {
    const void *rows[SS_LANES];
    SS_UNROLLED
    for (size_t lane = 0; lane < SS_LANES; lane++)
        rows[lane] =
            (const char *)table + row_stride * first_index[lane * index_stride / sizeof(uint32_t)];
    return l4_from(rows);
}
