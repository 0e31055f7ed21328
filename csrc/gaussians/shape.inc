// Quaternions in lanes, and the way from a stretched Gaussian back to a rotation and three sigmas.

SS_LANE_FN lanes4 from_wxyz(lanes4 q) {
    return (lanes4){{q.v.y, q.v.z, q.w}, q.v.x};
}

SS_LANE_FN lanes4 to_wxyz(lanes4 q) {
    return (lanes4){{q.w, q.v.x, q.v.y}, q.v.z};
}

SS_LANE_FN lanes4 unpack4(const ss_floats columns[4], size_t lane) {
    return (lanes4){unpack3(columns, lane), l_load(columns[3] + lane)};
}

SS_LANE_FN void pack3(ss_floats columns[3], size_t lane, lanes3 a) {
    l_store(columns[0] + lane, a.x), l_store(columns[1] + lane, a.y);
    l_store(columns[2] + lane, a.z);
}

SS_LANE_FN lanes4 l4_scale(lanes4 a, lanes scale) {
    return (lanes4){l3_scale(a.v, scale), a.w * scale};
}

SS_LANE_FN lanes4 conjugate(lanes4 q) {
    return (lanes4){{-q.v.x, -q.v.y, -q.v.z}, q.w};
}

SS_LANE_FN lanes4 product(lanes4 a, lanes4 b) {
    return (lanes4){l3_cross_plus(a.v, b.v, l3_madd(l3_scale(b.v, a.w), a.v, b.w)),
                    -l3_dot_plus(a.v, b.v, -(a.w * b.w))};
}

SS_LANE_FN lanes4 product_plus(lanes4 a, lanes4 b, lanes4 c) {
    return (lanes4){l3_cross_plus(a.v, b.v, l3_madd(l3_madd(c.v, b.v, a.w), a.v, b.w)),
                    -l3_dot_plus(a.v, b.v, -l_fma(a.w, b.w, c.w))};
}

SS_LANE_FN lanes inverse_length(lanes4 q) {
    return 1.F / l_sqrt(l3_dot_plus(q.v, q.v, l_fma(q.w, q.w, l_all(1e-30F))));
}

// As `turn`, for a quaternion of unit length.
SS_LANE_FN lanes3 turn_by_unit(lanes4 q, lanes3 p) {
    return l3_madd(p, l3_cross(q.v, l3_cross_plus(q.v, p, l3_scale(p, q.w))), l_all(2));
}

SS_LANE_FN void axes_of(lanes4 q, lanes3 axes[3]) {
    const lanes3 twice = l3_add(q.v, q.v), w = l3_scale(twice, q.w);
    const lanes xy = twice.x * q.v.y, yz = twice.y * q.v.z, zx = twice.z * q.v.x;
    const lanes xx = twice.x * q.v.x, yy = twice.y * q.v.y, zz = twice.z * q.v.z;
    axes[0] = (lanes3){1.F - yy - zz, xy + w.z, zx - w.y};
    axes[1] = (lanes3){xy - w.z, 1.F - zz - xx, yz + w.x};
    axes[2] = (lanes3){zx + w.y, yz - w.x, 1.F - xx - yy};
}

SS_LANE_FN lanes3 times_each(lanes3 a, lanes3 b) {
    return (lanes3){a.x * b.x, a.y * b.y, a.z * b.z};
}

SS_LANE_FN lanes largest(lanes3 a) {
    return l_max(a.x, l_max(a.y, a.z));
}

SS_LANE_FN lanes smallest(lanes3 a) {
    return l_min(a.x, l_min(a.y, a.z));
}

SS_LANE_FN lanes middle(lanes3 a) {
    return l_max(l_min(a.x, a.y), l_min(l_max(a.x, a.y), a.z));
}

// 1 for the first axis on which `a` is least, and 0 for the others.
SS_LANE_FN lanes3 least_axis(lanes3 a) {
    const lanes x = l_if_above(a.x, l_min(a.y, a.z), l_all(0), l_all(1));
    const lanes z = l_if_above(l_min(a.x, a.y), a.z, l_all(1), l_all(0));
    return (lanes3){x, 1.F - x - z, z};
}

// The map from a unit ball to a Gaussian: the matrix of `rows`, and then `rotation`.
typedef struct {
    lanes3 rows[3];
    lanes4 rotation;
} ellipsoid;

// A Gaussian with these sigmas and this rotation, under a stretch.
SS_LANE_FN ellipsoid stretched_by(const lanes4 stretch[3], lanes3 sigmas, lanes4 rotation) {
    lanes3 axes[3], moved[3];
    axes_of(rotation, axes);
    moved[0] = l3_scale(times(stretch, axes[0]), sigmas.x);
    moved[1] = l3_scale(times(stretch, axes[1]), sigmas.y);
    moved[2] = l3_scale(times(stretch, axes[2]), sigmas.z);
    ellipsoid shape = {.rotation = rotation};
    SS_UNROLLED
    for (int k = 0; k < 3; k++)
        shape.rows[k] = (lanes3){l3_dot(axes[k], moved[0]), l3_dot(axes[k], moved[1]),
                                 l3_dot(axes[k], moved[2])};
    return shape;
}

// Square roots take long, so a batch of ellipsoids goes through each stage together.
enum { BATCH = 4 };

// Turns `rotation` about one of its own axes, and lengthens it. `half` is the half angle's tangent.
SS_LANE_FN lanes4 turned_about(lanes4 rotation, int axis, lanes half) {
    const lanes old[3] = {rotation.v.x, rotation.v.y, rotation.v.z};
    lanes new[3];
    new[axis] = l_fma(half, rotation.w, old[axis]);
    new[(axis + 1) % 3] = l_fma(half, old[(axis + 2) % 3], old[(axis + 1) % 3]);
    new[(axis + 2) % 3] = l_fma(-half, old[(axis + 1) % 3], old[(axis + 2) % 3]);
    return (lanes4){{new[0], new[1], new[2]}, l_fma(-half, old[axis], rotation.w)};
}

// One step of Hestenes's one-sided Jacobi method: it turns the two rows other than `axis` until
// they are orthogonal, and the rotation to make up for that.
SS_LANE_FN void untwist(ellipsoid *shapes, int count, int axis) {
    const int first = (axis + 1) % 3, second = (axis + 2) % 3;
    lanes half[BATCH];
    SS_UNROLLED
    for (int i = 0; i < count; i++) {
        const lanes3 p = shapes[i].rows[first], q = shapes[i].rows[second];
        const lanes excess = l3_dot_plus(p, p, -l3_dot(q, q)), y = l3_dot(p, q);
        const lanes x = l_fma(l_abs(excess), l_all(0.5F), l_all(1e-12F));
        const lanes radius = l_sqrt(l_fma(y, y, x * x));
        half[i] = l_signed_by(y, excess) /
                  l_fma(radius, l_all(SS_JACOBI_BLEND), x * (4 - SS_JACOBI_BLEND));
    }
    SS_UNROLLED
    for (int i = 0; i < count; i++) {
        const lanes3 p = shapes[i].rows[first], q = shapes[i].rows[second];
        const lanes share = 2.F / l_fma(half[i], half[i], l_all(1));
        const lanes cosine = share - 1.F, sine = share * half[i];
        shapes[i].rows[first] = l3_madd(l3_scale(p, cosine), q, sine);
        shapes[i].rows[second] = l3_madd(l3_scale(q, cosine), p, -sine);
        shapes[i].rotation = turned_about(shapes[i].rotation, axis, half[i]);
    }
}

// Makes the rows orthogonal, so that their lengths are the sigmas.
SS_LANE_FN void find_axes(ellipsoid *shapes, int count, int sweeps) {
    _Pragma("GCC unroll 1") for (int sweep = 0; sweep < sweeps; sweep++) {
        untwist(shapes, count, 2);
        untwist(shapes, count, 0);
        untwist(shapes, count, 1);
    }
    for (int i = 0; i < count; i++)
        shapes[i].rotation = l4_scale(shapes[i].rotation, inverse_length(shapes[i].rotation));
}

SS_KERNEL void find_axes_of_batch(ellipsoid *shapes, int sweeps) {
    find_axes(shapes, BATCH, sweeps);
}

SS_LANE_FN lanes3 sigmas_of(const ellipsoid *shape) {
    const lanes3 *rows = shape->rows;
    return (lanes3){l_sqrt(l3_dot(rows[0], rows[0])), l_sqrt(l3_dot(rows[1], rows[1])),
                    l_sqrt(l3_dot(rows[2], rows[2]))};
}
