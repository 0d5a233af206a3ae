#include "reader/workload.h"

#include "base/workers.h"

#include <omp.h>
#include <sys/stat.h>

/* Opening a location costs about as much as reading this many bytes of it. */
enum { BYTES_PER_OPENING = 16 << 10 };

uint64_t *tc_measure_processes(const tc_trace *trace) {
    const tc_definitions *definitions = &trace->definitions;
    uint64_t *bytes = TC_NEW(uint64_t, definitions->processes.count);
    const size_t first = tc_worker_index(), step = tc_worker_count();
#pragma omp parallel for schedule(static) if (definitions->locations.count > 256)
    for (size_t p = first; p < definitions->processes.count; p += step) {
        const tc_process *process = &definitions->processes.items[p];
        for (uint32_t t = 0; t < process->location_count; t++) {
            char path[TC_PATH_SIZE];
            tc_location_path(&trace->archive,
                             definitions->locations.items[process->first_location + t].id,
                             TC_EVENT_FILE, path);
            struct stat status;
            if (stat(path, &status) == 0) bytes[p] += (uint64_t)status.st_size;
        }
    }
    tc_reduce(bytes, definitions->processes.count, TC_SUM);
    return bytes;
}

static double cost_of(const tc_trace *trace, const uint64_t *bytes, uint32_t process) {
    return (double)bytes[process] +
           (double)BYTES_PER_OPENING *
               (trace->definitions.processes.items[process].location_count + 1);
}

void tc_share_out_processes(tc_trace *trace, const uint64_t *bytes) {
    const uint32_t count = (uint32_t)trace->definitions.processes.count,
                   workers = tc_worker_count();
    double total = 0, before = 0;
    for (uint32_t p = 0; p < count; p++)
        total += cost_of(trace, bytes, p);
    trace->first_process = TC_ARENA_NEW(&trace->arena, uint32_t, workers + 1);
    uint32_t next = 0;
    for (uint32_t w = 1; w < workers; w++) {
        while (next < count && before + cost_of(trace, bytes, next) / 2 <= total * w / workers)
            before += cost_of(trace, bytes, next++);
        trace->first_process[w] = next;
    }
    trace->first_process[workers] = count;
    trace->own_first = trace->first_process[tc_worker_index()];
    trace->own_count = trace->first_process[tc_worker_index() + 1] - trace->own_first;
}

void tc_spare_threads(const tc_trace *trace, const uint64_t *bytes) {
    enum { WORTH_A_THREAD = 256 << 10 };
    double useful = 1;
    for (uint32_t i = 0; i < trace->own_count; i++)
        useful += cost_of(trace, bytes, trace->own_first + i) / WORTH_A_THREAD;
    if (useful < omp_get_max_threads()) omp_set_num_threads((int)useful);
}
