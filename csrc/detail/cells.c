// Sorts surfels into grid cells, and parts each cell into the pieces of surface that cross it.
#include "detail/clusters.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "geometry/sets.h"

#include <stdatomic.h>

// Past this many pieces in a cell, a surfel joins the one that faces most like it.
enum { MAX_PIECES = 64 };

static const float SAME_FACING = 0.7F; // a cosine; a bake's creases bend further
static const float SAME_LAYER = 0.3F;  // in cells, along the normals

typedef struct {
    ss_clusters *clusters;
    ss_keyed *sorted;
    uint32_t *block_starts;
    atomic_int status;
    // For each soft surfel: a number that it shares with those that links join it to in its cell.
    uint32_t *patches;
} sorting;

// Counted in half cells.
static uint32_t grid_place(const ss_clusters *clusters, size_t surfel, int axis) {
    const float place =
        (clusters->fine->positions[surfel].raw[axis] - clusters->coarse->corner.raw[axis]) /
        (float)clusters->fine->spacing;
    return place > 0 ? (uint32_t)glm_min(place, (1 << 22) - 1) : 0;
}

static void key_range(void *context, size_t begin, size_t end) {
    const sorting *task = context;
    for (size_t i = begin; i < end; i++) {
        uint32_t cell[3];
        for (int axis = 0; axis < 3; axis++)
            cell[axis] = grid_place(task->clusters, i, axis) / 2;
        task->sorted[i] = (ss_keyed){ss_morton_key(cell[0], cell[1], cell[2]), (uint32_t)i};
    }
}

static void sort_blocks(void *context, size_t begin, size_t end) {
    sorting *task = context;
    for (const uint32_t *start = task->block_starts + begin; begin < end; begin++, start++)
        if (ss_sort_keyed(task->sorted + start[0], start[1] - start[0]) != SS_OK)
            task->status = SS_NO_MEMORY;
}

static ss_status sort_cells(ss_job *job, ss_arena *scratch, sorting *task) {
    const ss_level *fine = task->clusters->fine;
    size_t block_count = 1;
    for (size_t i = 1; i < fine->count; i++)
        block_count += fine->block[i] != fine->block[i - 1];
    SS_ALLOC(scratch, task->block_starts, block_count + 1);
    for (size_t i = 1, block = 1; i <= fine->count; i++)
        if (i == fine->count || fine->block[i] != fine->block[i - 1])
            task->block_starts[block++] = (uint32_t)i;
    SS_ALLOC(scratch, task->sorted, fine->count);
    SS_TRY(ss_parallel_job(job, fine->count, 16384, key_range, task));
    SS_TRY(ss_parallel_job(job, block_count, 1, sort_blocks, task));
    return task->status;
}

static bool starts_cell(const sorting *task, size_t i) {
    const uint32_t *block = task->clusters->fine->block;
    return i == 0 || task->sorted[i].key != task->sorted[i - 1].key || block[i] != block[i - 1];
}

// For now each surfel's parent is its cell.
static ss_status list_cells(ss_arena *scratch, sorting *task) {
    ss_clusters *clusters = task->clusters;
    const size_t count = clusters->fine->count;
    for (size_t i = 0; i < count; i++)
        clusters->cell_count += starts_cell(task, i);
    SS_ALLOC(scratch, clusters->members, count);
    SS_ALLOC(scratch, clusters->parents, count);
    SS_ALLOC(scratch, clusters->first_members, clusters->cell_count + 1);
    SS_ALLOC(scratch, clusters->first_merged, clusters->cell_count + 1);
    for (uint32_t i = 0, cells = 0; i < count; i++) {
        if (starts_cell(task, i)) clusters->first_members[cells++] = i;
        clusters->members[i] = task->sorted[i].value;
        if (i < clusters->fine->soft_count) clusters->parents[clusters->members[i]] = cells - 1;
    }
    clusters->first_members[clusters->cell_count] = (uint32_t)count;
    ss_arena_release(scratch, task->sorted);
    return SS_OK;
}

// Soft surfaces that are merely close may part. Surfels with no links go by their strongest block.
static ss_status find_patches(ss_arena *scratch, sorting *task) {
    const ss_level *fine = task->clusters->fine;
    const uint32_t *cell_of = task->clusters->parents;
    bool *is_linked;
    SS_ALLOC(scratch, is_linked, fine->soft_count);
    SS_TRY(ss_sets_new(scratch, fine->soft_count, &task->patches));
    for (const uint32_t *link = fine->links; link < fine->links + 3 * fine->link_count; link += 3) {
        for (int k = 0; k < 3; k++) {
            const uint32_t a = link[k], b = link[(k + 1) % 3];
            if (a >= fine->soft_count) continue;
            is_linked[a] = true;
            if (b < fine->soft_count && cell_of[a] == cell_of[b]) ss_sets_join(task->patches, a, b);
        }
    }
    ss_sets_number(task->patches, fine->soft_count);
    for (size_t i = 0; i < fine->soft_count; i++)
        if (!is_linked[i]) task->patches[i] = ~fine->weight_blocks[SS_INFLUENCES * i];
    return SS_OK;
}

typedef struct {
    vec3s position, normal;
    uint32_t patch, octant;
} piece;

static uint32_t piece_for(piece *pieces, uint32_t *count, piece own, float cell_size) {
    uint32_t best = 0;
    float best_facing = -2;
    for (uint32_t i = 0; i < *count; i++) {
        const float facing = v3_dot(own.normal, pieces[i].normal);
        // Along both normals, so that a curve does not pass for two layers.
        const float height = 0.5F * v3_dot(v3_sub(own.position, pieces[i].position),
                                           v3_add(own.normal, pieces[i].normal));
        if (own.patch == pieces[i].patch && own.octant == pieces[i].octant &&
            facing > SAME_FACING && fabsf(height) < SAME_LAYER * cell_size)
            return i;
        if (facing > best_facing) best = i, best_facing = facing;
    }
    if (*count == MAX_PIECES) return best;
    pieces[*count] = own;
    return (*count)++;
}

// A cell on an outline is merged by eighths, so that its discs do not hang far over.
static void part_cells(void *context, size_t begin, size_t end) {
    const sorting *task = context;
    const ss_clusters *clusters = task->clusters;
    const ss_level *fine = clusters->fine;
    for (size_t cell = begin; cell < end; cell++) {
        const uint32_t *first = clusters->members + clusters->first_members[cell];
        const uint32_t *last = clusters->members + clusters->first_members[cell + 1];
        bool on_outline = false;
        for (const uint32_t *member = first; member < last; member++)
            on_outline |= ss_footprint_of(fine, *member).on_outline;
        piece pieces[MAX_PIECES];
        uint32_t count = 0;
        for (const uint32_t *member = first; member < last; member++) {
            piece own = {fine->positions[*member], fine->normals[*member],
                         *member < fine->soft_count ? task->patches[*member] : 0, 0};
            for (int axis = 0; on_outline && axis < 3; axis++)
                own.octant |= grid_place(clusters, *member, axis) % 2 << axis;
            clusters->parents[*member] =
                piece_for(pieces, &count, own, (float)clusters->coarse->spacing);
        }
        clusters->first_merged[cell + 1] = count;
    }
}

ss_status ss_find_clusters(ss_job *job, ss_arena *scratch, ss_clusters *clusters) {
    sorting task = {.clusters = clusters};
    SS_TRY(sort_cells(job, scratch, &task));
    SS_TRY(list_cells(scratch, &task));
    SS_TRY(ss_job_poll(job));
    SS_TRY(find_patches(scratch, &task));
    SS_TRY(ss_parallel_job(job, clusters->cell_count, 2048, part_cells, &task));
    ss_level *coarse = clusters->coarse;
    for (size_t cell = 0; cell < clusters->cell_count; cell++) {
        coarse->count = clusters->first_merged[cell + 1] += clusters->first_merged[cell];
        if (clusters->first_members[cell] < clusters->fine->soft_count)
            coarse->soft_count = coarse->count;
    }
    coarse->riding_count = clusters->fine->riding_count ? coarse->soft_count : 0;
    return SS_OK;
}
