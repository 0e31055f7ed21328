// Relabels a mesh's samples by a weighted vote of the landmarks near each.
#include "bake/landmarks.h"

#include "base/parallel.h"
#include "geometry/kdtree.h"

enum { MAX_LABELS = 4 };
static const float REACH = 1.8F; // in the landmarks' spacings

typedef struct {
    const ss_hardness *hardness;
    ss_kdtree tree; // in the samples' spacings
    float reach;    // and so is this
} voting;

typedef struct {
    const struct ss_landmarks *landmarks;
    vec3s normal;
    int32_t labels[MAX_LABELS];
    float votes[MAX_LABELS];
    size_t count;
} ballot;

// The far side of a narrow gap faces the other way, and gets almost no weight. Weighting by the
// margins puts a border between landmarks where it belongs, and not halfway.
static float cast_vote(void *context, uint32_t landmark, float distance2, float reach2) {
    ballot *box = context;
    const int32_t label = box->landmarks->labels[landmark];
    size_t k = 0;
    while (k < box->count && box->labels[k] != label)
        k++;
    if (k == MAX_LABELS) return reach2;
    box->count += k == box->count;
    box->labels[k] = label;
    box->votes[k] += box->landmarks->margins[landmark] *
                     glm_pow2((reach2 - distance2) / reach2 *
                              (1.05F + v3_dot(box->normal, box->landmarks->normals[landmark])));
    return reach2;
}

static void vote_range(void *context, size_t begin, size_t end) {
    const voting *task = context;
    const ss_samples *samples = task->hardness->graph.samples;
    const struct ss_landmarks *landmarks = task->hardness->map->landmarks;
    const float reach2 = task->reach * task->reach;
    int32_t *given = task->hardness->given;
    // Samples come in runs, so one that is close to the last unanimous one takes its label
    // unsearched.
    size_t last_plain = SIZE_MAX;
    for (size_t i = begin; i < end; i++) {
        if (last_plain != SIZE_MAX &&
            v3_distance2(samples->positions[i], samples->positions[last_plain]) < reach2 / 9) {
            given[i] = given[last_plain];
            continue;
        }
        ballot box = {.landmarks = landmarks, .normal = samples->normals[i]};
        ss_kdtree_search(&task->tree, samples->positions[i], reach2, cast_vote, &box);
        size_t winner = 0;
        for (size_t k = 1; k < box.count; k++)
            if (box.votes[k] > box.votes[winner]) winner = k;
        if (box.count) given[i] = box.labels[winner];
        if (box.count == 1) last_plain = i;
    }
}

ss_status ss_follow_landmarks(ss_job *job, const ss_hardness *hardness) {
    SS_SCRATCH(scratch);
    const struct ss_landmarks *landmarks = hardness->map->landmarks;
    const ss_samples *samples = hardness->graph.samples;
    voting task = {.hardness = hardness,
                   .reach = (float)fmin(REACH * landmarks->spacing / samples->spacing, 1e9)};
    ss_kd_point *points;
    size_t count = 0;
    SS_ALLOC(scratch, points, landmarks->count);
    for (uint32_t k = 0; k < landmarks->count; k++) {
        const vec3s place =
            ss_to_grid(hardness->surface, samples->spacing, landmarks->positions[k]);
        if (glms_vec3_isvalid(place) && landmarks->labels[k] >= SS_SOFT)
            points[count++] = (ss_kd_point){place, k};
    }
    if (!count || !(task.reach > 0)) return SS_OK;
    SS_TRY(ss_kdtree_build(scratch, points, count, &task.tree));
    return ss_parallel_job(job, samples->count, 4096, vote_range, &task);
}
