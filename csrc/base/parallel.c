#define _GNU_SOURCE // NOLINT: sched_getaffinity needs it
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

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
    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
    loop *current;
    int workers, open_seats;
    atomic_int helping, wanted_threads;
    atomic_uint generation;
    atomic_bool busy;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .drained = PTHREAD_COND_INITIALIZER};

static void drain(const loop *task, int seat) {
    for (int turn = 0; turn < task->share_count; turn++) {
        share *own = &task->shares[(seat + turn) % task->share_count];
        while (own->next < own->end) {
            const size_t begin = atomic_fetch_add(&own->next, task->grain);
            if (begin >= own->end) break;
            const size_t left = own->end - begin;
            task->work(task->context, begin, begin + (left < task->grain ? left : task->grain));
        }
    }
}

static void *serve(void *unused) {
    unsigned seen = 0;
    for (;;) {
        for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool.generation == seen; i++)
            sched_yield();
        pthread_mutex_lock(&pool.lock);
        while (pool.generation == seen)
            pthread_cond_wait(&pool.posted, &pool.lock);
        seen = pool.generation;
        loop *task = pool.open_seats > 0 ? pool.current : NULL;
        const int seat = pool.open_seats;
        if (task) {
            pool.open_seats--;
            pool.helping++;
        }
        pthread_mutex_unlock(&pool.lock);
        if (!task) continue;
        drain(task, seat);
        pthread_mutex_lock(&pool.lock);
        if (--pool.helping == 0) pthread_cond_signal(&pool.drained);
        pthread_mutex_unlock(&pool.lock);
    }
    return unused;
}

// The child of a fork has none of the workers.
static void forget_workers(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.drained, NULL);
    pool.workers = pool.open_seats = 0;
    pool.helping = 0;
    pool.busy = false;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

static void run(size_t begin, size_t end, size_t grain, ss_range_fn *work, void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const size_t ranges = ss_range_count(end - begin, grain);
    int helpers = ranges > 1 ? ss_threads() - 1 : 0;
    if (helpers > 0 && (size_t)helpers >= ranges) helpers = (int)ranges - 1;
    pthread_once(&once, watch_forks);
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
    pthread_mutex_lock(&pool.lock);
    pthread_t thread;
    while (pool.workers < helpers && pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_detach(thread);
        pool.workers++;
    }
    pool.current = &task;
    pool.open_seats = helpers;
    pool.generation++;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.lock);

    drain(&task, 0);

    for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool.helping > 0; i++)
        sched_yield();
    pthread_mutex_lock(&pool.lock);
    pool.open_seats = 0;
    pool.current = NULL;
    while (pool.helping > 0)
        pthread_cond_wait(&pool.drained, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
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

static int processors(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

int ss_threads(void) {
    int count = pool.wanted_threads;
    if (count <= 0) count = processors();
    if (count > MAX_THREADS) return MAX_THREADS;
    return count < 1 ? 1 : count;
}
