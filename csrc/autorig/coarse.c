// Coarse surfels and their links, from the samplers of the mesh's and the cloud's bake.
#include "autorig/body.h"

#include "bake/sampler.h"
#include "cloud/excerpt.h"
#include "cloud/point_surface.h"

enum { MIN_POINTS = 100, MAX_POINTS = 5 * SS_CAPTURE_SURFELS };
// Rays along three axes hit a square spacing of surface this often, on average.
static const double HITS_PER_AREA = 1.5;

static ss_status make_room(ss_arena *arena, size_t count, size_t width, ss_coarse *coarse) {
    coarse->count = count;
    coarse->width = width;
    SS_ALLOC(arena, coarse->areas, count);
    SS_ALLOC(arena, coarse->at_border, count);
    SS_ALLOC(arena, coarse->linked, count * width);
    return SS_OK;
}

static ss_status sample_mesh(ss_job *job, ss_arena *arena, const ss_source *source,
                             ss_coarse *coarse) {
    SS_SCRATCH(scratch);
    ss_surface surface;
    ss_samples samples;
    ss_sampler sampler;
    SS_TRY(ss_surface_build(job, arena, source, &surface));
    double area = 0;
    for (size_t t = 0; t < source->face_count; t++)
        if (surface.parts[t] != SS_NONE) area += v3_length(ss_area_vector(&surface, t)) / 2;
    const double spacing = surface.size * sqrt(HITS_PER_AREA * area / SS_MESH_SURFELS);
    SS_TRY(ss_sample(job, arena, scratch, &surface, spacing, 0, &samples, &sampler));
    SS_TRY(ss_join_samples(job, arena, &sampler));
    SS_TRY(make_room(arena, samples.count, SS_MAX_NEIGHBORS, coarse));
    coarse->spacing = samples.spacing;
    for (int axis = 0; axis < 3; axis++)
        coarse->origin[axis] = surface.low.raw[axis] - samples.spacing / 2;
    coarse->positions = samples.positions;
    coarse->normals = samples.normals;
    for (uint32_t i = 0; i < samples.count; i++) {
        if (i < samples.hit_count)
            coarse->areas[i] = 1 / fmaxf(glms_vec3_norm_one(samples.normals[i]), 1);
        for (int k = 0; k < SS_MAX_NEIGHBORS; k++) {
            const uint32_t other = ss_neighbor(&samples, i, k);
            coarse->linked[(size_t)i * SS_MAX_NEIGHBORS + k] = other;
            coarse->at_border[i] |=
                other >= samples.hit_count && ss_next_twin(&samples, other) == other;
        }
    }
    return SS_OK;
}

// A dense capture is first cut down at random, which costs far less than thinning it evenly.
static ss_status pick_points(ss_arena *arena, const ss_autorig_input *input, size_t most,
                             ss_cloud_input *picked) {
    uint32_t *rows;
    size_t kept;
    SS_TRY(ss_pick_rows(arena, input->is_left_out, input->source.vertex_count, most, &rows, &kept));
    vec3s *positions, *normals = NULL;
    SS_ALLOC(arena, positions, kept);
    if (input->normals) SS_ALLOC(arena, normals, kept);
    for (size_t i = 0; i < kept; i++) {
        if (normals) normals[i] = input->normals[rows[i]];
        positions[i] = input->source.vertices[rows[i]];
    }
    *picked = (ss_cloud_input){.count = kept,
                               .positions = positions,
                               .normals = normals,
                               .kept_count = SS_CAPTURE_SURFELS};
    return SS_OK;
}

static ss_status reconstruct_surface(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                                     ss_cloud *cloud, ss_point_surface *surface) {
    ss_cloud_input picked;
    uint32_t *rows;
    size_t count;
    // Where most points lie in piles, a pick holds little of the surface, and a larger one follows.
    for (size_t most = MAX_POINTS;; most *= 4) {
        SS_TRY(pick_points(arena, input, most, &picked));
        if (picked.count < MIN_POINTS) break;
        SS_TRY(ss_cloud_thin(job, arena, &picked, &rows, &count));
        if (picked.count < most || 10 * count > 9 * (size_t)SS_CAPTURE_SURFELS) break;
    }
    if (picked.count < MIN_POINTS)
        return SS_FAIL(
            job, SS_BAD_INPUT,
            "%zu visible points are too few to show a shape; an auto-rig needs %d or more",
            picked.count, MIN_POINTS);
    SS_TRY(ss_cloud_open(job, arena, picked.positions, rows, count, cloud));
    SS_TRY(ss_cloud_connect(job, arena, cloud, SS_SURFACE_NEIGHBORS));
    SS_TRY(ss_cloud_thin_crowds(job, arena, cloud));
    *surface = (ss_point_surface){.cloud = cloud};
    SS_TRY(ss_find_normals(job, arena, &picked, surface, &count));
    SS_TRY(ss_find_outliers(job, arena, surface, &count));
    return ss_find_fans(job, arena, surface);
}

static ss_status sample_cloud(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                              ss_coarse *coarse) {
    ss_cloud cloud;
    ss_point_surface surface;
    SS_TRY(reconstruct_surface(job, arena, input, &cloud, &surface));
    SS_TRY(make_room(arena, cloud.count, SS_FAN_SIZE, coarse));
    SS_ALLOC(arena, coarse->positions, cloud.count);
    const float reach = fmaxf(ss_usual_reach(&cloud), 1e-6F);
    const float spacing = reach * sqrtf((float)HITS_PER_AREA * GLM_PIf / SS_SURFACE_NEIGHBORS);
    const vec3s middle = cloud.positions[cloud.count / 2];
    coarse->spacing = spacing * cloud.unit;
    for (int axis = 0; axis < 3; axis++)
        coarse->origin[axis] = middle.raw[axis] * cloud.unit;
    coarse->normals = surface.normals;
    for (uint32_t i = 0; i < cloud.count; i++) {
        const ss_fan *fan = &surface.fans[i];
        const bool counts = fan->count && !surface.is_outlier[i] && !cloud.follows[i];
        const float area = glm_pow2(ss_cloud_reach(&cloud, i) / reach) / (float)HITS_PER_AREA;
        coarse->positions[i] = v3_scale(v3_sub(cloud.positions[i], middle), 1 / spacing);
        coarse->areas[i] = counts ? glm_clamp(area, 0.1F, 4) : 0;
        coarse->at_border[i] = !surface.is_enclosed[i];
    }
    for (uint32_t i = 0; i < cloud.count; i++) {
        const ss_fan *fan = &surface.fans[i];
        for (size_t k = 0; k < SS_FAN_SIZE; k++) {
            const uint32_t other = k < fan->count ? fan->ring[k] : i;
            const bool is_across = v3_dot(surface.normals[i], surface.normals[other]) < 0 &&
                                   ss_face_each_other(coarse, i, other);
            coarse->linked[(size_t)i * SS_FAN_SIZE + k] = is_across ? i : other;
        }
    }
    return SS_OK;
}

ss_status ss_sample_coarsely(ss_job *job, ss_arena *arena, const ss_autorig_input *input,
                             ss_coarse *coarse) {
    *coarse = (ss_coarse){0};
    return input->source.face_count ? sample_mesh(job, arena, &input->source, coarse)
                                    : sample_cloud(job, arena, input, coarse);
}
