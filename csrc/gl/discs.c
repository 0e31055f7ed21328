#include "gl/discs.h"

#include "base/parallel.h"

#include <epoxy/gl.h>
#include <string.h>

SS_GLSL(disc_glsl, "disc.glsl");
SS_GLSL(bounds_glsl, "cluster_bounds.glsl");

static ss_gl_program bounding = {.name = "cluster bounds", .compute = {disc_glsl, bounds_glsl}};

enum { RANGE = 1 << 13, BATCH = 32 * RANGE, CLUSTER_BYTES = 48 };

static ss_status reserve(ss_job *job, ss_gl_buffer *buffer, size_t count) {
    const size_t bytes = count * sizeof(ss_disc);
    // Discs that are used again are a frame's, whose count changes all the time.
    if (buffer->id && buffer->bytes < bytes &&
        ss_gl_buffer_create(job, buffer, bytes + bytes / 8, NULL) == SS_OK)
        return SS_OK;
    return ss_gl_buffer_reserve(job, buffer, bytes);
}

ss_status ss_gl_discs_reserve(ss_job *job, ss_gl_discs *discs, size_t count) {
    discs->page_size = count;
    return reserve(job, &discs->pages[0].discs, count);
}

ss_status ss_gl_page_bound(ss_job *job, ss_gl_page *page, size_t count) {
    const bool has_blocks = page->blocks.bytes > 0;
    const size_t room = ss_range_count(page->discs.bytes / sizeof(ss_disc), SS_GL_CLUSTER);
    SS_TRY(ss_gl_buffer_reserve(job, &page->clusters, room * CLUSTER_BYTES));
    SS_TRY(ss_gl_use(job, &bounding));
    glUniform1i(1, has_blocks);
    return ss_gl_sweep(
        job, 0, count,
        SS_GL_STREAMS({0, &page->discs, sizeof(ss_disc)},
                      {1, has_blocks ? &page->blocks : &page->discs, sizeof(int32_t)},
                      {2, &page->clusters, 0}));
}

typedef struct {
    ss_gl_discs *discs;
    const ss_disc_arrays *surfels;
    size_t first, count; // of the batch at hand
    ss_disc *packed;
} upload;

static void pack(void *context, size_t begin, size_t end) {
    upload *task = context;
    const ss_disc_arrays *surfels = task->surfels;
    for (size_t i = task->first + begin; i < task->first + end; i++) {
        ss_disc *disc = &task->packed[i - task->first];
        disc->position = surfels->positions[i];
        disc->radius = surfels->radii[i];
        disc->normal = surfels->normals[i];
        memcpy(disc->color, surfels->colors + 3 * i, 3);
        disc->generated = surfels->generated[i] ? UINT8_MAX : 0;
    }
}

static ss_status send_batch(ss_job *job, void *context) {
    const upload *task = context;
    const size_t page_size = task->discs->page_size, within = task->first % page_size;
    ss_gl_page *page = &task->discs->pages[task->first / page_size];
    const size_t count = ss_least(task->surfels->count - task->first + within, page_size);
    if (within == 0) {
        const int32_t *block = task->surfels->block;
        SS_TRY(reserve(job, &page->discs, count));
        SS_TRY(ss_gl_buffer_create(job, &page->blocks, block ? count * sizeof *block : 0,
                                   block ? block + task->first : NULL));
    }
    SS_TRY(ss_gl_buffer_write(job, &page->discs, within * sizeof(ss_disc),
                              task->count * sizeof(ss_disc), task->packed));
    return within + task->count == count ? ss_gl_page_bound(job, page, count) : SS_OK;
}

static ss_status send_all(ss_job *job, upload *task) {
    SS_SCRATCH(scratch);
    const size_t count = task->surfels->count;
    ss_gl_device device;
    SS_TRY(ss_gl_describe(job, &device));
    const size_t page_size = task->discs->page_size = device.max_buffer_bytes / sizeof(ss_disc);
    if (count > page_size * SS_GL_MAX_PAGES)
        return SS_FAIL(job, SS_PAST_LIMIT, "at most %zu surfels can be drawn, not %zu",
                       page_size * SS_GL_MAX_PAGES, count);
    SS_ALLOC(scratch, task->packed, ss_least(count, BATCH));
    ss_discs surveyed;
    SS_TRY(ss_survey_discs(job, task->surfels, &surveyed));
    for (; task->first < count; task->first += task->count) {
        task->count =
            ss_least(ss_least(count - task->first, BATCH), page_size - task->first % page_size);
        SS_TRY(ss_job_poll(job));
        ss_parallel_for(task->count, RANGE, pack, task);
        SS_TRY(ss_gl_run(job, send_batch, task));
    }
    task->discs->base = surveyed;
    return SS_OK;
}

ss_status ss_gl_discs_upload(ss_job *job, ss_gl_discs *discs, const ss_disc_arrays *surfels) {
    discs->base.count = 0;
    return send_all(job, &(upload){.discs = discs, .surfels = surfels});
}

typedef struct {
    ss_gl_discs *discs;
    const ss_surfel_arrays *out;
    const ss_disc *packed;
} download;

static void unpack(void *context, size_t begin, size_t end) {
    const download *task = context;
    const ss_surfel_arrays out = *task->out;
    for (size_t i = begin; i < end; i++) {
        const ss_disc disc = task->packed[i];
        memcpy(out.positions + 3 * i, &disc.position, sizeof disc.position);
        memcpy(out.normals + 3 * i, &disc.normal, sizeof disc.normal);
        memcpy(out.colors + 3 * i, disc.color, sizeof disc.color);
        out.radii[i] = disc.radius;
    }
}

static void unpack_all(void *context, const void *packed) {
    download *task = context;
    task->packed = packed;
    ss_parallel_for(task->discs->base.count, RANGE, unpack, task);
}

static ss_status receive(ss_job *job, void *context) {
    ss_gl_discs *discs = ((download *)context)->discs;
    return ss_gl_buffer_download(job, &discs->pages[0].discs, discs->base.count * sizeof(ss_disc),
                                 &discs->staging, unpack_all, context);
}

ss_status ss_gl_discs_download(ss_job *job, ss_gl_discs *discs, const ss_surfel_arrays *out) {
    return ss_gl_run(job, receive, &(download){.discs = discs, .out = out});
}

static void release(void *context) {
    ss_gl_discs *discs = context;
    for (int page = 0; page < SS_GL_MAX_PAGES; page++) {
        ss_gl_buffer_delete(&discs->pages[page].discs);
        ss_gl_buffer_delete(&discs->pages[page].blocks);
        ss_gl_buffer_delete(&discs->pages[page].clusters);
    }
    ss_gl_buffer_delete(&discs->staging);
    ss_gl_buffer_delete(&discs->wanted);
}

void ss_gl_discs_delete(ss_gl_discs *discs) {
    if (discs->page_size || discs->pages[0].discs.id) ss_gl_release(release, discs);
    *discs = (ss_gl_discs){0};
}
