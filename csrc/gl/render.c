#include "gl/render.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "geometry/vec.h"

// A band holds a 1920 x 1080 picture, in 510 MB. A canvas of half that is kept for the next
// picture.
enum { BATCH_SURFELS = 1 << 16, BAND_PIXELS = 1 << 21, KEPT_PIXELS = 1 << 20 };

// Narrower pictures get no higher bands, whose samples might pass the 16,384 rows of a texture.
enum { NARROW_WIDTH = 512 };

typedef struct {
    float far, widest;
    double radius_sum, root_sum;
    bool is_faulty;
    size_t faulty_surfel;
} survey;

typedef struct {
    const ss_gl_surfels *surfels;
    survey *batches;
    ss_gl_view view;
    int width, height, band_height;
    // The step at hand.
    int top, rows;
    ss_gl_pass pass;
    size_t batch;
    uint8_t *rgba;
    ss_gl_canvas canvas;
    ss_gl_buffer buffers[4];
} picture;

static ss_gl_canvas spare_canvas; // Belongs to the OpenGL thread.

static vec3s vector_at(const float *values) {
    return (vec3s){{values[0], values[1], values[2]}};
}

static bool is_finite(vec3s v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

static void survey_batch(void *context, size_t begin, size_t end) {
    const picture *task = context;
    const ss_gl_view *view = &task->view;
    const ss_gl_surfels *surfels = task->surfels;
    const vec3s ahead = vector_at(view->axes[2]);
    // Perspective widens a sphere by up to 1 + tan^2 of its angle from the axis.
    const float corner = hypotf(view->axis_x, view->axis_y) / view->focal_length;
    const float widening = 2 * view->focal_length * (1 + corner * corner);
    survey found = {0};
    for (size_t i = begin; i < end; i++) {
        const float *position = surfels->positions + 3 * i, radius = surfels->radii[i];
        vec3s offset;
        for (int axis = 0; axis < 3; axis++)
            offset.raw[axis] = (float)(position[axis] - view->eye[axis]);
        if (!is_finite(offset) || !is_finite(vector_at(surfels->normals + 3 * i)) ||
            !(radius >= 0 && radius < INFINITY)) {
            found = (survey){.is_faulty = true, .faulty_surfel = i};
            break;
        }
        found.radius_sum += radius;
        found.root_sum += sqrtf(radius);
        const float depth = v3_dot(offset, ahead);
        if (depth <= 0) continue;
        found.far = glm_max(found.far, depth + radius);
        found.widest =
            glm_max(found.widest, depth > radius ? widening * radius / (depth - radius) : INFINITY);
    }
    task->batches[begin / BATCH_SURFELS] = found;
}

static ss_status survey_all(ss_job *job, picture *task, size_t batch_count) {
    SS_TRY(ss_parallel_job(job, task->surfels->count, BATCH_SURFELS, survey_batch, task));
    survey all = {0};
    for (const survey *batch = task->batches; batch < task->batches + batch_count; batch++) {
        if (batch->is_faulty)
            return SS_FAIL(job, SS_BAD_INPUT,
                           "surfel %zu cannot be drawn: its position, normal and radius must be "
                           "finite, and its radius not negative",
                           batch->faulty_surfel);
        all.far = glm_max(all.far, batch->far);
        all.radius_sum += batch->radius_sum;
        all.root_sum += batch->root_sum;
    }
    // A mean that neither a few huge discs nor many vanishing ones pull far, and that is
    // continuous.
    const double root = all.root_sum > 0 ? all.radius_sum / all.root_sum : 0;
    task->view.typical_radius = (float)(root * root);
    task->view.far = all.far;
    return SS_OK;
}

static ss_status clear_band(ss_job *job, void *context) {
    picture *task = context;
    if (task->top == 0) {
        task->canvas = spare_canvas;
        spare_canvas = (ss_gl_canvas){0};
    }
    return ss_gl_canvas_clear(job, &task->canvas, task->width, task->band_height);
}

static ss_status upload(ss_job *job, ss_gl_buffer *buffer, const void *values, size_t stride,
                        size_t first, size_t count, ss_gl_attribute *out) {
    *out = (ss_gl_attribute){.buffer = buffer, .stride = (int)stride};
    // A new buffer each time spares the wait for the batch that is still being drawn.
    return ss_gl_buffer_create(job, buffer, count * stride, (const char *)values + first * stride);
}

static ss_status draw_batch(ss_job *job, void *context) {
    picture *task = context;
    const ss_gl_surfels *all = task->surfels;
    const size_t first = task->batch * BATCH_SURFELS, vector = 3 * sizeof(float);
    const size_t count = all->count - first < BATCH_SURFELS ? all->count - first : BATCH_SURFELS;
    ss_gl_discs discs = {.count = count, .widest = task->batches[task->batch].widest};
    SS_TRY(upload(job, &task->buffers[0], all->positions, vector, first, count, &discs.positions));
    SS_TRY(upload(job, &task->buffers[1], all->normals, vector, first, count, &discs.normals));
    SS_TRY(upload(job, &task->buffers[2], all->radii, sizeof(float), first, count, &discs.radii));
    SS_TRY(upload(job, &task->buffers[3], all->colors, 3, first, count, &discs.colors));
    return ss_gl_canvas_draw(job, &task->canvas, &task->view, task->pass, &discs);
}

static ss_status read_band(ss_job *job, void *context) {
    picture *task = context;
    uint8_t *band = task->rgba + (size_t)task->top * (size_t)task->width * 4;
    return ss_gl_canvas_read(job, &task->canvas, &task->view, task->rows, band);
}

static ss_status tidy(ss_job *job, void *context) {
    (void)job;
    picture *task = context;
    for (int i = 0; i < 4; i++)
        ss_gl_buffer_delete(&task->buffers[i]);
    if (!spare_canvas.vertex_array && task->width * task->band_height <= KEPT_PIXELS)
        spare_canvas = task->canvas;
    else
        ss_gl_canvas_delete(&task->canvas);
    return SS_OK;
}

static ss_status draw_bands(ss_job *job, picture *task, size_t batch_count) {
    for (task->top = 0; task->top < task->height; task->top += task->band_height) {
        const int left = task->height - task->top;
        task->rows = left < task->band_height ? left : task->band_height;
        SS_TRY(ss_gl_run(job, clear_band, task));
        for (task->pass = SS_GL_VISIBILITY; task->pass <= SS_GL_BLENDING; task->pass++) {
            for (task->batch = 0; task->batch < batch_count; task->batch++) {
                SS_TRY(ss_job_poll(job));
                const bool is_in_sight = task->batches[task->batch].widest > 0;
                if (is_in_sight) SS_TRY(ss_gl_run(job, draw_batch, task));
            }
        }
        SS_TRY(ss_gl_run(job, read_band, task));
        task->view.axis_y -= (float)task->band_height;
    }
    return SS_OK;
}

ss_status ss_gl_render(ss_job *job, const ss_gl_surfels *surfels, ss_gl_view view, int width,
                       int height, uint8_t *rgba) {
    if (width < 1 || height < 1 || width > SS_GL_MAX_PICTURE_SIDE ||
        height > SS_GL_MAX_PICTURE_SIDE)
        return SS_FAIL(job, SS_PAST_LIMIT, "size must be from 1 to %d pixels each way",
                       SS_GL_MAX_PICTURE_SIDE);
    const size_t batch_count = ss_range_count(surfels->count, BATCH_SURFELS);
    picture task = {.surfels = surfels, .view = view, .width = width, .height = height};
    const int most_rows = BAND_PIXELS / (width > NARROW_WIDTH ? width : NARROW_WIDTH);
    task.band_height = height < most_rows ? height : most_rows;
    task.rgba = rgba;
    ss_arena arena = {0};
    SS_ALLOC(&arena, task.batches, batch_count);
    ss_status status = survey_all(job, &task, batch_count);
    if (status == SS_OK) {
        status = draw_bands(job, &task, batch_count);
        (void)ss_gl_run(&(ss_job){0}, tidy, &task);
    }
    ss_arena_free(&arena);
    return status;
}
