#include "reader/trace.h"

#include "base/progress.h"
#include "base/workers.h"
#include "reader/definitions/read_definitions.h"
#include "reader/events/process_reader.h"
#include "reader/format/library.h"
#include "reader/unrecorded_calls.h"
#include "reader/workload.h"

#include <omp.h>
#include <unistd.h>

tc_status tc_trace_open(const char *path, tc_trace *trace, tc_error *err) {
    *trace = (tc_trace){0};
    tc_paths_init(&trace->paths);
    tc_status status = tc_archive_open(path, &trace->archive, err);
    if (status == TC_OK) status = tc_definitions_read(&trace->archive, &trace->definitions, err);
    trace->assertions = TC_ARENA_NEW(&trace->arena, uint64_t, trace->definitions.comms.count);
    trace->origins = TC_ARENA_NEW(&trace->arena, tc_origin, trace->definitions.comms.count);
    return status;
}

/* Without local definitions ids stay unmapped. That is harmless only if the recorder wrote none,
 * and Score-P always does. */
static bool had_local_definitions(const tc_trace *trace) {
    if (tc_archive_is_from_scorep(&trace->archive)) return true;
    for (size_t i = 0; i < trace->definitions.locations.count; i++) {
        char path[TC_PATH_SIZE];
        tc_location_path(&trace->archive, trace->definitions.locations.items[i].id,
                         TC_DEFINITION_FILE, path);
        if (access(path, F_OK) == 0) return true;
    }
    return false;
}

typedef struct {
    uint32_t smallness; /* The key: large processes come first, so that the threads end together. */
    uint32_t process;
} reading_task;

static void read_own_processes(tc_trace *trace, const uint64_t *bytes, uint32_t examples,
                               uint64_t *recorded_regions) {
    enum { SIZE_CLASSES = 64 };
    reading_task *tasks = TC_NEW(reading_task, trace->own_count);
    size_t locations = 0;
    uint64_t total = 0;
    for (uint32_t i = 0; i < trace->own_count; i++) {
        const uint32_t process = trace->own_first + i;
        tasks[i] = (reading_task){(uint32_t)__builtin_clzll(bytes[process] | 1), process};
        locations += trace->definitions.processes.items[process].location_count;
        total += bytes[process];
    }
    tc_free(tc_group_by_key(tasks, trace->own_count, sizeof *tasks, SIZE_CLASSES));
    trace->activities = TC_ARENA_NEW(&trace->arena, tc_activity, trace->own_count);
    (void)TC_SCRATCH(trace->processes, trace->own_count);
    (void)TC_SCRATCH(trace->locations, locations);
    tc_progress_begin(TC_STAGE_READING, total);

    const bool needs_mappings = had_local_definitions(trace);
#pragma omp parallel
    {
        tc_process_reader *reader = tc_process_reader_new(trace, examples, needs_mappings);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t i = 0; i < trace->own_count; i++)
            tc_read_process(reader, tasks[i].process);
        tc_process_reader_finish(reader, recorded_regions);
    }
    tc_free(tasks);
    tc_library_trim();
}

static void share_facts(tc_trace *trace) {
    TC_SHARE(trace->processes);
    TC_SHARE(trace->locations);
    TC_SHARE(trace->gaps);
    TC_RESERVE(trace->gaps, 1);
    tc_reduce(trace->assertions, trace->definitions.comms.count, TC_ANY_BITS);
    tc_gather_origins(trace->origins, trace->definitions.comms.count, &trace->paths);
    tc_reduce(trace->unchecked, TC_EXCUSE_COUNT, TC_SUM);
    trace->first_time = TC_FOREVER;
    uint32_t gaps = 0;
    for (size_t p = 0; p < trace->processes.count; p++) {
        tc_process_facts *facts = &trace->processes.items[p];
        facts->first_gap = gaps;
        gaps += facts->gap_count;
        trace->first_time = TC_MIN(trace->first_time, facts->first_time);
        trace->last_time = TC_MAX(trace->last_time, facts->last_time);
    }
    trace->first_time = TC_MIN(trace->first_time, trace->last_time);
}

static void compare_with_definitions(tc_trace *trace) {
    tc_definitions *definitions = &trace->definitions;
    if (!definitions->has_range) definitions->start = trace->first_time;
    if (definitions->guessed) return;
    bool is_damaged = false;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const tc_location_facts *read = &trace->locations.items[i];
        is_damaged |= read->damage != TC_SOUND;
        if (read->damage == TC_SOUND) tc_compare_event_count(definitions, i, read->events);
    }
    /* A viewer then shows the whole run as a sliver. */
    enum { FAR_TOO_WIDE = 100 };
    const uint64_t span = trace->last_time - trace->first_time;
    definitions->flaws[TC_RANGE_TOO_WIDE] =
        definitions->has_range && !is_damaged && span && definitions->length / FAR_TOO_WIDE > span;
}

void tc_trace_read(tc_trace *trace, uint32_t examples, uint32_t threads) {
    if (threads) omp_set_num_threads((int)threads);
    uint64_t *bytes = tc_measure_processes(trace);
    tc_share_out_processes(trace, bytes);
    if (!threads) tc_spare_threads(trace, bytes);

    uint64_t *recorded_regions = TC_NEW(uint64_t, tc_region_words(&trace->definitions));
    read_own_processes(trace, bytes, examples, recorded_regions);
    tc_free(bytes);

    tc_find_unrecorded(trace, recorded_regions);
    tc_free(recorded_regions);
    share_facts(trace);
    compare_with_definitions(trace);
}

void tc_trace_free(tc_trace *trace) {
    TC_RELEASE(trace->processes);
    TC_RELEASE(trace->locations);
    TC_RELEASE(trace->gaps);
    tc_paths_free(&trace->paths);
    tc_definitions_free(&trace->definitions);
    tc_archive_close(&trace->archive);
    tc_arena_free(&trace->arena);
}
