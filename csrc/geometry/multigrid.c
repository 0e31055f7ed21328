// Conjugate gradients, preconditioned by aggregation multigrid, in time linear in the graph.
// Smoothing is Gauss-Seidel within a tile and Jacobi between tiles, so threads never write the same
// node, and each visit to a tile does all that it can while the tile is in the cache.
#include "geometry/smoothing.h"

#include "base/cpu.h"
#include "base/parallel.h"

#include <string.h>

enum { MAX_LEVELS = 48, MAX_ITERATIONS = 100 };
// Flat aggregates make the coarse level too stiff, so its correction is scaled up.
static const float OVERCORRECTION = 1.6F;
// Of the first error's energy norm, most of which lies at the anchors and goes at once. One
// more step follows, which halves the error again.
static const double TOLERANCE = 4e-4;

#define EACH_CHANNEL for (int c = 0; c < SS_CHANNELS; c++)

typedef struct {
    ss_multigrid_level graph;
    ss_channels *b, *x, *rough; // `rough` is x before the coarse correction
    float gain;                 // of that correction
    int visits;
    bool last;
} level;

struct ss_multigrid {
    level levels[MAX_LEVELS];
    ss_channels *direction, *change; // the second is A times the first
    ss_channels *partial_sums;       // for each tile, so that any thread count sums alike
    ss_channels *solution;
    ss_channels factor;
};

static ss_status build(ss_job *job, ss_arena *arena, ss_graph graph, level *levels) {
    SS_SCRATCH(even);
    SS_SCRATCH(odd);
    for (int depth = 0;; depth++) {
        level *fine = &levels[depth];
        ss_graph coarse;
        SS_TRY(ss_aggregate(job, arena, depth % 2 ? odd : even, &graph, &fine->graph, &coarse));
        ss_arena_free(depth % 2 ? even : odd);
        fine->last = depth == MAX_LEVELS - 1 || 20 * coarse.count >= 19 * graph.count;
        if (fine->last) return SS_OK;
        // Two visits converge at any depth, and are affordable where the level shrinks enough.
        // Directly below the top level they cost more than they gain.
        fine[1].visits = 5 * coarse.count <= 2 * graph.count && depth > 0 ? 2 : 1;
        // A second visit undoes an overshoot of under 2 and no more, so gains must not pile up
        // below one. Conjugate gradients take any at the top.
        fine->gain = fine[1].visits == 2 || depth == 0 ? OVERCORRECTION : 1;
        graph = coarse;
    }
}

ss_status ss_multigrid_build(ss_job *job, ss_arena *arena, const ss_graph *graph,
                             ss_multigrid **solver) {
    SS_ALLOC(arena, *solver, 1);
    ss_multigrid *grid = *solver;
    SS_TRY(build(job, arena, *graph, grid->levels));
    SS_ALLOC(arena, grid->direction, graph->count);
    SS_ALLOC(arena, grid->change, graph->count);
    SS_ALLOC(arena, grid->partial_sums, ss_range_count(graph->count, SS_TILE));
    for (level *at = grid->levels;; at++) {
        SS_ALLOC(arena, at->x, at->graph.count);
        SS_ALLOC(arena, at->rough, at->graph.count);
        if (at->last) return SS_OK;
        SS_ALLOC(arena, at[1].b, at[1].graph.count);
    }
}

SS_INLINE void restrict_rows(const level *at, size_t begin, size_t end) {
    if (at->last) return;
    const ss_multigrid_level graph = at->graph;
    const size_t *parents = graph.first_parents + begin / SS_TILE;
    const ss_channels *b = at->b, *rough = at->rough;
    ss_channels *coarse = at[1].b;
    memset(coarse + parents[0], 0, (parents[1] - parents[0]) * sizeof *coarse);
    for (size_t node = begin; node < end; node++) {
        ss_channels excess = -b[node];
        add_row(&excess, &graph, rough, begin, node);
        coarse[graph.parents[node]] -= excess;
    }
}

SS_ALSO_AVX2 static void restrict_far_arcs(void *context, size_t begin, size_t end) {
    (void)end;
    const level *at = context;
    const far_arcs far = far_arcs_of(&at->graph, begin);
    for (const ss_far_arc *arc = far.begin; arc < far.end; arc++)
        at[1].b[at->graph.parents[arc->from]] +=
            arc->weight * (at->rough[arc->to] - at->rough[arc->from]);
}

SS_INLINE void descend(const level *at, size_t begin, size_t end, upcoming next) {
    memset(at->rough + begin, 0, (end - begin) * sizeof *at->rough);
    sweep(at->graph, begin, end, true, at->b + begin, at->rough + begin, next);
    restrict_rows(at, begin, end);
}

SS_ALSO_AVX2 static void descend_from_zero(void *context, size_t begin, size_t end) {
    const level *at = context;
    descend(at, begin, end, (upcoming){2, {at->b, at->rough}});
}

SS_ALSO_AVX2 static void descend_again(void *context, size_t begin, size_t end) {
    const level *at = context;
    ss_channels b[SS_TILE];
    memcpy(b, at->b + begin, (end - begin) * sizeof *b);
    memcpy(at->rough + begin, at->x + begin, (end - begin) * sizeof *b);
    const far_arcs far = far_arcs_of(&at->graph, begin);
    for (const ss_far_arc *arc = far.begin; arc < far.end; arc++)
        b[arc->from - begin] += arc->weight * at->x[arc->to];
    sweep(at->graph, begin, end, true, b, at->rough + begin,
          (upcoming){3, {at->b, at->x, at->rough}});
    restrict_rows(at, begin, end);
}

SS_ALSO_AVX2 static void ascend(void *context, size_t begin, size_t end) {
    const level *at = context;
    const uint32_t *parents = at->graph.parents;
    const ss_channels *rough = at->rough, *coarse = at->last ? NULL : at[1].x;
    const float gain = at->gain;
    ss_channels b[SS_TILE], *x = at->x;
    for (size_t node = begin; node < end; node++) {
        b[node - begin] = at->b[node];
        x[node] = coarse ? rough[node] + gain * coarse[parents[node]] : rough[node];
    }
    const far_arcs far = far_arcs_of(&at->graph, begin);
    for (const ss_far_arc *arc = far.begin; arc < far.end; arc++) {
        ss_channels beyond = rough[arc->to];
        if (coarse) beyond += gain * coarse[parents[arc->to]];
        b[arc->from - begin] += arc->weight * beyond;
    }
    sweep(at->graph, begin, end, false, b, x + begin, (upcoming){3, {at->b, rough, x}});
}

// Solves roughly for what the descent from `fine` has left.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_LEVELS
static void correct(level *fine) {
    if (fine->last) return;
    ss_parallel_for(fine->graph.count, SS_TILE, restrict_far_arcs, fine);
    level *at = fine + 1;
    for (int visit = 0; visit < at->visits; visit++) {
        ss_parallel_for(at->graph.count, SS_TILE, visit ? descend_again : descend_from_zero, at);
        correct(at);
        ss_parallel_for(at->graph.count, SS_TILE, ascend, at);
    }
}

static void start(void *context, size_t begin, size_t end) {
    ss_multigrid *grid = context;
    memset(grid->solution + begin, 0, (end - begin) * sizeof *grid->solution);
    descend_from_zero(grid->levels, begin, end);
}

SS_ALSO_AVX2 static void take_step(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    const ss_channels factor = grid->factor;
    for (size_t node = begin; node < end; node++)
        grid->solution[node] += factor * grid->direction[node];
}

SS_ALSO_AVX2 static void advance(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    const level *top = grid->levels;
    const ss_channels factor = grid->factor;
    take_step(context, begin, end);
    for (size_t node = begin; node < end; node++)
        top->b[node] -= factor * grid->change[node];
    descend(top, begin, end,
            (upcoming){5, {grid->solution, grid->direction, grid->change, top->b, top->rough}});
}

SS_ALSO_AVX2 static void measure_error(void *context, size_t begin, size_t end) {
    ss_multigrid *grid = context;
    ascend(grid->levels, begin, end);
    ss_channels sum = {0};
    for (size_t node = begin; node < end; node++)
        sum += grid->levels->b[node] * grid->levels->x[node];
    grid->partial_sums[begin / SS_TILE] = sum;
}

// Turns the direction towards the top level's x, and measures the curvature along it.
SS_ALSO_AVX2 static void turn(void *context, size_t begin, size_t end) {
    const ss_multigrid *grid = context;
    const ss_multigrid_level graph = grid->levels->graph;
    const ss_channels *x = grid->levels->x, factor = grid->factor;
    ss_channels *direction = grid->direction, *change = grid->change, sum = {0};
    for (size_t node = begin; node < end; node++) {
        ss_channels changed = factor * change[node];
        add_row(&changed, &graph, x, begin, node);
        direction[node] = x[node] + factor * direction[node];
        change[node] = changed;
    }
    const far_arcs far = far_arcs_of(&graph, begin);
    for (const ss_far_arc *arc = far.begin; arc < far.end; arc++)
        change[arc->from] += arc->weight * (x[arc->from] - x[arc->to]);
    for (size_t node = begin; node < end; node++)
        sum += direction[node] * change[node];
    grid->partial_sums[begin / SS_TILE] = sum;
}

static void measure(ss_multigrid *grid, ss_range_fn *work, double sums[SS_CHANNELS]) {
    const size_t count = grid->levels->graph.count;
    ss_parallel_for(count, SS_TILE, work, grid);
    EACH_CHANNEL sums[c] = 0;
    for (size_t tile = 0; tile < ss_range_count(count, SS_TILE); tile++)
        EACH_CHANNEL sums[c] += grid->partial_sums[tile][c];
}

ss_status ss_multigrid_solve(ss_job *job, ss_multigrid *solver, ss_channels *b, ss_channels *x) {
    level *top = solver->levels;
    top->b = b;
    solver->solution = x;
    ss_parallel_for(top->graph.count, SS_TILE, start, solver);
    double goal[SS_CHANNELS] = {0}, error[SS_CHANNELS], earlier[SS_CHANNELS] = {0},
           curvature[SS_CHANNELS];
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        SS_TRY(ss_job_poll(job));
        correct(top);
        measure(solver, measure_error, error);
        bool done = true;
        EACH_CHANNEL {
            if (iteration == 0) goal[c] = TOLERANCE * TOLERANCE * error[c];
            // A converged channel stops, before it sinks into slow denormals.
            if (error[c] <= 1e-4 * goal[c]) error[c] = 0;
            done &= error[c] <= goal[c];
            solver->factor[c] = earlier[c] > 0 ? (float)(error[c] / earlier[c]) : 0;
            earlier[c] = error[c];
        }
        measure(solver, turn, curvature);
        EACH_CHANNEL solver->factor[c] = curvature[c] > 0 ? (float)(error[c] / curvature[c]) : 0;
        ss_parallel_for(top->graph.count, SS_TILE, done ? take_step : advance, solver);
        if (done) break;
    }
    return SS_OK;
}
