#include "bake/bake.h"

#include "base/parallel.h"

typedef struct {
    ss_surface surface;
    ss_samples samples;
    ss_rgb *colors;
    ss_baked *baked;
} assembly_line;

static bool is_given(const ss_map *map) {
    return map->image.pixels || map->vertex_colors || map->vertex_labels;
}

static void gather_surfels(void *context, size_t begin, size_t end) {
    const assembly_line *line = context;
    const ss_baked *baked = line->baked;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = baked->rig.sample_of[surfel];
        baked->positions[surfel] =
            ss_from_grid(&line->surface, baked->spacing, baked->positions[surfel]);
        baked->normals[surfel] = line->samples.normals[sample];
        baked->radii[surfel] = (float)(line->samples.radii[sample] * baked->spacing);
        baked->colors[surfel] = line->colors[sample];
        baked->labels[surfel] = baked->blocks.labels[sample];
    }
}

static ss_status finish(ss_job *job, ss_arena *arena, assembly_line *line) {
    ss_baked *baked = line->baked;
    baked->positions = baked->rig.positions;
    SS_ALLOC(arena, baked->normals, baked->count);
    SS_ALLOC(arena, baked->radii, baked->count);
    SS_ALLOC(arena, baked->colors, baked->count);
    SS_ALLOC(arena, baked->labels, baked->count);
    SS_TRY(ss_parallel_job(job, baked->count, 16384, gather_surfels, line));
    for (size_t b = 0; b < baked->blocks.count; b++)
        baked->rig.centers[b] = ss_from_grid(&line->surface, baked->spacing, baked->rig.centers[b]);
    for (size_t f = 0; f < baked->features.count; f++)
        baked->features.positions[f] =
            ss_from_grid(&line->surface, baked->spacing, baked->features.positions[f]);
    // These pointed into this call.
    baked->rig.surface = NULL;
    baked->rig.samples = NULL;
    return ss_job_enter(job, "done", 1);
}

static ss_status rig_surfels(ss_job *job, ss_arena *arena, ss_arena *scratch, ss_baked *baked) {
    SS_TRY(ss_job_enter(job, "links", 0.35));
    SS_TRY(ss_find_links(job, arena, scratch, &baked->rig));
    SS_TRY(ss_find_chords(job, arena, &baked->rig));
    ss_arena_free(scratch);
    SS_TRY(ss_job_enter(job, "weights", 0.5));
    SS_TRY(ss_find_weights(job, arena, scratch, &baked->rig));
    ss_arena_free(scratch);
    SS_TRY(ss_job_enter(job, "cage", 0.9));
    return ss_bind_cage(job, arena, scratch, &baked->features, &baked->rig);
}

static ss_status run_line(ss_job *job, ss_arena *arena, ss_arena *scratch,
                          const ss_bake_input *input, assembly_line *line) {
    ss_baked *baked = line->baked;
    const ss_surface *surface = &line->surface;
    const ss_samples *samples = &line->samples;
    if (!input->source.uvs.rows && (input->hardness.image.pixels || input->softness.image.pixels))
        return SS_FAIL(
            job, SS_BAD_INPUT,
            "the mesh has no UVs, so an image cannot be laid on it; unwrap it, or give the "
            "map as one colour or label for each vertex");
    SS_TRY(ss_job_enter(job, "sampling", 0));
    SS_TRY(ss_surface_build(job, arena, &input->source, &line->surface));
    SS_TRY(ss_sample(job, arena, surface, input->spacing, input->count, &line->samples));
    baked->spacing = samples->spacing;
    baked->count = samples->count;
    SS_TRY(ss_job_enter(job, "colours", 0.15));
    SS_ALLOC(arena, line->colors, samples->count);
    SS_TRY(ss_sample_colors(job, surface, samples, line->colors));

    SS_TRY(ss_job_enter(job, "blocks", 0.2));
    const bool painted = is_given(&input->hardness);
    if (painted) {
        SS_TRY(ss_find_blocks(job, arena, surface, samples, &input->hardness, input->most_blocks,
                              &baked->blocks));
    } else {
        SS_ALLOC(arena, baked->blocks.labels, samples->count);
        SS_ALLOC(arena, baked->blocks.blocks, 0);
        SS_ALLOC(arena, baked->blocks.ids, 0);
        for (size_t i = 0; i < samples->count; i++)
            baked->blocks.labels[i] = SS_SOFT;
    }
    SS_TRY(ss_job_enter(job, "feature points", 0.3));
    SS_TRY(ss_find_features(job, arena, surface, samples, painted ? &baked->blocks : NULL,
                            &input->softness, &baked->features));
    baked->rig = (ss_rig){.surface = surface, .samples = samples, .blocks = &baked->blocks};
    SS_TRY(ss_order_surfels(arena, scratch, &baked->rig));
    if (painted && input->rigged) SS_TRY(rig_surfels(job, arena, scratch, baked));
    return finish(job, arena, line);
}

ss_status ss_bake(ss_job *job, ss_arena *arena, const ss_bake_input *input, ss_baked *baked) {
    *baked = (ss_baked){0};
    ss_arena scratch = {0};
    const ss_status status =
        run_line(job, arena, &scratch, input, &(assembly_line){.baked = baked});
    ss_arena_free(&scratch);
    return status;
}
