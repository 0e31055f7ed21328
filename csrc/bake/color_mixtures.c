// Classifies the regions in which the map is not flat. One counts as paint if its colour is no
// mixture of those around it, and if it either matches other paint exactly, or is uniform, not tiny
// and of a new colour.
#include "bake/regions.h"

#include "base/sort.h"

static const float MIN_TEXELS = 12, TEXELS_PER_POINT = 3;
// In levels.
enum { EVEN_SHADE = 16 };
static const float GAMMA_DRIFT = 20; // mixing in linear light leaves the luma box by this much
static const float FAINTEST_PEAK = 128, NEAREST_OTHER_PAINT = 40;

// Every mixture of some colours lies in their box. Brushes mix red, green and blue; JPEG mixes luma
// and chroma, and each apart.
typedef struct {
    bool filled;
    vec3s bounds[2][2];
} color_box;

static vec3s in_space(ss_rgb color, int space) {
    const vec3s rgb = {{color.raw[0], color.raw[1], color.raw[2]}};
    const float luma = v3_dot(rgb, (vec3s){{0.299F, 0.587F, 0.114F}});
    return space ? (vec3s){{luma, 0.564F * (rgb.z - luma), 0.713F * (rgb.x - luma)}} : rgb;
}

static void extend(color_box *box, ss_rgb color) {
    for (int space = 0; space < 2; space++) {
        const vec3s at = in_space(color, space);
        box->bounds[space][0] = box->filled ? glms_vec3_minv(box->bounds[space][0], at) : at;
        box->bounds[space][1] = box->filled ? glms_vec3_maxv(box->bounds[space][1], at) : at;
    }
    box->filled = true;
}

static bool is_smooth(const ss_region *own) {
    return 3 * (size_t)own->smooth >= own->end - own->begin;
}

// How many levels a region's colour is from being a mixture. Only a thin fringe can have its luma
// and chroma mixed apart, so a smooth region is a mixture only if it lies in both boxes.
static int novelty(const color_box *box, const ss_region *candidate) {
    float beyond[2];
    for (int space = 0; space < 2; space++) {
        const vec3s at = in_space(candidate->color, space), *bounds = box->bounds[space];
        beyond[space] = glms_vec3_max(glms_vec3_maxv(v3_sub(bounds[0], at), v3_sub(at, bounds[1])));
    }
    return (int)glm_clamp(is_smooth(candidate)
                              ? fmaxf(beyond[0], beyond[1])
                              : fminf(fmaxf(beyond[0], beyond[1] - GAMMA_DRIFT), beyond[1]),
                          0, 255);
}

// Also moves the region's colour to its mean, as its seed may be noise.
static bool is_even_and_large(const ss_regions *find, ss_region *candidate) {
    const size_t size = candidate->end - candidate->begin;
    size_t sums[3] = {0}, even = 0;
    float texels = find->graph->samples ? 0 : TEXELS_PER_POINT * (float)size;
    for (uint32_t i = candidate->begin; i < candidate->end; i++) {
        for (int c = 0; c < 3; c++)
            sums[c] += find->paint[find->members[i]].color.raw[c];
        const float width = ss_texel_under(find->hardness, find->members[i]).width;
        // A sample counts for at most the texels that were read around it.
        const float read = find->paint[find->members[i]].flags & SS_SMOOTH ? 9 : 1;
        if (width > 0) texels += fminf(1 / (1.5F * width * width), read);
    }
    for (int c = 0; c < 3 && size; c++)
        candidate->color.raw[c] = (uint8_t)((sums[c] + size / 2) / size);
    for (uint32_t i = candidate->begin; i < candidate->end; i++)
        even +=
            ss_rgb_distance(find->paint[find->members[i]].color, candidate->color) <= EVEN_SHADE;
    return 2 * even >= size && (texels >= MIN_TEXELS || 100 * size >= find->graph->count);
}

static float ink_of(ss_rgb color) {
    return v3_distance(in_space(color, 0), in_space(SS_WHITE, 0));
}

// Between two paints no mixture is further from white than both, so a peak of ink is paint itself.
static bool is_peak(const ss_regions *find, const ss_region *candidate) {
    const float ink = ink_of(candidate->color);
    if (!is_smooth(candidate) || ink < FAINTEST_PEAK) return false;
    for (uint32_t i = candidate->begin; i < candidate->end; i++) {
        uint32_t neighbors[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(find->graph, find->members[i], neighbors) - 1; k >= 0; k--) {
            const ss_region *adjacent = &find->regions[find->region_of[neighbors[k]]];
            if (adjacent != candidate && (adjacent->real || ink_of(adjacent->color) >= ink) &&
                adjacent != &find->regions[SS_SOFT_REGION])
                return false;
        }
        if (find->paint[find->members[i]].flags & SS_TRANSLUCENT) return false;
    }
    return true;
}

// A thin stroke of a paint comes out paler once it is blurred, and a little off once compressed.
static bool is_tint_of_paint(const ss_regions *find, const ss_region *candidate) {
    const vec3s white = in_space(SS_WHITE, 0), color = in_space(candidate->color, 0);
    for (size_t r = SS_SOFT_REGION + 1; r < find->region_end && candidate->varied; r++) {
        if (!find->regions[r].real) continue;
        const vec3s paint = in_space(find->regions[r].color, 0);
        if (v3_distance(color, v3_on_segment(color, white, paint)) < NEAREST_OTHER_PAINT)
            return true;
    }
    return false;
}

// Thin lines, noisy patches and blurred spots have few flat texels.
ss_status ss_promote_regions(ss_arena *scratch, ss_regions *find, const int32_t *labels) {
    uint32_t *groups;
    size_t group_count;
    color_box *boxes;
    SS_TRY(ss_group_strays(scratch, find->graph, labels, &groups, &group_count));
    SS_ALLOC(scratch, boxes, group_count);
    for (uint32_t i = 0; i < find->graph->count; i++) {
        if (labels[i] != SS_STRAY) continue;
        // A gap may be blurred until no white is left, and blurring a transparent layer darkens it.
        extend(&boxes[groups[i]], SS_WHITE);
        if (find->paint[i].flags & SS_TRANSLUCENT) extend(&boxes[groups[i]], (ss_rgb){{0}});
        uint32_t neighbors[SS_MAX_ADJACENT];
        for (int k = ss_adjacent(find->graph, i, neighbors) - 1; k >= 0; k--) {
            const uint32_t adjacent = find->region_of[neighbors[k]];
            if (find->regions[adjacent].real)
                extend(&boxes[groups[i]], find->regions[adjacent].color);
        }
    }
    // The core of a blurred spot comes before its fringe, which is then a mixture.
    ss_keyed *candidates;
    size_t count = 0;
    ss_color_set *paints;
    SS_ALLOC(scratch, candidates, find->region_end);
    SS_ALLOC(scratch, paints, 1);
    for (uint32_t r = SS_SOFT_REGION + 1; r < find->region_end; r++) {
        const ss_region *own = &find->regions[r];
        if (own->real) ss_add_color(paints, own->color);
        if (own->real) continue;
        candidates[count++] =
            (ss_keyed){255 - (uint64_t)novelty(&boxes[groups[find->members[own->begin]]], own), r};
    }
    SS_TRY(ss_sort_keyed(candidates, count));
    for (size_t i = 0; i < count; i++) {
        ss_region *candidate = &find->regions[candidates[i].value];
        color_box *box = &boxes[groups[find->members[candidate->begin]]];
        candidate->real =
            (novelty(box, candidate) > SS_SAME_PAINT || is_peak(find, candidate)) &&
            (ss_has_color(paints, candidate->color) ||
             (is_even_and_large(find, candidate) && !is_tint_of_paint(find, candidate)));
        if (candidate->real) extend(box, candidate->color);
    }
    return SS_OK;
}
