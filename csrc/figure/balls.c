#include "figure/balls.h"

#include "base/parallel.h"
#include "base/sort.h"

// Off the medial axis the depth rises this steeply towards some neighbour.
static const float STEEP = 0.62F;
// Balls lie this share of the radius apart, and some voxels more.
static const float PITCH = 0.55F, LEAST_PITCH = 1.8F;
// In radii and voxels: within these a ball explains the surface well, and roughly.
static const float CLOSE[2][2] = {{1.2F, 1.3F}, {1.65F, 1.8F}};
// In voxels: how much of a bone may lie outside.
static const float MOST_OUTSIDE = 5;

typedef struct {
    ss_balls *balls;
    vec3s normals[SS_PROBES];
    ss_cover covers[SS_MOST_BALLS];
    uint16_t *owners; // for each voxel: one more than the ball that it is near the centre of, or 0
} packing;

static ss_status list_medial_voxels(ss_arena *scratch, ss_balls *balls, ss_keyed **medial,
                                    size_t *count) {
    const ss_solid *solid = balls->solid;
    const size_t voxels = ss_voxel_count(solid);
    ss_voxel_step steps[SS_VOXEL_NEIGHBORS];
    ss_list_voxel_steps(solid, steps);
    size_t inside = 0;
    for (size_t voxel = 0; voxel < voxels; voxel++)
        inside += solid->depths[voxel] > 0;
    SS_ALLOC(scratch, *medial, inside);
    *count = 0;
    for (size_t voxel = 0; voxel < voxels; voxel++) {
        const float *depth = solid->depths + voxel;
        if (!(*depth > 0)) continue;
        balls->mass_center =
            v3_madd(balls->mass_center, ss_voxel_place(solid, voxel), 1 / (float)inside);
        bool is_medial = true;
        for (int k = 0; k < SS_VOXEL_NEIGHBORS && is_medial; k++)
            is_medial =
                depth[steps[k].offset] - *depth < glm_min(STEEP, 0.3F * *depth) * steps[k].length;
        if (is_medial) (*medial)[(*count)++] = (ss_keyed){~ss_float_bits(*depth), (uint32_t)voxel};
    }
    return ss_sort_keyed(*medial, *count);
}

// Returns false if there is no room for them all.
static bool pack(ss_balls *balls, const ss_keyed *medial, size_t count, float least_pitch) {
    balls->count = 0;
    for (size_t i = 0; i < count; i++) {
        const vec3s center = ss_voxel_place(balls->solid, medial[i].value);
        const float radius = balls->solid->depths[medial[i].value] + 0.4F;
        bool is_new = true;
        for (size_t b = balls->count; b-- > 0 && is_new;) {
            // One that hardly sticks out of a larger one is a bump on that.
            const float other = balls->radii[b];
            const float apart =
                glm_max(PITCH * radius + least_pitch, 1.1F * (other - radius) + 0.6F * least_pitch);
            is_new = v3_distance2(center, balls->centers[b]) > apart * apart;
        }
        if (!is_new) continue;
        if (balls->count == SS_MOST_BALLS) return false;
        balls->centers[balls->count] = center, balls->radii[balls->count++] = radius;
    }
    return true;
}

// Evenly by area, since samples that follow each other lie together.
static void choose_probes(packing *task) {
    const ss_solid *solid = task->balls->solid;
    const ss_cloud *cloud = &solid->cloud;
    double total = 0, sum = 0;
    for (size_t i = 0; i < cloud->count; i++)
        total += solid->is_seen[i] ? glm_pow2(ss_cloud_reach(cloud, i)) : 0;
    for (size_t i = 0, drawn = 0; i < cloud->count; i++) {
        sum += solid->is_seen[i] ? glm_pow2(ss_cloud_reach(cloud, i)) : 0;
        for (; drawn < SS_PROBES && ((double)drawn + 0.5) * total < sum * SS_PROBES; drawn++)
            task->balls->probes[drawn] = solid->places[i], task->normals[drawn] = solid->normals[i];
    }
}

static void find_cover(packing *task, size_t ball) {
    const ss_balls *balls = task->balls;
    for (size_t probe = 0; probe < SS_PROBES; probe++) {
        const vec3s offset = v3_sub(balls->probes[probe], balls->centers[ball]);
        const float distance = v3_length(offset);
        if (v3_dot(offset, task->normals[probe]) + 1 <
            0.35F * distance * v3_length2(task->normals[probe]))
            continue;
        for (size_t level = 0; level < 2; level++)
            if (distance < CLOSE[level][0] * balls->radii[ball] + CLOSE[level][1])
                task->covers[ball].words[2 * (probe / 64) + level] |= (uint64_t)1 << probe % 64;
    }
}

static float exposure_of(const ss_balls *balls, size_t ball) {
    enum { WAYS = 64 };
    int open = 0;
    for (int k = 0; k < WAYS; k++) {
        const vec3s place =
            v3_madd(balls->centers[ball], v3_on_spiral(k, WAYS), 1.4F * balls->radii[ball] + 1);
        open += ss_depth_at(balls->solid, place) < 0.5F;
    }
    return (float)open / WAYS;
}

static bool has_ears(const ss_balls *balls, size_t ball) {
    const float radius = balls->radii[ball];
    vec3s ways[3];
    size_t count = 0;
    for (size_t tip = balls->count; tip-- > ball && count < 3;) {
        const vec3s offset = v3_sub(balls->centers[tip], balls->centers[ball]);
        const float distance = v3_length(offset);
        bool is_new = balls->radii[tip] < 0.6F * radius && balls->exposures[tip] > 0.62F &&
                      distance > 1.1F * radius && distance < 2.6F * radius;
        for (size_t k = 0; k < count; k++)
            is_new &= v3_dot(ways[k], offset) < 0.7F * distance;
        if (is_new) ways[count++] = v3_unit(offset);
    }
    // A paw has toes.
    return count == 3 && radius > 0.33F * balls->radii[0];
}

static float core_of(const ss_balls *balls, size_t ball) {
    return 0.65F * balls->radii[ball] + 1.6F;
}

static void claim_core(const packing *task, size_t ball) {
    const ss_balls *balls = task->balls;
    const int reach = (int)core_of(balls, ball), side = 2 * reach + 1;
    for (int k = 0; k < side * side * side; k++) {
        const vec3s offset = ss_cube_offset(k, reach);
        const vec3s place = v3_add(balls->centers[ball], offset);
        const float share = v3_length(offset) / core_of(balls, ball);
        uint16_t *owner = &task->owners[ss_voxel_at(balls->solid, place)];
        if (share < 1 && (!*owner || share * core_of(balls, *owner - 1U) <
                                         v3_distance(place, balls->centers[*owner - 1])))
            *owner = (uint16_t)(ball + 1);
    }
}

// A bone is at fault where it leaves the solid, or squeezes through where two parts touch.
static float fault_of(const ss_balls *balls, size_t a, size_t b, float length) {
    const int steps = (int)length + 1;
    const float thinner = glm_min(balls->radii[a], balls->radii[b]);
    float outside = 0, dip = 0, sag = 0;
    for (int step = 1; step < steps && outside <= MOST_OUTSIDE; step++) {
        const float share = (float)step / (float)steps;
        const vec3s place = glms_vec3_lerp(balls->centers[a], balls->centers[b], share);
        const float depth = balls->solid->depths[ss_voxel_at(balls->solid, place)];
        const float radius = glm_max(depth, 0) + 0.9F;
        outside += depth < 0;
        dip = glm_max(dip, 0.8F - radius / thinner);
        sag += glm_max(0.85F - radius / glm_lerp(balls->radii[a], balls->radii[b], share), 0) /
               (float)steps;
    }
    return outside > MOST_OUTSIDE ? 2 + length / balls->solid->size
                                  : outside / (2 * MOST_OUTSIDE) + dip * dip + 0.3F * sag;
}

static void judge_bonds(void *context, size_t begin, size_t end) {
    const ss_balls *balls = ((const packing *)context)->balls;
    for (size_t a = begin; a < end; a++) {
        for (size_t b = 0; b <= a; b++) {
            const float length = v3_distance(balls->centers[a], balls->centers[b]);
            balls->bonds[a * balls->count + b] =
                (ss_bond){length, fault_of(balls, a, b, length), 0};
        }
    }
}

static void cover_bonds(void *context, size_t begin, size_t end) {
    const packing *task = context;
    const ss_balls *balls = task->balls;
    for (size_t a = begin; a < end; a++) {
        for (size_t b = 0; b <= a; b++) {
            const ss_bond bond = balls->bonds[b * balls->count + a] = *ss_bond_of(balls, a, b);
            const int steps = (int)(bond.length / 1.5F) + 1;
            for (int step = 0, last = 0; step <= steps && bond.cover; step++) {
                const vec3s place = glms_vec3_lerp(balls->centers[a], balls->centers[b],
                                                   (float)step / (float)steps);
                const int owner = task->owners[ss_voxel_at(balls->solid, place)];
                if (owner && owner != last)
                    ss_add_cover(&balls->covers[bond.cover], &task->covers[owner - 1]);
                last = owner;
            }
        }
    }
}

ss_status ss_pack_balls(ss_job *job, ss_arena *arena, const ss_solid *solid, ss_balls *balls) {
    SS_SCRATCH(scratch);
    packing *task;
    ss_keyed *medial;
    size_t count;
    SS_ALLOC(scratch, task, 1);
    *balls = (ss_balls){.solid = solid, .eared = SS_NONE};
    task->balls = balls;
    SS_TRY(list_medial_voxels(scratch, balls, &medial, &count));
    for (int round = 0; !pack(balls, medial, count, LEAST_PITCH * powf(1.25F, (float)round));
         round++)
        SS_TRY(ss_job_poll(job));
    choose_probes(task);
    SS_ALLOC(scratch, task->owners, ss_voxel_count(solid));
    for (size_t ball = 0; ball < balls->count; ball++) {
        find_cover(task, ball);
        claim_core(task, ball);
        balls->exposures[ball] = exposure_of(balls, ball);
    }
    for (size_t ball = 0; ball < balls->count; ball++) {
        balls->has_ears[ball] = has_ears(balls, ball);
        if (balls->has_ears[ball] &&
            balls->exposures[ball] >
                (balls->eared == SS_NONE ? 0.5F : balls->exposures[balls->eared]))
            balls->eared = ball;
    }
    SS_ALLOC(arena, balls->bonds, balls->count * balls->count);
    SS_TRY(ss_parallel_job(job, balls->count, 4, judge_bonds, task));
    uint32_t covers = 1;
    for (size_t a = 0; a < balls->count; a++)
        for (size_t b = 0; b <= a; b++)
            if (ss_bond_of(balls, a, b)->fault < 1)
                balls->bonds[a * balls->count + b].cover = covers++;
    SS_ALLOC(arena, balls->covers, covers);
    return ss_parallel_job(job, balls->count, 4, cover_bonds, task);
}

size_t ss_ball_near(const ss_balls *balls, vec3s place, float pull) {
    size_t nearest = 0;
    float least = INFINITY;
    for (size_t ball = 0; ball < balls->count; ball++) {
        const float distance = v3_distance(balls->centers[ball], place) - pull * balls->radii[ball];
        if (distance < least) least = distance, nearest = ball;
    }
    return nearest;
}
