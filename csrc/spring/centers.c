// Lines up the centres of blocks that are much wider than the step between them, such as the slats
// of a wide ribbon or the rings of a thick rope. Sampling scatters those centres sideways by more
// than that step, and a chain through them would be a zigzag that tension pulls longer.
#include "spring/system.h"

enum { SWEEPS = 1024 };

// A centre moves by at most this share of its block's radius of gyration.
static const float MAX_SHIFT = 0.3F;
// Neighbours whose gyrations differ by more than this are no slices of one thing.
static const float UNLIKE_RATIO = 3;

typedef struct {
    mat3s sideways; // Keeps the directions in which the block is wider than the step.
    vec3s shift, pull;
    float steps;
    int degree;
    bool is_unlike;
} slice;

static void measure(const ss_spring_input *input, const ss_rigid_body *bodies, slice *slices) {
    for (size_t i = 0; i < 2 * input->pair_count; i++) {
        const ss_rigid_body *own = &bodies[input->pairs[i]], *other = &bodies[input->pairs[i ^ 1]];
        slice *s = &slices[input->pairs[i]];
        s->steps += v3_distance(own->center, other->center);
        s->degree++;
        s->is_unlike |= own->gyration > UNLIKE_RATIO * other->gyration;
    }
}

// False if the block is no slice.
static bool find_sideways(const ss_rigid_body *body, slice *s) {
    if (!s->degree || s->is_unlike) return false;
    const float step = s->steps / (float)s->degree, threshold = step * step / 2 / body->gyration;
    if (threshold > 1) return false;
    // The second moments of the block, over its gyration.
    mat3s spread = glms_mat3_scale(body->inertia, -1 / (body->mass * body->gyration));
    for (int k = 0; k < 3; k++)
        spread.raw[k][k] += 1;
    mat3s padded = spread;
    for (int k = 0; k < 3; k++)
        padded.raw[k][k] += threshold + 1e-3F;
    s->sideways = ss_eighth_power(glms_mat3_mul(spread, glms_mat3_inv(padded)));
    return true;
}

static vec3s center_of(const ss_rigid_body *bodies, const slice *slices, int32_t block) {
    return v3_add(bodies[block].center, slices[block].shift);
}

// One step of Laplacian smoothing.
static void sweep(const ss_spring_input *input, const ss_rigid_body *bodies, slice *slices) {
    for (size_t i = 0; i < 2 * input->pair_count; i++) {
        const int32_t own = input->pairs[i], other = input->pairs[i ^ 1];
        const vec3s step = v3_sub(center_of(bodies, slices, other), center_of(bodies, slices, own));
        slices[own].pull = v3_add(slices[own].pull, step);
    }
    for (size_t i = 0; i < input->block_count; i++) {
        slice *s = &slices[i];
        if (!s->degree) continue;
        s->shift = v3_madd(s->shift, glms_mat3_mulv(s->sideways, s->pull), 0.5F / (float)s->degree);
        s->pull = GLMS_VEC3_ZERO;
        const float length = v3_length(s->shift), most = MAX_SHIFT * sqrtf(bodies[i].gyration);
        if (length > most) s->shift = v3_scale(s->shift, most / length);
    }
}

static void move_center(ss_springs *springs, size_t block, vec3s shift) {
    ss_rigid_body *body = &springs->bodies[block];
    body->center = v3_add(body->center, shift);
    body->reach += v3_length(shift);
    for (int i = 0; i < body->point_count; i++)
        body->points[i] = v3_sub(body->points[i], shift);
    springs->centers[block] = v3_madd(springs->centers[block], shift, (float)springs->size);
}

ss_status ss_springs_line_up_centers(ss_job *job, ss_arena *scratch, const ss_spring_input *input,
                                     ss_springs *springs) {
    slice *slices;
    SS_ALLOC(scratch, slices, springs->body_count);
    measure(input, springs->bodies, slices);
    bool has_slices = false;
    for (size_t i = 0; i < springs->body_count; i++)
        has_slices |= find_sideways(&springs->bodies[i], &slices[i]);
    if (!has_slices) return SS_OK;
    for (int i = 0; i < SWEEPS; i++) {
        sweep(input, springs->bodies, slices);
        SS_TRY(ss_job_poll(job));
    }
    for (size_t i = 0; i < springs->body_count; i++)
        move_center(springs, i, slices[i].shift);
    return SS_OK;
}
