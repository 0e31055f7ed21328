// Inside tests by the generalised winding number, which tolerates holes in the surface.
#include "autorig/body.h"

enum { MAX_MOVES = 4 };
// This far from any surfel, the winding number can be trusted.
static const float CLEAR = 1.3F;

static float winding_at(const ss_body *body, vec3s place) {
    float winding = 0;
    for (size_t i = 0; i < body->count; i++)
        winding += ss_winding(body->positions[i], body->normals[i], body->areas[i], place);
    return winding;
}

// The radius of the largest ball under a surfel that the far side leaves room for.
static float room_under(const ss_body *body, uint32_t surfel) {
    const vec3s top = body->positions[surfel], normal = body->normals[surfel];
    float radius = INFINITY;
    for (size_t i = 0; i < body->count; i++) {
        const vec3s offset = v3_sub(top, body->positions[i]);
        const float below = v3_dot(offset, normal);
        if (below > 0 && v3_dot(body->normals[i], normal) < 0)
            radius = glm_min(radius, v3_length2(offset) / (2 * below));
    }
    return radius;
}

vec3s ss_bring_inside(const ss_body *body, vec3s place, float depth) {
    for (int move = 0; move < MAX_MOVES; move++) {
        const uint32_t nearest = ss_nearest_surfel(body, place);
        const vec3s top = body->positions[nearest], normal = body->normals[nearest];
        const float winding = winding_at(body, place);
        if (winding > 0.7F && v3_distance(top, place) > CLEAR) break;
        const float wanted = glm_min(glm_min(depth, 2 * CLEAR), room_under(body, nearest));
        if (winding > 0.5F && v3_dot(v3_sub(top, place), normal) > glm_min(wanted / 2, CLEAR))
            break;
        place = v3_madd(top, normal, -wanted);
    }
    return place;
}
