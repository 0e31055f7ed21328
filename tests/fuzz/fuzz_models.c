// The entry points that take a model. An input is a list of edits to the arrays of a sound one, so
// the empty input is the seed. Any status is right: the sanitizers and libFuzzer's limits judge.
#include "fuzz.h"
#include "gaussian_models.h"

#include "detail/level.h"
#include "play/clip.h"
#include "play/cpu.h"
#include "spring/spring.h"

enum { BUDGET = 300 };

static void offer_model(fuzz_editable *arrays, ss_model *model, fuzz_input *input, bool linked) {
    const size_t count = model->surfel_count, soft = model->soft_count;
    model->spacing = ldexp(model->spacing, (int8_t)fuzz_take(input, 1));
    model->cage_rounds += (int8_t)fuzz_take(input, 1) % 3;
    FUZZ_OFFER(arrays, model->positions, count);
    FUZZ_OFFER(arrays, model->normals, count);
    FUZZ_OFFER(arrays, model->radii, count);
    FUZZ_OFFER(arrays, model->block, count);
    FUZZ_OFFER(arrays, model->centers, model->block_count);
    FUZZ_OFFER(arrays, model->weights, SS_WEIGHTS * soft);
    FUZZ_OFFER(arrays, model->weight_blocks, SS_WEIGHTS * soft);
    FUZZ_OFFER(arrays, model->neighbors, 2 * model->neighbor_count);
    if (!linked) return;
    FUZZ_OFFER(arrays, model->chords, 4 * soft);
    FUZZ_OFFER(arrays, model->links, 3 * model->link_count);
    FUZZ_OFFER(arrays, model->feature_positions, model->feature_count);
    FUZZ_OFFER(arrays, model->feature_block, model->feature_count);
    FUZZ_OFFER(arrays, model->cage_faces, 4 * model->cage_face_count);
    FUZZ_OFFER(arrays, model->cage_corners, 3 * model->riding_count);
    FUZZ_OFFER(arrays, model->cage_weights, 3 * model->riding_count);
}

static ss_model cloth(ss_job *job, ss_arena *kept) {
    static ss_baked baked;
    if (!baked.count) {
        ss_bake_input input = painted_cloth(kept);
        // Two blocks by three, since a small model is tried more often.
        static const vec2s uvs[] = {{{0, 0}}, {{1 / 3.0F, 0}}, {{1 / 3.0F, 0.5F}}, {{0, 0.5F}}};
        input.source.uvs.rows = uvs, input.count = 250;
        CHECK_OK(ss_bake(job, kept, &input, &baked));
        CHECK(baked.structure.cage.count);
    }
    return model_of(&baked);
}

// Of at most 64 blocks. Its numbers are edited too, but stay finite, as the bindings see to.
static const ss_transform *parting(ss_arena *arena, fuzz_input *input) {
    const double move = ldexp(0.05, (int8_t)fuzz_take(input, 1));
    const double stretch = ldexp(1, (int8_t)fuzz_take(input, 1) / 4);
    ss_transform *pose = test_alloc(arena, 64, sizeof *pose);
    for (int b = 0; b < 64; b++)
        pose[b] = (ss_transform){{{b % 2 ? stretch : 1, 0.1 * (b % 3), 0, move * (b % 4)},
                                  {0, 1, 0, 0},
                                  {0, 0, 1, 0},
                                  {0, 0, 0, 1}}};
    return pose;
}

static void pose_model(ss_job *job, fuzz_editable *arrays, ss_model *model, fuzz_input *input) {
    const ss_transform *pose = parting(arrays->arena, input);
    offer_model(arrays, model, input, true);
    fuzz_edit(arrays, input);
    ss_player player;
    if (ss_player_open(job, model, ss_cpu_backend, &player) == SS_OK &&
        lay_out(job, &player, pose, NULL, BUDGET) == SS_OK) {
        CHECK(player.new_count <= BUDGET);
        const ss_surfel_arrays out =
            room_for(arrays->arena, model->surfel_count + player.new_count);
        (void)ss_player_write(job, &player, SS_ALL_ROWS, &(ss_output){.discs = out});
    }
    ss_player_close(&player);
}

void fuzz_player(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    ss_model model = cloth(job, kept);
    pose_model(job, &(fuzz_editable){.arena = arena}, &model, input);
}

void fuzz_carrier(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    static const vec3s points[] = {{{0, 0, 0}}, {{2, 0, 1}}, {{2, 2, 1.5F}}, {{0, 2, 0.5F}}};
    static const uint32_t starts[] = {0, 1, 2, 3, 5}, blocks[] = {0, 0, 0, 1, 2};
    static const uint32_t face_starts[] = {0, 3, 6}, corners[] = {0, 1, 2, 0, 2, 3};
    static const float weights[] = {1, 1, 1, 0.75F, 0.25F};
    const uint32_t kind = fuzz_take(input, 1);
    ss_model model = cloth(job, kept);
    uint32_t *bound = test_alloc(arena, 3 * model.riding_count, sizeof *bound);
    for (size_t i = 0; i < 3 * model.riding_count; i++)
        bound[i] = model.cage_corners[i] % 4;
    model.cage_corners = bound, model.cage_rounds = 2;
    model.carrier = (ss_carrier){points,
                                 {4, 5, starts, blocks, weights},
                                 {4, 2, face_starts, corners},
                                 kind & 1 ? SS_LOOP : SS_CATMULL_CLARK,
                                 kind & 2};
    fuzz_editable arrays = {.arena = arena};
    FUZZ_OFFER(&arrays, model.carrier.points, 4);
    FUZZ_OFFER(&arrays, model.carrier.table.starts, 5);
    FUZZ_OFFER(&arrays, model.carrier.table.blocks, 5);
    FUZZ_OFFER(&arrays, model.carrier.table.weights, 5);
    // The last start is the length of `corners`, which only the bindings can check.
    FUZZ_OFFER(&arrays, model.carrier.faces.starts, 3), arrays.sizes[arrays.count - 1]--;
    FUZZ_OFFER(&arrays, model.carrier.faces.corners, 6);
    pose_model(job, &arrays, &model, input);
}

void fuzz_gaussians(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    static ss_gaussian_model sound;
    if (!sound.scales) {
        const ss_gaussian_input sheet = gaussian_sheet(kept, 10);
        sound = baked_gaussians(job, kept, &sheet);
    }
    ss_gaussian_model model = sound;
    const size_t count = model.discs.surfel_count, nodes = model.discs.soft_count + model.rim_count;
    const ss_transform *pose = parting(arena, input);
    fuzz_editable arrays = {.arena = arena};
    offer_model(&arrays, &model.discs, input, false);
    FUZZ_OFFER(&arrays, model.scales, count);
    FUZZ_OFFER(&arrays, model.rotations, 4 * count);
    FUZZ_OFFER(&arrays, model.opacity, count);
    FUZZ_OFFER(&arrays, model.rims, model.rim_count);
    FUZZ_OFFER(&arrays, model.rim_blocks, 4 * model.rim_count);
    FUZZ_OFFER(&arrays, model.levels, 4 * nodes);
    FUZZ_OFFER(&arrays, model.slopes, 4 * nodes);
    fuzz_edit(&arrays, input);
    ss_player player;
    ss_output out;
    if (ss_player_open_gaussians(job, &model, ss_cpu_gaussian_backend, &player) == SS_OK &&
        pose_whole(job, arena, &player,
                   (ss_frame_request){.pose.transforms = pose, .budget = BUDGET}, &out) == SS_OK)
        CHECK(player.new_count <= BUDGET);
    ss_player_close(&player);
}

void fuzz_springs(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    ss_model model = cloth(job, kept);
    const double wind[6] = {1, 0, 0, 1, 0, 0}, spheres[8] = {1, 1, 0, 1, 1, 1, 0, 1};
    const size_t soft = model.soft_count;
    fuzz_editable arrays = {.arena = arena};
    offer_model(&arrays, &model, input, false);
    fuzz_edit(&arrays, input);
    const ss_spring_input system = {model.surfel_count - soft,
                                    model.positions[soft].raw,
                                    model.normals[soft].raw,
                                    model.radii + soft,
                                    (const int32_t *)model.block + soft,
                                    model.block_count,
                                    model.centers->raw,
                                    model.neighbor_count,
                                    (const int32_t *)model.neighbors,
                                    .stiffness = 100,
                                    .shear = 5,
                                    .gusts = 0.4,
                                    .friction = 0.5,
                                    .bending = -1,
                                    .gravity = {0, -9.81, 0}};
    ss_springs *springs;
    if (ss_springs_build(job, arena, &system, &springs) != SS_OK) return;
    double *state =
        test_alloc(arena, model.block_count + 1, SS_SPRING_STATE_COLUMNS * sizeof *state);
    ss_springs_start(springs, NULL, state);
    (void)ss_springs_advance(job, springs, &(ss_spring_controls){1, NULL, NULL, wind, 1, spheres},
                             state);
    ss_springs_transforms(springs, state, state, 0.5,
                          test_alloc(arena, model.block_count, 16 * sizeof(float)));
}

void fuzz_levels(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    ss_model model = cloth(job, kept);
    fuzz_editable arrays = {.arena = arena};
    offer_model(&arrays, &model, input, true);
    fuzz_edit(&arrays, input);
    const ss_level fine = {model.surfel_count,
                           model.soft_count,
                           model.riding_count,
                           model.link_count,
                           model.spacing,
                           (vec3s *)model.positions,
                           (vec3s *)model.normals,
                           (float *)model.radii,
                           (float *)model.weights,
                           (float *)model.cage_weights,
                           (uint8_t *)model.colors,
                           (uint32_t *)model.block,
                           (uint32_t *)model.weight_blocks,
                           .links = (uint32_t *)model.links,
                           .cage_corners = (uint32_t *)model.cage_corners};
    ss_level coarse;
    if (ss_coarsen(job, arena, &fine, &coarse) == SS_OK)
        (void)ss_coarsen(job, arena, &coarse, &(ss_level){0});
}

void fuzz_clip(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const ss_affine same = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, bases[] = {same, same};
    const ss_joint_pose still = {{0}, {0, 0, 0, 1}, {1, 1, 1}}, defaults[] = {still, still};
    const ss_channel channels[] = {{0, SS_ROTATION, SS_CUBIC, 2, 0, 0},
                                   {1, SS_ROTATION, SS_LINEAR, 3, 0, 0},
                                   {1, SS_SCALE, SS_STEP, 3, 0, 15}};
    const int32_t parents[] = {-1, 0};
    const float times[] = {0, 1, 2}, values[24] = {0, 0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1};
    ss_clip clip = {2, 3, 3, 24, parents, bases, defaults, bases, channels, times, values};
    const double seconds = (int8_t)fuzz_take(input, 1) / 32.0;
    fuzz_editable arrays = {.arena = arena};
    FUZZ_OFFER(&arrays, clip.parents, 2);
    FUZZ_OFFER(&arrays, clip.bases, 2);
    FUZZ_OFFER(&arrays, clip.defaults, 2);
    FUZZ_OFFER(&arrays, clip.channels, 3);
    FUZZ_OFFER(&arrays, clip.times, 3);
    FUZZ_OFFER(&arrays, clip.values, 24);
    fuzz_edit(&arrays, input);
    (void)ss_clip_pose(job, &clip, seconds, test_alloc(arena, 2, sizeof(ss_affine)));
}
