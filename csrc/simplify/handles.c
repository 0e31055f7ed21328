// Removes handles that are too small for the mesh to show (Wood et al. 2004). Each would keep some
// twenty faces from collapsing, and scans have hundreds.
#include "simplify/remeshing.h"

// A handle is small if a way round it is found among this many faces.
enum { MOST_FACES = 160 };

// The half-edges of a ring of three edges that starts with `half`, and is no face.
static bool find_ring(const ss_half_edges *mesh, uint32_t half, uint32_t ring[3]) {
    const uint32_t other = mesh->opposite[half];
    if (other == SS_NONE) return false;
    const uint32_t at_tail = ss_fan_start(mesh, half), at_head = ss_fan_start(mesh, other);
    SS_FOR_FAN (onward, mesh, at_head) {
        const uint32_t third = ss_head(mesh, onward);
        if (third == ss_apex(mesh, half) || third == ss_apex(mesh, other)) continue;
        SS_FOR_FAN (out, mesh, at_tail) {
            if (ss_head(mesh, out) != third) continue;
            ring[0] = half, ring[1] = onward, ring[2] = mesh->opposite[out];
            return ring[2] != SS_NONE && mesh->opposite[onward] != SS_NONE;
        }
    }
    return false;
}

// Whether the faces on one side of the ring lead to those on the other. If not, it is round a limb.
static bool is_round_handle(const ss_half_edges *mesh, const uint32_t ring[3]) {
    uint32_t queue[MOST_FACES] = {ring[0] / 3};
    for (size_t i = 0, count = 1; i < count; i++) {
        for (uint32_t half = 3 * queue[i]; half < 3 * queue[i] + 3; half++) {
            const uint32_t other = mesh->opposite[half];
            if (other == ring[0] || other == ring[1] || other == ring[2]) return true;
            bool is_new = other != SS_NONE && half != ring[0] && half != ring[1] && half != ring[2];
            for (size_t k = 0; k < count && is_new; k++)
                is_new = queue[k] != other / 3;
            if (is_new && count < MOST_FACES) queue[count++] = other / 3;
        }
    }
    return false;
}

// Caps both sides, and gives the far one vertices of its own.
static void cut_along(ss_half_edges *mesh, const uint32_t ring[3]) {
    const uint32_t *corners = mesh->list.corners;
    const uint32_t a = corners[ring[0]], b = corners[ring[1]], c = corners[ring[2]];
    const uint32_t own_cap = ss_add_face(mesh, a, c, b), far_cap = ss_add_face(mesh, a, b, c);
    for (uint32_t k = 0; k < 3; k++) {
        ss_pair_halves(mesh, mesh->opposite[ring[k]], far_cap + k);
        ss_pair_halves(mesh, ring[k], own_cap + 2 - k);
    }
    for (uint32_t half = far_cap; half < far_cap + 3; half++) {
        const uint32_t copy = ss_add_vertex(mesh, ss_tail_position(mesh, half));
        const uint32_t start = ss_fan_start(mesh, half);
        SS_FOR_FAN (at, mesh, start)
            mesh->list.corners[at] = copy;
    }
    mesh->spare--; // for the third vertex
}

ss_status ss_cut_handle(ss_half_edges *mesh, uint32_t half, float longest) {
    uint32_t ring[3];
    if (!find_ring(mesh, half, ring)) return SS_OK;
    float length = 0;
    for (int k = 0; k < 3; k++)
        length += v3_length(ss_edge_vector(mesh, ring[k]));
    if (length > longest || !is_round_handle(mesh, ring)) return SS_OK;
    SS_TRY(ss_reserve(mesh, 3));
    cut_along(mesh, ring);
    return SS_OK;
}
