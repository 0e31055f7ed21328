// Gives each sample of the surface the bone of the solid under it, and then moves the borders to
// the creases and changes of colour nearby, by iterated conditional modes.
#include "solid/parts.h"

#include "base/parallel.h"

#include <string.h>

enum { GRAIN = 2048, PROBES = 4, ROUNDS = 8, MOST_VOTES = 8 };
// In voxels, under the surface.
static const float DEPTHS[PROBES] = {0.3F, 1, 1.7F, 2.4F};
// What a probe counts for, where a neighbour that is just alike counts 1.
static const float PROBE = 0.5F;
// A difference in colour that halves a neighbour's vote.
static const float UNLIKE = 30;

typedef struct {
    const ss_parts *parts;
    uint16_t (*under)[PROBES];
    int32_t *from, *to;
} voting;

typedef struct {
    size_t count;
    int32_t bones[MOST_VOTES];
    float votes[MOST_VOTES];
} ballot;

static void vote(ballot *box, int32_t bone, float weight) {
    size_t k = 0;
    while (k < box->count && box->bones[k] != bone)
        k++;
    if (k == MOST_VOTES) return;
    box->count += k == box->count;
    box->bones[k] = bone, box->votes[k] += weight;
}

static int32_t winner_of(const ballot *box) {
    size_t best = 0;
    for (size_t k = 1; k < box->count; k++)
        if (box->votes[k] > box->votes[best]) best = k;
    return box->bones[best];
}

static void probe_range(void *context, size_t begin, size_t end) {
    const voting *task = context;
    const ss_solid *solid = task->parts->solid;
    for (size_t i = begin; i < end; i++) {
        size_t voxel = ss_voxel_at(solid, solid->places[i]);
        for (int k = 0; k < PROBES; k++) {
            // A thin part is not probed through.
            const size_t deeper =
                ss_voxel_at(solid, v3_madd(solid->places[i], solid->normals[i], -DEPTHS[k]));
            if (solid->is_seen[i] && solid->depths[deeper] >= solid->depths[voxel]) voxel = deeper;
            task->under[i][k] = task->parts->owners[voxel];
        }
        task->from[i] = task->under[i][PROBES / 2];
    }
}

float ss_affinity(const ss_solid *solid, size_t a, size_t b, float unlike) {
    const vec3s way = v3_unit(v3_sub(solid->places[b], solid->places[a]));
    const float hollow = glm_max(v3_dot(v3_sub(solid->normals[a], solid->normals[b]), way), 0);
    const float color =
        solid->colors ? (float)ss_rgb_distance(solid->colors[a], solid->colors[b]) / unlike : 0;
    const float turn = v3_distance2(solid->normals[a], solid->normals[b]);
    return 1 / ((1 + color * color) * (1 + 10 * hollow * hollow + turn));
}

static void vote_range(void *context, size_t begin, size_t end) {
    const voting *task = context;
    const ss_solid *solid = task->parts->solid;
    for (size_t i = begin; i < end; i++) {
        const uint32_t *row = ss_cloud_row(&solid->cloud, i);
        bool is_border = false;
        for (size_t k = 0; k < solid->cloud.k; k++)
            is_border |= task->from[row[k]] != task->from[i];
        task->to[i] = task->from[i];
        if (!is_border || !solid->is_seen[i]) continue;
        ballot box = {0};
        for (int k = 0; k < PROBES; k++)
            vote(&box, task->under[i][k], PROBE);
        for (size_t k = 1; k < solid->cloud.k; k++)
            if (solid->is_seen[row[k]])
                vote(&box, task->from[row[k]], ss_affinity(solid, i, row[k], UNLIKE));
        task->to[i] = winner_of(&box);
    }
}

bool ss_share_sheet(const ss_solid *solid, size_t a, size_t b) {
    const vec3s normal = solid->side_normals[a],
                way = v3_unit(v3_sub(solid->places[b], solid->places[a]));
    return v3_dot(normal, solid->side_normals[b]) >= 0.7F && fabsf(v3_dot(normal, way)) <= 0.4F;
}

// A mesh's arm may be sunk in its trunk. What is hidden there goes with the sheet that it is of.
static ss_status follow_sheets(ss_arena *scratch, const ss_solid *solid, int32_t *bones) {
    const ss_cloud *cloud = &solid->cloud;
    uint32_t *queue;
    bool *is_done;
    size_t count = 0;
    SS_ALLOC(scratch, queue, cloud->count);
    SS_ALLOC(scratch, is_done, cloud->count);
    for (uint32_t i = 0; i < cloud->count; i++)
        if (solid->is_seen[i]) is_done[queue[count++] = i] = true;
    for (size_t next = 0; next < count; next++) {
        const uint32_t from = queue[next], *row = ss_cloud_row(cloud, from);
        for (const uint32_t *to = row; to < row + cloud->k; to++) {
            if (is_done[*to] || !ss_share_sheet(solid, from, *to)) continue;
            bones[*to] = bones[from];
            is_done[queue[count++] = *to] = true;
        }
    }
    return SS_OK;
}

static void apply_planes(void *context, size_t begin, size_t end) {
    const voting *task = context;
    for (size_t i = begin; i < end; i++)
        task->parts->bones[i] = (int32_t)ss_bone_by_planes(task->parts, (uint32_t)task->from[i],
                                                           task->parts->solid->places[i]);
}

ss_status ss_assign_samples(ss_job *job, ss_arena *arena, ss_parts *parts) {
    SS_SCRATCH(scratch);
    const size_t count = parts->solid->cloud.count;
    voting task = {.parts = parts};
    SS_ALLOC(scratch, task.under, count);
    SS_ALLOC(scratch, task.from, count);
    SS_ALLOC(scratch, task.to, count);
    SS_ALLOC(arena, parts->bones, count);
    SS_TRY(ss_parallel_job(job, count, GRAIN, probe_range, &task));
    for (int round = 0; round < ROUNDS; round++) {
        SS_TRY(ss_parallel_job(job, count, GRAIN, vote_range, &task));
        memcpy(task.from, task.to, count * sizeof *task.to);
    }
    if (parts->solid->side_normals) SS_TRY(follow_sheets(scratch, parts->solid, task.from));
    return ss_parallel_job(job, count, GRAIN, apply_planes, &task);
}
