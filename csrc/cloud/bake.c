// Runs the steps of a point cloud's bake in order.
#include "cloud/bake.h"

#include "base/parallel.h"
#include "cloud/point_surface.h"

typedef struct {
    const ss_cloud_input *input;
    ss_baked *baked;
    ss_cloud_findings *findings;
    ss_arena *kept; // what the steps share, and the result does not need
    ss_arena *scratch;
    ss_cloud cloud;
    ss_point_surface surface;
    ss_transfer transfer;
} assembly_line;

static ss_status reconstruct_surface(ss_job *job, assembly_line *line) {
    ss_cloud *cloud = &line->cloud;
    ss_cloud_findings *findings = line->findings;
    uint32_t *rows;
    size_t count;
    SS_TRY(ss_job_enter(job, "neighbours", 0));
    SS_TRY(ss_cloud_thin(job, line->kept, line->input, &rows, &count));
    SS_TRY(ss_cloud_open(job, line->kept, line->input->positions, rows, count, cloud));
    SS_TRY(ss_cloud_connect(job, line->kept, cloud, SS_SURFACE_NEIGHBORS));
    findings->duplicates = count - cloud->site_count;
    SS_TRY(ss_cloud_thin_crowds(job, line->kept, cloud));
    findings->crowded = count - cloud->site_count - findings->duplicates;
    SS_TRY(ss_job_enter(job, "normals", 0.35));
    line->surface.cloud = cloud;
    SS_TRY(ss_find_normals(job, line->kept, line->input, &line->surface,
                           &findings->estimated_normals));
    SS_TRY(ss_job_enter(job, "links", 0.55));
    SS_TRY(ss_find_outliers(job, line->kept, &line->surface, &findings->outliers));
    SS_TRY(ss_find_fans(job, line->kept, &line->surface));
    return ss_finish_radii(&line->surface);
}

// A site stands for the area around it. The other points weigh next to nothing.
static ss_status order_surfels(ss_job *job, ss_arena *arena, assembly_line *line) {
    const ss_point_surface *surface = &line->surface;
    float *areas;
    SS_ALLOC(line->scratch, areas, line->cloud.count);
    for (size_t point = 0; point < line->cloud.count; point++)
        areas[point] = glm_pow2(surface->radii[point]) * (surface->fans[point].count ? 1 : 1e-6F);
    return ss_cloud_order(job, arena, &line->cloud, areas, line->baked);
}

static ss_status bind_surfels(ss_job *job, ss_arena *arena, assembly_line *line) {
    ss_structure *structure = &line->baked->structure;
    ss_cuts cuts;
    ss_graph_edge *edges;
    size_t edge_count;
    SS_TRY(ss_cloud_find_cuts(job, arena, &line->cloud, line->input, &line->transfer, line->baked,
                              &cuts));
    SS_TRY(ss_link_points(job, arena, line->scratch, &line->surface, &cuts, structure, &edges,
                          &edge_count));
    ss_arena_release(line->kept, line->surface.fans);
    if (!line->baked->blocks.count) return SS_OK;
    SS_TRY(ss_job_enter(job, "weights", 0.85));
    if (line->transfer.count)
        return ss_weights_from_transfer(job, arena, line->scratch, &line->input->weighted,
                                        &line->transfer, NULL, 0, structure);
    return ss_find_weights(job, arena, line->scratch, edges, edge_count, structure);
}

static void gather_discs(void *context, size_t begin, size_t end) {
    const assembly_line *line = context;
    const ss_baked *baked = line->baked;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t point = baked->structure.sample_of[surfel];
        baked->normals[surfel] = line->surface.normals[point];
        baked->radii[surfel] =
            (float)fmin(fmax(line->surface.radii[point] * line->cloud.unit, FLT_MIN), FLT_MAX);
    }
}

ss_status ss_bake_cloud(ss_job *job, ss_arena *arena, const ss_cloud_input *input, ss_baked *baked,
                        ss_cloud_findings *findings) {
    *baked = (ss_baked){0};
    *findings = (ss_cloud_findings){0};
    SS_SCRATCH(kept);
    SS_SCRATCH(scratch);
    assembly_line line = {
        .input = input, .baked = baked, .findings = findings, .kept = kept, .scratch = scratch};
    SS_TRY(reconstruct_surface(job, &line));
    SS_TRY(ss_job_enter(job, "blocks", 0.75));
    SS_TRY(ss_cloud_find_blocks(job, arena, &line.cloud, input, line.surface.normals,
                                &line.transfer, &baked->blocks));
    SS_TRY(order_surfels(job, arena, &line));
    if (baked->blocks.count || input->links_all) SS_TRY(bind_surfels(job, arena, &line));
    ss_arena_free(scratch);
    SS_ALLOC(arena, baked->normals, baked->count);
    SS_ALLOC(arena, baked->radii, baked->count);
    SS_TRY(ss_parallel_job(job, baked->count, 16384, gather_discs, &line));
    // As on a mesh, where a disc's radius is one spacing.
    baked->spacing = line.surface.usual_radius * line.cloud.unit;
    return ss_cloud_finish(job, arena, &line.cloud, input, baked);
}

// Counts them, or writes them once there is room.
static size_t list_rigid_triangles(const assembly_line *line, const uint32_t *blocks,
                                   uint32_t *triangles) {
    const uint32_t *rows = line->cloud.sources;
    size_t count = 0;
    for (uint32_t site = 0; site < line->cloud.count; site++) {
        const ss_fan *fan = &line->surface.fans[site];
        const uint32_t block = blocks[rows[site]];
        for (unsigned k = 0; k < fan->count && block != SS_NONE; k++) {
            const uint32_t corners[] = {site, fan->ring[k], ss_after(fan, k)};
            if (!(fan->filled >> k & 1) || blocks[rows[corners[1]]] != block ||
                blocks[rows[corners[2]]] != block ||
                !ss_owns_triangle(line->surface.fans, site, corners[1], corners[2]))
                continue;
            for (size_t i = 0; i < 3 && triangles; i++)
                triangles[3 * count + i] = rows[corners[i]];
            count++;
        }
    }
    return count;
}

ss_status ss_triangulate_blocks(ss_job *job, ss_arena *arena, const ss_cloud_input *input,
                                const uint32_t *blocks, uint32_t **triangles, size_t *count) {
    SS_SCRATCH(kept);
    assembly_line line = {.input = input, .findings = &(ss_cloud_findings){0}, .kept = kept};
    SS_TRY(reconstruct_surface(job, &line));
    *count = list_rigid_triangles(&line, blocks, NULL);
    SS_ALLOC(arena, *triangles, 3 * *count);
    list_rigid_triangles(&line, blocks, *triangles);
    return SS_OK;
}
