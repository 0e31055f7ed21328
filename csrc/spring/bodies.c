// Finds each block's mass, inertia, area against the wind and collision points, from its surfels.
#include "spring/system.h"

#include "base/sort.h"
#include "geometry/aabb.h"

#include <float.h>

enum {
    // With both ends of each, a ball's outer points miss its surface by 2% of its radius.
    AXIS_COUNT = 104,
    SPREAD_CANDIDATES = 2048,
};

// A much lighter block between heavy ones would pass their pull on too slowly.
static const float MIN_MASS_SHARE = 0.05F;

typedef struct {
    const ss_spring_input *input;
    const ss_keyed *surfels;
    size_t count;
    vec3s center;
    float scale;
} block_view;

static vec3s row_of(const float *rows, size_t index) {
    return (vec3s){{rows[3 * index], rows[3 * index + 1], rows[3 * index + 2]}};
}

static vec3s point_of(const block_view *block, size_t index) {
    const vec3s position = row_of(block->input->positions, block->surfels[index].value);
    return v3_scale(v3_sub(position, block->center), block->scale);
}

static double longest_side(const ss_spring_input *input) {
    const ss_aabb box = ss_aabb_of((const vec3s *)input->positions, input->surfel_count);
    return fmaxf(glms_vec3_max(v3_sub(box.high, box.low)), input->radii[0]);
}

// Leaves the block's area in `mass`, and the inertia of a unit mass.
static void weigh(const block_view *block, ss_rigid_body *body) {
    double area = 0, disc = 0, spread[3][3] = {0}, facing[3][3] = {0};
    for (size_t i = 0; i < block->count; i++) {
        const size_t surfel = block->surfels[i].value;
        const double radius = (double)block->input->radii[surfel] * block->scale;
        const double weight = radius * radius;
        const vec3s point = point_of(block, i), normal = row_of(block->input->normals, surfel);
        area += weight;
        disc += weight * weight;
        body->reach = fmaxf(body->reach, v3_length(point));
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++) {
                spread[j][k] += weight * point.raw[j] * point.raw[k];
                facing[j][k] += weight * normal.raw[j] * normal.raw[k];
            }
    }
    body->mass = (float)area;
    if (area == 0) area = 1;
    const double trace = (spread[0][0] + spread[1][1] + spread[2][2]) / area;
    // Even a line of surfels, or a block with none, must resist turning about every axis.
    body->gyration = (float)(1.001 * trace + disc / area / 6 + 1e-6);
    for (int j = 0; j < 3; j++)
        for (int k = 0; k < 3; k++) {
            body->inertia.raw[j][k] = (float)((j == k ? body->gyration : 0) - spread[j][k] / area);
            body->facing.raw[j][k] = (float)(facing[j][k] / area);
        }
}

static void add_new_point(ss_rigid_body *body, vec3s point) {
    for (int i = 0; i < body->point_count; i++)
        if (glms_vec3_eqv(body->points[i], point)) return;
    body->points[body->point_count++] = point;
}

// A Fibonacci spiral over half of a sphere.
static void list_axes(vec3s axes[AXIS_COUNT]) {
    const float golden_angle = 2.3999632F;
    for (int k = 0; k < AXIS_COUNT; k++) {
        const float height = ((float)k + 0.5F) / AXIS_COUNT, angle = (float)k * golden_angle;
        const float ring = sqrtf(1 - height * height);
        axes[k] = (vec3s){{ring * cosf(angle), height, ring * sinf(angle)}};
    }
}

static void add_outer_points(const block_view *block, ss_rigid_body *body) {
    vec3s axes[AXIS_COUNT];
    float low[AXIS_COUNT], high[AXIS_COUNT];
    size_t lowest[AXIS_COUNT] = {0}, highest[AXIS_COUNT] = {0};
    list_axes(axes);
    for (int k = 0; k < AXIS_COUNT; k++)
        low[k] = high[k] = v3_dot(axes[k], point_of(block, 0));
    for (size_t i = 1; i < block->count; i++) {
        const vec3s point = point_of(block, i);
        for (int k = 0; k < AXIS_COUNT; k++) {
            const float along = v3_dot(axes[k], point);
            if (along < low[k]) low[k] = along, lowest[k] = i;
            if (along > high[k]) high[k] = along, highest[k] = i;
        }
    }
    for (int k = 0; k < AXIS_COUNT; k++) {
        add_new_point(body, point_of(block, lowest[k]));
        add_new_point(body, point_of(block, highest[k]));
    }
    body->outer_count = body->point_count;
}

// Farthest-point sampling, so that a ball cannot pass between the outer points.
static void add_spread_points(const block_view *block, ss_rigid_body *body) {
    const size_t count = block->count < SPREAD_CANDIDATES ? block->count : SPREAD_CANDIDATES;
    vec3s candidates[SPREAD_CANDIDATES];
    float distances[SPREAD_CANDIDATES];
    for (size_t i = 0; i < count; i++) {
        candidates[i] = point_of(block, i * block->count / count);
        distances[i] = FLT_MAX;
    }
    for (int known = 0; known < SS_BODY_POINTS - 1; known++) {
        size_t farthest = 0;
        float distance = 0;
        for (size_t i = 0; i < count; i++) {
            const float to_newest = v3_distance2(candidates[i], body->points[known]);
            distances[i] = glm_min(distances[i], to_newest);
            if (distances[i] > distance) distance = distances[i], farthest = i;
        }
        if (known + 1 < body->point_count) continue;
        if (distance == 0) return;
        body->points[body->point_count++] = candidates[farthest];
    }
}

static void share_out_mass(ss_springs *springs) {
    double area = 0;
    for (size_t i = 0; i < springs->body_count; i++)
        area += springs->bodies[i].mass;
    for (size_t i = 0; i < springs->body_count; i++) {
        ss_rigid_body *body = &springs->bodies[i];
        const float share = area > 0 ? (float)(body->mass / area) : 0;
        body->mass = fmaxf(share, MIN_MASS_SHARE / (float)springs->body_count);
        body->inertia = glms_mat3_scale(body->inertia, body->mass);
    }
}

ss_status ss_springs_shape_bodies(ss_job *job, const ss_spring_input *input, ss_springs *springs) {
    SS_SCRATCH(scratch);
    ss_keyed *sorted;
    SS_ALLOC(scratch, sorted, input->surfel_count);
    for (size_t i = 0; i < input->surfel_count; i++)
        sorted[i] = (ss_keyed){(uint64_t)input->owners[i], (uint32_t)i};
    SS_TRY(ss_sort_keyed(sorted, input->surfel_count));

    springs->size = longest_side(input);
    for (size_t i = 0, begin = 0; i < springs->body_count; i++) {
        const size_t end = ss_search_keyed(sorted, input->surfel_count, i + 1);
        const block_view block = {input, sorted + begin, end - begin, row_of(input->centers, i),
                                  (float)(1 / springs->size)};
        ss_rigid_body *body = &springs->bodies[i];
        springs->centers[i] = block.center;
        body->center = v3_scale(block.center, block.scale);
        weigh(&block, body);
        if (block.count) {
            add_outer_points(&block, body);
            add_spread_points(&block, body);
        }
        begin = end;
        SS_TRY(ss_job_poll(job));
    }
    share_out_mass(springs);
    return SS_OK;
}
