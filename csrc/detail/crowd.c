#include "detail/crowd.h"

#include "base/parallel.h"

#include <string.h>

enum { BLOCKS_PER_RANGE = 4096, REQUESTS_PER_POLL = 1024 };

// The top three rows of a product.
static void multiply(const double left[][4], const ss_transform *right, double product[3][4]) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            product[i][j] = left[i][0] * right->rows[0][j] + left[i][1] * right->rows[1][j] +
                            left[i][2] * right->rows[2][j] + (j == 3 ? left[i][3] : 0);
}

static double middle_along(const double row[4], const ss_box *box) {
    return row[0] * box->middle.x + row[1] * box->middle.y + row[2] * box->middle.z + row[3];
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

typedef struct {
    const ss_crowd *crowd;
    const double (*lens)[4];
    ss_member_bounds *bounds;
} bounding;

static void bound_range(void *context, size_t begin, size_t end) {
    const bounding *task = context;
    const size_t block_count = task->crowd->block_count;
    for (size_t member = begin; member < end; member++) {
        ss_member_bounds own = {
            {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};
        for (size_t block = 0; block < block_count; block++) {
            const ss_transform *transform = &task->crowd->transforms[member * block_count + block];
            const ss_box *box = &task->crowd->boxes[block];
            double rows[3][4];
            multiply(task->lens, transform, rows);
            for (int k = 0; k < 3; k++) {
                const double middle = middle_along(rows[k], box);
                double reach = 0, square = 0;
                for (int j = 0; j < 3; j++) {
                    reach += fabs(rows[k][j]) * box->half_size.raw[j];
                    square += transform->rows[j][k] * transform->rows[j][k];
                }
                own.low[k] = -larger(-own.low[k], reach - middle);
                own.high[k] = larger(own.high[k], middle + reach);
                own.scale = larger(own.scale, square);
            }
        }
        own.scale = sqrt(own.scale);
        task->bounds[member] = own;
    }
}

void ss_bound_members(const ss_crowd *crowd, const double lens[3][4], ss_member_bounds *bounds) {
    ss_parallel_for(crowd->member_count, BLOCKS_PER_RANGE / (crowd->block_count + 1) + 1,
                    bound_range, &(bounding){crowd, lens, bounds});
}

// By Gram and Schmidt's method, so that shear and mirroring stay in the pose. Returns the scale.
static double place(const ss_transform *root, ss_transform *placement, double inverse[3][4]) {
    vec3s columns[2];
    for (int k = 0; k < 3; k++)
        columns[0].raw[k] = (float)root->rows[k][0], columns[1].raw[k] = (float)root->rows[k][1];
    const double scale = v3_length(columns[0]);
    const vec3s x = v3_unit(columns[0]), z = v3_unit(v3_cross(x, columns[1]));
    const vec3s axes[3] = {x, v3_cross(z, x), z};
    *placement = (ss_transform){.rows[3][3] = 1};
    for (int i = 0; i < 3; i++) {
        placement->rows[i][3] = root->rows[i][3];
        inverse[i][3] = 0;
        for (int j = 0; j < 3; j++) {
            placement->rows[j][i] = axes[i].raw[j] * scale;
            inverse[i][j] = axes[i].raw[j] / scale;
            inverse[i][3] -= inverse[i][j] * root->rows[j][3];
        }
    }
    return scale;
}

static ss_posed_box posed_box(const double inverse[3][4], const ss_transform *transform,
                              const ss_box *box) {
    double rows[3][4];
    ss_posed_box posed;
    multiply(inverse, transform, rows);
    for (int k = 0; k < 3; k++) {
        for (int j = 0; j < 3; j++)
            posed.columns[j].raw[k] = (float)rows[k][j] * box->half_size.raw[j];
        posed.columns[3].raw[k] = (float)middle_along(rows[k], box);
    }
    return posed;
}

// About the farthest that a point of the box moves between the two.
static float shift_between(const ss_posed_box *a, const ss_posed_box *b) {
    float squares[4];
    for (int j = 0; j < 4; j++) {
        const vec3s step = v3_sub(a->columns[j], b->columns[j]);
        squares[j] = v3_dot(step, step);
    }
    return sqrtf(squares[0] + squares[1] + squares[2]) + sqrtf(squares[3]);
}

// The block that told one pose apart is likely to tell the next, so the search starts with it.
static int32_t nearest_pose(const ss_pose_table *table, const ss_posed_box *own, size_t block_count,
                            float limit, size_t *telling) {
    int32_t nearest = -1;
    for (size_t pose = 0; pose < table->count; pose++) {
        const ss_posed_box *known = table->boxes + pose * block_count;
        float largest = 0;
        size_t left = block_count;
        for (; left; left--, *telling = *telling + 1 < block_count ? *telling + 1 : 0) {
            const float shift = shift_between(&own[*telling], &known[*telling]);
            if (!(shift < limit)) break;
            largest = glm_max(largest, shift);
        }
        if (!left) nearest = (int32_t)pose, limit = largest;
    }
    return nearest;
}

ss_status ss_match_poses(ss_job *job, const ss_crowd *crowd, size_t root,
                         const ss_pose_requests *requests, ss_pose_table *table) {
    const size_t block_count = crowd->block_count;
    if (root >= block_count || table->count > table->capacity || table->capacity > INT32_MAX)
        return SS_FAIL(job, SS_BAD_INPUT, "there is no such block, or no room for the poses");
    SS_SCRATCH(scratch);
    ss_posed_box *own;
    SS_ALLOC(scratch, own, block_count);
    size_t telling = 0;
    for (size_t i = 0; i < requests->count; i++) {
        const size_t member = requests->members[i];
        if (member >= crowd->member_count)
            return SS_FAIL(job, SS_BAD_INPUT, "the crowd has no member %zu", member);
        if (i % REQUESTS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
        const ss_transform *transforms = crowd->transforms + member * block_count;
        double inverse[3][4];
        const double scale = place(&transforms[root], &requests->placements[i], inverse);
        for (size_t block = 0; block < block_count; block++)
            own[block] = posed_box(inverse, &transforms[block], &crowd->boxes[block]);
        const float limit = (float)(requests->limits[i] / scale);
        requests->matches[i] = nearest_pose(table, own, block_count, limit, &telling);
        if (requests->matches[i] >= 0 || table->count == table->capacity) continue;
        memcpy(table->boxes + table->count * block_count, own, block_count * sizeof *own);
        requests->matches[i] = (int32_t)table->count++;
    }
    return SS_OK;
}
