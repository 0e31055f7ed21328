#include "gaussians/kernels.h"

#include "play/plan.h"

typedef double square[SS_WIDEST_BAND][SS_WIDEST_BAND];

// Gauss-Jordan in place. The directions are in an order that needs no pivoting.
static void invert(square m, int size) {
    for (int pivot = 0; pivot < size; pivot++) {
        const double scale = 1 / m[pivot][pivot];
        m[pivot][pivot] = 1;
        for (int j = 0; j < size; j++)
            m[pivot][j] *= scale;
        for (int i = 0; i < size; i++) {
            if (i == pivot) continue;
            const double factor = m[i][pivot];
            m[i][pivot] = 0;
            for (int j = 0; j < size; j++)
                m[i][j] -= factor * m[pivot][j];
        }
    }
}

ss_status ss_turn_harmonics(ss_job *job, const ss_harmonics_job *task) {
    const size_t terms = task->terms;
    if ((terms != 1 && terms != 4 && terms != 9 && terms != 16) ||
        !ss_all_below(task->source, task->count, task->rest_count))
        return ss_damaged_model(job);
    const ss_gaussian_kernels *kernels = ss_gaussian_kernels_in_use();
    ss_harmonics_task work = {.job = *task};
    for (int band = 1; band <= SS_BANDS; band++) {
        square values = {0};
        kernels->probe_band(band, values);
        invert(values, 2 * band + 1);
        for (int i = 0; i < SS_WIDEST_BAND; i++)
            for (int j = 0; j < SS_WIDEST_BAND; j++)
                work.terms_from_values[band - 1][i][j] = (float)values[i][j];
    }
    return ss_parallel_job(job, task->count, 4096, kernels->turn_harmonics, &work);
}
