#include "waits/threads.h"

#include "base/workers.h"
#include "model/calls.h"
#include "waits/probes.h"

/* What is needed of one of this worker's paths. */
typedef struct {
    uint32_t common; /* Its id on worker 0. */
    uint32_t traits; /* Of its innermost MPI call. */
} known_path;

/* Worker 0 imports every worker's paths, so that threads of two workers can be compared. */
static uint32_t *common_ids(tc_paths *paths) {
    TC_ARRAY(uint32_t) ids = {0};
    TC_ARRAY(size_t) counts = {0};
    for (uint32_t i = 0; i < paths->list.count; i++)
        TC_PUSH(ids, paths->first + i);
    TC_PUSH(counts, ids.count);
    TC_GATHER(ids);
    TC_SHARE(counts);
    tc_path_references references = {0};
    for (size_t i = 0; i < ids.count; i++)
        TC_PUSH(references, &ids.items[i]);
    tc_paths_import(paths, &references);
    for (size_t w = 0; tc_worker_index() && w < counts.count; w++)
        counts.items[w] = 0;
    uint32_t *own = tc_exchange(ids.items, sizeof *own, counts.items);
    TC_RELEASE(counts);
    return own;
}

static known_path *know_paths(tc_trace *trace) {
    const size_t count = trace->paths.list.count;
    uint32_t *ids = common_ids(&trace->paths);
    known_path *known = TC_NEW(known_path, count);
    for (size_t i = 1; i < count; i++) {
        const tc_path *path = &trace->paths.list.items[i];
        const uint32_t traits =
            path->region == TC_NONE ? 0 : trace->definitions.regions.items[path->region].traits;
        known[i] =
            (known_path){ids[i], traits ? traits : known[path->parent & trace->paths.mask].traits};
    }
    tc_free(ids);
    return known;
}

/* One per thread of this program. */
typedef struct {
    const tc_trace *trace;
    const tc_clocks *clocks;
    const known_path *paths;
    tc_waitings probes;
    tc_profile profile;
    tc_sums waited;
} divider;

/* Gives the log common times and places, and lists its probes. Returns whether it has an MPI call.
 * Time outside any function counts as the way to the next MPI call. */
static bool translate(divider *d, uint32_t location, uint32_t process) {
    tc_path_change *changes = d->trace->path_logs[location].changes.items;
    const size_t count = d->trace->path_logs[location].changes.count;
    for (size_t i = 0; d->clocks && i < count; i++) {
        const uint64_t time = tc_common_time(d->clocks, process, changes[i].time);
        changes[i].time = i ? TC_MAX(time, changes[i - 1].time) : time;
    }
    const size_t first_probe = d->probes.count;
    uint64_t until =
        tc_common_time(d->clocks, process, d->trace->processes.items[process].last_time);
    uint32_t way_to_call = TC_NO_PLACE;
    for (size_t i = count; i-- > 0; until = changes[i].time) {
        const known_path path = d->paths[changes[i].path & d->trace->paths.mask];
        changes[i].path = path.common ? tc_place_of(path.common, false) : way_to_call;
        way_to_call = path.traits ? tc_place_of(path.common, true) : way_to_call;
        if (path.traits & TC_CALL_PROBES && until > changes[i].time)
            TC_PUSH(d->probes, (tc_waiting){changes[i].time, until, .location = location,
                                            .kind = TC_LATE_SENDER, .meeting = TC_NO_MEETING});
    }
    for (size_t i = first_probe, j = d->probes.count; i + 1 < j; i++, j--) {
        const tc_waiting later = d->probes.items[i];
        d->probes.items[i] = d->probes.items[j - 1];
        d->probes.items[j - 1] = later;
    }
    return way_to_call != TC_NO_PLACE;
}

static tc_thread life_of(const divider *d, const tc_path_log *log, uint32_t process) {
    const tc_process_facts *facts = &d->trace->processes.items[process];
    const tc_call_times *calls = &facts->call_times;
    if (!facts->events) return (tc_thread){0};
    const uint64_t last = calls->finalize_entered ? calls->finalize_entered : facts->last_time;
    tc_thread thread = {
        tc_common_time(d->clocks, process, TC_MAX(calls->init_left, facts->first_time)),
        .end = tc_common_time(d->clocks, process, last)};
    if (!log->changes.count) return thread;
    thread.begin = TC_MAX(thread.begin, log->changes.items[0].time);
    thread.end = TC_MIN(thread.end, TC_LAST(log->changes).time);
    return thread;
}

/* Sums the waits by the places at which they begin, and turns the log's times into work times. */
static void take_out_waits(divider *d, tc_path_log *log, uint32_t process, const tc_waiting *waits,
                           size_t count) {
    tc_path_change *changes = log->changes.items;
    uint64_t waited = 0;
    size_t i = 0;
    for (const tc_waiting *wait = waits; wait < waits + count; wait++) {
        for (; i < log->changes.count && changes[i].time <= wait->began; i++)
            changes[i].time -= waited;
        if (wait->until == wait->began) continue;
        tc_add_to_sums(&d->waited,
                       (tc_sum){wait->until - wait->began, i ? changes[i - 1].path : TC_NO_PLACE,
                                process, .kind = wait->kind});
        for (; i < log->changes.count && changes[i].time < wait->until; i++)
            changes[i].time = wait->began - waited;
        waited += wait->until - wait->began;
    }
    for (; waited && i < log->changes.count; i++)
        changes[i].time -= waited;
}

static void divide_process(divider *d, const tc_inbox *inbox, uint64_t slack, tc_waitings *waits,
                           tc_threads *threads) {
    const uint32_t process = inbox->receiver;
    const tc_process *defined = &d->trace->definitions.processes.items[process];
    const uint32_t first = defined->first_location, end = first + defined->location_count;
    for (uint32_t location = first; location < end; location++) {
        const bool calls_mpi = translate(d, location, process);
        tc_thread *thread = &threads->list.items[location - threads->first_location];
        *thread = life_of(d, &d->trace->path_logs[location], process);
        thread->calls_mpi = calls_mpi;
    }
    if (d->probes.count) tc_add_probes(inbox, d->clocks, slack, &d->probes, waits);
    size_t next = 0;
    for (uint32_t location = first; location < end; location++) {
        const size_t own = location - threads->first_location, first_wait = next;
        tc_path_log *log = &d->trace->path_logs[location];
        TC_BISECT(next, waits->count, waits->items[next].location <= location);
        threads->list.items[own].wait_count = next - first_wait;
        if (next > first_wait) {
            threads->waits[own] = &waits->items[first_wait];
            take_out_waits(d, log, process, threads->waits[own], next - first_wait);
        }
        threads->work[own] = tc_work_of(log, &d->profile);
    }
}

tc_threads tc_divide_threads(tc_trace *trace, const tc_pairs *pairs, tc_timing *timing,
                             const tc_clocks *clocks, uint64_t slack, tc_sums *waited) {
    known_path *paths = know_paths(trace);
    const uint32_t first = tc_first_location_of(trace, tc_worker_index());
    const size_t count = tc_first_location_of(trace, tc_worker_index() + 1) - first;
    tc_threads threads = {first, .waits = TC_NEW(const tc_waiting *, count), TC_NEW(tc_work, count),
                          count, 2 * tc_reduce_one(trace->paths.list.count, TC_GREATEST)};
    (void)TC_SCRATCH(threads.list, count);
#pragma omp parallel
    {
        divider d = {trace, clocks, paths, .profile = tc_profile_new(threads.place_count)};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t p = 0; p < pairs->inbox_count; p++)
            divide_process(&d, &pairs->inboxes[p], slack, &timing->waits[p], &threads);
        tc_merge_sums(waited, &d.waited);
        tc_profile_free(&d.profile);
        TC_RELEASE(d.probes);
    }
    tc_free(paths);
    return threads;
}

void tc_threads_free(tc_threads *threads) {
    for (size_t i = 0; i < threads->own_count; i++)
        tc_work_free(&threads->work[i]);
    tc_free(threads->work);
    tc_free(threads->waits);
    TC_RELEASE(threads->list);
}
