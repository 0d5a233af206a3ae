#include "reader/trace.h"

#include "base/progress.h"
#include "base/workers.h"
#include "reader/calls.h"
#include "reader/library.h"
#include "reader/process_reader.h"

#include <omp.h>
#include <sys/stat.h>
#include <unistd.h>

tc_status tc_trace_open(const char *path, tc_trace *trace, tc_error *err) {
    *trace = (tc_trace){0};
    tc_paths_init(&trace->paths);
    tc_status status = tc_archive_open(path, &trace->archive, err);
    if (status == TC_OK) status = tc_definitions_read(&trace->archive, &trace->definitions, err);
    trace->assertions = TC_ARENA_NEW(&trace->arena, uint64_t, trace->definitions.comms.count);
    return status;
}

/* Opening a location costs about as much as reading this many bytes of it. */
enum { BYTES_PER_OPENING = 16 << 10 };

/* The bytes of each process's event files. Each worker asks the file system for a share. */
static uint64_t *measure_processes(const tc_trace *trace) {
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

/* Blocks of neighbouring ranks, since those exchange most of the messages. */
static void share_out_processes(tc_trace *trace, const uint64_t *bytes) {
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

/* Starting threads would take longer than checking a small archive. */
static void spare_threads(const tc_trace *trace, const uint64_t *bytes) {
    enum { WORTH_A_THREAD = 256 << 10 };
    double useful = 1;
    for (uint32_t i = 0; i < trace->own_count; i++)
        useful += cost_of(trace, bytes, trace->own_first + i) / WORTH_A_THREAD;
    if (useful < omp_get_max_threads()) omp_set_num_threads((int)useful);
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

static void rename_records(tc_record *records, size_t count, const uint32_t *renamed) {
    for (size_t i = 0; i < count; i++)
        records[i].path = renamed[records[i].path] & TC_INDEX_LIMIT;
}

static void rename_runs(const tc_run *runs, size_t count, const uint32_t *renamed) {
    for (size_t i = 0; i < count; i++)
        rename_records(runs[i].records, runs[i].count, renamed);
}

static void unify_paths(tc_trace *trace) {
    uint32_t *renamed = tc_paths_unify(&trace->paths);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t p = 0; p < trace->own_count; p++) {
        tc_activity *own = &trace->activities[p];
        rename_records(own->receives, own->receive_count, renamed);
        rename_runs(own->send_runs, own->send_run_count, renamed);
        rename_runs(own->collective_runs, own->collective_run_count, renamed);
        own->first_call.path = renamed[own->first_call.path];
        for (uint32_t i = 0; i < own->gap_count; i++)
            own->gaps[i].edge.path = renamed[own->gaps[i].edge.path];
        for (uint32_t i = 0; i < own->oddity_count; i++)
            own->oddities[i].event.path = renamed[own->oddities[i].event.path];
        for (tc_damage *damage = own->damage; damage && damage < own->damage + own->damage_count;
             damage++) {
            damage->last.path = renamed[damage->last.path];
            damage->last_communication.path = renamed[damage->last_communication.path];
        }
    }
    tc_free(renamed);
}

uint32_t tc_call_on_path(const tc_trace *trace, uint32_t path) {
    for (; path != TC_EMPTY_PATH; path = trace->paths.list.items[path].parent) {
        const uint32_t region = trace->paths.list.items[path].region;
        if (region != TC_NONE && trace->definitions.regions.items[region].traits) return region;
    }
    return TC_NONE;
}

/* Where the same call has a record elsewhere, the recorder knows it, and a silent one only had
 * MPI_PROC_NULL as its peer. The other silent calls each hide a send, a receive or both. */
static void judge_silent_calls(const tc_trace *trace, tc_activity *activity,
                               tc_process_facts *facts, const uint64_t *recorded_regions) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < activity->oddity_count; i++) {
        const tc_oddity oddity = activity->oddities[i];
        if (oddity.kind == TC_SILENT_CALL) {
            const uint32_t region = tc_call_on_path(trace, oddity.event.path);
            const uint32_t traits =
                region == TC_NONE ? 0 : trace->definitions.regions.items[region].traits;
            if (traits & TC_CALL_NULL_PEER && recorded_regions[region / 64] >> region % 64 & 1)
                continue;
            /* Any number of messages may then name the wrong peer. */
            if (traits & TC_CALL_BRIDGES)
                facts->unrecorded_sends = facts->unrecorded_receives = INT32_MAX;
            if (traits & TC_CALL_SENDS) facts->unrecorded_sends += (uint32_t)oddity.count;
            if (traits & TC_CALL_RECEIVES) facts->unrecorded_receives += (uint32_t)oddity.count;
        }
        activity->oddities[kept++] = oddity;
    }
    activity->oddity_count = kept;
}

static void list_gaps(tc_trace *trace) {
    bool init_is_recorded = false;
    for (uint32_t p = 0; p < trace->own_count; p++)
        init_is_recorded |= trace->activities[p].has_init;
    init_is_recorded = tc_reduce_one(init_is_recorded, TC_GREATEST);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_activity *own = &trace->activities[p];
        tc_process_facts *facts = &trace->processes.items[p];
        const size_t first = trace->gaps.count;
        /* It ends like the other ranks, but lacks their MPI_Init: its recorder started late. */
        if (init_is_recorded && own->has_finalize && !own->has_init &&
            (!own->gap_count || own->gaps[0].begin > own->first_call.time))
            TC_PUSH(trace->gaps,
                    (tc_gap){0, own->first_call.time, 0, TC_UNCHECKED_PAUSED, own->first_call, 0});
        TC_APPEND(trace->gaps, own->gaps, own->gap_count);
        facts->gap_count = (uint32_t)(trace->gaps.count - first);
        if (facts->gap_count)
            facts->collectives_sure_until =
                TC_MIN(facts->collectives_sure_until, trace->gaps.items[first].begin);
    }
}

static void share_facts(tc_trace *trace) {
    TC_SHARE(trace->processes);
    TC_SHARE(trace->locations);
    TC_SHARE(trace->gaps);
    TC_RESERVE(trace->gaps, 1);
    tc_reduce(trace->assertions, trace->definitions.comms.count, TC_ANY_BITS);
    tc_reduce(trace->unchecked, TC_FATE_COUNT, TC_SUM);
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
        definitions->flaws[TC_WRONG_EVENT_COUNT] +=
            read->damage == TC_SOUND &&
            read->events != definitions->locations.items[i].declared_events;
    }
    /* A viewer then shows the whole run as a sliver. */
    enum { FAR_TOO_WIDE = 100 };
    const uint64_t span = trace->last_time - trace->first_time;
    definitions->flaws[TC_RANGE_TOO_WIDE] =
        definitions->has_range && !is_damaged && span && definitions->length / FAR_TOO_WIDE > span;
}

void tc_trace_read(tc_trace *trace, uint32_t examples, uint32_t threads) {
    if (threads) omp_set_num_threads((int)threads);
    uint64_t *bytes = measure_processes(trace);
    share_out_processes(trace, bytes);
    if (!threads) spare_threads(trace, bytes);
    const size_t words = trace->definitions.regions.count / 64 + 1;
    uint64_t *recorded_regions = TC_NEW(uint64_t, words);
    read_own_processes(trace, bytes, examples, recorded_regions);
    tc_free(bytes);

    if (tc_worker_count() > 1) unify_paths(trace);
    tc_reduce(recorded_regions, words, TC_ANY_BITS);
    for (uint32_t p = 0; p < trace->own_count; p++)
        judge_silent_calls(trace, &trace->activities[p], &trace->processes.items[p],
                           recorded_regions);
    tc_free(recorded_regions);
    list_gaps(trace);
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
