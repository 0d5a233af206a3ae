/* Walks back from the thread that ends last, and at each wait goes on with the late partner. */
#include "waits/critical_path.h"

static uint32_t last_to_end(const tc_chains_of_waits *chains) {
    uint32_t last = TC_NONE;
    for (uint32_t location = 0; location < chains->trace->locations.count; location++) {
        const tc_thread *thread = &chains->threads[location];
        if (thread->calls_mpi && (last == TC_NONE || thread->end > chains->threads[last].end))
            last = location;
    }
    return last;
}

static void add_stretch(tc_charges *path, uint32_t location, uint64_t from, uint64_t to) {
    if (from < to)
        TC_PUSH(*path, (tc_charge){location, location, .late = {from, to}, (double)(to - from)});
}

tc_charges tc_find_critical_path(const tc_chains_of_waits *chains) {
    const tc_trace *trace = chains->trace;
    tc_charges path = {0};
    uint32_t location = last_to_end(chains), next = 0;
    if (location == TC_NONE) return path;
    /* No wait is followed twice, whatever the clocks say. */
    uint32_t *followed = TC_NEW(uint32_t, trace->locations.count);
    for (size_t i = 0; i < trace->locations.count; i++)
        followed[i] = chains->first_wait[i + 1];
    for (uint64_t to = tc_work_time(chains, location, chains->threads[location].end, &next);;) {
        const uint32_t first = chains->first_wait[location];
        next = TC_MIN(next, followed[location]);
        while (next > first && chains->links[next - 1].cause == TC_NONE)
            next--;
        followed[location] = next - (next > first);
        if (next > first) {
            const tc_charge *wait = &chains->charges.items[next - 1];
            add_stretch(&path, location, wait->early.to, to);
            location = wait->cause;
            to = wait->late.to;
            next = chains->links[next - 1].end;
            continue;
        }
        const uint64_t begin = chains->threads[location].begin;
        add_stretch(&path, location, tc_work_time(chains, location, begin, &next), to);
        /* A thread is taken to be started by the first one of its process. */
        const uint32_t starter =
            trace->definitions.processes.items[tc_process_of(trace, location)].first_location;
        if (starter == location) break;
        location = starter;
        to = tc_work_time(chains, location, begin, &next);
    }
    tc_free(followed);
    tc_free(tc_group_by_key(path.items, path.count, sizeof *path.items, trace->locations.count));
    return path;
}
