// Drops surface that lies inside another part, such as an eyeball, by its winding number.
#include "autorig/body.h"

enum { MIN_SURFELS = 30, MAX_TERMS = 1500 };
// The normals of a closed part cancel out.
static const float MAX_OPEN = 0.15F, HIDDEN = 0.75F;

typedef struct {
    size_t begin, count; // of its members
    vec3s low, high, normal_sum;
    float area, volume;
} part;

static bool is_closed(const part *own) {
    return own->count >= MIN_SURFELS && v3_length(own->normal_sum) < MAX_OPEN * own->area;
}

static void add_surfel(const ss_coarse *coarse, size_t i, part *own) {
    const vec3s position = coarse->positions[i];
    own->low = own->count ? glms_vec3_minv(own->low, position) : position;
    own->high = own->count ? glms_vec3_maxv(own->high, position) : position;
    own->normal_sum = v3_madd(own->normal_sum, coarse->normals[i], coarse->areas[i]);
    own->area += coarse->areas[i];
    own->volume += coarse->areas[i] * v3_dot(position, coarse->normals[i]);
    own->count++;
}

// About the part's own middle, so that a hole counts for little.
static float outward_sign(const part *own) {
    return own->volume < v3_dot(glms_vec3_center(own->low, own->high), own->normal_sum) ? -1 : 1;
}

static bool holds(const ss_coarse *coarse, const part *own, const uint32_t *members, vec3s place) {
    for (int axis = 0; axis < 3; axis++)
        if (place.raw[axis] < own->low.raw[axis] || place.raw[axis] > own->high.raw[axis])
            return false;
    const size_t step = own->count / MAX_TERMS + 1;
    float winding = 0;
    for (size_t k = 0; k < own->count; k += step) {
        const uint32_t i = members[own->begin + k];
        winding += ss_winding(coarse->positions[i], coarse->normals[i],
                              coarse->areas[i] * (float)step, place);
    }
    return fabsf(winding) > HIDDEN;
}

ss_status ss_drop_hidden(ss_job *job, ss_arena *arena, ss_coarse *coarse, const uint32_t *parts,
                         size_t part_count, float *signs) {
    part *all, open = {0};
    uint32_t *members, *alive;
    bool *hidden;
    size_t alive_count = 0;
    SS_ALLOC(arena, all, part_count);
    SS_ALLOC(arena, members, coarse->count);
    SS_ALLOC(arena, alive, coarse->count);
    SS_ALLOC(arena, hidden, coarse->count);
    for (uint32_t i = 0; i < coarse->count; i++) {
        if (coarse->areas[i] == 0) continue;
        add_surfel(coarse, i, &all[parts[i]]);
        alive[alive_count++] = i;
    }
    for (size_t p = 0, end = 0; p < part_count; p++)
        all[p].begin = end += all[p].count;
    for (const uint32_t *i = alive; i < alive + alive_count; i++) {
        members[--all[parts[*i]].begin] = *i;
        if (!is_closed(&all[parts[*i]])) add_surfel(coarse, *i, &open);
    }
    for (const uint32_t *i = alive; i < alive + alive_count; i++)
        signs[*i] = outward_sign(is_closed(&all[parts[*i]]) ? &all[parts[*i]] : &open);
    for (size_t p = 0; p < part_count; p++) {
        if (!is_closed(&all[p])) continue;
        SS_TRY(ss_job_poll(job));
        for (const uint32_t *i = alive; i < alive + alive_count; i++)
            if (parts[*i] != p && !hidden[*i])
                hidden[*i] = holds(coarse, &all[p], members, coarse->positions[*i]);
    }
    for (size_t i = 0; i < coarse->count; i++)
        if (hidden[i]) coarse->areas[i] = 0;
    return SS_OK;
}
