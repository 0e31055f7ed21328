#include "play/skeleton.h"

enum { UNSEEN, WAITING, DONE };

static ss_transform product(const ss_transform *a, const ss_transform *b) {
    ss_transform result = {0};
    for (int i = 0; i < 4; i++)
        for (int k = 0; k < 4; k++)
            for (int j = 0; j < 4; j++)
                result.rows[i][j] += a->rows[i][k] * b->rows[k][j];
    return result;
}

ss_status ss_chain_joints(ss_job *job, size_t count, const int32_t *parents,
                          ss_transform *matrices) {
    SS_SCRATCH(scratch);
    uint8_t *states;
    size_t *path;
    SS_ALLOC(scratch, states, count);
    SS_ALLOC(scratch, path, count);
    for (size_t joint = 0; joint < count; joint++)
        if (parents[joint] < -1 || (int64_t)parents[joint] >= (int64_t)count)
            return SS_FAIL(job, SS_BAD_INPUT, "parents[%zu] is no joint", joint);
    for (size_t joint = 0; joint < count; joint++) {
        size_t depth = 0;
        for (int64_t up = (int64_t)joint; up >= 0 && states[up] != DONE; up = parents[up]) {
            if (states[up] == WAITING)
                return SS_FAIL(job, SS_BAD_INPUT, "parents make joint %lld its own ancestor",
                               (long long)up);
            states[up] = WAITING;
            path[depth++] = (size_t)up;
        }
        while (depth) {
            const size_t next = path[--depth];
            if (parents[next] >= 0)
                matrices[next] = product(&matrices[parents[next]], &matrices[next]);
            states[next] = DONE;
        }
    }
    return SS_OK;
}
