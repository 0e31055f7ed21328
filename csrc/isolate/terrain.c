// Fits heights to the ground, from its points that nothing stands on.
#include "isolate/setting.h"

#include <string.h>

enum { SIDE = SS_TERRAIN_SIDE, CELLS = SIDE * SIDE, ROUNDS = 4, BLURS = 40 };
// In cells: how far from the plane the ground may lie, and up to where a thing stands on it.
static const float DEEPEST = 3, LOW = 4;
// A cell with fewer points takes more from its neighbours than from them.
static const float ENOUGH = 6;

typedef struct {
    float sums[CELLS], weights[CELLS], changes[CELLS];
    uint32_t flat[CELLS], steep[CELLS];
    bool is_busy[CELLS];
} fitting;

// From the middle of the first cell.
static float grid_place(const ss_terrain *terrain, vec3s offset, int axis) {
    const float place = v3_dot(offset, terrain->axes[axis]) / terrain->cell_size + (SIDE - 1) / 2.F;
    return place > 0 ? glm_min(place, SIDE - 1.001F) : 0;
}

static size_t cell_of(const ss_terrain *terrain, vec3s place) {
    const vec3s offset = v3_sub(place, terrain->origin);
    return (size_t)(grid_place(terrain, offset, 1) + 0.5F) * SIDE +
           (size_t)(grid_place(terrain, offset, 0) + 0.5F);
}

float ss_height_of(const ss_terrain *terrain, vec3s place) {
    if (!(terrain->cell_size > 0)) return INFINITY;
    const vec3s offset = v3_sub(place, terrain->origin);
    const float x = grid_place(terrain, offset, 0), y = grid_place(terrain, offset, 1);
    const float *at = terrain->heights + (size_t)y * SIDE + (size_t)x, along = x - floorf(x);
    return v3_dot(offset, terrain->axes[2]) - glm_lerp(glm_lerp(at[0], at[1], along),
                                                       glm_lerp(at[SIDE], at[SIDE + 1], along),
                                                       y - floorf(y));
}

// The top of a shoe is flat and low too, but it lies beside steep surface.
static void find_busy_cells(const ss_setting *setting, fitting *fit) {
    const ss_terrain *terrain = setting->terrain;
    memset(fit->flat, 0, sizeof fit->flat);
    memset(fit->steep, 0, sizeof fit->steep);
    for (size_t i = 0; i < setting->cloud.count; i++) {
        const float height = ss_height_of(terrain, setting->cloud.positions[i]);
        if (fabsf(height) > LOW * terrain->cell_size) continue;
        const bool is_steep = height > 0 && setting->thicknesses[i] < 0.3F &&
                              fabsf(v3_dot(setting->normals[i], terrain->axes[2])) < 0.6F;
        (is_steep ? fit->steep : fit->flat)[cell_of(terrain, setting->cloud.positions[i])]++;
    }
    memset(fit->is_busy, 0, sizeof fit->is_busy);
    for (size_t cell = 2 * SIDE + 2; cell < CELLS - 2 * SIDE - 2; cell++)
        if (fit->steep[cell] > 4 && 4 * fit->steep[cell] > fit->flat[cell])
            for (size_t step = 0; step < 5; step++)
                memset(fit->is_busy + cell + step * SIDE - 2 * (size_t)SIDE - 2, true, 5);
}

// Each cell is drawn to its own points and to its neighbours, which fills those that have none.
static void relax(fitting *fit) {
    memset(fit->changes, 0, sizeof fit->changes);
    for (int blur = 0; blur < BLURS; blur++) {
        for (size_t cell = 0; cell < CELLS; cell++) {
            const size_t x = cell % SIDE, y = cell / SIDE;
            const float *at = fit->changes + cell;
            const float around =
                at[x ? -1 : 0] + at[x + 1 < SIDE] + at[y ? -SIDE : 0] + at[y + 1 < SIDE ? SIDE : 0];
            fit->changes[cell] =
                (fit->sums[cell] + ENOUGH * around / 4) / (fit->weights[cell] + ENOUGH);
        }
    }
}

ss_status ss_fit_terrain(ss_setting *setting) {
    ss_terrain *terrain = setting->terrain;
    const ss_cloud *cloud = &setting->cloud;
    if (!(terrain->cell_size > 0)) return SS_OK;
    SS_SCRATCH(scratch);
    fitting *fit;
    float *misses;
    bool *is_ignored;
    SS_ALLOC(scratch, fit, 1);
    SS_ALLOC(scratch, misses, cloud->count);
    SS_ALLOC(scratch, is_ignored, cloud->count);
    float limit = DEEPEST * terrain->cell_size;
    for (int round = 0; round < ROUNDS; round++) {
        find_busy_cells(setting, fit);
        memset(fit->sums, 0, sizeof fit->sums);
        memset(fit->weights, 0, sizeof fit->weights);
        for (size_t i = 0; i < cloud->count; i++) {
            const size_t cell = cell_of(terrain, cloud->positions[i]);
            const float height = ss_height_of(terrain, cloud->positions[i]);
            const float weight = glm_pow2(glm_max(1 - glm_pow2(height / limit), 0)); // Tukey's
            misses[i] = fabsf(height);
            is_ignored[i] =
                !(weight > 0) || fit->is_busy[cell] || setting->roles[i] == SS_WALL ||
                v3_distance(cloud->positions[i], terrain->origin) > terrain->cell_size * SIDE / 4;
            if (!(weight > 0) || fit->is_busy[cell] || setting->roles[i] == SS_WALL) continue;
            fit->sums[cell] += weight * height, fit->weights[cell] += weight;
        }
        relax(fit);
        for (size_t cell = 0; cell < CELLS; cell++)
            terrain->heights[cell] += fit->changes[cell];
        terrain->noise = 1.48F * ss_rough_quantile(is_ignored, cloud->count, misses, 1, 0.5F) +
                         0.002F * setting->radius;
        limit = glm_min(limit, 6 * terrain->noise + limit / 3);
    }
    return SS_OK;
}
