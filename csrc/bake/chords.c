// Picks two crossing chords of about two spacings around each soft surfel. Its posed normal comes
// from them; the link triangles themselves are often slivers, whose normals are noise.
#include "bake/structure.h"

#include "base/cpu.h"
#include "base/parallel.h"

// A lane for each of the four ends.
typedef struct {
    ss_float4 x, y, z, misses;
    ss_int4 ends;
} chord_pick;

SS_INLINE void offer(chord_pick *pick, const ss_samples *samples, uint32_t sample) {
    const float *at = samples->positions[sample].raw;
    const ss_float4 x = at[0] - pick->x, y = at[1] - pick->y, z = at[2] - pick->z;
    const ss_float4 misses = x * x + y * y + z * z;
    const ss_int4 nearer = misses < pick->misses;
    pick->ends = ((int32_t)sample & nearer) | (pick->ends & ~nearer);
    pick->misses = (ss_float4)(((ss_int4)misses & nearer) | ((ss_int4)pick->misses & ~nearer));
}

SS_ALSO_AVX2 static void pick_chords(void *context, size_t begin, size_t end) {
    const ss_structure *structure = context;
    const ss_samples *samples = structure->samples;
    for (size_t surfel = begin; surfel < end; surfel++) {
        const uint32_t sample = structure->sample_of[surfel];
        const vec3s at = samples->positions[sample], normal = samples->normals[sample];
        // Along a grid plane, where the nearest samples lie.
        const vec3s u = v3_tangent(normal), v = v3_cross(normal, u);
        chord_pick pick = {at.x + (ss_float4){u.x, -u.x, v.x, -v.x},
                           at.y + (ss_float4){u.y, -u.y, v.y, -v.y},
                           at.z + (ss_float4){u.z, -u.z, v.z, -v.z},
                           {1, 1, 1, 1},
                           (int32_t)sample + (ss_int4){0}};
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
            structure->links.chords[4 * surfel + k] = structure->surfel_of[pick.ends[k]];
    }
}

ss_status ss_find_chords(ss_job *job, ss_arena *arena, ss_structure *structure) {
    SS_ALLOC(arena, structure->links.chords, 4 * structure->soft_count);
    return ss_parallel_job(job, structure->soft_count, 4096, pick_chords, structure);
}
