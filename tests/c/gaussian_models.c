#include "gaussian_models.h"

ss_gaussian_input gaussian_sheet(ss_arena *arena, size_t side) {
    const size_t count = side * side;
    vec3s *positions = test_alloc(arena, count, sizeof *positions);
    vec3s *scales = test_alloc(arena, count, sizeof *scales);
    float *rotations = test_alloc(arena, 4 * count, sizeof *rotations);
    float *opacity = test_alloc(arena, count, sizeof *opacity);
    int32_t *labels = test_alloc(arena, count, sizeof *labels);
    const float pitch = 1 / (float)side;
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / side;
        const float x = pitch * ((float)(i % side) + test_random_float() / 2),
                    y = pitch * ((float)row + test_random_float() / 2),
                    half_angle = 3 * test_random_float();
        positions[i] = (vec3s){{x, y, 0}};
        scales[i] = (vec3s){{pitch * (0.7F + test_random_float()), pitch * 0.6F, pitch * 0.05F}};
        rotations[4 * i] = cosf(half_angle), rotations[4 * i + 3] = sinf(half_angle);
        opacity[i] = 0.9F;
        labels[i] = y > 0.8F ? 2 : x < 0.35F ? 0 : x > 0.65F ? 1 : -1;
    }
    return (ss_gaussian_input){
        {count, positions, .hardness.vertex_labels = labels}, scales, rotations, opacity};
}

ss_gaussian_model baked_gaussians(ss_job *job, ss_arena *arena, const ss_gaussian_input *input) {
    ss_baked baked;
    ss_baked_field fields;
    CHECK_OK(ss_bake_gaussians(job, arena, input, &baked, &fields));
    vec3s *scales = test_alloc(arena, baked.count, sizeof *scales);
    float *rotations = test_alloc(arena, 4 * baked.count, sizeof *rotations);
    for (size_t i = 0; i < baked.count; i++) {
        const size_t source = baked.sources[i];
        scales[i] = input->scales[source];
        for (size_t k = 0; k < 4; k++)
            rotations[4 * i + k] = input->rotations[4 * source + k];
    }
    return (ss_gaussian_model){model_of(&baked),
                               scales,
                               rotations,
                               input->opacity,
                               fields.rim_count,
                               fields.rims,
                               (const uint32_t *)fields.rim_blocks,
                               fields.levels,
                               fields.slopes};
}

const ss_transform *parted_sheet(ss_arena *arena, double stretch) {
    ss_transform *transforms = test_alloc(arena, 3, sizeof *transforms);
    for (int block = 0; block < 3; block++) {
        const double angle = 0.3 * block;
        transforms[block] = (ss_transform){{{stretch, 0, 0, block % 2},
                                            {0, cos(angle), -sin(angle), 0.2 * block},
                                            {0, sin(angle), cos(angle), 0},
                                            {0, 0, 0, 1}}};
    }
    return transforms;
}

static ss_output room_for_gaussians(ss_arena *arena, const ss_model *model, size_t count) {
    return (ss_output){room_for(arena, count),
                       test_alloc(arena, count, sizeof(vec3s)),
                       test_alloc(arena, count, sizeof(vec4s)),
                       test_alloc(arena, count, sizeof(float)),
                       test_alloc(arena, count, sizeof(uint32_t)),
                       test_alloc(arena, count, sizeof(vec4s)),
                       test_alloc(arena, model->block_count, sizeof(vec4s))};
}

ss_status pose_whole(ss_job *job, ss_arena *arena, ss_player *player, ss_frame_request request,
                     ss_output *out) {
    const ss_model *model = &player->plan->model;
    const size_t padded = ss_whole_packets(model->soft_count);
    // The first round counts the new Gaussians, with no more room than the soft ones need.
    for (size_t round = 0, count = 0; round < 2; round++) {
        *out = request.room = room_for_gaussians(arena, model, count > padded ? count : padded);
        SS_TRY(ss_player_lay_out(job, player, &request));
        count = model->surfel_count + player->new_count;
    }
    return ss_player_write(job, player, SS_ALL_ROWS, out);
}
