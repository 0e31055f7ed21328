// Projects discs to their exact ellipses, as scene.glsl and splat_project.glsl do. Each step is
// taken for all of a piece before the next, since one packet's roots and quotients would only wait
// for each other.

typedef enum { VISIBILITY, BLENDING, FRINGE } pass;
enum { PACKETS = SS_CLUSTER / SS_PACKET };

static const float BACK_FACE_BIAS = 0.3F, BACK_FACE_WEIGHT = 1.F / 64; // as in disc_splatting.glsl

// A tile that is being drawn.
typedef struct {
    const ss_splatting *all;
    ss_disc_canvas *canvas;
    int left, top;        // the canvas's first sample, in the picture
    float axis_x, axis_y; // on the canvas, whose samples lie at whole numbers
} easel;

// A packet of discs in the view.
typedef struct {
    ss_floats x, y; // the slopes of the ray to each centre
    ss_floats depth, radius, weight, normal[3];
    size_t row;
} placed_discs;

// The same on the canvas.
typedef struct {
    ss_floats x, y; // `x` is no number if the disc is not drawn.
    // The ellipse's dual conic: the sum of the squares of its half axes, and their product.
    ss_floats xx, xy, yy, area;
    // 1 / depth at the centre, its slopes, and the range within which the plane is followed.
    ss_floats nearness, slope_x, slope_y, least, most;
    ss_floats side; // 1 for a disc that faces the eye, and -1 for a back
    // These are not set for VISIBILITY.
    ss_floats sharpness; // from a difference in nearness to one in depth tolerances
    ss_floats presence;  // below 1 for a disc that is much smaller than most
} ellipses;

// The rows of a packet, of which `count` are discs.
typedef struct {
    const float *positions, *normals, *radii;
    size_t count;
} packet;

typedef struct {
    vec3s cofactors[3]; // rows, for normals
    ss_disc_placement placement;
    float fade[4];
    float most_facing; // as facing_of gives it
} motion;

SS_LANE_FN motion motion_of(const ss_piece *piece) {
    motion own = {.placement = *piece->placement};
    own.most_facing = ((const ss_clustered *)piece->span->discs)->is_closed ? 0 : INFINITY;
    memcpy(own.fade, piece->span->fade, sizeof own.fade);
    const vec4s *rows = own.placement.rows;
    for (int k = 0; k < 3; k++) {
        const vec3s across = v3_cross(glms_vec3(rows[(k + 1) % 3]), glms_vec3(rows[(k + 2) % 3]));
        own.cofactors[k] = v3_scale(across, own.placement.handedness);
    }
    return own;
}

// Returns the lanes whose spheres may reach the canvas.
SS_LANE_FN unsigned place_discs(const easel *on, const motion *own, packet rows, placed_discs *out,
                                size_t lane) {
    const ss_disc_placement *at = &own->placement;
    const lanes3 offset = l3_scale(
        l3_sub(l3_load(rows.positions + 3 * lane), l3_all(at->pivot.raw)), l_all(at->size));
    const lanes depth = l3_dot_plus(l3_all(at->rows[2].raw), offset, l_all(at->rows[2].w));
    const lanes across = l3_dot_plus(l3_all(at->rows[0].raw), offset, l_all(at->rows[0].w));
    const lanes down = l3_dot_plus(l3_all(at->rows[1].raw), offset, l_all(at->rows[1].w));
    const lanes nearness = 1.F / depth, x = across * nearness, y = down * nearness;
    const lanes weight = l_saturate(l_min(l_fma(l_all(own->fade[1]), depth, l_all(own->fade[0])),
                                          l_fma(l_all(own->fade[3]), depth, l_all(own->fade[2]))));
    const lanes size = l_load(rows.radii + lane) * at->size * l_min(2.F * weight, l_all(1));
    const lanes3 given = l3_load(rows.normals + 3 * lane);
    const lanes3 normal = l3_unit((lanes3){l3_dot(l3_all(own->cofactors[0].raw), given),
                                           l3_dot(l3_all(own->cofactors[1].raw), given),
                                           l3_dot(l3_all(own->cofactors[2].raw), given)});
    const lanes facing = l_fma(normal.x, x, l_fma(normal.y, y, normal.z));
    const lanes radius =
        l_if_above(l_all((float)rows.count), l_load(RISING + lane),
                   l_if_above(facing, l_all(own->most_facing), l_all(0), size), l_all(0));
    l_store(out->x + lane, x);
    l_store(out->y + lane, y);
    l_store(out->depth + lane, depth);
    l_store(out->radius + lane, radius);
    l_store(out->weight + lane, weight);
    l_store(out->normal[0] + lane, normal.x);
    l_store(out->normal[1] + lane, normal.y);
    l_store(out->normal[2] + lane, normal.z);

    // Against the four planes through the eye and the canvas's sides.
    const float slope = 1 / on->all->focal_length, half = 0.5F * SS_CANVAS * slope;
    const float middle_x = (0.5F * (SS_CANVAS - 1) - on->axis_x) * slope;
    const float middle_y = (0.5F * (SS_CANVAS - 1) - on->axis_y) * slope;
    const lanes aside = l_max(l_abs(l_fma(depth, l_all(-middle_x), across)),
                              l_abs(l_fma(depth, l_all(-middle_y), down)));
    const float slant = 1 + half + glm_max(fabsf(middle_x), fabsf(middle_y));
    return l_above(l_fma(radius, l_all(slant), depth * half), aside) & l_above(radius, l_all(0));
}

// Returns how many packets it has filled. It leaves out those that are beside the canvas.
SS_LANE_FN size_t place_piece(const easel *on, const ss_piece *piece, placed_discs *out) {
    const ss_disc_arrays *arrays = piece->arrays;
    const motion own = motion_of(piece);
    const easel copy = *on;
    size_t count = 0;
    for (size_t row = piece->first; row < piece->end; row += SS_PACKET) {
        packet rows = {arrays->positions[row].raw, arrays->normals[row].raw, arrays->radii + row,
                       piece->end - row};
        float last[7 * SS_PACKET];
        if (row + SS_PACKET > arrays->count) {
            memset(last, 0, sizeof last);
            rows.radii = memcpy(last, rows.radii, rows.count * sizeof(float));
            rows.positions = memcpy(last + SS_PACKET, rows.positions, rows.count * sizeof(vec3s));
            rows.normals =
                memcpy(last + 4 * (size_t)SS_PACKET, rows.normals, rows.count * sizeof(vec3s));
        }
        unsigned near = 0;
        EACH_GROUP(lane) near |= place_discs(&copy, &own, rows, &out[count], lane);
        out[count].row = row;
        count += near != 0;
    }
    return count;
}

// The cosine from the ray to the normal, times the ray's length: negative for a front.
SS_LANE_FN lanes facing_of(const placed_discs *discs, size_t lane) {
    const lanes3 ray = {l_load(discs->x + lane), l_load(discs->y + lane), l_all(1)};
    return l3_dot(unpack3(discs->normal, lane), ray);
}

// In a space that is sheared to put the disc's centre on the axis, so that small discs lose no
// precision. It leaves the step from that centre to the ellipse's in `x` and `y`.
SS_LANE_FN void find_conics(const easel *on, const placed_discs *discs, ellipses *out,
                            size_t lane) {
    const float focal = on->all->focal_length;
    const lanes3 normal = unpack3(discs->normal, lane);
    const lanes x = l_load(discs->x + lane), y = l_load(discs->y + lane);
    const lanes depth = l_load(discs->depth + lane), radius = l_load(discs->radius + lane);
    const lanes square = radius * radius, tilt = l_fma(normal.x, normal.x, normal.y * normal.y);
    const lanes growth = 1.F / l_fma(-square, tilt, depth * depth);
    const lanes spread = square * growth * focal, scale = spread * focal;
    const lanes across = l_fma(-x, normal.z, normal.x), down = l_fma(-y, normal.z, normal.y);
    const lanes shift_x = spread * l_fma(across, normal.z, x);
    const lanes shift_y = spread * l_fma(down, normal.z, y);
    const lanes xx = l_fma(l_fma(-across, across, l_fma(x, x, l_all(1))), scale, shift_x * shift_x);
    const lanes xy = l_fma(l_fma(-across, down, x * y), scale, shift_x * shift_y);
    const lanes yy = l_fma(l_fma(-down, down, l_fma(y, y, l_all(1))), scale, shift_y * shift_y);
    // It shrinks by 3%, and a large one by about a quarter of a pixel. That centres the ramp on the
    // rim, as far as it can open no holes between discs.
    const float inset = on->all->kernel_margin / focal;
    const lanes shrink = l_max(l_fma(depth / radius, l_all(-inset), l_all(1)), l_all(0.9409F));
    const lanes area = scale * l_abs(facing_of(discs, lane)) * depth * l_sqrt(growth) * shrink;
    l_store(out->x + lane, shift_x);
    l_store(out->y + lane, shift_y);
    l_store(out->xx + lane, l_max(xx * shrink, l_all(1e-12F)));
    l_store(out->xy + lane, xy * shrink);
    l_store(out->yy + lane, l_max(yy * shrink, l_all(1e-12F)));
    l_store(out->area + lane, area);
}

SS_LANE_FN void find_depths(pass stage, const easel *on, float typical_radius,
                            const placed_discs *discs, ellipses *out, size_t lane) {
    const float focal = on->all->focal_length;
    const lanes3 normal = unpack3(discs->normal, lane);
    const lanes x = l_load(discs->x + lane), y = l_load(discs->y + lane);
    const lanes depth = l_load(discs->depth + lane), radius = l_load(discs->radius + lane);
    const lanes shift_x = l_load(out->x + lane), shift_y = l_load(out->y + lane);
    const lanes facing = facing_of(discs, lane), rise = radius * l_hypot(normal.x, normal.y);
    // A disc that reaches the plane of the eye has no ellipse.
    const lanes none = l_all(NAN), middle = l_fma(x, l_all(focal), shift_x + on->axis_x);
    l_store(out->x + lane,
            l_if_above(0.99F * depth, rise,
                       l_if_above(l_load(out->area + lane), l_all(1e-9F), middle, none), none));
    l_store(out->y + lane, l_fma(y, l_all(focal), shift_y + on->axis_y));

    // None of these shrinks with the disc, so that one which grows from nothing causes no jump.
    const lanes sample = depth * (on->all->kernel_margin / focal);
    const lanes grain = l_max(l_all(typical_radius), sample);
    const lanes biased = depth + l_if_above(facing, l_all(0), BACK_FACE_BIAS * grain, l_all(0));
    const lanes steepness = 1.F / (biased * facing * focal),
                reach = l_fma(depth, l_all(2 / focal), rise);
    const lanes slope_x = normal.x * steepness, slope_y = normal.y * steepness;
    l_store(out->nearness + lane, l_fma(slope_x, shift_x, l_fma(slope_y, shift_y, 1.F / biased)));
    l_store(out->slope_x + lane, slope_x);
    l_store(out->slope_y + lane, slope_y);
    l_store(out->least + lane, 1.F / (biased + reach));
    l_store(out->most + lane, 1.F / l_max(biased - reach, 0.01F * depth));
    l_store(out->side + lane, l_signed_by(l_all(-1), facing));
    if (stage == VISIBILITY) return;

    const lanes length = l_sqrt(l_fma(x, x, l_fma(y, y, l_all(1))));
    const lanes tolerances =
        2.F * depth * l_max(l_abs(facing), 0.25F * length) / (l_max(grain, radius) * length);
    // The tolerance stays above float32's rounding, and tells every disc from an empty sample.
    l_store(out->sharpness + lane, l_clamp(tolerances, l_all(4), l_all(4e5F)) * depth);
    l_store(out->presence + lane, l_saturate(radius * (1 / typical_radius)));
}

// Returns how many packets it has filled.
SS_LANE_FN size_t project_piece(pass stage, const easel *on, const ss_piece *piece,
                                placed_discs placed[PACKETS], ellipses out[PACKETS]) {
    const size_t count = place_piece(on, piece, placed);
    for (size_t i = 0; i < count; i++)
        EACH_GROUP(lane) find_conics(on, &placed[i], &out[i], lane);
    for (size_t i = 0; i < count; i++)
        EACH_GROUP(lane) find_depths(stage, on, piece->placement->grain, &placed[i], &out[i], lane);
    return count;
}

// The sum of an ellipse's half axes.
SS_LANE_FN lanes axis_sum(const ellipses *discs, size_t lane) {
    return l_sqrt(l_fma(l_all(2), l_load(discs->area + lane),
                        l_load(discs->xx + lane) + l_load(discs->yy + lane)));
}

// Below 1 for a disc that is narrower than `ramp`, so that its outline keeps about its area.
SS_LANE_FN lanes coverage_of(const ellipses *discs, size_t lane, float ramp) {
    const lanes trace = l_load(discs->xx + lane) + l_load(discs->yy + lane);
    const lanes area = l_load(discs->area + lane);
    const lanes major =
        axis_sum(discs, lane) + l_sqrt(l_max(l_fma(l_all(-2), area, trace), l_all(0)));
    return l_saturate(major * (1 / ramp)) * l_saturate(area * (4 / ramp) / major);
}
