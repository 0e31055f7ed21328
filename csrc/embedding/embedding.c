// Checks the input, and runs the steps in order.
#include "embedding/embedding.h"

#include "base/sort.h"

// The least weight that two surfels share if they move alike.
static const float ALIKE = 0.6F;

ss_status ss_check_embedding_model(ss_job *job, const ss_model *model) {
    const size_t count = model->surfel_count, soft = model->soft_count;
    if (!count || count > INT32_MAX || soft > count || !(model->spacing > 1e-30) ||
        !ss_all_below(model->links, 3 * model->link_count, count) ||
        !ss_all_below(model->block + soft, count - soft, model->block_count) ||
        !ss_all_below(model->weight_blocks, SS_INFLUENCES * soft, model->block_count))
        return SS_FAIL(job, SS_BAD_INPUT, "the model is damaged: an index is out of range");
    return SS_OK;
}

static float weight_of(const ss_model *model, uint32_t surfel, uint32_t block) {
    if (surfel >= model->soft_count) return (float)(model->block[surfel] == block);
    float sum = 0;
    for (size_t k = SS_INFLUENCES * (size_t)surfel; k < SS_INFLUENCES * (surfel + (size_t)1); k++)
        sum += model->weight_blocks[k] == block ? model->weights[k] : 0;
    return sum;
}

bool ss_move_alike(const ss_model *model, uint32_t a, uint32_t b) {
    if (a == SS_NONE || b == SS_NONE) return true;
    if (a >= model->soft_count) return weight_of(model, b, model->block[a]) > ALIKE;
    float shared = 0;
    for (size_t k = SS_INFLUENCES * (size_t)a; k < SS_INFLUENCES * (a + (size_t)1); k++)
        shared += glm_min(model->weights[k], weight_of(model, b, model->weight_blocks[k]));
    return shared > ALIKE;
}

static ss_status weld(ss_arena *arena, ss_embedder *task) {
    SS_SCRATCH(scratch);
    const ss_embedded_source *source = task->source;
    ss_keyed *places;
    SS_ALLOC(scratch, places, source->vertex_count);
    SS_ALLOC(arena, task->welded, source->vertex_count);
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        places[v].value = v;
        for (int axis = 0; axis < 3; axis++)
            places[v].key = (places[v].key ^ ss_float_bits(source->vertices[v].raw[axis] + 0.F)) *
                            0x9E3779B97F4A7C15U;
    }
    SS_TRY(ss_sort_keyed(places, source->vertex_count));
    for (size_t k = 0, first = 0; k < source->vertex_count; k++) {
        if (!glms_vec3_eqv(source->vertices[places[k].value],
                           source->vertices[places[first].value]))
            first = k;
        task->welded[places[k].value] = places[first].value;
    }
    return SS_OK;
}

ss_status ss_embed_mesh(ss_job *job, ss_arena *arena, const ss_model *model,
                        const ss_embedded_source *source, ss_embedding *out) {
    SS_SCRATCH(scratch);
    ss_embedder task = {.model = model, .source = source, .out = out};
    bool *is_plain;
    *out = (ss_embedding){0};
    if (source->face_count > INT32_MAX / 4 || source->vertex_count > INT32_MAX / 2 ||
        !ss_all_below(source->faces, 3 * source->face_count, source->vertex_count) ||
        !ss_all_below(source->surfel_faces, model->surfel_count, source->face_count))
        return SS_FAIL(job, SS_BAD_INPUT, "the model's mesh is damaged: an index is out of range");
    SS_TRY(ss_check_embedding_model(job, model));
    SS_ALLOC(scratch, is_plain, model->surfel_count);
    SS_ALLOC(scratch, task.is_loose, model->surfel_count);
    memset(task.is_loose, true, model->soft_count);
    memset(is_plain + model->soft_count, true, model->surfel_count - model->soft_count);
    for (size_t corner = 0; corner < 3 * model->link_count; corner++)
        is_plain[model->links[corner]] = task.is_loose[model->links[corner]] = false;
    SS_TRY(ss_kdtree_of(scratch, model->positions, is_plain, model->surfel_count, &task.nodes));
    SS_TRY(ss_job_poll(job));
    SS_TRY(ss_kdtree_of(scratch, model->positions, NULL, model->surfel_count, &task.surfels));
    SS_TRY(weld(scratch, &task));
    SS_TRY(ss_tessellate(job, arena, scratch, &task));
    return ss_seed_points(job, arena, &task);
}
