// Each view is a coarse orthographic depth buffer of a sample of the sites.
#include "cloud/views.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { AXES = SS_VIEWS / 2, MOST_PIXELS = 384 };
enum { MOST_SAMPLES = 1 << 17, FEWEST_SAMPLES = 3, MOST_PATCHES = 1 << 14 };
// In reaches of the samples. A surface of the usual density leaves few such pixels empty.
static const float PIXEL = 0.75F;
// In pixels: a sample with a longer reach than the first covers several, up to this radius.
static const float SPARSE = 1.25F, WIDEST_SPLAT = 2;
// With a smaller share outside the largest patch, the views are not worth drawing.
static const float NEGLIGIBLE = 0.002F;
// In usual reaches. A site that is more isolated does not widen the picture.
static const float STRAY = 8;

typedef struct {
    vec3s position; // in pixels from the middle
    vec3s normal;   // on its patch's front
    float radius;   // in pixels
    uint32_t patch; // or SS_NONE
} sample;

// For each end of the axis.
typedef struct {
    float depths[2];
    uint32_t samples[2];
} pixel;

typedef struct {
    const ss_point_surface *surface;
    const uint32_t *patches;
    ss_views *views;
    size_t stride, sample_count;
    uint32_t *ranks; // by a patch's first site: its place in the list, or SS_NONE
    sample *samples;
    size_t width; // of a picture
    bool is_out_of_memory[AXES];
} drawing;

// A Fibonacci lattice on a hemisphere.
static vec3s axis_of(size_t index) {
    const float z = ((float)index + 0.5F) / AXES, turn = 2.3999632F * (float)index;
    return (vec3s){{sqrtf(1 - z * z) * cosf(turn), sqrtf(1 - z * z) * sinf(turn), z}};
}

static ss_status rank_patches(ss_arena *arena, ss_arena *scratch, drawing *all) {
    const ss_cloud *cloud = all->surface->cloud;
    ss_views *views = all->views;
    SS_ALLOC(scratch, all->ranks, cloud->count);
    for (size_t site = 0; site < cloud->count; site += all->stride) {
        if (cloud->follows[site]) continue;
        all->ranks[all->patches[site] / 2]++;
        all->sample_count++;
    }
    ss_keyed *order;
    SS_ALLOC(scratch, order, all->sample_count);
    size_t count = 0;
    for (uint32_t site = 0; site < cloud->count; site++) {
        if (all->ranks[site] >= FEWEST_SAMPLES)
            order[count++] = (ss_keyed){all->sample_count - all->ranks[site], site};
        all->ranks[site] = SS_NONE;
    }
    if (count < 2) return SS_OK;
    SS_TRY(ss_sort_keyed(order, count));
    if ((float)order[0].key < NEGLIGIBLE * (float)all->sample_count) return SS_OK;
    views->count = count < MOST_PATCHES ? count : MOST_PATCHES;
    views->leaders = count < SS_LEADERS ? count : SS_LEADERS;
    SS_ALLOC(arena, views->sites, views->count);
    SS_ALLOC(arena, views->sizes, views->count);
    SS_ALLOC(arena, views->exposures, views->count);
    for (uint32_t patch = 0; patch < views->count; patch++) {
        views->sites[patch] = order[patch].value;
        views->sizes[patch] = (float)((all->sample_count - order[patch].key) * all->stride);
        all->ranks[order[patch].value] = patch;
    }
    return SS_OK;
}

static void take_samples(drawing *all) {
    const ss_cloud *cloud = all->surface->cloud;
    const float usual = ss_usual_reach(cloud), spread = sqrtf((float)all->stride);
    ss_aabb box = ss_aabb_at(cloud->positions[all->views->sites[0]]);
    sample *own = all->samples;
    for (size_t site = 0; site < cloud->count; site += all->stride) {
        if (cloud->follows[site]) continue;
        const uint32_t patch = all->patches[site];
        const float reach = ss_cloud_reach(cloud, site);
        *own = (sample){cloud->positions[site],
                        v3_scale(all->surface->normals[site], patch % 2 ? -1 : 1), spread * reach,
                        all->ranks[patch / 2]};
        if (own->patch < all->views->leaders && reach < STRAY * usual)
            box = ss_aabb_union(box, ss_aabb_at(own->position));
        own++;
    }
    const float diagonal = v3_distance(box.low, box.high);
    const float size = glm_max(glm_max(PIXEL * spread * usual, diagonal / MOST_PIXELS), 1e-6F);
    all->width = (size_t)(diagonal / size) + 2;
    const vec3s middle = glms_vec3_center(box.low, box.high);
    for (own = all->samples; own < all->samples + all->sample_count; own++) {
        own->position = v3_scale(v3_sub(own->position, middle), 1 / size);
        own->radius = glm_clamp(0.5F * (own->radius / size - SPARSE), 0, WIDEST_SPLAT);
    }
}

static void draw(const drawing *all, vec3s axis, pixel *picture) {
    const vec3s right = v3_tangent(axis), up = v3_cross(axis, right);
    const int width = (int)all->width;
    const float half = 0.5F * (float)width;
    for (int i = 0; i < width * width; i++)
        picture[i] = (pixel){{INFINITY, INFINITY}, {SS_NONE, SS_NONE}};
    for (uint32_t i = 0; i < all->sample_count; i++) {
        const sample *own = &all->samples[i];
        const float x = half + v3_dot(own->position, right), y = half + v3_dot(own->position, up);
        const float height = v3_dot(own->position, axis), radius = own->radius;
        if (!(x >= radius && y >= radius && glm_max(x, y) + radius < (float)width)) continue;
        for (int row = (int)(y - radius); row <= (int)(y + radius); row++) {
            for (int column = (int)(x - radius); column <= (int)(x + radius); column++) {
                pixel *at = &picture[row * width + column];
                if (-height < at->depths[0]) at->depths[0] = -height, at->samples[0] = i;
                if (height < at->depths[1]) at->depths[1] = height, at->samples[1] = i;
            }
        }
    }
}

static void measure(const drawing *all, size_t index, const pixel *picture) {
    const vec3s axis = axis_of(index);
    for (const pixel *at = picture; at < picture + all->width * all->width; at++) {
        for (size_t end = 0; end < 2 && at->samples[end] != SS_NONE; end++) {
            const sample *own = &all->samples[at->samples[end]];
            if (own->patch == SS_NONE) continue;
            const float facing = v3_dot(own->normal, axis);
            ss_exposure *exposure = &all->views->exposures[own->patch];
            exposure->shown[2 * index + end] += end ? -facing : facing;
            exposure->seen[2 * index + end] += fabsf(facing);
        }
    }
}

static void look_along_axes(void *context, size_t begin, size_t end) {
    drawing *all = context;
    SS_SCRATCH(scratch);
    pixel *picture = ss_arena_alloc(scratch, all->width * all->width, sizeof *picture);
    all->is_out_of_memory[begin] = !picture;
    for (size_t index = begin; index < end && picture; index++) {
        draw(all, axis_of(index), picture);
        measure(all, index, picture);
    }
}

ss_status ss_draw_views(ss_job *job, ss_arena *arena, const ss_point_surface *surface,
                        const uint32_t *patches, ss_views *views) {
    SS_SCRATCH(scratch);
    *views = (ss_views){0};
    drawing all = {.surface = surface,
                   .patches = patches,
                   .views = views,
                   .stride = surface->cloud->site_count / MOST_SAMPLES + 1};
    SS_TRY(rank_patches(arena, scratch, &all));
    if (!views->count) return SS_OK;
    SS_ALLOC(scratch, all.samples, all.sample_count);
    take_samples(&all);
    SS_TRY(ss_parallel_job(job, AXES, 3, look_along_axes, &all));
    for (size_t index = 0; index < AXES; index++)
        if (all.is_out_of_memory[index]) return SS_NO_MEMORY;
    return SS_OK;
}
