// Bounds each cluster on the screen, and hands the tiles to the kernels.
#include "draw/disc_kernels.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/srgb.h"

enum { RANGE = 512 };
// In samples: how far past its rim a disc draws, and past the picture's a sample counts.
static const float MARGIN = 1.2F, BORDER = 2;
// With one sample for a pixel, a narrower fringe would make outlines flicker.
static const float WIDE_FRINGE = 1.1F;
// The largest depth tolerance, in radii, and the slack of a disc's plane, in samples.
static const float MOST_TOLERANCE = 2, SLACK = 2;

typedef struct {
    ss_splatting *splatting;
    ss_tile_range *ranges;
} sighting;

// Sets the samples [low, high) that the piece may reach along an axis of the screen.
static bool span_along(const ss_piece *piece, vec3s middle, float near, int axis, float focal,
                       float size, int16_t *low, int16_t *high) {
    const float half = size / 2, slope = middle.raw[axis] / middle.z;
    vec3s across = {0};
    across.raw[axis] = 1;
    float from = -BORDER, to = size + BORDER;
    if (near > 0) {
        across.z = -slope;
        const float reach = ss_piece_reach(piece, across) / near * focal + MARGIN;
        from = glm_max(half + slope * focal - reach, from);
        to = glm_min(half + slope * focal + reach, to);
    }
    // Beside the eye that bound is loose, so the sides of the view have their say.
    if (near < middle.z / 2) {
        across.raw[axis] = middle.raw[axis] < 0 ? -1 : 1;
        across.z = -(half + BORDER + MARGIN) / focal;
        if (v3_dot(middle, across) > ss_piece_reach(piece, across)) return false;
    }
    if (!(from < to)) return false;
    *low = (int16_t)floorf(from), *high = (int16_t)ceilf(to);
    return true;
}

static bool has_faded(const float fade[4], float near, float far) {
    return (fade[0] + fade[1] * near <= 0 && fade[0] + fade[1] * far <= 0) ||
           (fade[2] + fade[3] * near <= 0 && fade[2] + fade[3] * far <= 0);
}

// The tiles whose samples, or the neighbours of those, lie in [low, high).
static void tiles_along(int low, int high, int size, uint16_t *first, uint16_t *end) {
    const int last = high + 1 < size ? high + 1 : size - 1;
    *first = (uint16_t)((low > 2 ? low - 2 : 0) / SS_TILE);
    *end = (uint16_t)((last > 0 ? last : 0) / SS_TILE + 1);
}

static void sight_pieces(void *context, size_t begin, size_t end) {
    const sighting *task = context;
    const ss_splatting *all = task->splatting;
    const int width = all->picture->width * all->samples;
    const int height = all->picture->height * all->samples;
    const float focal = all->focal_length;
    for (size_t i = begin; i < end; i++) {
        const ss_piece piece = ss_piece_at(&all->pieces, i);
        const vec3s middle = ss_placed(piece.placement, piece.bounds->middle);
        const float depth = ss_piece_reach(&piece, (vec3s){{0, 0, 1}});
        const float near = middle.z - depth, far = middle.z + depth;
        ss_sight *sight = &all->sights[i];
        if (!(far > 0) || has_faded(piece.span->fade, near, far) ||
            !span_along(&piece, middle, near, 0, focal, (float)width, &sight->left,
                        &sight->right) ||
            !span_along(&piece, middle, near, 1, focal, (float)height, &sight->top, &sight->bottom))
            continue;
        const float sample = far / focal, radius = piece.bounds->radius * piece.placement->size;
        const float grain = glm_max(glm_max(piece.placement->grain, radius), sample);
        const float hiding = near - SLACK * sample - MOST_TOLERANCE * grain;
        sight->hiding_nearness = hiding > 0 ? 1 / hiding : INFINITY;
        ss_tile_range *range = &task->ranges[i];
        tiles_along(sight->left, sight->right, width, &range->left, &range->right);
        tiles_along(sight->top, sight->bottom, height, &range->top, &range->bottom);
    }
}

ss_status ss_splat_discs(ss_job *job, const ss_layer *layers, size_t layer_count,
                         const ss_picture *picture, int samples, ss_image image) {
    SS_TRY(ss_check_picture(job, picture));
    if (samples != 1 && samples != 2)
        return SS_FAIL(job, SS_BAD_INPUT, "a pixel has 1 or 2 samples each way, not %d", samples);
    SS_SCRATCH(scratch);
    ss_scene scene;
    ss_splatting all = {.picture = picture,
                        .image = image,
                        .samples = samples,
                        .focal_length = picture->focal_length * (float)samples,
                        .kernel_margin = 0.5F * (float)samples,
                        .fringe_margin = samples == 1 ? WIDE_FRINGE : 1};
    for (int level = 0; level < 256; level++)
        all.linear[level] = ss_linear_from_srgb(level);
    SS_TRY(ss_make_scene(job, scratch, layers, layer_count, &picture->viewpoint, &scene));
    SS_TRY(ss_list_pieces(job, scratch, &scene, &all.pieces));
    sighting task = {.splatting = &all};
    SS_ALLOC(scratch, all.sights, all.pieces.count);
    SS_ALLOC(scratch, task.ranges, all.pieces.count);
    SS_TRY(ss_parallel_job(job, all.pieces.count, RANGE, sight_pieces, &task));
    const size_t pixels = SS_TILE / (size_t)samples;
    const ss_tiling tiling = {ss_range_count((size_t)picture->width, pixels),
                              ss_range_count((size_t)picture->height, pixels),
                              task.ranges,
                              all.pieces.count,
                              sizeof(ss_disc_canvas),
                              ss_use_simd() ? ss_splat_tile_simd : ss_splat_tile_scalar,
                              &all};
    return ss_draw_tiles(job, &tiling);
}
