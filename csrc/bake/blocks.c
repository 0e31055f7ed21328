// Numbers the blocks, from labels or from painted regions, and keeps the largest.
#include "bake/blocks.h"

#include "base/sort.h"

static ss_status label_from_vertices(ss_job *job, ss_arena *arena, ss_arena *scratch,
                                     const ss_hardness *hardness, ss_blocks *blocks) {
    const size_t count = hardness->graph.count;
    const int32_t *given = hardness->given;
    ss_keyed *runs; // the first sample of each run of one label
    size_t run_count = 0;
    SS_ALLOC(scratch, runs, count);
    SS_ALLOC(arena, blocks->ids, SS_MAX_BLOCKS);
    SS_ALLOC(arena, blocks->blocks, SS_MAX_BLOCKS);
    for (uint32_t i = 0; i < count; i++) {
        blocks->labels[i] = SS_SOFT;
        if (given[i] >= 0 && (i == 0 || given[i] != given[i - 1]))
            runs[run_count++] = (ss_keyed){(uint64_t)given[i], i};
    }
    SS_TRY(ss_sort_keyed(runs, run_count));
    for (size_t r = 0; r < run_count; r++) {
        const int32_t label = (int32_t)runs[r].key;
        if (r == 0 || runs[r].key != runs[r - 1].key) {
            if (blocks->count == SS_MAX_BLOCKS)
                return SS_FAIL(job, SS_PAST_LIMIT, "hardness has more labels than the limit of %d",
                               SS_MAX_BLOCKS);
            blocks->ids[blocks->count++] = label;
        }
        for (size_t i = runs[r].value; i < count && given[i] == label; i++)
            blocks->labels[i] = (int32_t)blocks->count - 1;
    }
    return SS_OK;
}

// Drops the blocks with no samples, and turns the smallest into strays until `most` are left.
static ss_status keep_largest(ss_arena *scratch, size_t sample_count, size_t most,
                              ss_blocks *blocks) {
    ss_keyed *sizes;
    int32_t *renumbered;
    SS_ALLOC(scratch, sizes, blocks->count);
    SS_ALLOC(scratch, renumbered, blocks->count);
    for (uint32_t b = 0; b < blocks->count; b++)
        sizes[b].value = b;
    for (size_t i = 0; i < sample_count; i++)
        if (blocks->labels[i] >= 0) sizes[blocks->labels[i]].key++;
    SS_TRY(ss_sort_keyed(sizes, blocks->count));
    for (size_t i = 0; i < blocks->count; i++) {
        if (sizes[i].key && (!most || blocks->count - i <= most)) break;
        renumbered[sizes[i].value] = SS_STRAY;
        blocks->merged_blocks += sizes[i].key > 0;
    }
    size_t kept = 0;
    for (size_t b = 0; b < blocks->count; b++) {
        if (renumbered[b] == SS_STRAY) continue;
        blocks->blocks[kept] = blocks->blocks[b];
        blocks->ids[kept] = blocks->ids[b];
        renumbered[b] = (int32_t)kept++;
    }
    blocks->count = kept;
    for (size_t i = 0; i < sample_count; i++)
        if (blocks->labels[i] >= 0) blocks->labels[i] = renumbered[blocks->labels[i]];
    return SS_OK;
}

ss_status ss_leave_soft(ss_arena *arena, size_t count, ss_blocks *blocks) {
    SS_ALLOC(arena, blocks->labels, count);
    for (size_t i = 0; i < count; i++)
        blocks->labels[i] = SS_SOFT;
    return SS_OK;
}

ss_status ss_find_blocks(ss_job *job, ss_arena *arena, const ss_hardness *hardness, size_t most,
                         ss_blocks *blocks) {
    *blocks = (ss_blocks){0};
    SS_SCRATCH(scratch);
    const size_t count = hardness->graph.count;
    SS_ALLOC(arena, blocks->labels, count);
    SS_TRY((hardness->given ? label_from_vertices : ss_label_regions)(job, arena, scratch, hardness,
                                                                      blocks));
    SS_TRY(keep_largest(scratch, count, most, blocks));
    if (blocks->count == 0 && !hardness->paint)
        return SS_FAIL(job, SS_BAD_INPUT,
                       "hardness is -1 wherever the surfels fall, so there is no block; label each "
                       "rigid part from 0 up, or use more surfels");
    if (blocks->count == 0)
        return SS_FAIL(
            job, SS_BAD_INPUT,
            "the hardness map is all white, or under half opaque, wherever the surfels fall, so "
            "there is no block; paint each rigid part in one flat colour, or use more surfels");
    return ss_merge_strays(job, scratch, hardness, blocks);
}
