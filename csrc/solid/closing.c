#include "solid/closing.h"

#include "base/parallel.h"

enum { SPREAD = 2, NEAREST = 12 };
// In voxels: how far a patch lies under its part's border, and the least gap that is a hole.
static const float INSET = 0.55F, HOLE = 0.75F;

typedef struct {
    const ss_parts *parts;
    ss_voxel_step steps[SS_VOXEL_NEIGHBORS];
    size_t *starts; // for each layer of voxels
    ss_patches *out;
} closing;

// A place of one part, and what is of the same piece of surface there.
typedef struct {
    const ss_parts *parts;
    uint32_t bone;
    vec3s place;
} seat;

static bool is_with(const seat *own, uint32_t bone) {
    return bone == own->bone ||
           ss_joint_between(own->parts, own->bone, bone, own->place) != SS_NONE ||
           (own->parts->joints[bone].goes_on &&
            own->parts->skeleton->bones[bone].parent == own->bone) ||
           (own->parts->joints[own->bone].goes_on &&
            own->parts->skeleton->bones[own->bone].parent == bone);
}

static bool holds(const seat *own, size_t voxel) {
    return own->parts->solid->depths[voxel] > 0 && is_with(own, own->parts->owners[voxel]);
}

static bool is_own_sample(const void *context, uint32_t sample) {
    const seat *own = context;
    return own->parts->solid->is_seen[sample] && is_with(own, (uint32_t)own->parts->bones[sample]);
}

static uint32_t own_sample_near(const seat *own, vec3s place, float reach) {
    return ss_nearest_sample(own->parts->solid, place, reach, is_own_sample, own);
}

// Moves a voxel at its part's border on to the smoothed border, and gives the normal there.
static vec3s settle(seat *own) {
    const int side = 2 * SPREAD + 1;
    vec3s moment = {0};
    float filled = 0, total = 0;
    for (int k = 0; k < side * side * side; k++) {
        const vec3s offset = ss_cube_offset(k, SPREAD);
        const float weight = glm_max(8 - v3_length2(offset), 0);
        total += weight;
        if (holds(own, ss_voxel_at(own->parts->solid, v3_add(own->place, offset))))
            filled += weight, moment = v3_madd(moment, offset, -weight);
    }
    // The filled share falls by about a third for each voxel.
    const vec3s normal = v3_unit(moment);
    own->place = v3_madd(own->place, normal, glm_clamp(3 * (filled / total - 0.5F), 0, 1) - INSET);
    return normal;
}

static void write_patch(const seat *own, vec3s normal, uint32_t nearest, const ss_patches *out,
                        size_t row) {
    const ss_solid *solid = own->parts->solid;
    const ss_hardness_at hardness = ss_hardness_of(
        own->parts, ss_bone_by_planes(own->parts, own->bone, own->place), own->place);
    out->positions[row] = ss_from_solid(solid, own->place);
    out->normals[row] = ss_way_in_source(solid, normal);
    out->rows[row] = (int32_t)solid->cloud.sources[nearest];
    out->labels[row] = hardness.label, out->ties[row] = hardness.ties;
    if (!out->colors) return;
    // From all round the hole, so that the rim's colours blend across it.
    const float reach = v3_distance(own->place, solid->places[nearest]);
    const vec3s across = v3_tangent(normal), along = v3_cross(normal, across);
    float sums[4] = {0};
    for (int k = 0; k < NEAREST; k++) {
        const float turn = 2 * GLM_PIf * (float)k / NEAREST,
                    out_by = reach + (float)(1 + k % 3) * solid->reach / 2;
        const vec3s probe =
            v3_madd(v3_madd(own->place, across, out_by * cosf(turn)), along, out_by * sinf(turn));
        const uint32_t found = own_sample_near(own, probe, 2 * out_by),
                       sample = found == SS_NONE ? nearest : found;
        const float weight = 1 / (v3_distance2(own->place, solid->places[sample]) + 1);
        for (int channel = 0; channel < 4; channel++)
            sums[channel] += weight * (channel < 3 ? (float)solid->colors[sample].raw[channel] : 1);
    }
    for (int channel = 0; channel < 3; channel++)
        out->colors[row].raw[channel] = (uint8_t)(sums[channel] / sums[3] + 0.5F);
}

// Counts a layer's patches, or writes them once there is room.
static void close_layers(void *context, size_t begin, size_t end) {
    const closing *task = context;
    const ss_solid *solid = task->parts->solid;
    const size_t layer_size = (size_t)solid->sides[0] * (size_t)solid->sides[1];
    const float hole = HOLE + 0.55F * solid->reach;
    for (size_t layer = begin; layer < end; layer++) {
        size_t count = 0;
        for (size_t voxel = layer * layer_size; voxel < (layer + 1) * layer_size; voxel++) {
            if (!(solid->depths[voxel] > 0)) continue;
            seat own = {task->parts, task->parts->owners[voxel], ss_voxel_place(solid, voxel)};
            bool is_border = false;
            for (const ss_voxel_step *step = task->steps; step < task->steps + SS_VOXEL_NEIGHBORS;
                 step++)
                is_border |= step->length == 1 && !holds(&own, voxel + (size_t)step->offset);
            if (!is_border || own_sample_near(&own, own.place, HOLE) != SS_NONE) continue;
            const vec3s normal = settle(&own);
            if (v3_length2(normal) == 0 || own_sample_near(&own, own.place, hole) != SS_NONE)
                continue;
            const uint32_t nearest = own_sample_near(&own, own.place, solid->size / 4);
            if (nearest == SS_NONE) continue;
            if (task->out->positions)
                write_patch(&own, normal, nearest, task->out, task->starts[layer] + count);
            count++;
        }
        if (!task->out->positions) task->starts[layer + 1] = count;
    }
}

ss_status ss_close_parts(ss_job *job, ss_arena *arena, const ss_parts *parts, ss_patches *patches) {
    SS_SCRATCH(scratch);
    const size_t layers = (size_t)parts->solid->sides[2];
    closing task = {.parts = parts, .out = patches};
    *patches = (ss_patches){0};
    ss_list_voxel_steps(parts->solid, task.steps);
    SS_ALLOC(scratch, task.starts, layers + 1);
    SS_TRY(ss_parallel_job(job, layers, 1, close_layers, &task));
    const size_t count = patches->count = ss_running_sum(task.starts, layers);
    SS_ALLOC(arena, patches->positions, count);
    SS_ALLOC(arena, patches->normals, count);
    SS_ALLOC(arena, patches->rows, count);
    SS_ALLOC(arena, patches->labels, count);
    SS_ALLOC(arena, patches->ties, count);
    if (parts->solid->colors) SS_ALLOC(arena, patches->colors, count);
    return ss_parallel_job(job, layers, 1, close_layers, &task);
}
