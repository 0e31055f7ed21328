#include "draw/reach.h"

// A first round over some of the pieces lets the second skip nearly all.
enum { FIRST_STRIDE = 61 };

static void extend(const ss_piece *piece, const vec3s *directions, float *reaches) {
    const vec3s middle = ss_placed(piece->placement, piece->bounds->middle);
    for (int k = 0; k < SS_REACHES; k++) {
        if (v3_dot(middle, directions[k]) + ss_piece_reach(piece, directions[k]) < reaches[k])
            continue;
        for (size_t i = piece->first; i < piece->end; i++) {
            const vec3s center = ss_placed(piece->placement, piece->arrays->positions[i]);
            const float radius = piece->arrays->radii[i] * piece->placement->size;
            reaches[k] = glm_max(v3_dot(center, directions[k]) + radius, reaches[k]);
        }
    }
}

ss_status ss_reach(ss_job *job, const ss_layer *layers, size_t layer_count, const double origin[3],
                   const vec3s directions[SS_REACHES], double reaches[SS_REACHES]) {
    SS_SCRATCH(scratch);
    const ss_viewpoint viewpoint = {{origin[0], origin[1], origin[2]},
                                    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    ss_scene scene;
    ss_pieces pieces;
    SS_TRY(ss_make_scene(job, scratch, layers, layer_count, &viewpoint, &scene));
    SS_TRY(ss_list_pieces(job, scratch, &scene, &pieces));
    float found[SS_REACHES];
    for (int k = 0; k < SS_REACHES; k++)
        found[k] = -INFINITY;
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < pieces.count; i += round ? 1 : FIRST_STRIDE) {
            const ss_piece piece = ss_piece_at(&pieces, i);
            extend(&piece, directions, found);
        }
    }
    for (int k = 0; k < SS_REACHES; k++)
        reaches[k] = found[k] / scene.scale;
    return SS_OK;
}
