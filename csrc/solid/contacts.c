// Where two parts only touch, a thumb or a pouch may have gone to the wrong one. Near each contact
// a random walker (Grady 2006) decides anew: along a mesh's sheets, or by a capture's colours, of
// which it has a model for either part. Where those are alike, fingers are told by their relief.
#include "solid/parts.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

enum { FEWEST = 8, SWEEPS = 40, BINS = 24, MOST_NEIGHBORS = 16, UNDER = 2 };
// A share of the size: how far from the contact a sample may change sides.
static const float BAND = 0.04F;
// Beside a neighbour that is just alike: the weight of the colour model, and that of a sample's
// own side at the contact and at the band's rim.
static const float MODEL = 5, AT_CONTACT = 0.12F, AT_RIM = 3;
// A colour with less than this share of the surface nearby tells nothing.
static const float RARE = 2e-4F;
// But this near, in bands, one of which a forearm has less than that share is more likely a buckle
// on the body.
static const float BUCKLE_AWAY = 0.2F, BUCKLE_SHARE = 1e-3F, BUCKLE_LEAN = 0.7F;
// Fingers stand this many voxels out from an opening by that share of the thicker part's radius.
static const float FINGER = 0.7F, OPENING = 0.7F, RELIEF = 2;

typedef struct {
    uint32_t sample;
    float away; // from the contact, in bands
    float pull, total, weights[MOST_NEIGHBORS];
} walker;

typedef struct {
    ss_parts *parts;
    uint32_t bones[2];
    float noise;  // the usual difference in colour between neighbours
    float *sides; // for each sample: from 0 for the first bone to 1, or negative for neither
    walker *walkers;
    size_t count;
    float models[2][BINS * BINS * BINS], totals[2];
    int hand;           // the side that is a hand
    ss_opening opening; // of the thicker part that it lies on; empty for any other contact
} contact;

static bool is_beside(const ss_bone *bones, uint32_t a, uint32_t b) {
    return a == b || bones[a].parent == b || bones[b].parent == a;
}

static int side_of(const contact *task, uint32_t bone) {
    const ss_bone *bones = task->parts->skeleton->bones;
    if (bone == task->bones[0] || bone == task->bones[1]) return bone == task->bones[1];
    const bool is_second = is_beside(bones, bone, task->bones[1]);
    return is_beside(bones, bone, task->bones[0]) == is_second ? -1 : is_second;
}

// Reads a histogram trilinearly, and adds `weight` to it.
static float touch_model(float *model, ss_rgb color, float weight) {
    float sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        float share = 1;
        int bin = 0;
        for (int channel = 0; channel < 3; channel++) {
            const float at = (float)color.raw[channel] * (BINS - 1) / 256;
            const int low = (int)at, step = corner >> channel & 1;
            share *= step ? at - (float)low : 1 - at + (float)low;
            bin = bin * BINS + low + step;
        }
        sum += share * model[bin], model[bin] += share * weight;
    }
    return sum;
}

// There a sleeve or a pad goes on from one part to the other.
static bool is_at_joint(const contact *task, vec3s place) {
    const ss_bone *later = &task->parts->skeleton->bones[task->bones[1]];
    return ss_joint_between(task->parts, task->bones[0], task->bones[1], place) != SS_NONE ||
           (later->parent == task->bones[0] &&
            v3_distance(place, later->joint) < 3 * task->parts->joints[task->bones[1]].radius + 2);
}

static void gather(contact *task, const ss_kdtree *touching) {
    const ss_parts *parts = task->parts;
    const ss_solid *solid = parts->solid;
    const float band = BAND * solid->size;
    memset(task->models, 0, sizeof task->models);
    task->count = 0, task->totals[0] = task->totals[1] = 1;
    for (uint32_t i = 0; i < solid->cloud.count; i++) {
        const int side = side_of(task, (uint32_t)parts->bones[i]);
        task->sides[i] = (float)side;
        if (side < 0) continue;
        const vec3s place = solid->places[i];
        const uint32_t found = ss_kdtree_nearest(touching, place, 4 * band * band, NULL, NULL);
        if (found == SS_NONE) continue;
        const float away = v3_distance(place, solid->places[found]) / band;
        const float weight = solid->is_seen[i] ? glm_min(away * away, 1) : 0;
        if (solid->colors) touch_model(task->models[side], solid->colors[i], weight);
        task->totals[side] += weight;
        if (away < 1 && !is_at_joint(task, place))
            task->walkers[task->count++] = (walker){.sample = i, .away = away};
    }
}

// From -1 for a colour that only the first part has, to 1.
static float lean_of(contact *task, uint32_t sample, float away) {
    const ss_solid *solid = task->parts->solid;
    if (!solid->colors || !solid->is_seen[sample]) return 0;
    const float *totals = task->totals, rare = RARE * (totals[0] + totals[1]);
    const float first = rare + touch_model(task->models[0], solid->colors[sample], 0);
    const float second = rare + touch_model(task->models[1], solid->colors[sample], 0);
    if (task->parts->skeleton->bones[task->bones[1]].part == SS_FOREARM && away < BUCKLE_AWAY &&
        second - rare < BUCKLE_SHARE * totals[1])
        return -BUCKLE_LEAN;
    // It must be so by count and by share, or the larger part would take a colour that both have.
    const float by_count = (second - first) / (second + first);
    const float by_share =
        (second * totals[0] - first * totals[1]) / (second * totals[0] + first * totals[1]);
    return glm_clamp(0, glm_min(by_count, by_share), glm_max(by_count, by_share));
}

// Up to 1, for two parts that have the same colours, or none.
static float likeness_of(const contact *task) {
    float shared = task->parts->solid->colors ? 0 : 1;
    for (int bin = 0; bin < BINS * BINS * BINS; bin++)
        shared +=
            glm_min(task->models[0][bin] / task->totals[0], task->models[1][bin] / task->totals[1]);
    return shared * shared;
}

static void weigh(contact *task, walker *own, float likeness) {
    const ss_solid *solid = task->parts->solid;
    const uint32_t *row = ss_cloud_row(&solid->cloud, own->sample);
    const float lean = lean_of(task, own->sample, own->away), trust = MODEL * glm_pow2(lean * lean);
    const float stay = glm_lerp(solid->colors ? AT_CONTACT : AT_CONTACT / 10, AT_RIM,
                                glm_pow2(own->away * own->away));
    own->pull = trust * (float)(lean > 0) + stay * task->sides[own->sample];
    own->total = trust + stay;
    if (task->opening.tree.count) {
        const float relief =
            ss_relief_at(solid, &task->opening, solid->places[own->sample]) - FINGER;
        const float say = RELIEF * likeness * glm_min(relief * relief, 1);
        own->pull += say * (float)((relief > 0) == task->hand), own->total += say;
    }
    for (size_t k = 1; k < ss_least(solid->cloud.k, MOST_NEIGHBORS); k++) {
        const float weight = solid->colors
                                 ? ss_affinity(solid, own->sample, row[k], 2 * task->noise)
                                 : (float)ss_share_sheet(solid, own->sample, row[k]);
        own->total += own->weights[k] = task->sides[row[k]] < 0 ? 0 : weight * weight;
    }
}

static void settle(contact *task) {
    const ss_cloud *cloud = &task->parts->solid->cloud;
    walker *const end = task->walkers + task->count;
    const float likeness = likeness_of(task);
    for (walker *own = task->walkers; own < end; own++)
        weigh(task, own, likeness);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (const walker *own = task->walkers; own < end; own++) {
            float sum = own->pull;
            for (size_t k = 1; k < ss_least(cloud->k, MOST_NEIGHBORS); k++)
                sum += own->weights[k] * task->sides[ss_cloud_row(cloud, own->sample)[k]];
            task->sides[own->sample] = sum / own->total;
        }
    }
}

// The solid under a sample goes with it.
static void move_sample(const contact *task, uint32_t sample, int side) {
    const ss_solid *solid = task->parts->solid;
    const vec3s place = solid->places[sample];
    uint32_t bone = ss_bone_by_planes(task->parts, task->bones[side], place);
    if (side_of(task, bone) != side) bone = task->bones[side];
    task->parts->bones[sample] = (int32_t)bone;
    const int width = 2 * UNDER + 1;
    for (int k = 0; k < width * width * width; k++) {
        const size_t voxel = ss_voxel_at(solid, v3_add(place, ss_cube_offset(k, UNDER)));
        if (solid->depths[voxel] > 0 && side_of(task, task->parts->owners[voxel]) == !side &&
            ss_nearest_sample(solid, ss_voxel_place(solid, voxel), INFINITY, NULL, NULL) == sample)
            task->parts->owners[voxel] = (uint16_t)bone;
    }
}

// A side grows from its rim, so that it gains no islands.
static void change_sides(const contact *task) {
    const ss_cloud *cloud = &task->parts->solid->cloud;
    const int32_t *bones = task->parts->bones;
    for (bool is_growing = true; is_growing;) {
        is_growing = false;
        for (const walker *own = task->walkers; own < task->walkers + task->count; own++) {
            const int side = task->sides[own->sample] > 0.5F;
            if (side == side_of(task, (uint32_t)bones[own->sample])) continue;
            int beside = 0;
            for (size_t k = 1; k < cloud->k; k++) {
                const uint32_t other = ss_cloud_row(cloud, own->sample)[k];
                beside += side_of(task, (uint32_t)bones[other]) == side &&
                          (task->sides[other] > 0.5F) == side;
            }
            if (beside > 1) move_sample(task, own->sample, side), is_growing = true;
        }
    }
}

// Each sample that touches another part, keyed by the two bones.
static size_t list_contacts(const ss_parts *parts, ss_keyed *found) {
    const ss_solid *solid = parts->solid;
    size_t count = 0;
    for (uint32_t i = 0; i < solid->cloud.count; i++) {
        const uint32_t *row = ss_cloud_row(&solid->cloud, i), own = (uint32_t)parts->bones[i];
        for (size_t k = 1; k < solid->cloud.k && (solid->is_seen[i] || !solid->colors); k++) {
            const uint32_t other = (uint32_t)parts->bones[row[k]];
            if (other == own || ss_joint_between(parts, own, other, solid->places[i]) != SS_NONE)
                continue;
            found[count++] = (ss_keyed){own < other ? own << 16 | other : other << 16 | own, i};
            break;
        }
    }
    return count;
}

static float color_noise(const ss_solid *solid) {
    size_t counts[256] = {0}, sum = 0, median = 0;
    for (size_t i = 0; i < solid->cloud.count; i++) {
        const ss_rgb other = solid->colors[ss_cloud_row(&solid->cloud, i)[1]];
        counts[ss_least((size_t)ss_rgb_distance(solid->colors[i], other), 255)]++;
    }
    while ((sum += counts[median]) < solid->cloud.count / 2)
        median++;
    return glm_max((float)median, 5);
}

static ss_status open_under_hand(ss_arena *arena, contact *task) {
    const ss_parts *parts = task->parts;
    task->hand = parts->skeleton->bones[task->bones[1]].part == SS_HAND;
    task->opening = (ss_opening){0};
    const uint32_t hand = task->bones[task->hand];
    const float radius = parts->joints[task->bones[!task->hand]].radius;
    if (parts->skeleton->kind != SS_BIPED || parts->skeleton->bones[hand].part != SS_HAND ||
        radius < 1.6F * parts->joints[hand].radius)
        return SS_OK;
    return ss_open_solid(arena, parts->solid, OPENING * radius, &task->opening);
}

ss_status ss_settle_contacts(ss_job *job, ss_parts *parts) {
    SS_SCRATCH(scratch);
    const ss_solid *solid = parts->solid;
    contact *task;
    ss_keyed *found;
    SS_ALLOC(scratch, task, 1);
    SS_ALLOC(scratch, task->sides, solid->cloud.count);
    SS_ALLOC(scratch, task->walkers, solid->cloud.count);
    SS_ALLOC(scratch, found, solid->cloud.count);
    task->parts = parts, task->noise = solid->colors ? color_noise(solid) : 0;
    const size_t count = list_contacts(parts, found);
    SS_TRY(ss_sort_keyed(found, count));
    for (size_t first = 0, last = 0; first < count; first = last) {
        while (last < count && found[last].key == found[first].key)
            last++;
        if (last - first < FEWEST) continue;
        SS_SCRATCH(own);
        bool *is_elsewhere;
        ss_kdtree touching;
        SS_ALLOC(own, is_elsewhere, solid->cloud.count);
        memset(is_elsewhere, true, solid->cloud.count);
        for (size_t k = first; k < last; k++)
            is_elsewhere[found[k].value] = false;
        SS_TRY(ss_kdtree_of(own, solid->places, is_elsewhere, solid->cloud.count, &touching));
        task->bones[0] = found[first].key >> 16, task->bones[1] = found[first].key & 0xFFFF;
        SS_TRY(open_under_hand(own, task));
        for (int round = 0; round < 2; round++)
            gather(task, &touching), settle(task), change_sides(task);
        SS_TRY(ss_job_poll(job));
    }
    return SS_OK;
}
