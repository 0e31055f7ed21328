#include "play/packed_weights.h"

#include "base/parallel.h"

enum { PACKETS_PER_RANGE = 1024 };

typedef struct {
    const ss_plan *plan;
    ss_packed_weights *out;
} packing;

typedef struct {
    uint32_t count, *motions;
    ss_floats *weights; // NULL while they are only counted
} packet_list;

static void add(packet_list *list, int lane, uint32_t motion, float weight) {
    const uint32_t place = ss_place_in(list->motions, list->count, motion);
    if (place == list->count) list->motions[list->count++] = motion;
    if (list->weights) list->weights[place][lane] += weight;
}

static uint32_t list_motions(const ss_plan *plan, size_t packet, packet_list list) {
    for (int lane = 0; lane < SS_PACKET; lane++) {
        const ss_influences *own = &plan->influences[SS_PACKET * packet + lane];
        for (int k = 0; k < SS_WEIGHTS; k++)
            if (own->weights[k] > 0) add(&list, lane, own->blocks[k], own->weights[k]);
        if (!plan->elastic.gaps.count) continue;
        ss_mode_set set;
        float weights[SS_MOST_MODES] = {0}, levels[SS_WEIGHTS];
        for (int k = 0; k < SS_WEIGHTS; k++)
            levels[k] = own->weights[k] > 0 ? ss_unease(own->weights[k]) : 0;
        ss_find_modes(&plan->elastic.gaps, own->blocks, levels, &set);
        if (list.weights) ss_weigh_modes(&set, levels, weights);
        for (int k = 0; k < set.count; k++)
            add(&list, lane, (uint32_t)plan->model.block_count + set.modes[k], weights[k]);
    }
    return list.count;
}

static void count_motions(void *context, size_t begin, size_t end) {
    const packing *task = context;
    uint32_t motions[SS_PACKET * (SS_WEIGHTS + SS_MOST_MODES)];
    for (size_t p = begin; p < end; p++)
        task->out->starts[p + 1] = list_motions(task->plan, p, (packet_list){.motions = motions});
}

static void fill_motions(void *context, size_t begin, size_t end) {
    const packing *task = context;
    const ss_packed_weights *out = task->out;
    for (size_t p = begin; p < end; p++)
        list_motions(
            task->plan, p,
            (packet_list){0, out->motions + out->starts[p], out->weights + out->starts[p]});
}

ss_status ss_pack_weights(ss_job *job, ss_arena *arena, const ss_plan *plan,
                          ss_packed_weights *out) {
    const size_t count = plan->node_count / SS_PACKET;
    packing task = {plan, out};
    SS_ALLOC(arena, out->starts, count + 1);
    SS_TRY(ss_parallel_job(job, count, PACKETS_PER_RANGE, count_motions, &task));
    ss_running_sum32(out->starts, count);
    SS_ALLOC(arena, out->motions, out->starts[count]);
    SS_ALLOC(arena, out->weights, out->starts[count]);
    return ss_parallel_job(job, count, PACKETS_PER_RANGE, fill_motions, &task);
}
