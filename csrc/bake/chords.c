// Picks two crossing chords of about two spacings around each soft surfel. Its posed normal comes
// from them; the link triangles themselves are often slivers, whose normals are noise.
#include "bake/rig.h"

#include "base/parallel.h"

typedef struct {
    vec3s targets[4];
    float misses[4];
    uint32_t ends[4];
} chord_pick;

static void offer(chord_pick *pick, const ss_samples *samples, uint32_t sample) {
    for (int k = 0; k < 4; k++) {
        const float miss = v3_distance2(samples->positions[sample], pick->targets[k]);
        pick->ends[k] = miss < pick->misses[k] ? sample : pick->ends[k];
        pick->misses[k] = miss < pick->misses[k] ? miss : pick->misses[k];
    }
}

static void pick_chords(void *context, size_t begin, size_t end) {
    const ss_rig *rig = context;
    const ss_samples *samples = rig->samples;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = rig->sample_of[surfel];
        const vec3s at = samples->positions[sample], normal = samples->normals[sample];
        // Along a grid plane, where the nearest samples lie.
        const vec3s axis = fabsf(normal.x) < 0.7F ? (vec3s){{1, 0, 0}} : (vec3s){{0, 1, 0}};
        const vec3s u = v3_unit(v3_cross(normal, axis)), v = v3_cross(normal, u);
        chord_pick pick = {{v3_add(at, u), v3_sub(at, u), v3_add(at, v), v3_sub(at, v)},
                           {1, 1, 1, 1},
                           {sample, sample, sample, sample}};
        const uint32_t *near = samples->joins + 4 * (size_t)sample;
        for (int i = 0; i < 4; i++) {
            if (near[i] == SS_NONE) continue;
            offer(&pick, samples, near[i] / 4);
            for (uint32_t turn = 1; turn < 4; turn++) {
                const uint32_t far = samples->joins[near[i] ^ turn];
                if (far != SS_NONE) offer(&pick, samples, far / 4);
            }
        }
        for (int k = 0; k < 4; k++)
            rig->chords[4 * surfel + k] = rig->surfel_of[pick.ends[k]];
    }
}

ss_status ss_find_chords(ss_job *job, ss_arena *arena, ss_rig *rig) {
    SS_ALLOC(arena, rig->chords, 4 * rig->soft_count);
    return ss_parallel_job(job, rig->soft_count, 4096, pick_chords, rig);
}
