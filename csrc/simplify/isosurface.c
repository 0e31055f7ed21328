// Marching tetrahedra (Doi and Koide 1991) over a blurred solid. Unlike marching cubes, it has no
// ambiguous case, so the surface is always closed and manifold.
#include "simplify/capture_mesh.h"

#include "base/parallel.h"

// A cube's corners are numbered by their bits, x lowest. Its six tetrahedra share the diagonal from
// 0 to 7, and each is listed so that its volume is positive.
static const uint8_t TETRAHEDRA[6][4] = {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7},
                                         {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};
// For each set of inside corners, an even permutation. It starts with the odd one out, or with the
// two that are inside.
static const uint8_t ORDERS[15][4] = {{0},          {0, 1, 2, 3}, {1, 0, 3, 2}, {0, 1, 2, 3},
                                      {2, 3, 0, 1}, {0, 2, 3, 1}, {1, 2, 0, 3}, {3, 2, 1, 0},
                                      {3, 2, 1, 0}, {0, 3, 1, 2}, {1, 3, 2, 0}, {2, 3, 0, 1},
                                      {2, 3, 0, 1}, {1, 0, 3, 2}, {0, 1, 2, 3}};

// The filled share of a blurred voxel at the surface. It is low, so that a sheet survives the blur.
static const float LEVEL = 0.36F;
// A sample's disc, as a share of its reach and at most in voxels; and half its thickness.
static const float SPLAT = 0.6F, LARGEST_SPLAT = 2.4F, HALF_THICKNESS = 0.87F;
// In voxels: how far a vertex may go toward the samples, and how far short of them it stops. The
// two sides of a sheet must stay apart.
static const float FURTHEST_PULL = 2, CLEARANCE = 0.1F, SHEET_CLEARANCE = 0.5F;

typedef struct {
    const ss_solid *solid;
    float *filled;
    size_t offsets[8];  // from a cube's first corner to each
    uint8_t *crossings; // for each voxel, bit k: the surface crosses the edge to corner k
    uint32_t *firsts;   // and the vertex on the first such edge
    vec3s *normals;     // for each vertex
    ss_triangles *mesh;
} marching;

static void splat_sample(const marching *task, size_t sample) {
    const ss_solid *solid = task->solid;
    const float reach =
        ss_cloud_reach(&solid->cloud, sample) * (float)(solid->cloud.unit / solid->voxel_size);
    const float radius = glm_clamp(SPLAT * reach, HALF_THICKNESS, LARGEST_SPLAT);
    const vec3s place = solid->places[sample];
    const vec3s middle = ss_voxel_place(solid, ss_voxel_at(solid, place));
    const int span = (int)(radius + 0.5F), side = 2 * span + 1;
    for (int k = 0; k < side * side * side; k++) {
        const vec3s at = v3_add(middle, ss_cube_offset(k, span)), offset = v3_sub(at, place);
        if (v3_length2(offset) <= radius * radius &&
            fabsf(v3_dot(offset, solid->normals[sample])) <= HALF_THICKNESS)
            task->filled[ss_voxel_at(solid, at)] = 1;
    }
}

// The grid's rim is empty, so neither the blur nor a cube need mind where a row ends.
static void fill_voxels(const marching *task) {
    const ss_solid *solid = task->solid;
    const size_t voxels = ss_voxel_count(solid);
    for (size_t voxel = 0; voxel < voxels; voxel++)
        task->filled[voxel] = solid->depths[voxel] > 0;
    for (size_t sample = 0; sample < solid->cloud.count; sample++)
        if (solid->is_seen[sample]) splat_sample(task, sample);
}

static ss_status blur(marching *task, ss_arena *arena) {
    const size_t voxels = ss_voxel_count(task->solid), margin = task->offsets[7];
    float *other;
    SS_ALLOC(arena, other, voxels);
    for (int axis = 0; axis < 3; axis++) {
        const size_t step = task->offsets[1 << axis];
        float *from = task->filled;
        for (size_t voxel = margin; voxel + margin < voxels; voxel++)
            other[voxel] = (from[voxel - step] + 2 * from[voxel] + from[voxel + step]) / 4;
        task->filled = other, other = from;
    }
    return SS_OK;
}

static bool is_inside(const marching *task, size_t voxel) {
    return task->filled[voxel] > LEVEL;
}

static size_t find_crossings(const marching *task, size_t cubes) {
    size_t count = 0;
    for (size_t voxel = 0; voxel < cubes; voxel++) {
        unsigned inside = 0;
        for (unsigned k = 0; k < 8; k++)
            inside |= (unsigned)is_inside(task, voxel + task->offsets[k]) << k;
        if (inside == 0 || inside == 255) continue;
        task->crossings[voxel] = (uint8_t)(inside & 1 ? ~inside : inside);
        task->firsts[voxel] = (uint32_t)count;
        count += (size_t)__builtin_popcount(task->crossings[voxel]);
    }
    return count;
}

static vec3s slope_at(const marching *task, size_t voxel) {
    vec3s slope = {0};
    if (voxel < task->offsets[7] || voxel + task->offsets[7] >= ss_voxel_count(task->solid))
        return slope;
    for (int axis = 0; axis < 3; axis++)
        slope.raw[axis] = task->filled[voxel - task->offsets[1 << axis]] -
                          task->filled[voxel + task->offsets[1 << axis]];
    return slope;
}

static void place_vertices(const marching *task, size_t voxel) {
    uint32_t vertex = task->firsts[voxel];
    for (unsigned k = 1; k < 8; k++) {
        if (!(task->crossings[voxel] >> k & 1)) continue;
        const size_t other = voxel + task->offsets[k];
        const float own = task->filled[voxel];
        const float share = glm_clamp((own - LEVEL) / (own - task->filled[other]), 0.02F, 0.98F);
        const vec3s way = {{(float)(k & 1), (float)(k >> 1 & 1), (float)(k >> 2)}};
        task->normals[vertex] =
            v3_unit(glms_vec3_lerp(slope_at(task, voxel), slope_at(task, other), share));
        task->mesh->vertices[vertex++] = v3_madd(ss_voxel_place(task->solid, voxel), way, share);
    }
}

static uint32_t vertex_between(const marching *task, size_t cube, unsigned a, unsigned b) {
    const size_t voxel = cube + task->offsets[a & b];
    return task->firsts[voxel] +
           (uint32_t)__builtin_popcount(task->crossings[voxel] & ((1U << (a ^ b)) - 1));
}

static void add_face(ss_triangles *mesh, uint32_t a, uint32_t b, uint32_t c) {
    if (mesh->corners) {
        uint32_t *corners = mesh->corners + 3 * mesh->face_count;
        corners[0] = a, corners[1] = b, corners[2] = c;
    }
    mesh->face_count++;
}

// Counts the faces, or writes them once there is room.
static void march(const marching *task, size_t cube, const uint8_t tetrahedron[4]) {
    unsigned inside = 0, at[4];
    for (unsigned k = 0; k < 4; k++)
        inside |= (unsigned)is_inside(task, cube + task->offsets[tetrahedron[k]]) << k;
    if (inside == 0 || inside == 15) return;
    for (unsigned k = 0; k < 4; k++)
        at[k] = tetrahedron[ORDERS[inside][k]];
    const uint32_t to_third = vertex_between(task, cube, at[0], at[2]);
    const uint32_t to_fourth = vertex_between(task, cube, at[0], at[3]);
    const int count = __builtin_popcount(inside);
    if (count == 2) {
        const uint32_t across = vertex_between(task, cube, at[1], at[3]);
        add_face(task->mesh, to_third, to_fourth, across);
        add_face(task->mesh, to_third, across, vertex_between(task, cube, at[1], at[2]));
        return;
    }
    add_face(task->mesh, vertex_between(task, cube, at[0], at[1]),
             count == 1 ? to_third : to_fourth, count == 1 ? to_fourth : to_third);
}

typedef struct {
    const ss_solid *solid;
    vec3s place, normal;
    float depth, weight;
} pull;

static float add_pull(void *context, uint32_t sample, float distance2, float reach2) {
    pull *own = context;
    const ss_solid *solid = own->solid;
    if (solid->is_seen[sample] && v3_dot(solid->normals[sample], own->normal) > -0.5F) {
        const float weight = glm_pow2(glm_pow2(1 - distance2 / reach2));
        const float depth = v3_dot(v3_sub(own->place, solid->places[sample]), own->normal);
        const bool is_sheet = v3_length2(solid->normals[sample]) == 0;
        own->depth += weight * (depth - (is_sheet ? SHEET_CLEARANCE : CLEARANCE));
        own->weight += weight;
    }
    return reach2;
}

// Voxels hold the samples, so their surface lies outside those. Each vertex moves in to meet them.
static void pull_vertices(void *context, size_t begin, size_t end) {
    const marching *task = context;
    const ss_solid *solid = task->solid;
    const float reach = FURTHEST_PULL + 0.3F * solid->reach;
    for (size_t vertex = begin; vertex < end; vertex++) {
        // A little weight for staying put lets the pull fade out over a hole.
        pull own = {solid, task->mesh->vertices[vertex], task->normals[vertex], 0, 0.02F};
        ss_kdtree_search(&solid->cloud.sites.tree, ss_place_in_cloud(solid, own.place),
                         ss_reach2_in_cloud(solid, reach), add_pull, &own);
        const float depth = glm_clamp(own.depth / own.weight, 0, FURTHEST_PULL);
        task->mesh->vertices[vertex] = ss_from_solid(solid, v3_madd(own.place, own.normal, -depth));
    }
}

ss_status ss_mesh_solid(ss_job *job, ss_arena *arena, const ss_solid *solid, ss_triangles *mesh) {
    SS_SCRATCH(scratch);
    const size_t voxels = ss_voxel_count(solid), row = (size_t)solid->sides[0];
    marching task = {.solid = solid, .mesh = mesh};
    for (size_t k = 0; k < 8; k++)
        task.offsets[k] = (k & 1) + row * ((k >> 1 & 1) + (size_t)solid->sides[1] * (k >> 2));
    const size_t cubes = voxels - task.offsets[7];
    SS_ALLOC(scratch, task.filled, voxels);
    SS_ALLOC(scratch, task.crossings, voxels);
    SS_ALLOC(scratch, task.firsts, voxels);
    fill_voxels(&task);
    SS_TRY(blur(&task, scratch));
    *mesh = (ss_triangles){.vertex_count = find_crossings(&task, cubes)};
    SS_ALLOC(arena, mesh->vertices, mesh->vertex_count);
    SS_ALLOC(scratch, task.normals, mesh->vertex_count);
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        SS_TRY(ss_job_poll(job));
        if (is_writing) SS_ALLOC(arena, mesh->corners, 3 * mesh->face_count);
        mesh->face_count = 0;
        for (size_t cube = 0; cube < cubes; cube++) {
            if (!task.crossings[cube]) continue;
            if (is_writing) place_vertices(&task, cube);
            for (int k = 0; k < 6; k++)
                march(&task, cube, TETRAHEDRA[k]);
        }
    }
    return ss_parallel_job(job, mesh->vertex_count, 1024, pull_vertices, &task);
}
