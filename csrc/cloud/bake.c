#include "cloud/bake.h"

enum { NEIGHBORS = 8 };

static ss_status run_line(ss_job *job, ss_arena *arena, ss_arena *scratch,
                          const ss_cloud_input *input, ss_baked *baked) {
    ss_cloud cloud;
    ss_parting parting;
    ss_rig *rig = &baked->rig;
    SS_TRY(ss_job_enter(job, "neighbours", 0));
    SS_TRY(ss_cloud_open(job, arena, input->positions, NULL, input->count, &cloud));
    SS_TRY(ss_cloud_connect(job, arena, &cloud, NEIGHBORS));
    SS_TRY(ss_job_enter(job, "blocks", 0.4));
    SS_TRY(ss_cloud_find_blocks(job, arena, &cloud, input, baked));
    SS_TRY(ss_cloud_order(job, arena, &cloud, NULL, baked));
    SS_TRY(ss_cloud_find_parting(job, arena, &cloud, input, baked, &parting));
    ss_bond *bonds;
    size_t bond_count = 0;
    SS_ALLOC(scratch, bonds, cloud.count * cloud.k);
    SS_ALLOC(arena, baked->normals, cloud.count);
    SS_ALLOC(arena, baked->radii, cloud.count);
    SS_ALLOC(arena, rig->chords, 4 * rig->soft_count);
    SS_ALLOC(arena, rig->links, 0);
    for (uint32_t point = 0; point < cloud.count; point++) {
        const uint32_t *row = ss_cloud_row(&cloud, point), surfel = rig->surfel_of[point];
        baked->normals[surfel].z = 1;
        baked->radii[surfel] = (float)cloud.unit;
        for (size_t k = 0; k < cloud.k; k++)
            if (!ss_is_cut(&parting, point, row[k]))
                bonds[bond_count++] = (ss_bond){{surfel, rig->surfel_of[row[k]]}, 1};
    }
    SS_TRY(ss_job_enter(job, "weights", 0.6));
    if (baked->blocks.count) SS_TRY(ss_weigh_bonds(job, arena, scratch, bonds, bond_count, rig));
    return ss_cloud_finish(job, arena, &cloud, input, baked);
}

ss_status ss_bake_cloud(ss_job *job, ss_arena *arena, const ss_cloud_input *input, ss_baked *baked,
                        ss_cloud_findings *findings) {
    *baked = (ss_baked){0};
    *findings = (ss_cloud_findings){0};
    ss_arena scratch = {0};
    const ss_status status = run_line(job, arena, &scratch, input, baked);
    ss_arena_free(&scratch);
    return status;
}
