#include "simplify/vertex_colors.h"

#include "base/srgb.h"
#include "cloud/excerpt.h"
#include "geometry/nearest.h"

// In edges of an even mesh. A sample that is further from the mesh is a floater, or is hidden.
static const float REACH = 0.75F;

static vec3s decoded(const float levels[256], ss_rgb color) {
    return (vec3s){{levels[color.raw[0]], levels[color.raw[1]], levels[color.raw[2]]}};
}

// Keeps the rows that are near the mesh's box, and gives their positions.
static size_t gather_near(const ss_triangles *mesh, const ss_color_samples *samples, float scale,
                          float reach, uint32_t *rows, size_t count, vec3s *points) {
    const ss_aabb box = ss_aabb_of(mesh->vertices, mesh->vertex_count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        points[kept] = v3_scale(samples->positions[rows[i]], scale);
        if (ss_aabb_distance2(&box, points[kept]) <= reach * reach) rows[kept++] = rows[i];
    }
    return kept;
}

ss_status ss_average_colors(ss_job *job, const ss_triangles *mesh, const ss_color_samples *samples,
                            float scale, size_t most, vec3s *colors) {
    SS_SCRATCH(scratch);
    const float reach = REACH * ss_even_edge(ss_total_area(mesh), mesh->face_count);
    uint32_t *rows;
    size_t count;
    vec3s *points, *shares;
    int32_t *faces;
    float *totals, levels[256];
    for (int level = 0; level < 256; level++)
        levels[level] = ss_linear_from_srgb(level);
    SS_TRY(ss_pick_rows(scratch, NULL, samples->colors ? samples->count : 0, most, &rows, &count));
    SS_ALLOC(scratch, points, count);
    SS_ALLOC(scratch, shares, count);
    SS_ALLOC(scratch, faces, count);
    SS_ALLOC(scratch, totals, mesh->vertex_count);
    count = gather_near(mesh, samples, scale, reach, rows, count, points);
    const ss_nearest_input search = {mesh->vertex_count,
                                     mesh->vertices,
                                     mesh->face_count,
                                     (const int32_t *)mesh->corners,
                                     count,
                                     points};
    SS_TRY(ss_nearest_on_mesh(job, &search, faces, (float *)shares));
    for (size_t i = 0; i < count && samples->colors; i++) {
        const uint32_t *corners = mesh->corners + 3 * (size_t)faces[i];
        const vec3s closest = v3_barycentric(mesh->vertices[corners[0]], mesh->vertices[corners[1]],
                                             mesh->vertices[corners[2]], shares[i].y, shares[i].z);
        const float nearness = glm_max(1 - v3_distance2(closest, points[i]) / (reach * reach), 0);
        const float weight = nearness * (samples->weights ? samples->weights[rows[i]] : 1);
        for (int k = 0; k < 3; k++) {
            const float share = weight * shares[i].raw[k];
            colors[corners[k]] =
                v3_madd(colors[corners[k]], decoded(levels, samples->colors[rows[i]]), share);
            totals[corners[k]] += share;
        }
    }
    // A vertex with no samples, as over a hole, takes the colour of the nearest that has some.
    bool *is_bare;
    ss_kdtree coloured;
    SS_ALLOC(scratch, is_bare, mesh->vertex_count);
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        if (!(is_bare[vertex] = totals[vertex] < 1e-6F))
            colors[vertex] = v3_scale(colors[vertex], 1 / totals[vertex]);
    SS_TRY(ss_kdtree_of(scratch, mesh->vertices, is_bare, mesh->vertex_count, &coloured));
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        if (!is_bare[vertex]) continue;
        const uint32_t nearest =
            ss_kdtree_nearest(&coloured, mesh->vertices[vertex], INFINITY, NULL, NULL);
        colors[vertex] =
            nearest == SS_NONE ? glms_vec3_broadcast(levels[SS_UNPAINTED]) : colors[nearest];
    }
    return SS_OK;
}
