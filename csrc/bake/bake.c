// Runs the steps of a mesh's bake in order.
#include "bake/bake.h"

#include "bake/visible.h"
#include "base/cpu.h"
#include "base/parallel.h"

typedef struct {
    ss_source source;
    ss_surface surface;
    ss_visible visible;
    ss_samples samples;
    ss_sampler sampler;
    ss_rgb *colors;
    ss_hardness hardness;
    ss_transfer transfer;
    ss_baked *baked;
} assembly_line;

static bool is_given(const ss_map *map) {
    return map->image.pixels || map->vertex_colors || map->vertex_labels;
}

// The source's own skin, or NULL. A damaged table gives NULL too; the transfer then refuses it.
static const ss_weight_table *own_skin(const ss_bake_input *input) {
    const ss_weighted_surface *weighted = &input->weighted;
    const bool is_own = weighted->block_count && !weighted->vertices &&
                        weighted->table.point_count == input->source.vertex_count;
    return is_own && ss_weight_table_is_sound(&weighted->table, weighted->block_count)
               ? &weighted->table
               : NULL;
}

static ss_status check_materials(ss_job *job, const ss_source *source) {
    for (size_t m = 0; m < source->material_count && !source->uvs.rows; m++) {
        const ss_material *material = &source->materials[m];
        if (material->texture.image.pixels || material->emission_texture.image.pixels ||
            material->alpha.image.pixels)
            return SS_FAIL(job, SS_BAD_INPUT, "the mesh has no UVs, so it cannot take a texture");
    }
    for (size_t t = 0; t < source->face_count && source->material_count; t++)
        if (ss_material_index(source, t) >= source->material_count)
            return SS_FAIL(job, SS_BAD_INPUT, "face_materials holds an index that is out of range");
    return SS_OK;
}

static ss_status sample(ss_job *job, ss_arena *arena, ss_arena *scratch, const ss_bake_input *input,
                        assembly_line *line) {
    if (!input->source.uvs.rows && (input->hardness.image.pixels || input->softness.image.pixels))
        return SS_FAIL(
            job, SS_BAD_INPUT,
            "the mesh has no UVs, so an image cannot be laid on it; unwrap it, or give the "
            "map as one colour or label for each vertex");
    SS_TRY(check_materials(job, &input->source));
    SS_TRY(ss_job_enter(job, "sampling", 0));
    line->source = input->source;
    line->source.skin = own_skin(input);
    SS_TRY(ss_surface_build(job, arena, &line->source, &line->surface));
    SS_TRY(ss_sample_visible(job, arena, scratch, &line->surface, input->spacing, input->count,
                             &line->visible, &line->sampler, &line->samples));
    line->baked->left_out = line->visible.left_out;
    line->baked->spacing = line->samples.spacing;
    line->baked->count = line->samples.count;
    SS_TRY(ss_job_enter(job, "colours", 0.05));
    SS_ALLOC(arena, line->colors, line->samples.count);
    SS_TRY(ss_sample_colors(job, &line->surface, &line->samples, line->colors));
    if (!is_given(&input->hardness)) return SS_OK;
    line->hardness = (ss_hardness){&line->surface, ss_graph_of_samples(&line->samples),
                                   &input->hardness, NULL, NULL};
    return ss_read_hardness(job, arena, &line->hardness);
}

// From spacings to the source's units, in place.
SS_ALSO_AVX2 static void leave_grid(void *context, size_t begin, size_t end) {
    const assembly_line *line = context;
    const ss_surface surface = line->surface;
    const ss_baked *baked = line->baked;
    const double spacing = baked->spacing;
    vec3s *positions = baked->positions;
    float *radii = baked->radii;
    for (size_t i = begin; i < end; i++)
        positions[i] = ss_from_grid(&surface, spacing, positions[i]);
    for (size_t i = begin; i < end; i++)
        radii[i] = (float)(radii[i] * spacing);
}

SS_ALSO_AVX2 static void hand_over_samples(void *context, size_t begin, size_t end) {
    const assembly_line *line = context;
    leave_grid(context, begin, end);
    const ss_hardness hardness = line->hardness;
    int32_t *labels = line->baked->labels;
    for (size_t i = begin; i < end && labels; i++)
        labels[i] = ss_label_at(&hardness, i);
}

static void gather_surfels(void *context, size_t begin, size_t end) {
    const assembly_line *line = context;
    const ss_baked *baked = line->baked;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = baked->structure.sample_of[surfel];
        baked->normals[surfel] = line->samples.normals[sample];
        baked->radii[surfel] = line->samples.radii[sample];
        baked->colors[surfel] = line->colors[sample];
        baked->labels[surfel] = baked->blocks.labels[sample];
        baked->sources[surfel] = line->samples.triangles[sample];
    }
    leave_grid(context, begin, end);
}

static ss_status finish(ss_job *job, ss_arena *arena, assembly_line *line) {
    ss_baked *baked = line->baked;
    baked->positions = baked->structure.positions;
    SS_ALLOC(arena, baked->normals, baked->count);
    SS_ALLOC(arena, baked->radii, baked->count);
    SS_ALLOC(arena, baked->colors, baked->count);
    SS_ALLOC(arena, baked->labels, baked->count);
    SS_ALLOC(arena, baked->sources, baked->count);
    SS_TRY(ss_parallel_job(job, baked->count, 16384, gather_surfels, line));
    for (size_t b = 0; b < baked->blocks.count; b++)
        baked->structure.centers[b] =
            ss_from_grid(&line->surface, baked->spacing, baked->structure.centers[b]);
    for (size_t f = 0; f < baked->features.count; f++)
        baked->features.positions[f] =
            ss_from_grid(&line->surface, baked->spacing, baked->features.positions[f]);
    // These pointed into this call.
    baked->structure.surface = NULL;
    baked->structure.samples = NULL;
    return ss_job_enter(job, "done", 1);
}

static ss_status bind_surfels(ss_job *job, ss_arena *arena, ss_arena *scratch,
                              const ss_bake_input *input, const assembly_line *line) {
    ss_baked *baked = line->baked;
    SS_TRY(ss_job_enter(job, "links", 0.3));
    SS_TRY(ss_find_links(job, arena, scratch, &baked->structure));
    SS_TRY(ss_find_chords(job, arena, &baked->structure));
    ss_arena_free(scratch);
    if (!baked->blocks.count) return SS_OK;
    SS_TRY(ss_job_enter(job, "weights", 0.4));
    if (input->weighted.block_count)
        return ss_weights_from_transfer(job, arena, scratch, &input->weighted, &line->transfer,
                                        NULL, 0, &baked->structure);
    SS_TRY(ss_find_weights(job, arena, scratch, NULL, 0, &baked->structure));
    ss_arena_free(scratch);
    SS_TRY(ss_job_enter(job, "cage", 0.9));
    return ss_bind_cage(job, arena, scratch, &baked->features, &baked->structure);
}

ss_status ss_bake(ss_job *job, ss_arena *arena, const ss_bake_input *input, ss_baked *baked) {
    *baked = (ss_baked){0};
    SS_SCRATCH(scratch);
    SS_SCRATCH(trimmed);
    assembly_line line = {.visible.arena = trimmed, .baked = baked};
    const ss_surface *surface = &line.surface;
    const ss_samples *samples = &line.samples;
    SS_TRY(sample(job, arena, scratch, input, &line));
    SS_TRY(ss_job_enter(job, "blocks", 0.1));
    SS_TRY(ss_join_samples(job, arena, &line.sampler));
    ss_arena_free(trimmed);
    ss_arena_free(scratch);
    const bool transfers = input->weighted.block_count, painted = is_given(&input->hardness);
    if (transfers) {
        SS_TRY(
            ss_transfer_to_samples(job, arena, &input->weighted, surface, samples, &line.transfer));
        SS_TRY(
            ss_blocks_from_transfer(job, arena, &input->weighted, &line.transfer, &baked->blocks));
    } else if (painted) {
        if (line.hardness.paint) SS_TRY(ss_classify_paint(job, &line.hardness));
        SS_TRY(ss_find_blocks(job, arena, &line.hardness, input->most_blocks, &baked->blocks));
        ss_arena_release(arena, line.hardness.paint);
        ss_arena_release(arena, line.hardness.given);
    } else {
        SS_TRY(ss_leave_soft(arena, samples->count, &baked->blocks));
    }
    SS_TRY(ss_job_enter(job, "feature points", 0.25));
    SS_TRY(ss_find_features(job, arena, surface, samples, painted ? &baked->blocks : NULL,
                            &input->softness, &baked->features));
    baked->structure = (ss_structure){
        .surface = surface, .samples = samples, .count = samples->count, .blocks = &baked->blocks};
    SS_TRY(ss_order_surfels(job, arena, scratch, &baked->structure));
    ss_arena_free(scratch);
    if (input->with_weights) SS_TRY(bind_surfels(job, arena, scratch, input, &line));
    return finish(job, arena, &line);
}

ss_status ss_bake_surface(ss_job *job, ss_arena *arena, const ss_bake_input *input, ss_baked *baked,
                          ss_surface *surface) {
    *baked = (ss_baked){0};
    SS_SCRATCH(scratch);
    SS_SCRATCH(trimmed);
    assembly_line line = {.visible.arena = trimmed, .baked = baked};
    SS_TRY(sample(job, arena, scratch, input, &line));
    *surface = line.surface;
    surface->source = &input->source;
    baked->positions = line.samples.positions;
    baked->normals = line.samples.normals;
    baked->radii = line.samples.radii;
    baked->colors = line.colors;
    if (line.hardness.map) SS_ALLOC(arena, baked->labels, baked->count);
    return ss_parallel_job(job, baked->count, 16384, hand_over_samples, &line);
}

ss_status ss_bake_samples(ss_job *job, ss_arena *arena, const ss_bake_input *input,
                          ss_baked *baked) {
    return ss_bake_surface(job, arena, input, baked, &(ss_surface){0});
}
