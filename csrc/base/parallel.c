// The thread pool behind the parallel-for, with work stealing between the threads' shares.
#include "base/parallel.h"

#include "base/thread.h"

#include <stdatomic.h>

// A pose is several short loops in a row, and waking a sleeping thread costs as much as one of
// them. So threads yield for a moment before they sleep.
enum { MAX_THREADS = 64, YIELDS_BEFORE_SLEEP = 200, RANGES_PER_POLL = 64 };

// Each thread starts on a share of the ranges that lie together, and then helps with the others. So
// it finds its data in its own cache from loop to loop, and two seldom fault in the same page.
typedef struct {
    _Alignas(64) atomic_size_t next;
    size_t end;
} share;

typedef struct {
    ss_range_fn *work;
    void *context;
    size_t grain;
    int share_count;
    share *shares;
} loop;

static struct {
    ss_lock lock;
    ss_condition posted, drained;
    loop *current;
    ss_thread threads[MAX_THREADS];
    int workers, open_slots;
    atomic_int helping, wanted_threads;
    atomic_uint generation;
    atomic_bool busy;
} pool = {.lock = SS_LOCK_INIT, .posted = SS_CONDITION_INIT, .drained = SS_CONDITION_INIT};

static void drain(const loop *task, int slot) {
    for (int turn = 0; turn < task->share_count; turn++) {
        share *own = &task->shares[(slot + turn) % task->share_count];
        while (own->next < own->end) {
            const size_t begin = atomic_fetch_add(&own->next, task->grain);
            if (begin >= own->end) break;
            const size_t left = own->end - begin;
            task->work(task->context, begin, begin + (left < task->grain ? left : task->grain));
        }
    }
}

static void serve(void *unused) {
    (void)unused;
    unsigned seen = 0;
    for (;;) {
        for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool.generation == seen; i++)
            ss_thread_yield();
        ss_lock_take(&pool.lock);
        while (pool.generation == seen)
            ss_condition_wait(&pool.posted, &pool.lock);
        seen = pool.generation;
        loop *task = pool.open_slots > 0 ? pool.current : NULL;
        const int slot = pool.open_slots;
        if (task) {
            pool.open_slots--;
            pool.helping++;
        }
        ss_lock_give(&pool.lock);
        if (!task) continue;
        drain(task, slot);
        ss_lock_take(&pool.lock);
        if (--pool.helping == 0) ss_condition_wake_all(&pool.drained);
        ss_lock_give(&pool.lock);
    }
}

// The child of a fork has none of the workers.
static void forget_workers(void) {
    pool.lock = (ss_lock)SS_LOCK_INIT;
    pool.posted = (ss_condition)SS_CONDITION_INIT;
    pool.drained = (ss_condition)SS_CONDITION_INIT;
    pool.workers = pool.open_slots = 0;
    pool.helping = 0;
    pool.busy = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    ss_after_fork(forget_workers);
}

static void run(size_t begin, size_t end, size_t grain, ss_range_fn *work, void *context) {
    const size_t ranges = ss_range_count(end - begin, grain);
    int helpers = ranges > 1 ? ss_threads() - 1 : 0;
    if (helpers > 0 && (size_t)helpers >= ranges) helpers = (int)ranges - 1;
    if (helpers == 0 || atomic_exchange(&pool.busy, true)) {
        for (; begin < end; begin += grain)
            work(context, begin, end - begin < grain ? end : begin + grain);
        return;
    }
    share shares[MAX_THREADS];
    loop task = {work, context, grain, helpers + 1, shares};
    for (int k = 0; k <= helpers; k++) {
        atomic_init(&shares[k].next, k ? shares[k - 1].end : begin);
        shares[k].end = k < helpers ? begin + ranges * (k + 1) / (helpers + 1) * grain : end;
    }
    ss_lock_take(&pool.lock);
    while (pool.workers < helpers && ss_thread_start(&pool.threads[pool.workers], serve, NULL))
        ss_thread_detach(&pool.threads[pool.workers++]);
    pool.current = &task;
    pool.open_slots = helpers;
    pool.generation++;
    ss_condition_wake_all(&pool.posted);
    ss_lock_give(&pool.lock);

    drain(&task, 0);

    for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool.helping > 0; i++)
        ss_thread_yield();
    ss_lock_take(&pool.lock);
    pool.open_slots = 0;
    pool.current = NULL;
    while (pool.helping > 0)
        ss_condition_wait(&pool.drained, &pool.lock);
    ss_lock_give(&pool.lock);
    pool.busy = false;
}

void ss_parallel_for(size_t count, size_t grain, ss_range_fn *work, void *context) {
    run(0, count, grain, work, context);
}

ss_status ss_parallel_job(ss_job *job, size_t count, size_t grain, ss_range_fn *work,
                          void *context) {
    const size_t batch = grain * RANGES_PER_POLL * (size_t)ss_threads();
    for (size_t begin = 0; begin < count; begin += batch) {
        SS_TRY(ss_job_poll(job));
        run(begin, count - begin < batch ? count : begin + batch, grain, work, context);
    }
    return SS_OK;
}

void ss_set_threads(int count) {
    pool.wanted_threads = count;
}

int ss_threads(void) {
    int count = pool.wanted_threads;
    if (count <= 0) count = ss_processors();
    if (count > MAX_THREADS) return MAX_THREADS;
    return count < 1 ? 1 : count;
}
