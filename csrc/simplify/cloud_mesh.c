// Triangulates a cloud as its bake links it, after taking out strays and noise, and thinning it.
#include "simplify/capture_mesh.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "cloud/bake.h"
#include "cloud/excerpt.h"

// One point in THINNING is kept, which spreads them evenly.
enum { NEIGHBORS = 16, THINNING = 3 };
// A point with this many times the usual reach is a floater, which thinning would make a site of.
static const float STRAY = 4;

// Moves each point on to the plane through its neighbours, and leaves the strays out.
static ss_status denoise(ss_job *job, ss_arena *arena, const ss_cloud *cloud,
                         const ss_cloud_input *given, vec3s *positions, ss_cloud_input *clean) {
    vec3s *planes, *normals = NULL, *to_scanner = NULL;
    float *unused;
    SS_TRY(ss_fit_planes(job, arena, cloud, &planes, &unused));
    if (given->normals) SS_ALLOC(arena, normals, cloud->count);
    if (given->to_scanner) SS_ALLOC(arena, to_scanner, cloud->count);
    *clean = (ss_cloud_input){.positions = positions, .normals = normals, .to_scanner = to_scanner};
    const float limit = STRAY * ss_usual_reach(cloud);
    for (size_t point = 0; point < cloud->count; point++) {
        if (cloud->follows[point] || ss_cloud_reach(cloud, point) > limit) continue;
        const vec3s own = cloud->positions[point];
        float height = 0;
        for (size_t k = 0; k < cloud->k; k++)
            height +=
                v3_dot(v3_sub(cloud->positions[ss_cloud_row(cloud, point)[k]], own), planes[point]);
        if (normals) normals[clean->count] = given->normals[cloud->sources[point]];
        if (to_scanner) to_scanner[clean->count] = given->to_scanner[cloud->sources[point]];
        positions[clean->count++] =
            v3_scale(v3_madd(own, planes[point], height / NEIGHBORS), (float)cloud->unit);
    }
    return SS_OK;
}

// Each point finds its own triangles, so some overlap. The first to claim a half-edge keeps it.
static ss_status drop_overlaps(ss_triangles *mesh) {
    SS_SCRATCH(scratch);
    const size_t count = 3 * mesh->face_count;
    ss_keyed *halves;
    uint32_t *ids;
    bool *is_claimed;
    SS_ALLOC(scratch, halves, count);
    SS_ALLOC(scratch, ids, count);
    SS_ALLOC(scratch, is_claimed, count);
    for (uint32_t half = 0; half < count; half++)
        halves[half] = (ss_keyed){
            (uint64_t)mesh->corners[half] << 32 | mesh->corners[ss_next_corner(half)], half};
    SS_TRY(ss_sort_keyed(halves, count));
    for (uint32_t i = 0, id = 0; i < count; i++)
        ids[halves[i].value] = id += i > 0 && halves[i].key != halves[i - 1].key;
    mesh->face_count = 0;
    for (size_t first = 0; first < count; first += 3) {
        if (is_claimed[ids[first]] || is_claimed[ids[first + 1]] || is_claimed[ids[first + 2]])
            continue;
        for (size_t k = 0; k < 3; k++) {
            is_claimed[ids[first + k]] = true;
            mesh->corners[3 * mesh->face_count + k] = mesh->corners[first + k];
        }
        mesh->face_count++;
    }
    return SS_OK;
}

ss_status ss_mesh_cloud(ss_job *job, ss_arena *arena, const ss_cloud_input *cloud,
                        const bool *is_left_out, size_t most, ss_triangles *mesh) {
    SS_SCRATCH(scratch);
    ss_cloud excerpt;
    ss_cloud_input clean;
    uint32_t *blocks; // all zero, for one block
    *mesh = (ss_triangles){0};
    SS_TRY(ss_cloud_excerpt(job, scratch, cloud->positions, is_left_out, cloud->count,
                            THINNING * most, NEIGHBORS, &excerpt));
    if (excerpt.site_count < NEIGHBORS) return SS_OK;
    SS_ALLOC(arena, mesh->vertices, excerpt.count);
    SS_TRY(denoise(job, scratch, &excerpt, cloud, mesh->vertices, &clean));
    mesh->vertex_count = clean.count;
    clean.kept_count = (double)most;
    SS_ALLOC(scratch, blocks, clean.count);
    SS_TRY(ss_triangulate_blocks(job, arena, &clean, blocks, &mesh->corners, &mesh->face_count));
    return drop_overlaps(mesh);
}
