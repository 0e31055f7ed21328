// The renderer on the CPU. An input's first bytes choose the picture, the camera and the layers,
// and the rest are edits to sound discs and Gaussians. Any status is right.
#include "fuzz.h"

#include "base/cpu.h"
#include "draw/compositing.h"
#include "draw/reach.h"

// Enough discs to be sorted are rare, as they are slow.
enum { MOST = 256, SORTED = 8200, BLOCKS = 3, PLACEMENTS = SS_BLOCK_PLACEMENTS + BLOCKS };
enum { LAYERS = 2, RUNS = 2 };

// A power of two, of any size that a float has. A zero byte gives 1.
static double any_scale(fuzz_input *input) {
    return ldexp(1, (int8_t)fuzz_take(input, 1));
}

// The same on every call, so that an input that failed does so again.
static float *scattered(ss_arena *arena, size_t count, float low, float high) {
    float *values = test_alloc(arena, count, sizeof *values);
    uint32_t state = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = low + (high - low) * ((float)(state >> 8) / (1 << 24));
    }
    return values;
}

// Runs of soft rows and of each block's.
static int32_t *blocks_of(ss_arena *arena, size_t count) {
    int32_t *block = test_alloc(arena, count, sizeof *block);
    for (size_t i = 0; i < count; i++)
        block[i] = (int32_t)(i * (BLOCKS + 1) / count) - 1;
    return block;
}

static ss_picture any_picture(fuzz_input *input) {
    // Most are a few tiles, and some are strips as long as the limit, or just past it.
    const uint32_t shape = fuzz_take(input, 1);
    int sides[2] = {(int)(fuzz_take(input, 1) + 40) % 256, (int)(fuzz_take(input, 1) + 30) % 160};
    if (shape >= 252) {
        sides[shape % 2] = SS_MAX_PICTURE_SIDE + 1 - sides[shape % 2];
        sides[1 - shape % 2] %= 4;
    }
    const double angle = fuzz_take(input, 1) / 40.0, c = cos(angle), s = sin(angle);
    const double distance = 3 * any_scale(input), aside = any_scale(input) - 1;
    ss_picture picture = {
        {{aside - s * distance, 0, -c * distance}, {{c, 0, -s}, {0, 1, 0}, {s, 0, c}}},
        sides[0],
        sides[1],
        .focal_length = (float)(40 * any_scale(input))};
    picture.background[3] = picture.background[0] = (uint8_t)fuzz_take(input, 1);
    return picture;
}

static ss_disc_arrays offer_discs(fuzz_editable *arrays, size_t count, fuzz_input *input) {
    ss_arena *arena = arrays->arena;
    const float size = (float)any_scale(input), radius = 0.1F * (float)any_scale(input);
    ss_disc_arrays discs = {count,
                            (vec3s *)scattered(arena, 3 * count, -size, size),
                            (vec3s *)scattered(arena, 3 * count + 1, -1, 1),
                            scattered(arena, count, 0, radius),
                            fuzz_fill(arena, input, 3 * count),
                            test_alloc(arena, count, 1),
                            blocks_of(arena, count)};
    FUZZ_OFFER(arrays, discs.positions, count);
    FUZZ_OFFER(arrays, discs.normals, count);
    FUZZ_OFFER(arrays, discs.radii, count);
    FUZZ_OFFER(arrays, discs.generated, count);
    FUZZ_OFFER(arrays, discs.block, count);
    return discs;
}

// Its matrices may be flat, mirrored or huge, but are finite, as the bindings' callers see to.
static ss_layer offer_layer(fuzz_editable *arrays, size_t count, fuzz_input *input) {
    ss_transform *pose = test_alloc(arrays->arena, BLOCKS, sizeof *pose);
    const double stretch = any_scale(input), move = any_scale(input) - 1;
    for (int b = 0; b < BLOCKS; b++)
        pose[b] = (ss_transform){{{b == 1 ? 2 - stretch : 1, 0.1 * b, 0, move * b},
                                  {0, b == 2 ? stretch : 1, 0, 0},
                                  {0, 0, 1, 0},
                                  {0, 0, 0, 1}}};
    const uint32_t split = fuzz_take(input, 1) * (uint32_t)count / 255;
    const uint32_t runs[2 * RUNS] = {0, split / 2, split, (uint32_t)count};
    const uint32_t looks = fuzz_take(input, 1);
    const float slope = looks & 1 ? (float)any_scale(input) : 0;
    ss_layer layer = {.ranges = runs,
                      .range_count = RUNS,
                      .transforms = pose,
                      .block_count = BLOCKS,
                      .coarsening = (float)any_scale(input),
                      .palette = looks & 2 ? fuzz_fill(arrays->arena, input, 3 * (size_t)PLACEMENTS)
                                           : NULL,
                      .fade = {1 - 3 * slope, slope, 1 + 4 * slope, -slope},
                      .shift = {0, 0, any_scale(input) - 1}};
    FUZZ_OFFER(arrays, layer.ranges, 2 * (size_t)RUNS);
    return layer;
}

// Pictures have exactly their size, so that the sanitizer sees a write past the last pixel.
static ss_image new_image(ss_arena *arena, const ss_picture *picture, bool has_nearness) {
    const size_t pixels = (size_t)picture->width * (size_t)picture->height;
    return (ss_image){test_alloc(arena, pixels, 4),
                      has_nearness ? test_alloc(arena, pixels, sizeof(float)) : NULL};
}

void fuzz_draw_discs(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    static const ss_disc_use uses[] = {SS_OF_MODEL, SS_OF_MODEL, SS_KEPT, SS_PASSING};
    const uint32_t how = fuzz_take(input, 1), wanted = fuzz_take(input, 1);
    const size_t count = wanted == 100 ? SORTED : MOST - 1 - wanted;
    const ss_picture picture = any_picture(input);
    fuzz_editable arrays = {.arena = arena};
    const ss_disc_arrays rest = offer_discs(&arrays, count, input);
    const ss_disc_arrays soft = offer_discs(&arrays, fuzz_take(input, 1), input);
    ss_layer layers[LAYERS];
    for (int i = 0; i < LAYERS; i++)
        layers[i] = offer_layer(&arrays, count, input);
    fuzz_edit(&arrays, input);

    ss_allow_simd(how & 1);
    ss_clustered clustered[2];
    if (ss_cluster_discs(job, arena, &rest, uses[how / 2 % 4], &clustered[0]) != SS_OK ||
        ss_cluster_discs(job, arena, &soft, SS_OF_FRAME, &clustered[1]) != SS_OK)
        return;
    layers[0].rest = layers[1].rest = &clustered[0].base;
    layers[0].soft = &clustered[1].base;
    const size_t layer_count = how & 8 ? LAYERS : 1;
    (void)ss_splat_discs(job, layers, layer_count, &picture, how & 16 ? 2 : 1,
                         new_image(arena, &picture, how & 32));
    const vec3s *directions = (vec3s *)scattered(arena, 3 * (size_t)SS_REACHES, -1, 1);
    (void)ss_reach(job, layers, layer_count, picture.viewpoint.eye, directions,
                   (double[SS_REACHES]){0});
}

// With no `terms` they are a frame's, which take the harmonics of the `source` rows.
static ss_gaussian_arrays offer_gaussians(fuzz_editable *arrays, size_t terms, fuzz_input *input) {
    ss_arena *arena = arrays->arena;
    const size_t count = (fuzz_take(input, 1) + 50) % MOST;
    const float size = (float)any_scale(input), sigma = 0.1F * (float)any_scale(input);
    ss_gaussian_arrays own = {.count = count,
                              .positions = (vec3s *)scattered(arena, 3 * count, -size, size),
                              .scales = (vec3s *)scattered(arena, 3 * count + 1, 0, sigma),
                              .rotations = (vec4s *)scattered(arena, 4 * count, -1, 1),
                              .opacity = scattered(arena, count, 0, 1),
                              .block = blocks_of(arena, count),
                              .generated = test_alloc(arena, count, 1),
                              .terms = terms};
    FUZZ_OFFER(arrays, own.positions, count);
    FUZZ_OFFER(arrays, own.scales, count);
    FUZZ_OFFER(arrays, own.rotations, count);
    FUZZ_OFFER(arrays, own.opacity, count);
    FUZZ_OFFER(arrays, own.block, count);
    FUZZ_OFFER(arrays, own.generated, count);
    if (terms) {
        own.harmonics = (vec3s *)scattered(arena, 3 * terms * count, -1, 1);
        FUZZ_OFFER(arrays, own.harmonics, terms * count);
    } else {
        own.source = test_alloc(arena, count, sizeof *own.source);
        own.turns = own.rotations;
        FUZZ_OFFER(arrays, own.source, count);
        FUZZ_OFFER(arrays, own.turns, count);
    }
    return own;
}

static const ss_gaussian_placement *offer_placements(fuzz_editable *arrays,
                                                     const ss_viewpoint *view) {
    ss_gaussian_placement still = {0}, all[PLACEMENTS];
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++) {
            still.to_view[i].raw[k] = still.to_rest[k].raw[i] = (float)view->axes[i][k];
            still.to_view[i].w -= (float)(view->axes[i][k] * view->eye[k]);
        }
    }
    for (int i = 0; i < PLACEMENTS; i++)
        all[i] = still;
    const ss_gaussian_placement *placements = all;
    return FUZZ_OFFER(arrays, placements, PLACEMENTS);
}

void fuzz_draw_gaussians(ss_job *job, ss_arena *arena, ss_arena *kept, fuzz_input *input) {
    (void)kept;
    const uint32_t how = fuzz_take(input, 1), first = fuzz_take(input, 1), degree = how / 64;
    const ss_picture picture = any_picture(input);
    fuzz_editable arrays = {.arena = arena};
    ss_held_gaussians rest = {.arrays =
                                  offer_gaussians(&arrays, (degree + 1UL) * (degree + 1), input)};
    ss_held_gaussians soft = {.arrays = offer_gaussians(&arrays, 0, input)};
    const ss_gaussian_layer layers[LAYERS] = {
        {&rest.base, first, &soft.base, offer_placements(&arrays, &picture.viewpoint), PLACEMENTS,
         how & 2},
        {&rest.base, 0, NULL, offer_placements(&arrays, &picture.viewpoint), SS_BLOCK_PLACEMENTS,
         how & 4}};
    // Any bytes stand for the picture of the discs, and for their depths.
    ss_image image = new_image(arena, &picture, false);
    if (how & 8) {
        const size_t size = 4 * (size_t)picture.width * (size_t)picture.height;
        image = (ss_image){fuzz_fill(arena, input, size), fuzz_fill(arena, input, size)};
    }
    fuzz_edit(&arrays, input);

    ss_allow_simd(how & 1);
    if (ss_survey_gaussians(job, &rest.arrays, &rest.base) == SS_OK &&
        ss_survey_gaussians(job, &soft.arrays, &soft.base) == SS_OK)
        (void)ss_composite_gaussians(job, layers, how & 16 ? LAYERS : 1, &picture, image);
}
