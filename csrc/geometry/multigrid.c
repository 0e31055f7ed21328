// Conjugate gradients, preconditioned by multigrid over pairwise aggregates (Notay, "An
// aggregation-based algebraic multigrid method", 2010). The work grows linearly with the graph.
#include "geometry/graph.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "geometry/vec.h"

#include <string.h>

enum { MOST_LEVELS = 48, MOST_ITERATIONS = 100, GRAIN = 2048 };
// Flat aggregates make the coarse level too stiff, so its correction is scaled up.
static const float OVERCORRECTION = 1.6F;
// A pair is refused if its edge is this much weaker than its nodes: smoothing could not part them.
static const float WORST_PAIR = 6;
// Of the first error's energy norm, most of which lies at the anchors and goes at once.
static const double TOLERANCE = 2e-4;

#define EACH_CHANNEL for (int c = 0; c < SS_CHANNELS; c++)

typedef struct {
    ss_graph graph;
    float *steps;                      // the smoothing step of each node
    uint32_t *parents;                 // in the next level
    uint32_t *child_starts, *children; // in the level before
    ss_channels *b, *x, *rough;
    int visits;
} level;

struct ss_multigrid {
    level levels[MOST_LEVELS];
    int level_count;
    ss_channels *direction;
    ss_channels *partial_sums; // for each range, so that any thread count sums alike
    ss_channels *solution;
    ss_channels factor;
};

static float stiffness_of(const ss_graph *graph, size_t node) {
    float sum = graph->anchors[node];
    for (size_t k = graph->starts[node]; k < graph->starts[node + 1]; k++) {
        // Between ranges a negative weight must damp the step, or smoothing could diverge.
        const ss_arc arc = graph->arcs[k];
        sum += arc.to / GRAIN == node / GRAIN ? arc.weight : fabsf(arc.weight);
    }
    return sum;
}

// `stiffness` is summed from the level being coarsened, and is summed again into the pairs.
static size_t pair_up(const ss_graph *graph, float *stiffness, uint32_t *parents) {
    memset(parents, 0xFF, graph->count * sizeof *parents);
    uint32_t pairs = 0;
    for (size_t node = 0; node < graph->count; node++) {
        if (parents[node] != SS_NONE) continue;
        uint32_t partner = SS_NONE;
        float best = 1 / WORST_PAIR;
        for (size_t k = graph->starts[node]; k < graph->starts[node + 1]; k++) {
            const ss_arc arc = graph->arcs[k];
            if (parents[arc.to] != SS_NONE) continue;
            const float quality = arc.weight * (1 / stiffness[node] + 1 / stiffness[arc.to]);
            if (quality <= best) continue;
            best = quality;
            partner = arc.to;
        }
        stiffness[pairs] = stiffness[node] + (partner == SS_NONE ? 0 : stiffness[partner]);
        if (partner != SS_NONE) parents[partner] = pairs;
        parents[node] = pairs++;
    }
    return pairs;
}

static ss_status contract(ss_arena *arena, const ss_graph *fine, const uint32_t *parents,
                          size_t count, ss_graph *coarse) {
    coarse->count = count;
    SS_ALLOC(arena, coarse->starts, count + 2);
    SS_ALLOC(arena, coarse->anchors, count);
    SS_ALLOC(arena, coarse->arcs, fine->starts[fine->count]);
    size_t *cursors = coarse->starts + 1;
    for (size_t node = 0; node < fine->count; node++)
        cursors[parents[node] + 1] += fine->starts[node + 1] - fine->starts[node];
    for (size_t parent = 0; parent < count; parent++)
        cursors[parent + 1] += cursors[parent];
    for (size_t node = 0; node < fine->count; node++) {
        coarse->anchors[parents[node]] += fine->anchors[node];
        for (size_t k = fine->starts[node]; k < fine->starts[node + 1]; k++)
            coarse->arcs[cursors[parents[node]]++] =
                (ss_arc){parents[fine->arcs[k].to], fine->arcs[k].weight};
    }
    return ss_graph_compact(coarse);
}

static ss_status list_children(ss_arena *arena, const level *fine, level *coarse) {
    SS_ALLOC(arena, coarse->child_starts, coarse->graph.count + 2);
    SS_ALLOC(arena, coarse->children, fine->graph.count);
    uint32_t *cursors = coarse->child_starts + 1;
    for (size_t node = 0; node < fine->graph.count; node++)
        cursors[fine->parents[node] + 1]++;
    for (size_t parent = 0; parent < coarse->graph.count; parent++)
        cursors[parent + 1] += cursors[parent];
    for (uint32_t node = 0; node < fine->graph.count; node++)
        coarse->children[cursors[fine->parents[node]]++] = node;
    return SS_OK;
}

// Pairs of pairs.
static ss_status coarsen(ss_arena *arena, ss_arena *scratch, level *fine, level *coarse) {
    const size_t count = fine->graph.count;
    float *stiffness;
    uint32_t *second_parents;
    SS_ALLOC(scratch, stiffness, count);
    SS_ALLOC(scratch, second_parents, count);
    SS_ALLOC(arena, fine->steps, count);
    SS_ALLOC(arena, fine->parents, count);
    SS_ALLOC(arena, fine->x, count);
    SS_ALLOC(arena, fine->rough, count);
    for (size_t node = 0; node < count; node++) {
        stiffness[node] = stiffness_of(&fine->graph, node);
        fine->steps[node] = stiffness[node] > 1e-12F ? 1 / stiffness[node] : 0;
    }
    ss_graph halved;
    SS_TRY(contract(scratch, &fine->graph, fine->parents,
                    pair_up(&fine->graph, stiffness, fine->parents), &halved));
    SS_TRY(contract(arena, &halved, second_parents, pair_up(&halved, stiffness, second_parents),
                    &coarse->graph));
    for (size_t node = 0; node < count; node++)
        fine->parents[node] = second_parents[fine->parents[node]];
    SS_ALLOC(arena, coarse->b, coarse->graph.count);
    // Two visits converge at any depth, and are affordable where the level shrinks enough. Below
    // the top level, which has no `b` yet, they cost more than they gain.
    coarse->visits = 5 * coarse->graph.count <= 2 * count && fine->b ? 2 : 1;
    return list_children(arena, fine, coarse);
}

ss_status ss_multigrid_build(ss_job *job, ss_arena *arena, const ss_graph *graph,
                             ss_multigrid **solver) {
    SS_ALLOC(arena, *solver, 1);
    ss_multigrid *grid = *solver;
    SS_ALLOC(arena, grid->direction, graph->count);
    SS_ALLOC(arena, grid->partial_sums, ss_range_count(graph->count, GRAIN));
    grid->levels[0].graph = *graph;
    for (level *fine = grid->levels;; fine++) {
        ss_arena scratch = {0};
        const ss_status status = coarsen(arena, &scratch, fine, fine + 1);
        ss_arena_free(&scratch);
        SS_TRY(status);
        SS_TRY(ss_job_poll(job));
        const bool stalled = 20 * fine[1].graph.count >= 19 * fine->graph.count;
        if (++grid->level_count == MOST_LEVELS - 1 || stalled) return SS_OK;
    }
}

// Subtracts a row of A x from `sum`. Neighbours in [begin, end) are read from `fresh` instead.
__attribute__((always_inline)) static inline void
subtract_row(ss_channels *sum, const ss_graph *graph, size_t node, const ss_channels *x,
             const ss_channels *fresh, size_t begin, size_t end) {
    const ss_channels own = x[node];
    *sum -= graph->anchors[node] * own;
    for (size_t k = graph->starts[node]; k < graph->starts[node + 1]; k++) {
        const ss_arc arc = graph->arcs[k];
        *sum += arc.weight * ((arc.to - begin < end - begin ? fresh : x)[arc.to] - own);
    }
}

// Smoothing is Gauss-Seidel within a range and Jacobi between ranges, so threads do not meet.
SS_ALSO_AVX2 static void smooth_from_zero(void *context, size_t begin, size_t end) {
    const level *at = context;
    memset(at->rough + begin, 0, (end - begin) * sizeof *at->rough);
    for (size_t node = begin; node < end; node++) {
        ss_channels sum = at->b[node];
        for (size_t k = at->graph.starts[node]; k < at->graph.starts[node + 1]; k++) {
            const ss_arc arc = at->graph.arcs[k];
            sum += arc.weight * at->rough[arc.to - begin < end - begin ? arc.to : node];
        }
        // Far from an anchor this decays into slow denormals; adding and taking away clears them.
        at->rough[node] = (at->steps[node] * sum + 1e-12F) - 1e-12F;
    }
}

SS_ALSO_AVX2 static void smooth_forward(void *context, size_t begin, size_t end) {
    const level *at = context;
    for (size_t node = begin; node < end; node++) {
        ss_channels residual = at->b[node];
        subtract_row(&residual, &at->graph, node, at->x, at->rough, begin, node);
        at->rough[node] = at->x[node] + at->steps[node] * residual;
    }
}

SS_ALSO_AVX2 static void smooth_backward(void *context, size_t begin, size_t end) {
    const level *at = context;
    for (size_t node = end; node-- > begin;) {
        ss_channels residual = at->b[node];
        subtract_row(&residual, &at->graph, node, at->rough, at->x, node, end);
        at->x[node] = at->rough[node] + at->steps[node] * residual;
    }
}

SS_ALSO_AVX2 static void restrict_residual(void *context, size_t begin, size_t end) {
    const level *fine = context, *coarse = fine + 1;
    for (size_t parent = begin; parent < end; parent++) {
        ss_channels sum = {0};
        for (uint32_t k = coarse->child_starts[parent]; k < coarse->child_starts[parent + 1]; k++) {
            sum += fine->b[coarse->children[k]];
            subtract_row(&sum, &fine->graph, coarse->children[k], fine->rough, NULL, 0, 0);
        }
        coarse->b[parent] = sum;
    }
}

SS_ALSO_AVX2 static void add_correction(void *context, size_t begin, size_t end) {
    const level *fine = context;
    for (size_t node = begin; node < end; node++)
        fine->rough[node] += OVERCORRECTION * fine[1].x[fine->parents[node]];
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_LEVELS
static void cycle(level *at, const level *last, int visits) {
    const size_t count = at->graph.count;
    for (int visit = 0; visit < visits; visit++) {
        ss_parallel_for(count, GRAIN, visit ? smooth_forward : smooth_from_zero, at);
        if (at < last) {
            ss_parallel_for(at[1].graph.count, GRAIN / 4, restrict_residual, at);
            cycle(at + 1, last, at[1].visits);
            ss_parallel_for(count, GRAIN, add_correction, at);
        }
        ss_parallel_for(count, GRAIN, smooth_backward, at);
    }
}

SS_ALSO_AVX2 static void measure_residual(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    ss_channels sum = {0};
    for (size_t node = begin; node < end; node++)
        sum += grid->levels->b[node] * grid->levels->x[node];
    grid->partial_sums[begin / GRAIN] = sum;
}

SS_ALSO_AVX2 static void turn_direction(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    for (size_t node = begin; node < end; node++)
        grid->direction[node] = grid->levels->x[node] + grid->factor * grid->direction[node];
}

// Leaves minus the product with A in the top level's `rough`.
SS_ALSO_AVX2 static void measure_direction(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    ss_channels sum = {0};
    for (size_t node = begin; node < end; node++) {
        ss_channels change = {0};
        subtract_row(&change, &grid->levels->graph, node, grid->direction, NULL, 0, 0);
        sum -= change * grid->direction[node];
        grid->levels->rough[node] = change;
    }
    grid->partial_sums[begin / GRAIN] = sum;
}

SS_ALSO_AVX2 static void advance(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    for (size_t node = begin; node < end; node++) {
        grid->solution[node] += grid->factor * grid->direction[node];
        grid->levels->b[node] += grid->factor * grid->levels->rough[node];
    }
}

static void measure(ss_multigrid *grid, ss_range_fn *work, double sums[SS_CHANNELS]) {
    const size_t count = grid->levels->graph.count;
    ss_parallel_for(count, GRAIN, work, grid);
    EACH_CHANNEL sums[c] = 0;
    for (size_t range = 0; range < ss_range_count(count, GRAIN); range++)
        EACH_CHANNEL sums[c] += grid->partial_sums[range][c];
}

ss_status ss_multigrid_solve(ss_job *job, ss_multigrid *solver, ss_channels *b, ss_channels *x) {
    level *top = solver->levels;
    const size_t count = top->graph.count;
    top->b = b;
    solver->solution = x;
    memset(x, 0, count * sizeof *x);
    double goal[SS_CHANNELS] = {0}, error[SS_CHANNELS], earlier[SS_CHANNELS] = {0},
           curvature[SS_CHANNELS];
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        SS_TRY(ss_job_poll(job));
        cycle(top, top + solver->level_count - 1, 1);
        measure(solver, measure_residual, error);
        bool done = true;
        EACH_CHANNEL {
            if (iteration == 0) goal[c] = TOLERANCE * TOLERANCE * error[c];
            // A channel that is done rests, before it sinks into slow denormals.
            if (error[c] <= 1e-4 * goal[c]) error[c] = 0;
            done &= error[c] <= goal[c];
            solver->factor[c] = earlier[c] > 0 ? (float)(error[c] / earlier[c]) : 0;
            earlier[c] = error[c];
        }
        if (done) break;
        ss_parallel_for(count, GRAIN, turn_direction, solver);
        measure(solver, measure_direction, curvature);
        EACH_CHANNEL solver->factor[c] = curvature[c] > 0 ? (float)(error[c] / curvature[c]) : 0;
        ss_parallel_for(count, GRAIN, advance, solver);
    }
    return SS_OK;
}
