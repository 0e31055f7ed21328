// Checks a level, and runs the steps that make the next coarser one.
#include "detail/clusters.h"

#include "geometry/aabb.h"

static bool is_sound(const ss_level *level) {
    bool sound = level->count > 0 && level->count < INT32_MAX && level->link_count < INT32_MAX &&
                 level->soft_count <= level->count && level->spacing > 1e-30 &&
                 level->spacing < 1e30 &&
                 (level->riding_count == 0 || level->riding_count == level->soft_count);
    for (size_t i = 0; sound && i < level->count; i++)
        sound = i < level->soft_count
                    ? level->block[i] == SS_NONE
                    : level->block[i] < INT32_MAX &&
                          (i == level->soft_count || level->block[i] >= level->block[i - 1]);
    for (size_t i = 0; sound && i < 3 * level->link_count; i++)
        sound = level->links[i] < level->count;
    return sound;
}

// A little outside, so that a flat side does not waver between two layers of cells.
static vec3s low_corner(const ss_level *level) {
    const vec3s low = ss_aabb_of(level->positions, level->count).low;
    return glms_vec3_subs(low, (float)(0.13 * level->spacing));
}

ss_status ss_coarsen(ss_job *job, ss_arena *arena, const ss_level *fine, ss_level *coarse) {
    if (!is_sound(fine))
        return SS_FAIL(job, SS_BAD_INPUT,
                       "the model is damaged: an index or size is out of range; bake it again");
    *coarse = (ss_level){.spacing = 2 * fine->spacing,
                         .corner = fine->footprints ? fine->corner : low_corner(fine)};
    SS_SCRATCH(scratch);
    ss_clusters clusters = {.fine = fine, .coarse = coarse};
    SS_TRY(ss_find_clusters(job, scratch, &clusters));
    SS_TRY(ss_merge_clusters(job, arena, &clusters));
    return ss_link_clusters(job, arena, scratch, &clusters);
}
