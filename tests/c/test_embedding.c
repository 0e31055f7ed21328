#include "models.h"

#include "cloud/bake.h"
#include "embedding/embedding.h"

typedef struct {
    ss_model model;
    ss_embedded_source source;
    uint32_t *surfel_faces;
} cloth;

static cloth baked_cloth(ss_job *job, ss_arena *arena) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 3000;
    ss_baked baked;
    CHECK_OK(ss_bake(job, arena, &input, &baked));
    const ss_embedded_source source = {4, 2, input.source.vertices, input.source.faces,
                                       baked.sources};
    return (cloth){model_of(&baked), source, baked.sources};
}

// Moves the whole model up by 1, and gives the furthest that a point is from where it should be.
static ss_status lift(ss_job *job, ss_arena *arena, const cloth *own, float *miss) {
    const ss_model *model = &own->model;
    ss_embedding made;
    ss_stencil *stencils;
    SS_TRY(ss_embed_mesh(job, arena, model, &own->source, &made));
    for (size_t corner = 0; corner < 3 * made.piece_count; corner++)
        CHECK(made.pieces[corner] < made.point_count && made.origins[corner / 3] < 2);
    const size_t count = made.point_count;
    SS_TRY(ss_make_stencils(job, arena, model, made.points, made.seeds, count, &stencils));

    const vec3s up = {{0, 1, 0}};
    vec3s *soft, *positions;
    ss_transform *transforms;
    SS_ALLOC(arena, soft, model->soft_count);
    SS_ALLOC(arena, positions, 4 * count);
    SS_ALLOC(arena, transforms, model->block_count);
    for (size_t i = 0; i < model->soft_count; i++)
        soft[i] = v3_add(model->positions[i], up);
    for (size_t block = 0; block < model->block_count; block++)
        transforms[block] =
            (ss_transform){{{1, 0, 0, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    const ss_stencil_pose pose = {soft, transforms, positions, positions + count};
    SS_TRY(ss_apply_stencils(job, model, stencils, count, &pose));
    *miss = 0;
    for (size_t i = 0; i < count; i++)
        *miss = fmaxf(*miss, v3_distance(positions[i], v3_add(made.points[i], up)));
    return SS_OK;
}

TEST(an_embedded_mesh_moves_with_its_model_whichever_allocation_fails) {
    const cloth own = baked_cloth(job, arena);
    float miss = 1;
    CHECK_EACH_ALLOCATION(20, lift(job, arena, &own, &miss));
    CHECK(miss < 1e-5);
}

TEST(an_embedding_takes_any_vertices_and_refuses_bad_indices) {
    cloth own = baked_cloth(job, arena);
    const float odd[] = {0, 1e-30F, -7, 1e6F, 3e38F};
    vec3s vertices[4];
    float miss;
    for (int round = 0; round < 4; round++) {
        for (int k = 0; k < 12; k++)
            vertices[k / 3].raw[k % 3] = odd[test_random() % (2 + round)];
        own.source.vertices = vertices;
        const ss_status status = lift(job, arena, &own, &miss);
        CHECK(status == SS_OK || status == SS_PAST_LIMIT);
    }
    own.surfel_faces[5] = 2;
    CHECK(lift(job, arena, &own, &miss) == SS_BAD_INPUT);
}

TEST(an_embedding_of_a_clouds_blocks_is_in_range) {
    const ss_model model = baked_cloth(job, arena).model;
    const ss_cloud_input cloud = {
        .count = model.surfel_count, .positions = model.positions, .normals = model.normals};
    uint32_t *triangles = NULL;
    size_t count = 0;
    CHECK_EACH_ALLOCATION(
        3, ss_triangulate_blocks(job, arena, &cloud, model.block, &triangles, &count));
    CHECK(count > model.surfel_count - model.soft_count);
    for (size_t corner = 0; corner < 3 * count; corner++)
        CHECK(triangles[corner] < model.surfel_count);
}
