// A large mesh goes to meshoptimizer in chunks, whose borders it locks. That bounds the memory of a
// call and the wait for a cancelling, and uses every core.
#include "simplify/decimation.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "geometry/aabb.h"

#include <meshoptimizer.h>
#include <setjmp.h>
#include <stdlib.h>

enum { CHUNK_FACES = 1 << 16, MOST_REDUCTION = 16, CELLS = 1023 };

// meshoptimizer uses what its allocator returns unchecked, and expects an exception on failure. Our
// allocator jumps out instead. The library's frames own nothing but memory, which is in the arena.
typedef struct {
    ss_arena *arena;
    jmp_buf out_of_memory;
} library_call;

// The allocator is global, so any other user of the library in this process gets the heap.
static _Thread_local library_call *current;

static void *allocate(size_t bytes) {
    if (!current) return malloc(bytes ? bytes : 1);
    void *memory = ss_arena_alloc(current->arena, bytes, 1);
    if (!memory) longjmp(current->out_of_memory, 1);
    return memory;
}

static void deallocate(void *memory) {
    if (current)
        ss_arena_release(current->arena, memory);
    else
        free(memory);
}

__attribute__((constructor)) static void set_allocator(void) {
    meshopt_setAllocator(allocate, deallocate);
}

__attribute__((noinline)) static ss_status call_library(ss_arena *arena, ss_triangles *mesh,
                                                        size_t faces, unsigned options) {
    library_call call = {.arena = arena};
    if (setjmp(call.out_of_memory)) {
        current = NULL;
        return SS_NO_MEMORY;
    }
    current = &call;
    const size_t corners =
        meshopt_simplify(mesh->corners, mesh->corners, 3 * mesh->face_count, mesh->vertices->raw,
                         mesh->vertex_count, sizeof(vec3s), 3 * faces, 1, options, NULL);
    current = NULL;
    mesh->face_count = corners / 3;
    return SS_OK;
}

typedef struct {
    size_t face_count;
    ss_status status;
} outcome;

typedef struct {
    const ss_triangles *mesh;
    size_t chunk_faces;
    double share; // of the faces, that stay
    outcome *outcomes;
    size_t first; // face of the batch
} chunking;

// The library's work grows with the number of vertices, so a chunk gets only its own.
static ss_status decimate_chunk(const chunking *task, uint32_t *corners, size_t *face_count) {
    SS_SCRATCH(scratch);
    const size_t count = 3 * *face_count;
    ss_triangles own = {.face_count = *face_count, .corners = corners};
    ss_keyed *uses;
    uint32_t *rows;
    SS_ALLOC(scratch, uses, count);
    SS_ALLOC(scratch, rows, count);
    SS_ALLOC(scratch, own.vertices, count);
    for (uint32_t corner = 0; corner < count; corner++)
        uses[corner] = (ss_keyed){corners[corner], corner};
    SS_TRY(ss_sort_keyed(uses, count));
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || uses[i].key != uses[i - 1].key) {
            rows[own.vertex_count] = (uint32_t)uses[i].key;
            own.vertices[own.vertex_count++] = task->mesh->vertices[uses[i].key];
        }
        corners[uses[i].value] = (uint32_t)own.vertex_count - 1;
    }
    const bool is_whole = *face_count == task->mesh->face_count;
    SS_TRY(call_library(scratch, &own, (size_t)(task->share * (double)*face_count),
                        is_whole ? 0 : meshopt_SimplifyLockBorder));
    *face_count = own.face_count;
    for (size_t corner = 0; corner < 3 * own.face_count; corner++)
        corners[corner] = rows[corners[corner]];
    return SS_OK;
}

static void decimate_range(void *context, size_t begin, size_t end) {
    const chunking *task = context;
    begin += task->first, end += task->first;
    outcome *own = &task->outcomes[begin / task->chunk_faces];
    own->face_count = end - begin;
    own->status = decimate_chunk(task, task->mesh->corners + 3 * begin, &own->face_count);
}

static ss_status sort_by_place(const ss_triangles *mesh) {
    SS_SCRATCH(scratch);
    ss_keyed *faces;
    uint32_t *unsorted;
    SS_ALLOC(scratch, faces, mesh->face_count);
    SS_ALLOC(scratch, unsorted, 3 * mesh->face_count);
    memcpy(unsorted, mesh->corners, 3 * mesh->face_count * sizeof *unsorted);
    ss_aabb box = ss_aabb_of(NULL, 0);
    for (size_t face = 0; face < mesh->face_count; face++)
        box = ss_aabb_union(box, ss_aabb_at(mesh->vertices[unsorted[3 * face]]));
    const float scale = CELLS / glm_max(glms_vec3_max(v3_sub(box.high, box.low)), 1e-30F);
    for (size_t face = 0; face < mesh->face_count; face++) {
        const vec3s at = v3_scale(v3_sub(mesh->vertices[unsorted[3 * face]], box.low), scale);
        faces[face] = (ss_keyed){ss_morton_key((uint32_t)at.x, (uint32_t)at.y, (uint32_t)at.z),
                                 (uint32_t)face};
    }
    SS_TRY(ss_sort_keyed(faces, mesh->face_count));
    for (size_t face = 0; face < mesh->face_count; face++)
        memcpy(mesh->corners + 3 * face, unsorted + 3 * (size_t)faces[face].value,
               3 * sizeof *unsorted);
    return SS_OK;
}

static ss_status decimate_chunks(ss_job *job, ss_triangles *mesh, size_t faces) {
    SS_SCRATCH(scratch);
    const size_t count = mesh->face_count, chunks = ss_range_count(count, CHUNK_FACES);
    chunking task = {mesh, ss_range_count(count, chunks), (double)faces / (double)count, NULL, 0};
    SS_ALLOC(scratch, task.outcomes, chunks);
    if (chunks > 1) {
        // Each chunk keeps the same share, whatever its detail, so none may go far.
        task.share = fmax(task.share, 1.0 / MOST_REDUCTION);
        SS_TRY(sort_by_place(mesh));
    }
    // ss_parallel_job would poll only after seconds.
    for (const size_t batch = 2 * (size_t)ss_threads() * task.chunk_faces; task.first < count;
         task.first += batch) {
        SS_TRY(ss_job_poll(job));
        ss_parallel_for(ss_least(batch, count - task.first), task.chunk_faces, decimate_range,
                        &task);
    }
    mesh->face_count = 0;
    for (size_t chunk = 0; chunk < ss_range_count(count, task.chunk_faces); chunk++) {
        const outcome *own = &task.outcomes[chunk];
        SS_TRY(own->status);
        memmove(mesh->corners + 3 * mesh->face_count, mesh->corners + 3 * chunk * task.chunk_faces,
                3 * own->face_count * sizeof *mesh->corners);
        mesh->face_count += own->face_count;
    }
    return SS_OK;
}

ss_status ss_decimate(ss_job *job, ss_triangles *mesh, size_t faces) {
    for (size_t before = SIZE_MAX; mesh->face_count > faces && mesh->face_count < before / 4 * 3;) {
        before = mesh->face_count;
        SS_TRY(decimate_chunks(job, mesh, faces));
    }
    return SS_OK;
}
