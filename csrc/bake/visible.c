// Samples a trimmed copy of the surface, and moves the samples back to the whole one, so that the
// rest of the bake reads colours, paint and skin weights as it always does.
#include "bake/visible.h"

#include "bake/inverted_hulls.h"

enum { MAX_TRIMS = 4 };
static const double STEP = 0.7; // of a contour, in spacings
// How far the spacing may lie from the one that the trim was made for.
static const double FINEST = 0.7, COARSEST = 1.6;

static ss_status build_masks(ss_job *job, ss_arena *arena, const ss_source *source,
                             ss_alpha_mask *masks, bool *is_masked) {
    for (size_t m = 0; m < source->material_count; m++) {
        if (!source->materials[m].alpha.image.pixels) continue;
        SS_TRY(ss_alpha_mask_build(arena, &source->materials[m], &masks[m]));
        SS_TRY(ss_job_poll(job));
        *is_masked = true;
    }
    return SS_OK;
}

static double area_of(const ss_surface *surface) {
    double area = 0;
    for (size_t t = 0; t < surface->source->face_count; t++)
        if (surface->parts[t] != SS_NONE) area += ss_triangle_area(surface, 1, t);
    return area;
}

static void release_samples(ss_arena *arena, ss_arena *scratch, ss_samples *samples) {
    void *arrays[] = {samples->positions, samples->normals, samples->radii,
                      samples->triangles, samples->weights, samples->twins};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        ss_arena_release(arena, arrays[k]);
    ss_arena_free(scratch);
    *samples = (ss_samples){0};
}

static void move_to_parents(const ss_visible *visible, const ss_surface *whole,
                            ss_samples *samples) {
    const vec3s shift =
        v3_scale(v3_sub(visible->surface.low, whole->low), (float)(1 / samples->spacing));
    for (size_t i = 0; i < samples->count; i++) {
        const size_t triangle = samples->triangles[i];
        const vec2s at = samples->weights[i];
        const float shares[3] = {1 - at.x - at.y, at.x, at.y};
        vec2s weights = {0};
        for (size_t k = 0; k < 3; k++) {
            const size_t corner = ss_source_corner(&visible->surface, 3 * triangle + k);
            weights = glms_vec2_muladds(visible->trimmed.weights[corner], shares[k], weights);
        }
        samples->weights[i] = weights;
        samples->triangles[i] = visible->trimmed.parents[triangle];
        samples->positions[i] = v3_add(samples->positions[i], shift);
    }
}

static ss_status trim_for(ss_job *job, const ss_surface *surface, const ss_alpha_mask *masks,
                          double spacing, ss_visible *visible) {
    ss_arena_free(visible->arena);
    return ss_trim(job, visible->arena, surface, masks, STEP * spacing, &visible->trimmed);
}

// Trims more finely while nothing is left, as thin strands can pass between the steps.
static ss_status trim_to_something(ss_job *job, const ss_surface *surface, ss_alpha_mask *masks,
                                   double spacing, ss_visible *visible) {
    for (int tries = 0; tries < MAX_TRIMS; tries++) {
        SS_TRY(trim_for(job, surface, masks, ldexp(spacing, -tries), visible));
        if (visible->trimmed.source.face_count) return SS_OK;
    }
    visible->left_out.is_all_cut = true;
    for (size_t m = 0; m < surface->source->material_count; m++)
        masks[m] = (ss_alpha_mask){0};
    return trim_for(job, surface, masks, spacing, visible);
}

ss_status ss_sample_visible(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_surface *surface,
                            double spacing, double count, ss_visible *visible, ss_sampler *sampler,
                            ss_samples *samples) {
    SS_SCRATCH(for_masks);
    ss_left_out *left_out = &visible->left_out;
    ss_alpha_mask *masks;
    bool is_masked = false;
    SS_ALLOC(for_masks, masks, surface->source->material_count);
    SS_TRY(build_masks(job, for_masks, surface->source, masks, &is_masked));
    SS_TRY(ss_drop_inverted_hulls(job, surface, &left_out->hull_triangles));
    const bool is_trimmed = is_masked || left_out->hull_triangles;
    double guess = spacing > 0 || !is_trimmed ? spacing : sqrt(area_of(surface) / count);
    // The spacing that gives `count` depends on what is left, and the trim on the spacing.
    for (int tries = 1; is_trimmed && guess > 0; tries++) {
        SS_TRY(trim_to_something(job, surface, masks, guess, visible));
        left_out->cut_triangles = visible->trimmed.cut_count;
        if (!left_out->cut_triangles && !left_out->hull_triangles) break;
        SS_TRY(ss_surface_build(job, visible->arena, &visible->trimmed.source, &visible->surface));
        SS_TRY(ss_sample(job, arena, scratch, &visible->surface, spacing, count, samples, sampler));
        const double ratio = samples->spacing / guess;
        const bool is_settled = !left_out->cut_triangles || spacing > 0 || tries == MAX_TRIMS;
        if (is_settled || (ratio > FINEST && ratio < COARSEST)) {
            move_to_parents(visible, surface, samples);
            return SS_OK;
        }
        // Specks that outnumber `count` keep a disc each at any spacing, so that says too much.
        guess *= fmin(ratio, 2);
        release_samples(arena, scratch, samples);
    }
    ss_arena_free(visible->arena);
    return ss_sample(job, arena, scratch, surface, spacing, count, samples, sampler);
}
