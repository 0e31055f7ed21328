// Samples a shape's surface, and lays a grid over it along its principal axes.
#include "solid/solid.h"

#include "base/random.h"
#include "cloud/excerpt.h"
#include "cloud/neighborhood.h"

enum {
    SAMPLES = 60000,
    NEIGHBORS = 16,
    FEWEST = 100,
    LONGEST_SIDE = 150,
    MOST_VOXELS = 2000000,
    RIM = 4
};
// A sample with this many times the usual reach is debris.
static const float STRAY = 5;

static vec3s area_vector(const ss_shape *shape, size_t face, float scale) {
    const uint32_t *corners = shape->faces + 3 * face;
    const vec3s first = shape->places[corners[0]];
    return v3_cross(v3_scale(v3_sub(shape->places[corners[1]], first), scale),
                    v3_scale(v3_sub(shape->places[corners[2]], first), scale));
}

// Systematic sampling by area, at a random place in each face.
static ss_status scatter(ss_job *job, ss_arena *arena, const ss_shape *shape, vec3s **places,
                         vec3s **normals) {
    for (size_t corner = 0; corner < 3 * shape->face_count; corner++)
        if (shape->faces[corner] >= shape->count)
            return SS_FAIL(job, SS_BAD_INPUT, "a face names a vertex that is not there");
    const ss_aabb box = ss_aabb_of(shape->places, shape->count);
    const float scale = 1 / glm_max(glms_vec3_max(v3_sub(box.high, box.low)), 1e-30F);
    double total = 0, sum = 0;
    for (size_t face = 0; face < shape->face_count; face++)
        total += v3_length(area_vector(shape, face, scale));
    if (!(total > 0)) return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no area");
    SS_ALLOC(arena, *places, SAMPLES);
    SS_ALLOC(arena, *normals, SAMPLES);
    uint64_t random = 1;
    for (size_t face = 0, drawn = 0; face < shape->face_count; face++) {
        const vec3s across = area_vector(shape, face, scale);
        const uint32_t *corners = shape->faces + 3 * face;
        for (sum += v3_length(across);
             drawn < SAMPLES && ((double)drawn + 0.5) * total < sum * SAMPLES; drawn++) {
            const float out = sqrtf(ss_random_share(&random)), turn = ss_random_share(&random);
            (*places)[drawn] =
                v3_barycentric(shape->places[corners[0]], shape->places[corners[1]],
                               shape->places[corners[2]], out * turn, out * (1 - turn));
            (*normals)[drawn] = v3_unit(across);
        }
    }
    return SS_OK;
}

static bool is_stray(const ss_cloud *cloud, size_t point, float usual) {
    return cloud->follows[point] || ss_cloud_reach(cloud, point) > STRAY * usual;
}

static void find_axes(ss_solid *solid, float usual) {
    const ss_cloud *cloud = &solid->cloud;
    ss_neighborhood spread = {0};
    const size_t step = cloud->count / SS_MAX_AROUND + 1;
    const vec3s anchor = cloud->positions[cloud->count / 2];
    // Each stands for a run of samples, which lie together.
    for (size_t first = 0; first < cloud->count; first += step) {
        vec3s sum = {0};
        float count = 0;
        for (size_t i = first; i < first + step && i < cloud->count; i++)
            if (!is_stray(cloud, i, usual))
                sum = v3_add(sum, v3_sub(cloud->positions[i], anchor)), count++;
        if (count == 0) continue;
        sum = v3_scale(sum, 0.01F / count);
        spread.x[spread.count] = sum.x, spread.y[spread.count] = sum.y,
        spread.z[spread.count++] = sum.z;
    }
    const ss_pca pca = ss_pca_of(&spread, NULL);
    solid->axes[0] = v3_unit_or(ss_pca_axis(&pca, 2), (vec3s){{1, 0, 0}});
    const vec3s thinnest = v3_reject(ss_pca_axis(&pca, 0), solid->axes[0]);
    solid->axes[2] = v3_length(thinnest) > 0.5F ? v3_unit(thinnest) : v3_tangent(solid->axes[0]);
    solid->axes[1] = v3_cross(solid->axes[2], solid->axes[0]);
}

static void lay_grid(ss_solid *solid, float usual) {
    const ss_cloud *cloud = &solid->cloud;
    const vec3s anchor = cloud->positions[cloud->count / 2];
    ss_aabb box = ss_aabb_of(NULL, 0);
    for (size_t i = 0; i < cloud->count; i++) {
        solid->places[i] = ss_way_in_solid(solid, v3_sub(cloud->positions[i], anchor));
        if (!is_stray(cloud, i, usual)) box = ss_aabb_union(box, ss_aabb_at(solid->places[i]));
    }
    const vec3s extent = v3_sub(box.high, box.low);
    const float voxel = glm_max(glm_max(glms_vec3_max(extent) / LONGEST_SIDE, usual / 3),
                                cbrtf(extent.x / MOST_VOXELS * extent.y) * cbrtf(extent.z));
    const vec3s corner = glms_vec3_subs(box.low, RIM * voxel);
    const vec3s origin = v3_add(anchor, ss_way_in_source(solid, corner));
    for (int axis = 0; axis < 3; axis++) {
        solid->sides[axis] = (int)(extent.raw[axis] / voxel) + 2 * RIM + 2;
        solid->origin[axis] = origin.raw[axis] * cloud->unit;
    }
    solid->voxel_size = voxel * cloud->unit;
    solid->size = glms_vec3_max(extent) / voxel;
    solid->reach = usual / voxel;
    for (size_t i = 0; i < cloud->count; i++) {
        solid->is_seen[i] = !is_stray(cloud, i, usual);
        solid->places[i] = v3_scale(v3_sub(solid->places[i], corner), 1 / voxel);
        solid->normals[i] = ss_way_in_solid(solid, solid->normals[i]);
        if (solid->side_normals) solid->side_normals[i] = solid->normals[i];
    }
}

ss_status ss_sample_shape(ss_job *job, ss_arena *arena, const ss_shape *shape, ss_solid *solid) {
    SS_SCRATCH(scratch);
    ss_cloud *cloud = &solid->cloud;
    vec3s *places = NULL, *normals = NULL;
    if (shape->face_count) SS_TRY(scatter(job, scratch, shape, &places, &normals));
    SS_TRY(ss_cloud_excerpt(job, arena, places ? places : shape->places,
                            places ? NULL : shape->is_left_out, places ? SAMPLES : shape->count,
                            SAMPLES, NEIGHBORS, cloud));
    if (cloud->site_count < FEWEST)
        return SS_FAIL(
            job, SS_BAD_INPUT,
            "the points are too few, or show too little surface; a rig needs %d that differ",
            FEWEST);
    float *unused;
    SS_TRY(ss_fit_planes(job, arena, cloud, &solid->normals, &unused));
    SS_ALLOC(arena, solid->places, cloud->count);
    SS_ALLOC(arena, solid->is_seen, cloud->count);
    if (normals) SS_ALLOC(arena, solid->side_normals, cloud->count);
    if (!normals && shape->colors) SS_ALLOC(arena, solid->colors, cloud->count);
    for (size_t i = 0; i < cloud->count; i++) {
        if (normals) solid->normals[i] = normals[cloud->sources[i]];
        if (solid->colors && shape->colors) solid->colors[i] = shape->colors[cloud->sources[i]];
    }
    const float usual = glm_max(ss_usual_reach(cloud), 1e-6F);
    find_axes(solid, usual);
    lay_grid(solid, usual);
    return SS_OK;
}
