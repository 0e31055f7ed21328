// The single-sided parts that enclose a negative volume are judged together, a material at a time,
// by rays along their normals. A hull has other surface close in front, which a room lacks, and
// open space behind, which a mouth or a coat's lining lacks.
#include "bake/inverted_hulls.h"

#include "base/parallel.h"

enum { RAYS = 64 };
// Shares of the rays that must have surface in front, and nothing behind.
static const double LEAST_FACED = 0.6, LEAST_EXPOSED = 0.25;
// As a share of the diagonal of the parts' bounding box.
static const float WIDEST_GAP = 0.18F;
// Of the whole area. It bounds the number of materials that are judged.
static const double LEAST_AREA = 0.02;
// The length of the mean normal, which is 0.5 for half a ball.
static const double FLATTEST = 0.7;

typedef struct {
    double area, volume, normal[3], moment[3]; // the volume is about the origin
    uint32_t material;                         // of its first triangle
    bool is_seen, has_two_sides, is_inward;
} part;

typedef struct {
    double area, inward_area;
    bool is_hull;
    bool faces_itself; // much of what it surrounds has its material
} shell;

typedef struct {
    vec3s origin, direction;
    float front; // the distance to the nearest other surface
    uint32_t front_material;
    bool is_faced, is_exposed;
} ray;

typedef struct {
    const ss_surface *surface;
    const part *parts;
    uint32_t material;
    ray rays[RAYS];
} trial;

static vec3s corner_of(const ss_surface *surface, size_t triangle, size_t k) {
    return surface->unit[surface->corners[3 * triangle + k]];
}

static vec3s centre_of(const ss_surface *surface, size_t triangle) {
    return v3_barycentric(corner_of(surface, triangle, 0), corner_of(surface, triangle, 1),
                          corner_of(surface, triangle, 2), 1 / 3.F, 1 / 3.F);
}

static void measure_parts(const ss_surface *surface, part *parts) {
    const ss_source *source = surface->source;
    for (size_t t = 0; t < source->face_count; t++) {
        if (surface->parts[t] == SS_NONE) continue;
        part *own = &parts[surface->parts[t]];
        const size_t material = ss_material_index(source, t);
        if (!own->is_seen) own->material = (uint32_t)material;
        own->is_seen = true;
        own->has_two_sides |= !source->materials[material].single_sided;
        const vec3s normal = ss_area_vector(surface, t), centre = centre_of(surface, t);
        const double area = v3_length(normal);
        own->area += area;
        own->volume += v3_dot(normal, centre);
        for (int axis = 0; axis < 3; axis++) {
            own->normal[axis] += normal.raw[axis];
            own->moment[axis] += area * centre.raw[axis];
        }
    }
}

// An open part's volume is taken about its own centre.
static bool faces_inward(const part *own) {
    if (own->has_two_sides || !(own->area > 0)) return false;
    double volume = own->volume, length2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        volume -= own->normal[axis] * own->moment[axis] / own->area;
        length2 += own->normal[axis] * own->normal[axis];
    }
    return volume < 0 && sqrt(length2) < FLATTEST * own->area;
}

static bool is_on_trial(const trial *test, size_t triangle) {
    const uint32_t index = test->surface->parts[triangle];
    return index != SS_NONE && test->parts[index].is_inward &&
           test->parts[index].material == test->material;
}

// Spreads the rays evenly over the area. Returns the diagonal of the parts' bounding box.
static float aim_rays(trial *test, double area) {
    const ss_surface *surface = test->surface;
    vec3s low = glms_vec3_broadcast(INFINITY), high = glms_vec3_broadcast(-INFINITY);
    double passed = 0;
    int count = 0;
    for (size_t t = 0; t < surface->source->face_count; t++) {
        if (!is_on_trial(test, t)) continue;
        for (size_t k = 0; k < 3; k++) {
            low = glms_vec3_minv(low, corner_of(surface, t, k));
            high = glms_vec3_maxv(high, corner_of(surface, t, k));
        }
        const vec3s normal = ss_area_vector(surface, t);
        passed += v3_length(normal);
        // The R2 sequence keeps the rays of one large triangle apart.
        for (; count < RAYS && (count + 0.5) * area < RAYS * passed; count++) {
            const float u = fmodf(0.5F + 0.7548777F * (float)count, 1);
            const float v = fmodf(0.5F + 0.5698403F * (float)count, 1);
            const vec3s origin = v3_barycentric(corner_of(surface, t, 0), corner_of(surface, t, 1),
                                                corner_of(surface, t, 2), u + v > 1 ? 1 - u : u,
                                                u + v > 1 ? 1 - v : v);
            test->rays[count] = (ray){origin, v3_unit(normal), INFINITY, 0, false, true};
        }
    }
    return v3_distance(low, high);
}

// Moeller and Trumbore's test, along the whole line.
static void intersect(ray *own, vec3s corner, vec3s ab, vec3s ac, uint32_t material) {
    const vec3s across = v3_cross(own->direction, ac), from = v3_sub(own->origin, corner);
    const float determinant = v3_dot(ab, across);
    if (determinant == 0) return;
    const float u = v3_dot(from, across) / determinant;
    if (u < 0 || u > 1) return;
    const vec3s up = v3_cross(from, ab);
    const float v = v3_dot(own->direction, up) / determinant;
    if (v < 0 || u + v > 1) return;
    const float distance = v3_dot(ac, up) / determinant;
    if (distance < 1e-5F) {
        own->is_exposed = false;
    } else if (distance < own->front) {
        own->front = distance;
        own->front_material = material;
        own->is_faced = determinant > 0;
    }
}

static void cast_rays(void *context, size_t begin, size_t end) {
    trial *test = context;
    const ss_surface *surface = test->surface;
    for (size_t t = 0; t < surface->source->face_count; t++) {
        if (surface->parts[t] == SS_NONE || is_on_trial(test, t)) continue;
        const vec3s a = corner_of(surface, t, 0);
        const vec3s ab = v3_sub(corner_of(surface, t, 1), a);
        const vec3s ac = v3_sub(corner_of(surface, t, 2), a);
        for (size_t i = begin; i < end; i++)
            intersect(&test->rays[i], a, ab, ac, test->parts[surface->parts[t]].material);
    }
}

static ss_status judge(ss_job *job, trial *test, shell *own) {
    const float gap = WIDEST_GAP * aim_rays(test, own->inward_area);
    SS_TRY(ss_parallel_job(job, RAYS, 16, cast_rays, test));
    int faced = 0, exposed = 0, alike = 0;
    for (int i = 0; i < RAYS; i++) {
        alike += test->rays[i].is_faced && test->rays[i].front_material == test->material;
        faced += test->rays[i].is_faced && test->rays[i].front < gap;
        exposed += test->rays[i].is_exposed;
    }
    own->faces_itself = 4 * alike > faced;
    own->is_hull = faced > LEAST_FACED * RAYS && exposed > LEAST_EXPOSED * RAYS;
    return SS_OK;
}

ss_status ss_drop_inverted_hulls(ss_job *job, ss_surface *surface, size_t *count) {
    const ss_source *source = surface->source;
    *count = 0;
    bool is_possible = false, is_found = false;
    for (size_t m = 0; m < source->material_count; m++)
        is_possible |= source->materials[m].single_sided;
    if (!is_possible || surface->part_count < 2) return SS_OK;
    SS_SCRATCH(scratch);
    part *parts;
    shell *shells;
    SS_ALLOC(scratch, parts, surface->part_count);
    SS_ALLOC(scratch, shells, source->material_count);
    measure_parts(surface, parts);
    double area = 0;
    for (part *own = parts; own < parts + surface->part_count; own++) {
        own->is_inward = faces_inward(own);
        area += own->area;
        shells[own->material].area += own->area;
        shells[own->material].inward_area += own->is_inward ? own->area : 0;
    }
    for (uint32_t m = 0; m < source->material_count; m++) {
        if (!(shells[m].inward_area > LEAST_AREA * area)) continue;
        SS_TRY(judge(job, &(trial){.surface = surface, .parts = parts, .material = m}, &shells[m]));
        is_found |= shells[m].is_hull;
    }
    for (size_t t = 0; t < source->face_count && is_found; t++) {
        if (surface->parts[t] == SS_NONE) continue;
        const part *own = &parts[surface->parts[t]];
        const shell *group = &shells[own->material];
        // A material that is for the outline alone also has flat parts, which face neither way.
        const bool is_outline = !group->faces_itself && 2 * group->inward_area > group->area;
        if (!group->is_hull || own->has_two_sides || !(own->is_inward || is_outline)) continue;
        surface->parts[t] = SS_NONE;
        ++*count;
    }
    return SS_OK;
}
