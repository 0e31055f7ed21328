// Space carving: a voxel is outside if enough views from all round see it. So a hole in a scan lets
// no outside in, and surface within the solid is never seen.
#include "solid/solid.h"

#include "base/parallel.h"

// Each axis gives two views. A voxel is outside if that many see it, or if both do along that many.
enum { AXES = 32, SEEN_OUTSIDE = 9, CLEAR_OUTSIDE = 2, BORDER = 4 };
// A sample's radius as a share of its reach, and its limits in voxels.
static const float SPLAT = 0.6F, SMALLEST = 0.6F, LARGEST = 3;
// In voxels: how far under the front a sample may lie and be seen.
static const float SLACK = 1;

typedef struct {
    float low, high;
} span;

typedef struct {
    vec3s axes[3]; // the last is looked along
    span *pixels;
} view;

typedef struct {
    ss_solid *solid;
    view views[AXES];
    vec3s middle;
    size_t side;
} carving;

static vec3s in_view(const carving *task, const view *own, vec3s place) {
    const vec3s offset = v3_sub(place, task->middle);
    const float half = (float)task->side / 2;
    return (vec3s){{v3_dot(offset, own->axes[0]) + half, v3_dot(offset, own->axes[1]) + half,
                    v3_dot(offset, own->axes[2])}};
}

static span span_at(const carving *task, const view *own, vec3s seen) {
    return own->pixels[(size_t)seen.y * task->side + (size_t)seen.x];
}

static void draw_views(void *context, size_t begin, size_t end) {
    const carving *task = context;
    const ss_solid *solid = task->solid;
    const float scale = SPLAT * (float)(solid->cloud.unit / solid->voxel_size);
    for (const view *own = task->views + begin; own < task->views + end; own++) {
        for (size_t pixel = 0; pixel < task->side * task->side; pixel++)
            own->pixels[pixel] = (span){INFINITY, -INFINITY};
        for (size_t i = 0; i < solid->cloud.count; i++) {
            if (!solid->is_seen[i]) continue;
            const vec3s at = in_view(task, own, solid->places[i]);
            const float radius =
                glm_clamp(scale * ss_cloud_reach(&solid->cloud, i), SMALLEST, LARGEST);
            for (int y = (int)(at.y - radius + 0.5F); y < (int)(at.y + radius + 0.5F); y++) {
                span *row = own->pixels + (size_t)y * task->side;
                for (int x = (int)(at.x - radius + 0.5F); x < (int)(at.x + radius + 0.5F); x++)
                    row[x] = (span){glm_min(row[x].low, at.z), glm_max(row[x].high, at.z)};
            }
        }
    }
}

static bool is_outside(const carving *task, vec3s place) {
    int seen = 0, clear = 0;
    for (const view *own = task->views; own < task->views + AXES; own++) {
        const vec3s at = in_view(task, own, place);
        const span pixel = span_at(task, own, at);
        seen += (at.z < pixel.low) + (at.z > pixel.high);
        clear += pixel.low > pixel.high;
        if (seen >= SEEN_OUTSIDE || clear >= CLEAR_OUTSIDE) return true;
    }
    return false;
}

static void carve_rows(void *context, size_t begin, size_t end) {
    const carving *task = context;
    const ss_solid *solid = task->solid;
    const size_t width = (size_t)solid->sides[0];
    for (size_t row = begin; row < end; row++) {
        vec3s place = ss_voxel_place(solid, row * width);
        for (size_t x = 0; x < width; x++) {
            place.x = (float)x;
            bool is_rim = false;
            for (int axis = 0; axis < 3; axis++)
                is_rim |= place.raw[axis] < 2 || place.raw[axis] > (float)solid->sides[axis] - 3;
            solid->depths[row * width + x] = is_rim || is_outside(task, place) ? -1 : 1;
        }
    }
}

static void see_samples(void *context, size_t begin, size_t end) {
    const carving *task = context;
    const ss_solid *solid = task->solid;
    for (size_t i = begin; i < end; i++) {
        if (!solid->is_seen[i]) continue;
        float views = 0, facing = 0, weight = 0;
        for (const view *own = task->views; own < task->views + AXES; own++) {
            const vec3s at = in_view(task, own, solid->places[i]);
            const span pixel = span_at(task, own, at);
            const float cosine = v3_dot(solid->normals[i], own->axes[2]);
            const float slack = SLACK + 0.5F * solid->reach;
            const float high = at.z > pixel.high - slack, low = at.z < pixel.low + slack;
            views += high + low;
            facing += (high - low) * cosine, weight += (high + low) * fabsf(cosine);
        }
        solid->is_seen[i] = views >= 2;
        if (views > 0)
            solid->normals[i] =
                v3_scale(solid->normals[i], fabsf(facing) < 0.15F * weight ? 0 : glm_signf(facing));
    }
}

ss_status ss_carve_solid(ss_job *job, ss_arena *arena, ss_solid *solid) {
    SS_SCRATCH(scratch);
    const size_t voxels = ss_voxel_count(solid);
    carving task = {.solid = solid, .middle = v3_scale(ss_voxel_place(solid, voxels - 1), 0.5F)};
    task.side = 2 * ((size_t)v3_length(task.middle) + BORDER);
    for (int k = 0; k < AXES; k++) {
        // In an order that spreads the first few.
        vec3s *axes = task.views[k].axes;
        axes[2] = v3_on_spiral(k * 13 % AXES, 2 * AXES);
        axes[0] = v3_tangent(axes[2]), axes[1] = v3_cross(axes[2], axes[0]);
        SS_ALLOC(scratch, task.views[k].pixels, task.side * task.side);
    }
    SS_ALLOC(arena, solid->depths, voxels);
    SS_TRY(ss_parallel_job(job, AXES, 1, draw_views, &task));
    SS_TRY(ss_parallel_job(job, voxels / (size_t)solid->sides[0], 64, carve_rows, &task));
    SS_TRY(ss_parallel_job(job, solid->cloud.count, 2048, see_samples, &task));
    const float scale = (float)(solid->cloud.unit / solid->voxel_size);
    for (size_t i = 0; i < solid->cloud.count; i++)
        if (solid->is_seen[i])
            solid->area += glm_pow2(scale * ss_cloud_reach(&solid->cloud, i)) * GLM_PIf /
                           (float)solid->cloud.k;
    return SS_OK;
}
