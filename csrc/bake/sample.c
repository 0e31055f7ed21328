// Chooses the spacing, and runs the steps of sampling in order.
#include "bake/sampler.h"

#include "base/parallel.h"

// Fixed-point coordinates have 30 bits, so that the exact tests fit their integers.
enum { COORDINATE_BITS = 30, FINEST_BITS = 20, MAX_CELLS = 1 << 20, MAX_TRIES = 24 };
static const double CLOSE_ENOUGH = 0.01;

static ss_status past_limit(ss_job *job, double spacing, double count) {
    return SS_FAIL(job, SS_PAST_LIMIT,
                   "about %.3g surfels, at a spacing of %.3g, are past the limit of %d million; "
                   "use a smaller count or a larger spacing",
                   count, spacing, SS_MAX_SURFELS / 1000000);
}

// The area that the three ray directions see, which is the count of hits at a spacing of one.
static double seen_area(const ss_surface *surface) {
    double area = 0;
    for (size_t t = 0; t < surface->source->face_count; t++)
        if (surface->parts[t] != SS_NONE)
            area += glms_vec3_norm_one(ss_area_vector(surface, t)) / 2;
    return area * surface->size * surface->size;
}

static void snap_vertices(void *context, size_t begin, size_t end) {
    const ss_grid *grid = context;
    const ss_surface *surface = grid->surface;
    const double steps = 1 << grid->bits, highest = (1 << COORDINATE_BITS) - 1;
    for (size_t v = begin; v < end; v++) {
        const vec3s vertex = surface->source->vertices[v];
        grid->vertices[v] = ss_to_grid(surface, grid->spacing, vertex);
        for (int axis = 0; axis < 3; axis++) {
            const double at = ((double)vertex.raw[axis] - surface->low.raw[axis]) / grid->spacing;
            // Vertices that no face uses may lie anywhere.
            const double fixed = (at + 0.5) * steps + 0.5;
            grid->fixed[v].raw[axis] = fixed > 1 && fixed < highest ? (int32_t)fixed : 1;
        }
    }
}

static ss_status lay_out(ss_job *job, ss_arena *scratch, const ss_surface *surface, double spacing,
                         ss_sampler *sampler) {
    const double cells = surface->size / spacing + 2;
    if (cells > MAX_CELLS)
        return SS_FAIL(job, SS_PAST_LIMIT,
                       "the mesh is %.3g spacings long, past the limit of %d; use a larger spacing "
                       "or a smaller count, or remove faces that lie far from the rest",
                       cells, MAX_CELLS);
    ss_arena_free(scratch);
    ss_samples *samples = sampler->samples;
    const int bits = (int)fmin(FINEST_BITS, COORDINATE_BITS - ceil(log2(cells)));
    *sampler = (ss_sampler){.grid = {surface, spacing, bits, NULL, NULL}, .samples = samples};
    SS_ALLOC(scratch, sampler->grid.fixed, surface->source->vertex_count);
    SS_ALLOC(scratch, sampler->grid.vertices, surface->source->vertex_count);
    SS_ALLOC(scratch, sampler->part_sampled, surface->part_count);
    ss_parallel_for(surface->source->vertex_count, 16384, snap_vertices, &sampler->grid);
    SS_TRY(ss_count_hits(job, scratch, sampler));
    SS_TRY(ss_count_edge_samples(scratch, sampler));
    samples->spacing = spacing;
    samples->count = samples->hit_count + samples->edge_count;
    for (size_t part = 0; part < surface->part_count; part++)
        samples->count += !sampler->part_sampled[part];
    return SS_OK;
}

// The count falls in steps as the spacing grows, most of all on flat, axis-parallel models.
static ss_status lay_out_count(ss_job *job, ss_arena *scratch, const ss_surface *surface,
                               double spacing, double count, ss_sampler *sampler) {
    double too_fine = 0, too_coarse = INFINITY, best = spacing, best_miss = INFINITY;
    for (int tries = 0; tries < MAX_TRIES && too_coarse > 1.0005 * too_fine; tries++) {
        SS_TRY(lay_out(job, scratch, surface, spacing, sampler));
        const double ratio = (double)sampler->samples->count / count, miss = fabs(ratio - 1);
        if (miss <= CLOSE_ENOUGH) return SS_OK;
        if (miss < 0.98 * best_miss) {
            best_miss = miss;
            best = spacing;
        }
        *(ratio > 1 ? &too_fine : &too_coarse) = spacing;
        spacing = fmin(spacing * sqrt(ratio), surface->size);
        if (spacing <= too_fine || spacing >= too_coarse) spacing = sqrt(too_fine * too_coarse);
        if (isinf(spacing)) break;
    }
    return lay_out(job, scratch, surface, best, sampler);
}

// Each gets one disc on its largest triangle, of about the part's area.
static ss_status place_missed_parts(ss_arena *scratch, ss_sampler *sampler) {
    const ss_surface *surface = sampler->grid.surface;
    ss_samples *samples = sampler->samples;
    size_t sample = samples->hit_count + samples->edge_count;
    if (sample == samples->count) return SS_OK;
    struct {
        float area, largest_area;
        uint32_t largest;
    } * parts;
    SS_ALLOC(scratch, parts, surface->part_count);
    for (uint32_t t = 0; t < surface->source->face_count; t++) {
        const uint32_t part = surface->parts[t];
        if (part == SS_NONE) continue;
        const float area = v3_length(ss_area_vector(surface, t)) / 2;
        parts[part].area += area;
        if (area < parts[part].largest_area) continue;
        parts[part].largest_area = area;
        parts[part].largest = t;
    }
    for (size_t part = 0; part < surface->part_count; part++) {
        if (sampler->part_sampled[part]) continue;
        ss_place_sample(sampler, sample, parts[part].largest, 1 / 3.F, 1 / 3.F);
        const double radius = sqrt(parts[part].area / GLM_PI) * surface->size / samples->spacing;
        samples->radii[sample++] = glm_clamp((float)radius, SS_OVERHANG, 1);
    }
    return SS_OK;
}

ss_status ss_sample(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_surface *surface,
                    double spacing, double count, ss_samples *samples, ss_sampler *sampler) {
    *samples = (ss_samples){0};
    const double area = seen_area(surface);
    if (area <= 0) return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no area to sample");
    // Any larger spacing gives the same one disc for each part.
    spacing = fmin(spacing, 4 * surface->size);
    const double guess = spacing > 0 ? spacing : sqrt(area / count);
    if (!(area / guess / guess <= SS_MAX_SURFELS))
        return past_limit(job, guess, area / guess / guess);
    *sampler = (ss_sampler){.samples = samples};
    SS_TRY(spacing > 0 ? lay_out(job, scratch, surface, spacing, sampler)
                       : lay_out_count(job, scratch, surface, guess, count, sampler));
    if (samples->count > SS_MAX_SURFELS)
        return past_limit(job, samples->spacing, (double)samples->count);

    SS_TRY(ss_find_strands(scratch, sampler));
    const size_t room = samples->count + sampler->candidate_count;
    SS_ALLOC(arena, samples->positions, room);
    SS_ALLOC(arena, samples->normals, room);
    SS_ALLOC(arena, samples->radii, room);
    SS_ALLOC(arena, samples->triangles, room);
    SS_ALLOC(arena, samples->weights, room);
    SS_ALLOC(arena, samples->twins, samples->edge_count);
    SS_TRY(ss_place_hits(job, sampler));
    SS_TRY(ss_place_edge_samples(scratch, sampler));
    SS_TRY(place_missed_parts(scratch, sampler));
    SS_TRY(ss_place_strands(scratch, sampler));
    return ss_shrink_near_edges(job, scratch, sampler);
}
