#include "play/cpu.h"

#include "base/cpu.h"
#include "play/warp_discs.h"

const ss_kernels *ss_kernels_in_use(void) {
    return ss_use_simd() ? &ss_simd_kernels : &ss_scalar_kernels;
}

vec3s ss_carried_normal(const ss_cpu *cpu, size_t node) {
    const ss_influences *influences = &cpu->plan->influences[node];
    const vec3s baked = cpu->plan->looks[node].normal;
    vec3s sum = {0};
    for (int k = 0; k < SS_WEIGHTS && influences->weights[k] > 0; k++)
        sum = v3_madd(sum, ss_turn_normal(&cpu->pose->motions[influences->blocks[k]], baked),
                      influences->weights[k]);
    return v3_unit_or(sum, baked);
}

// Neighbouring ranges share cache lines, so a thread takes a few at a time.
enum { TILES_PER_RANGE = 4 };

static ss_status move_nodes(ss_job *job, ss_player *player) {
    (void)job;
    ss_cpu *cpu = player->state;
    cpu->pose = &player->pose;
    cpu->set = player->set;
    // Surfels that are followed into another pose may lie in any tile.
    if (ss_tiles_survey(&cpu->tiles, cpu->plan, cpu->pose, cpu->set == SS_MOVED))
        ss_cage_refine(&cpu->plan->cage);
    ss_parallel_for(cpu->tiles.count, TILES_PER_RANGE, ss_kernels_in_use()->move_nodes, cpu);
    return SS_OK;
}

static ss_status count_new(ss_job *job, ss_player *player) {
    (void)job;
    ss_cpu *cpu = player->state;
    cpu->coarsening = player->coarsening;
    cpu->edges_taken = 0;
    ss_parallel_for(cpu->tiles.count, TILES_PER_RANGE, ss_kernels_in_use()->count_new, cpu);
    player->new_count = 0;
    for (ss_crop *crop = cpu->crops; crop < cpu->crops + cpu->tiles.count; crop++) {
        crop->first_new = player->new_count;
        player->new_count += crop->new_count;
    }
    return SS_OK;
}

static ss_status write_soft(ss_job *job, ss_player *player, const ss_output *out) {
    (void)job;
    ss_cpu *cpu = player->state;
    const ss_kernels *kernels = ss_kernels_in_use();
    cpu->out = out->discs;
    ss_parallel_for(ss_range_count(cpu->plan->model.soft_count, SS_NODES_PER_TILE), TILES_PER_RANGE,
                    kernels->write_soft, cpu);
    ss_parallel_for(cpu->tiles.count, TILES_PER_RANGE, kernels->write_new, cpu);
    return SS_OK;
}

static const ss_backend backend = {.warp_nodes = ss_warp_discs,
                                   .move_nodes = move_nodes,
                                   .count_new = count_new,
                                   .write_soft = write_soft,
                                   .write_hard = ss_write_hard_discs};

ss_status ss_cpu_backend(ss_job *job, ss_player *player) {
    ss_arena *arena = &player->arena;
    const ss_plan *plan = player->plan;
    ss_cpu *cpu;
    SS_ALLOC(arena, cpu, 1);
    cpu->plan = plan;
    SS_TRY(ss_packets_build(job, arena, plan, &cpu->packets));
    SS_TRY(ss_tiles_build(job, arena, plan, &cpu->packets, &cpu->tiles));
    SS_ALLOC(arena, cpu->nodes[SS_FRAME], plan->node_count);
    SS_ALLOC(arena, cpu->nodes[SS_MOVED], plan->node_count);
    const size_t edges = cpu->tiles.at[cpu->tiles.count].first_edges * SS_PACKET;
    SS_ALLOC(arena, cpu->crops, cpu->tiles.count);
    SS_ALLOC(arena, cpu->grown, edges / SS_PACKET);
    SS_ALLOC(arena, cpu->seeds, edges);
    SS_ALLOC(arena, cpu->chores, 2 * edges);
    player->backend = &backend;
    player->state = cpu;
    return SS_OK;
}
