#include "play/cpu.h"

static const ss_kernels *kernels(void) {
#if SS_HAS_AVX2
    if (ss_use_avx2()) return &ss_avx2_kernels;
#endif
    return &ss_scalar_kernels;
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

static ss_status move_nodes(ss_job *job, void *state, const ss_pose *pose, ss_node_set set) {
    (void)job;
    ss_cpu *cpu = state;
    cpu->pose = pose;
    cpu->set = set;
    if (cpu->plan->riders) ss_cage_refine(&cpu->plan->cage);
    ss_parallel_for(cpu->plan->node_count, SS_NODES_PER_RANGE, kernels()->move_nodes, cpu);
    return SS_OK;
}

static ss_status count_new(ss_job *job, void *state, float coarsening, uint64_t *count) {
    (void)job;
    ss_cpu *cpu = state;
    const size_t ranges = ss_range_count(cpu->plan->link_count, SS_LINKS_PER_RANGE);
    cpu->coarsening = coarsening;
    ss_parallel_for(cpu->plan->link_count, SS_LINKS_PER_RANGE, kernels()->count_new, cpu);
    for (size_t range = 0; range < ranges; range++)
        cpu->first_new[range + 1] += cpu->first_new[range];
    *count = cpu->first_new[ranges];
    return SS_OK;
}

static ss_status write_surfels(ss_job *job, void *state, const ss_surfel_arrays *out) {
    (void)job;
    ss_cpu *cpu = state;
    cpu->out = *out;
    ss_parallel_for(cpu->plan->model.soft_count, SS_NODES_PER_RANGE, kernels()->write_soft, cpu);
    ss_parallel_for(cpu->plan->link_count, SS_LINKS_PER_RANGE, kernels()->write_new, cpu);
    return SS_OK;
}

// Lists a packet's blocks and their weights. Returns how many there are.
static size_t gather_packet(const ss_influences *nodes, uint32_t *blocks,
                            float (*weights)[SS_PACKET]) {
    size_t count = 0;
    for (int node = 0; node < SS_PACKET; node++) {
        for (int k = 0; k < SS_WEIGHTS; k++) {
            if (!(nodes[node].weights[k] > 0)) continue;
            size_t found = 0;
            while (found < count && blocks[found] != nodes[node].blocks[k])
                found++;
            if (found == count) blocks[count++] = nodes[node].blocks[k];
            if (weights) weights[found][node] += nodes[node].weights[k];
        }
    }
    return count;
}

ss_status ss_cpu_backend(ss_job *job, ss_arena *arena, const ss_plan *plan, ss_backend *backend) {
    (void)job;
    const size_t packets = plan->node_count / SS_PACKET;
    ss_cpu *cpu;
    SS_ALLOC(arena, cpu, 1);
    cpu->plan = plan;
    SS_ALLOC(arena, cpu->starts, packets + 1);
    for (size_t p = 0; p < packets; p++) {
        uint32_t blocks[SS_PACKET * SS_WEIGHTS];
        cpu->starts[p + 1] =
            cpu->starts[p] + gather_packet(plan->influences + SS_PACKET * p, blocks, NULL);
    }
    SS_ALLOC(arena, cpu->blocks, cpu->starts[packets]);
    SS_ALLOC(arena, cpu->weights, cpu->starts[packets]);
    for (size_t p = 0; p < packets; p++)
        gather_packet(plan->influences + SS_PACKET * p, cpu->blocks + cpu->starts[p],
                      cpu->weights + cpu->starts[p]);
    SS_ALLOC(arena, cpu->nodes[SS_FRAME], plan->node_count);
    SS_ALLOC(arena, cpu->nodes[SS_MOVED], plan->node_count);
    SS_ALLOC(arena, cpu->needy, plan->link_count / SS_PACKET);
    SS_ALLOC(arena, cpu->first_new, ss_range_count(plan->link_count, SS_LINKS_PER_RANGE) + 1);
    *backend = (ss_backend){cpu, move_nodes, count_new, write_surfels, NULL};
    return SS_OK;
}
