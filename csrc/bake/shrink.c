// Shrinks the discs that would reach past a border or crease. They are sought over the source's own
// triangles, on the outline's own side of the cut.
#include "bake/sampler.h"

static const float REACH = 1 - SS_OVERHANG;
enum { EDGES_PER_POLL = 4096 };

// The piece of an outline from one edge sample to the next.
typedef struct {
    vec3s from, to;
    int32_t low[3], high[3]; // the planes that pass within reach
} piece;

static float distance_to(vec3s point, vec3s from, vec3s to) {
    return v3_distance(point, v3_on_segment(point, from, to));
}

static void shrink(ss_samples *samples, size_t sample, const piece *outline) {
    const float distance = distance_to(samples->positions[sample], outline->from, outline->to);
    samples->radii[sample] = glm_min(samples->radii[sample], distance + SS_OVERHANG);
}

static void shrink_hits(const ss_sampler *sampler, size_t index, const piece *outline) {
    if (!ss_has_hits(sampler, sampler->first_rows[3 * index], sampler->first_rows[3 * index + 3]))
        return;
    const ss_grid_triangle triangle = ss_grid_triangle_at(&sampler->grid, index);
    for (int ray = 0; ray < 3; ray++) {
        const int across = (ray + 1) % 3, along = (ray + 2) % 3;
        int32_t cells[2];
        ss_cell_range(&sampler->grid, &triangle, across, cells);
        for (int32_t plane = outline->low[across]; plane <= outline->high[across]; plane++) {
            if (plane <= cells[0] || plane > cells[1]) continue;
            const size_t row = sampler->first_rows[3 * index + ray] + (plane - cells[0] - 1);
            const uint32_t first = sampler->first_hits[row];
            for (int32_t column = outline->low[along]; column <= outline->high[along]; column++) {
                const uint32_t step = (uint32_t)(column - sampler->first_columns[row]);
                if (step < sampler->first_hits[row + 1] - first)
                    shrink(sampler->samples, first + step, outline);
            }
        }
    }
}

// The rim of a pinhole has whole discs, and a few at most.
static void shrink_pinhole(const ss_sampler *sampler, uint32_t half, const piece *outline) {
    const uint32_t begin = sampler->first_on[half], end = sampler->first_on[half + 1];
    if (begin == end || sampler->samples->radii[end - 1] <= SS_OVERHANG) return;
    for (uint32_t sample = begin; sample < end; sample++)
        shrink(sampler->samples, sample, outline);
}

// `visits` holds, for each triangle, one more than the last edge sample that came by.
static void shrink_around(const ss_sampler *sampler, uint32_t sample, uint32_t *queue,
                          uint32_t *visits) {
    const ss_surface *surface = sampler->grid.surface;
    const ss_samples *samples = sampler->samples;
    piece outline = {.from = samples->positions[sample],
                     .to = samples->positions[sampler->onward[sample - samples->hit_count]]};
    for (int axis = 0; axis < 3; axis++) {
        const float from = outline.from.raw[axis], to = outline.to.raw[axis];
        outline.low[axis] = (int32_t)(glm_min(from, to) - REACH + 1);
        outline.high[axis] = (int32_t)(glm_max(from, to) + REACH);
    }
    const vec3s middle = glms_vec3_center(outline.from, outline.to);
    const float reach = REACH + v3_distance(middle, outline.to);
    queue[0] = samples->triangles[sample];
    visits[queue[0]] = sample + 1;
    for (size_t i = 0, count = 1; i < count; i++) {
        shrink_hits(sampler, queue[i], &outline);
        for (uint32_t half = 3 * queue[i]; half < 3 * queue[i] + 3; half++) {
            if (sampler->cut[half]) {
                shrink_pinhole(sampler, half, &outline);
                continue;
            }
            const uint32_t beyond = surface->opposite[half] / 3;
            if (visits[beyond] == sample + 1 ||
                distance_to(middle, sampler->grid.vertices[surface->corners[half]],
                            sampler->grid.vertices[ss_edge_end(surface, half)]) > reach)
                continue;
            visits[beyond] = sample + 1;
            queue[count++] = beyond;
        }
    }
}

ss_status ss_shrink_near_edges(ss_job *job, ss_arena *scratch, const ss_sampler *sampler) {
    const ss_samples *samples = sampler->samples;
    if (!samples->edge_count) return SS_OK;
    uint32_t *queue, *visits;
    SS_ALLOC(scratch, queue, sampler->grid.surface->source->face_count);
    SS_ALLOC(scratch, visits, sampler->grid.surface->source->face_count);
    for (size_t edge = 0; edge < samples->edge_count; edge++) {
        if (edge % EDGES_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        const uint32_t sample = (uint32_t)(samples->hit_count + edge);
        if (samples->radii[sample] <= SS_OVERHANG) shrink_around(sampler, sample, queue, visits);
    }
    return SS_OK;
}
