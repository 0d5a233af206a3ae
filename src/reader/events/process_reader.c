#include "reader/events/process_reader.h"

#include "reader/events/details.h"
#include "reader/events/location_files.h"

#include <omp.h>
#include <sys/resource.h>

/* A thread that is merged with others is read in pieces that stay in the processor's cache. */
enum { EVENTS_PER_BATCH = 1 << 20, EVENTS_PER_PIECE = 512 };

typedef struct {
    tc_location_files files;
    tc_scan *scan; /* While it is being read in pieces. */
    tc_location_summary summary;
} thread_reading;

struct tc_process_reader {
    tc_scan_context context;
    tc_decoder *decoder;
    size_t most_open_files;
    bool has_windows;          /* Of MPI or OpenSHMEM. */
    TC_ARRAY(tc_scan *) scans; /* The first reads whole locations. */
    TC_ARRAY(thread_reading) threads;
    uint64_t unchecked[TC_EXCUSE_COUNT];
};

tc_process_reader *tc_process_reader_new(tc_trace *trace, uint32_t examples, bool needs_mappings) {
    tc_process_reader *reader = TC_NEW(tc_process_reader, 1);
    tc_scan_context *context = &reader->context;
    context->trace = trace;
    context->tracker =
        tc_tracker_new(trace, &context->anomalies, &context->remarks, &context->arena);
    context->finder = tc_path_finder_new(&trace->definitions, &trace->paths);
    context->anomalies.keep = TC_MAX(examples, 1);
    context->recorded_regions = TC_NEW(uint64_t, tc_region_words(&trace->definitions));
    reader->decoder = tc_decoder_new(trace, needs_mappings);
    for (size_t i = 0; i < trace->definitions.comms.count; i++)
        reader->has_windows |= trace->definitions.comms.items[i].is_window;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    reader->most_open_files =
        (size_t)TC_MIN(files.rlim_cur / 2 / (rlim_t)omp_get_num_threads(), 64);
    return reader;
}

static uint64_t completions_in(const uint64_t *of_kind) {
    return of_kind[TC_KIND_SEND] + of_kind[TC_KIND_ISEND_COMPLETE] + of_kind[TC_KIND_RECV] +
           of_kind[TC_KIND_IRECV] + of_kind[TC_KIND_COLLECTIVE_END] +
           of_kind[TC_KIND_RMA_COLLECTIVE_END] + of_kind[TC_KIND_COLLECTIVE_COMPLETE];
}

static uint64_t one_sided_in(const uint64_t *of_kind) {
    uint64_t count = 0;
    for (int kind = TC_KIND_FIRST_RMA_OPERATION; kind <= TC_KIND_LAST_RMA_OPERATION; kind++)
        count += of_kind[kind];
    return count;
}

static uint64_t operations_in(const uint64_t *of_kind) {
    return completions_in(of_kind) + one_sided_in(of_kind) + of_kind[TC_KIND_ISEND] +
           of_kind[TC_KIND_IRECV_REQUEST] + of_kind[TC_KIND_REQUEST_CANCELLED] +
           of_kind[TC_KIND_COLLECTIVE_REQUEST] + of_kind[TC_KIND_MEASUREMENT_ON_OFF];
}

enum { IO_ISSUED = 77, IO_COMPLETE, IO_CANCELLED }; /* As the files number them. */

/* `of_process` counts the events of all its process's threads. */
static bool may_communicate(const tc_process_reader *reader, const tc_location_files *files,
                            const uint64_t *of_process) {
    const uint64_t *of_kind = files->events.of_kind;
    /* A damaged thread may have communicated in the part that is lost. */
    if (files->damage.cause != TC_SOUND) return true;
    if (of_process[IO_ISSUED] &&
        (of_kind[IO_ISSUED] || of_kind[IO_COMPLETE] || of_kind[IO_CANCELLED]))
        return true;
    /* A GPU stream has its copies as one-sided records. */
    return operations_in(of_kind) > (reader->has_windows ? 0 : one_sided_in(of_kind));
}

/* Counts the process's events and numbers its steps. Returns whether several threads communicate.
 */
static bool survey(tc_process_reader *reader, uint32_t process, tc_location_facts *locations,
                   uint64_t *of_kind) {
    const tc_process *defined = &reader->context.trace->definitions.processes.items[process];
    thread_reading *threads = TC_SCRATCH(reader->threads, defined->location_count);
    uint64_t steps = 0;

    for (uint32_t t = 0; t < defined->location_count; t++) {
        tc_location_files *files = &threads[t].files;
        tc_survey_location(reader->decoder, defined->first_location + t, files);
        const uint64_t *counted = files->events.of_kind;
        for (size_t kind = 0; kind <= TC_KIND_COLLECTIVE_COMPLETE; kind++)
            of_kind[kind] += counted[kind];

        locations[t].first_step = (uint32_t)steps;
        locations[t].step_count = (uint32_t)completions_in(counted) + 1;
        if (reader->context.trace->definitions.has_name[TC_MPI_PROBE])
            locations[t].step_count +=
                (uint32_t)(counted[TC_KIND_STRING_PARAMETER] + counted[TC_KIND_UNSIGNED_PARAMETER]);
        steps += locations[t].step_count;
    }
    tc_require_record_count(process, operations_in(of_kind));
    uint32_t communicating = 0;
    for (uint32_t t = 0; t < defined->location_count; t++)
        communicating += may_communicate(reader, &threads[t].files, of_kind);
    return communicating > 1;
}

/* `slot` is the place of its scan in `scans`. */
static void open_thread(tc_process_reader *reader, uint32_t location, thread_reading *thread,
                        size_t slot, tc_operation_log *log) {
    while (reader->scans.count <= slot)
        TC_PUSH(reader->scans, TC_NEW(tc_scan, 1));
    thread->scan = reader->scans.items[slot];
    tc_scan_begin_location(thread->scan, &reader->context, location, thread->files.events.of_kind,
                           log);
    tc_open_location(reader->decoder, &thread->files, thread->scan);
}

static bool read_on(tc_process_reader *reader, thread_reading *thread, uint64_t events) {
    if (!thread->scan) return false;
    if (tc_decode_events(reader->decoder, &thread->files, thread->scan, events)) return true;
    thread->summary = thread->scan->summary;
    thread->scan = NULL;
    return false;
}

static void read_whole(tc_process_reader *reader, uint32_t location, thread_reading *thread,
                       tc_operation_log *log) {
    open_thread(reader, location, thread, 0, log);
    while (read_on(reader, thread, EVENTS_PER_BATCH))
        continue;
}

static bool read_piece(void *context, size_t index) {
    tc_process_reader *reader = context;
    return read_on(reader, &reader->threads.items[index], EVENTS_PER_PIECE);
}

/* An open file costs a descriptor and libotf2's buffer, so a short log is better read whole. */
static void read_threads_together(tc_process_reader *reader, uint32_t first_location) {
    const size_t count = reader->threads.count;
    const uint64_t buffer_size = reader->context.trace->archive.anchor.event_chunk;
    tc_operation_log *logs = TC_NEW(tc_operation_log, count);
    tc_indices long_threads = {0};
    for (uint32_t t = 0; t < count; t++) {
        thread_reading *thread = &reader->threads.items[t];
        if (long_threads.count < reader->most_open_files &&
            operations_in(thread->files.events.of_kind) * sizeof(tc_log_entry) > buffer_size)
            TC_PUSH(long_threads, t);
        else
            read_whole(reader, first_location + t, thread, &logs[t]);
    }
    for (size_t slot = 0; slot < long_threads.count; slot++) {
        const uint32_t t = long_threads.items[slot];
        open_thread(reader, first_location + t, &reader->threads.items[t], slot, &logs[t]);
    }
    tc_merge_logs(reader->context.tracker, logs, count, read_piece, reader);
    for (size_t t = 0; t < count; t++)
        TC_RELEASE(logs[t].entries);
    tc_free(logs);
    TC_RELEASE(long_threads);
}

static void add_call_times(tc_call_times *sum, const tc_call_times *more) {
    sum->probe_ticks += more->probe_ticks;
    sum->startup_ticks += more->startup_ticks;
    sum->init_left = TC_MAX(sum->init_left, more->init_left);
    sum->finalize_entered = TC_MAX(sum->finalize_entered, more->finalize_entered);
}

/* Returns the process's last MPI call. */
static tc_event sum_threads(const tc_process_reader *reader, tc_location_facts *locations,
                            tc_activity *activity, tc_process_facts *facts) {
    tc_event last_call = {0};
    for (size_t t = 0; t < reader->threads.count; t++) {
        const tc_location_files *files = &reader->threads.items[t].files;
        const tc_location_summary *summary = &reader->threads.items[t].summary;
        locations[t].events = files->events_read;
        locations[t].damage = files->damage.cause;
        locations[t].open_call = summary->open_call;
        if (!files->events_read) continue;
        /* A thread that never calls MPI would only dilute the rank's share of time in it. */
        if (!facts->events || summary->mpi_ticks)
            facts->total_ticks += summary->last_time - summary->first_time;
        facts->events += files->events_read;
        facts->other_records += summary->other_records;
        facts->mpi_ticks += summary->mpi_ticks;
        add_call_times(&facts->call_times, &summary->call_times);
        facts->first_time = TC_MIN(facts->first_time, summary->first_time);
        facts->last_time = TC_MAX(facts->last_time, summary->last_time);
        activity->has_init |= summary->has_init;
        activity->has_finalize |= summary->has_finalize;
        if (!summary->first_call.kind) continue;
        if (!activity->first_call.kind || summary->first_call.time < activity->first_call.time)
            activity->first_call = summary->first_call;
        if (summary->last_call.time >= last_call.time) last_call = summary->last_call;
    }
    return last_call;
}

static void note_damage(tc_process_reader *reader, tc_activity *activity) {
    tc_scan_context *context = &reader->context;
    TC_ARRAY(tc_damage) list = {0};
    for (size_t t = 0; t < reader->threads.count; t++) {
        tc_damage damage = reader->threads.items[t].files.damage;
        if (damage.cause == TC_SOUND) continue;
        damage.last = reader->threads.items[t].summary.last_event;
        damage.last_communication = tc_last_communication(context->tracker, damage.last.location);
        tc_tracker_end_at(context->tracker, &damage.last, TC_EXCUSE_DAMAGE);
        TC_PUSH(list, damage);
    }
    activity->damage = tc_arena_copy(&context->arena, list.items, list.count, sizeof(tc_damage));
    activity->damage_count = (uint32_t)list.count;
    TC_RELEASE(list);
}

/* The latest call in which one of the threads ended, or TC_NO_EVENT. */
static tc_event unreturned_call(const tc_process_reader *reader) {
    tc_event latest = {0};
    for (size_t t = 0; t < reader->threads.count; t++) {
        const tc_event *call = &reader->threads.items[t].summary.unreturned_call;
        if (call->kind && call->time >= latest.time) latest = *call;
    }
    return latest;
}

/* Notes where the process's recording ends before the process did, if its files are whole. */
static void note_early_end(tc_process_reader *reader, const tc_process *defined,
                           const tc_activity *activity, const tc_process_facts *facts,
                           const tc_event *last_call) {
    tc_tracker *tracker = reader->context.tracker;
    const tc_event nothing = {.location =
                                  defined->location_count ? defined->first_location : TC_NONE,
                              .comm = TC_NONE,
                              .peer = TC_NONE,
                              .kind = TC_OTHER_EVENT};
    const tc_event unreturned = unreturned_call(reader);
    if (reader->context.trace->definitions.guessed)
        tc_tracker_end_at(tracker, &nothing, TC_EXCUSE_DAMAGE);
    else if (tc_tracker_has_ended(tracker))
        return;
    else if (!facts->events)
        tc_tracker_end_at(tracker, &nothing, TC_EXCUSE_UNTRACED);
    else if (unreturned.kind)
        tc_tracker_end_inside(tracker, &unreturned);
    else if (activity->has_init && !activity->has_finalize)
        tc_tracker_end_at(tracker, last_call, TC_EXCUSE_STOPPED);
}

static void read_threads(tc_process_reader *reader, uint32_t process,
                         tc_location_facts *locations) {
    tc_scan_context *context = &reader->context;
    const uint32_t first = context->trace->definitions.processes.items[process].first_location;
    uint64_t of_kind[TC_KIND_COLLECTIVE_COMPLETE + 1] = {0};
    const bool is_threaded = survey(reader, process, locations, of_kind);
    tc_anomalies_clear(&context->anomalies);
    context->remarks.count = context->watched_calls.count = 0;
    tc_tracker_begin(context->tracker, process, locations, of_kind, is_threaded);
    if (is_threaded) read_threads_together(reader, first);
    for (uint32_t t = 0; !is_threaded && t < reader->threads.count; t++)
        read_whole(reader, first + t, &reader->threads.items[t], NULL);
}

void tc_read_process(tc_process_reader *reader, uint32_t process) {
    tc_scan_context *context = &reader->context;
    tc_trace *trace = context->trace;
    const tc_process *processes = trace->definitions.processes.items;
    const uint32_t first = processes[process].first_location;
    tc_location_facts *locations =
        &trace->locations.items[first - processes[trace->own_first].first_location];
    read_threads(reader, process, locations);
    if (tc_tracker_needs_second_reading(context->tracker)) {
        tc_decoder_start_over(reader->decoder);
        read_threads(reader, process, locations);
    }

    tc_activity activity = {0};
    tc_process_facts facts = {.first_time = TC_FOREVER};
    const tc_event last_call = sum_threads(reader, locations, &activity, &facts);
    note_damage(reader, &activity);
    note_early_end(reader, &processes[process], &activity, &facts, &last_call);
    tc_tracker_close(context->tracker, tc_special_calls(context->finder), &activity, &facts,
                     reader->unchecked);
    tc_remark_on_thread_level(&trace->definitions, process, &context->watched_calls,
                              context->anomalies.keep, &context->remarks);
    tc_remark_on_ending(context, process, &last_call);
    activity.remarks = (tc_remarks){tc_arena_copy(&context->arena, context->remarks.items,
                                                  context->remarks.count, sizeof(tc_remark)),
                                    context->remarks.count, 0};
    activity.anomaly_count = (uint32_t)context->anomalies.list.count;
    activity.anomalies = tc_arena_copy(&context->arena, context->anomalies.list.items,
                                       activity.anomaly_count, sizeof(tc_anomaly));
    trace->activities[process - trace->own_first] = activity;
    trace->processes.items[process - trace->own_first] = facts;
}

void tc_process_reader_finish(tc_process_reader *reader, uint64_t *recorded_regions) {
    tc_scan_context *context = &reader->context;
    tc_trace *trace = context->trace;
    tc_arena_merge(&trace->arena, &context->arena);
#pragma omp critical(tc_reader_totals)
    {
        for (int excuse = 0; excuse < TC_EXCUSE_COUNT; excuse++)
            trace->unchecked[excuse] += reader->unchecked[excuse];
        for (size_t word = 0; word < tc_region_words(&trace->definitions); word++)
            recorded_regions[word] |= context->recorded_regions[word];
    }
    for (size_t i = 0; i < reader->scans.count; i++) {
        tc_scan_free(reader->scans.items[i]);
        tc_free(reader->scans.items[i]);
    }
    TC_RELEASE(reader->scans);
    TC_RELEASE(reader->threads);
    tc_decoder_free(reader->decoder);
    tc_tracker_free(context->tracker);
    tc_path_finder_free(context->finder);
    tc_anomalies_free(&context->anomalies);
    TC_RELEASE(context->remarks);
    tc_map_free(&context->declared);
    tc_free(context->recorded_regions);
    tc_free(reader);
}
