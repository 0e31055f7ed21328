// Parts what stands over the ground into connected pieces, and takes those that make the subject.
#include "isolate/setting.h"

#include "geometry/sets.h"

enum { GATHERINGS = 3, FEWEST = 8 };
// As shares of the subject's size: the gap to a piece that hovers beside it, as a robot's hand may,
// which is twice as wide with no ground;
// and how far its toes may reach from where it stands clear of the ground.
static const float HOVERING = 0.15F, TOES = 0.12F;
// Times the subject's usual reach: the most that a piece of it has, and the gap to one that stands.
static const float SPARSEST = 3, CRACK = 1.5F;
// Floaters have more than this many times the capture's usual reach.
static const float HAZY = 5;
// A piece with this share of the points and the size might as well be the subject.
static const float RIVAL = 0.4F;

typedef struct {
    size_t count;
    ss_aabb box;
    float score, reach, lowest;
    bool is_taken;
} piece;

typedef struct {
    ss_setting *setting;
    float *heights;
    float clear; // Over this height no fuzz of the ground joins two things.
    uint32_t *piece_of;
    piece *pieces;
    size_t piece_count;
    bool *is_other;
} parting;

// A floater has the subject's points as neighbours, but is not one of theirs.
static bool are_joined(const ss_cloud *cloud, size_t point, size_t k) {
    return cloud->follows[point] || ss_cloud_distances(cloud, point)[k] <=
                                        ss_cloud_reach(cloud, ss_cloud_row(cloud, point)[k]);
}

static bool is_clear(const parting *task, size_t point) {
    return task->heights[point] > task->clear && task->setting->roles[point] != SS_WALL;
}

static ss_status find_pieces(ss_arena *scratch, parting *task) {
    const ss_setting *setting = task->setting;
    const ss_cloud *cloud = &setting->cloud;
    SS_TRY(ss_sets_new(scratch, cloud->count, &task->piece_of));
    for (uint32_t i = 0; i < cloud->count; i++)
        for (size_t k = 0; k < (cloud->follows[i] ? 1 : cloud->k) && is_clear(task, i); k++)
            if (are_joined(cloud, i, k) && is_clear(task, ss_cloud_row(cloud, i)[k]))
                ss_sets_join(task->piece_of, i, ss_cloud_row(cloud, i)[k]);
    task->piece_count = ss_sets_number(task->piece_of, cloud->count);
    SS_ALLOC(scratch, task->pieces, task->piece_count);
    for (size_t i = 0; i < cloud->count; i++) {
        if (!is_clear(task, i) || cloud->follows[i]) continue;
        piece *own = &task->pieces[task->piece_of[i]];
        const ss_aabb box = ss_aabb_at(cloud->positions[i]);
        const float away = v3_distance(cloud->positions[i], setting->middle) / setting->radius;
        own->box = own->count ? ss_aabb_union(own->box, box) : box;
        own->lowest = own->count ? glm_min(own->lowest, task->heights[i]) : task->heights[i];
        own->reach += (ss_cloud_reach(cloud, i) - own->reach) / (float)++own->count;
        own->score += setting->interests[i] / (1 + away * away);
    }
    return SS_OK;
}

static float size_of(const piece *own) {
    return glms_vec3_max(v3_sub(own->box.high, own->box.low));
}

static ss_status choose_piece(ss_job *job, const parting *task, piece **chosen) {
    const ss_setting *setting = task->setting;
    const ss_cloud *cloud = &setting->cloud;
    const vec3s *at = setting->input->at;
    float best = -INFINITY;
    *chosen = NULL;
    for (size_t i = 0; i < cloud->count; i++) {
        piece *own = &task->pieces[task->piece_of[i]];
        if (own->count < (at ? 2 * cloud->k : 1)) continue;
        const float score =
            at ? -v3_distance(cloud->positions[i], v3_scale(*at, (float)(1 / cloud->unit)))
               : own->score;
        if (score > best) best = score, *chosen = own;
    }
    if (at && !(*chosen && -best < glm_max(size_of(*chosen), setting->radius)))
        return SS_FAIL(job, SS_BAD_INPUT,
                       "nothing but ground or walls is near that place; give one on the thing, in "
                       "the capture's coordinates");
    const float hazy = at ? INFINITY : HAZY * ss_usual_reach(cloud);
    if (!*chosen || (setting->terrain->cell_size > 0 &&
                     ((*chosen)->count < 4 * cloud->k || (*chosen)->reach > hazy)))
        return SS_FAIL(job, SS_BAD_INPUT,
                       "the capture has no subject, and no figure: nothing stands out from its "
                       "ground or walls");
    return SS_OK;
}

static ss_status tree_of_subject(ss_arena *scratch, const parting *task, ss_kdtree *tree) {
    const ss_cloud *cloud = &task->setting->cloud;
    for (size_t i = 0; i < cloud->count; i++)
        task->is_other[i] = task->setting->roles[i] != SS_SUBJECT || cloud->follows[i];
    return ss_kdtree_of(scratch, cloud->positions, task->is_other, cloud->count, tree);
}

static void mark_taken(const parting *task) {
    for (size_t i = 0; i < task->setting->cloud.count; i++)
        if (task->pieces[task->piece_of[i]].is_taken) task->setting->roles[i] = SS_SUBJECT;
}

// Takes the lesser pieces nearby that are as dense. Sets `is_growing` if there were any.
static ss_status gather(const parting *task, const piece *main, bool *is_growing) {
    SS_SCRATCH(scratch);
    const ss_cloud *cloud = &task->setting->cloud;
    ss_kdtree tree;
    SS_TRY(tree_of_subject(scratch, task, &tree));
    *is_growing = false;
    for (size_t i = 0; i < cloud->count; i++) {
        piece *own = &task->pieces[task->piece_of[i]];
        if (own->is_taken || own->count < FEWEST || own->count > main->count ||
            own->reach > SPARSEST * main->reach)
            continue;
        const bool hovers =
            own->lowest > task->clear + 2 * own->reach && own->count > main->count / 200;
        const float gap = glm_max(
            CRACK * main->reach, hovers ? (task->clear > 0 ? 1 : 2) * HOVERING * size_of(main) : 0);
        own->is_taken =
            ss_kdtree_nearest(&tree, cloud->positions[i], gap * gap, NULL, NULL) != SS_NONE;
        *is_growing |= own->is_taken;
    }
    mark_taken(task);
    return SS_OK;
}

// Down to the ground's band, along the surface.
static ss_status reach_down(ss_job *job, ss_arena *scratch, const parting *task) {
    ss_setting *setting = task->setting;
    const ss_cloud *cloud = &setting->cloud;
    const float band = ss_ground_band(setting->terrain), limit = TOES * setting->subject_size;
    int32_t *is_open, *unused;
    float *distances;
    SS_ALLOC(scratch, is_open, cloud->count);
    SS_ALLOC(scratch, unused, cloud->count);
    SS_ALLOC(scratch, distances, cloud->count);
    for (size_t i = 0; i < cloud->count; i++) {
        distances[i] = setting->roles[i] == SS_SUBJECT ? 0 : INFINITY;
        is_open[i] = !distances[i] || (task->heights[i] > band && task->heights[i] <= task->clear);
    }
    SS_TRY(ss_cloud_dijkstra(job, cloud, is_open, limit, unused, distances));
    for (size_t i = 0; i < cloud->count; i++)
        setting->roles[i] = distances[i] < INFINITY ? SS_SUBJECT : SS_UNDECIDED;
    ss_kdtree tree;
    SS_TRY(tree_of_subject(scratch, task, &tree));
    const float near = 1.5F * task->clear + 0.01F * setting->subject_size;
    for (size_t i = 0; i < cloud->count; i++)
        if (fabsf(task->heights[i]) < band &&
            ss_kdtree_nearest(&tree, cloud->positions[i], near * near, NULL, NULL) == SS_NONE)
            setting->roles[i] = SS_GROUND;
    return SS_OK;
}

ss_status ss_find_subject(ss_job *job, ss_setting *setting) {
    SS_SCRATCH(scratch);
    const ss_cloud *cloud = &setting->cloud;
    parting task = {.setting = setting, .clear = 2 * ss_ground_band(setting->terrain)};
    SS_ALLOC(scratch, task.heights, cloud->count);
    SS_ALLOC(scratch, task.is_other, cloud->count);
    for (size_t i = 0; i < cloud->count; i++)
        task.heights[i] = ss_height_of(setting->terrain, cloud->positions[i]);
    SS_TRY(find_pieces(scratch, &task));
    piece *main;
    SS_TRY(choose_piece(job, &task, &main));
    main->is_taken = true;
    mark_taken(&task);
    bool is_growing = true;
    for (int round = 0; round < GATHERINGS && is_growing; round++)
        SS_TRY(gather(&task, main, &is_growing));
    setting->subject_size = size_of(main);
    for (size_t i = 0; i < cloud->count && !setting->input->at; i++) {
        const piece *other = &task.pieces[task.piece_of[i]];
        if (!other->is_taken && (float)other->count > RIVAL * (float)main->count &&
            other->reach < 2 * main->reach && size_of(other) > RIVAL * size_of(main))
            setting->has_rival = true;
    }
    return setting->terrain->cell_size > 0 ? reach_down(job, scratch, &task) : SS_OK;
}
