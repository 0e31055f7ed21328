// The CPU's kernels, against their scalar twins and against plain loops.
#include "models.h"

#include "base/cpu.h"
#include "play/cpu.h"
#include "play/fill.h"

#include <string.h>

typedef enum { TURNED, STRETCHED, ONE_PULLED, TOGETHER, POSE_KINDS } pose_kind;

static ss_model baked_cloth(ss_job *job, ss_arena *arena, bool caged) {
    ss_bake_input input = painted_cloth(arena);
    input.count = 30000;
    if (!caged) input.softness = (ss_map){0};
    ss_baked *baked = test_alloc(arena, 1, sizeof *baked);
    CHECK_OK(ss_bake(job, arena, &input, baked));
    ss_model model = model_of(baked);
    CHECK((model.riding_count > 0) == caged);
    return model;
}

static ss_transform *random_pose(ss_arena *arena, const ss_model *model, pose_kind kind) {
    ss_transform *transforms = test_alloc(arena, model->block_count, sizeof *transforms);
    for (size_t b = 0; b < model->block_count; b++) {
        const bool apart = kind <= STRETCHED || (kind == ONE_PULLED && b == 7);
        const double angle = 0.4 + (apart ? 0.1 * test_random_float() : 0),
                     lift = apart ? 0.1 * test_random_float() : 0;
        const double scale = kind == STRETCHED ? 0.5 + test_random_float() : 1;
        transforms[b] = (ss_transform){{{cos(angle) * scale, -sin(angle), 0, 1},
                                        {sin(angle) * scale, cos(angle), 0, 2},
                                        {0, 0, kind == STRETCHED ? 0.7 : 1, lift},
                                        {0, 0, 0, 1}}};
    }
    return transforms;
}

typedef struct {
    ss_surfel_arrays rows;
    size_t count;
} frame;

static frame whole_frame(ss_job *job, ss_arena *arena, ss_player *player,
                         const ss_transform *transforms) {
    const ss_model *model = &player->plan->model;
    CHECK_OK(lay_out(job, player, transforms, NULL, SS_MAX_BUDGET));
    const size_t count = model->surfel_count + player->new_count;
    const frame whole = {room_for(arena, count), count};
    CHECK_OK(ss_player_write(job, player, SS_ALL_ROWS, &(ss_output){.discs = whole.rows}));
    return whole;
}

static bool same_bytes(const void *a, const void *b, size_t count) {
    return memcmp(a, b, count) == 0;
}

TEST(kernels_give_the_bytes_of_their_scalar_twins) {
    enum { PLAIN, CAGED, ELASTIC, BLENDS };
    for (int blend = PLAIN; blend < BLENDS; blend++) {
        ss_model model = baked_cloth(job, arena, blend == CAGED);
        if (blend == ELASTIC) model.elastic = &model;
        ss_player player;
        CHECK_OK(ss_player_open(job, &model, ss_cpu_backend, &player));
        CHECK((player.plan->elastic.gaps.count > 0) == (blend == ELASTIC));
        for (pose_kind kind = 0; kind < POSE_KINDS; kind++) {
            const ss_transform *transforms = random_pose(arena, &model, kind);
            ss_allow_simd(false);
            ss_set_threads(1);
            const frame plain = whole_frame(job, arena, &player, transforms);
            ss_allow_simd(true);
            ss_set_threads(3);
            const frame wide = whole_frame(job, arena, &player, transforms);
            CHECK(wide.count == plain.count &&
                  (wide.count > model.surfel_count) == (kind != TOGETHER));
            CHECK(
                same_bytes(wide.rows.positions, plain.rows.positions, wide.count * sizeof(vec3s)));
            CHECK(same_bytes(wide.rows.normals, plain.rows.normals, wide.count * sizeof(vec3s)));
            CHECK(same_bytes(wide.rows.radii, plain.rows.radii, wide.count * sizeof(float)));
            CHECK(same_bytes(wide.rows.colors, plain.rows.colors, wide.count * 3));
        }
        ss_player_close(&player);
    }
}

static uint32_t count_plainly(const ss_link *link, const vec4s *nodes) {
    ss_link_shape shape;
    vec3s edges[3];
    for (int k = 0; k < 3; k++) {
        const vec4s from = nodes[link->corners[k]], to = nodes[link->corners[(k + 1) % 3]];
        const float steps = (float)(link->rest >> SS_REST_BITS * k & ((1U << SS_REST_BITS) - 1));
        edges[k] = v3_sub(glms_vec3(to), glms_vec3(from));
        shape.lengths[k] = v3_length(edges[k]);
        shape.radii[k] = from.w;
        shape.growth[k] =
            shape.lengths[k] - (from.w + to.w) / 2 * (steps / SS_REST_STEPS + SS_SLACK);
    }
    shape.inradius = v3_length(v3_cross(edges[0], edges[1])) /
                     (shape.lengths[0] + shape.lengths[1] + shape.lengths[2]);
    uint32_t count = ss_fill_rings(&shape, NULL, NULL);
    for (int k = 0; k < 3; k++)
        if (link->rest >> (SS_OWNER_SHIFT + k) & 1) count += ss_fill_edge(&shape, k, NULL, NULL);
    return count;
}

TEST(kernels_skip_no_link_that_needs_new_surfels) {
    for (int caged = 0; caged < 2; caged++) {
        const ss_model model = baked_cloth(job, arena, caged);
        ss_player player;
        CHECK_OK(ss_player_open(job, &model, ss_cpu_backend, &player));
        const ss_cpu *cpu = player.state;
        for (int trial = 0; trial < 3 * POSE_KINDS; trial++) {
            const ss_transform *transforms = random_pose(arena, &model, trial % POSE_KINDS);
            // Following a frame into its own pose moves every node, with no tile left out.
            CHECK_OK(lay_out(job, &player, transforms, transforms, SS_MAX_BUDGET));
            size_t expected = 0;
            for (size_t link = 0; link < model.link_count; link++)
                expected += count_plainly(&player.plan->links[link], cpu->nodes[SS_MOVED]);
            // Rounding may tip a length that is just at a step.
            CHECK_NEAR(player.new_count, expected, 2);
        }
        ss_player_close(&player);
    }
}

TEST(kernels_leave_alone_the_gaps_whose_blocks_move_as_one) {
    const ss_model model = baked_cloth(job, arena, false);
    ss_player player;
    CHECK_OK(ss_player_open(job, &model, ss_cpu_backend, &player));
    const ss_tiles *tiles = &((const ss_cpu *)player.state)->tiles;
    for (pose_kind kind = 0; kind < POSE_KINDS; kind++) {
        CHECK_OK(lay_out(job, &player, random_pose(arena, &model, kind), NULL, SS_MAX_BUDGET));
        size_t still = 0, needed = 0;
        for (size_t tile = 0; tile < tiles->count; tile++)
            still += tiles->at[tile].still, needed += tiles->at[tile].needed;
        if (kind == TOGETHER) CHECK(still == tiles->count && needed == 0);
        if (kind == ONE_PULLED) CHECK(still > 0 && still < tiles->count);
        if (kind <= STRETCHED) CHECK(needed == tiles->count);
    }
    ss_player_close(&player);
}

static void count_seed(void *context, vec3s weights, float share) {
    (void)weights, (void)share;
    ++*(size_t *)context;
}

TEST(a_link_whose_area_overflowed_walks_no_ring) {
    const ss_link_shape shape = {{1e10F, 1e10F, 1e10F}, {1e12F, 1e12F, 1e12F}, {1, 1, 1}, INFINITY};
    size_t seeds = 0;
    CHECK(ss_fill_rings(&shape, count_seed, &seeds) > SS_MOST_PER_LINK);
    CHECK(seeds == 0);
}
