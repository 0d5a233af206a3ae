/* Reads an archive into definitions, compact communication records, and what was not recorded.
 * Each worker reads one block of processes. The result is the same at any thread count. */
#ifndef TC_READER_TRACE_H
#define TC_READER_TRACE_H

#include "model/path_log.h"
#include "model/paths.h"
#include "model/remarks.h"
#include "model/run.h"
#include "reader/anomalies.h"
#include "reader/definitions/definitions.h"
#include "reader/origins.h"

/* The most communication events that one process may have. */
enum { TC_RECORD_LIMIT = 1 << 30 };

static inline void tc_require_record_count(uint32_t process, uint64_t count) {
    if (count >= TC_RECORD_LIMIT)
        tc_abandon("rank %u has more than 2^30 communication records, which is tracecheck's limit. "
                   "Record a shorter run",
                   process);
}

/* A time in which a process recorded nothing. */
typedef struct {
    uint64_t begin, end;
    uint32_t receives_before; /* Its place in the process's posting order. */
    tc_excuse excuse;         /* Of a record whose partner lies in the gap. */
    tc_event edge;            /* The event at which it begins, or else the one at which it ends. */
    /* `receives_before`, with those that other threads, or hidden calls, posted meanwhile. */
    uint32_t receives_by_end;
    bool may_hide_completion; /* A request, transfer or lock is not known to end, unless in here. */
    bool is_inside_call;      /* Its edge is an MPI call that never returned. */
} tc_gap;

/* The time before a process's first recorded event. */
static inline tc_gap tc_gap_until(const tc_event *first) {
    return (tc_gap){.end = first->time, .excuse = TC_EXCUSE_PAUSED, .edge = *first};
}

/* A receive whose envelope the trace does not give. It may have taken any one message. */
typedef struct {
    uint32_t position; /* In the process's receives. */
    tc_excuse excuse;
    bool is_freed;
} tc_unknown_receive;

typedef TC_ARRAY(tc_unknown_receive) tc_unknown_receives;

/* A nonblocking collective that never completes, and whose communicator the trace does not give. */
typedef struct {
    uint64_t posted_at;
    uint32_t path;
    tc_excuse excuse;
} tc_open_collective;

typedef TC_ARRAY(tc_open_collective) tc_open_collectives;

/* The records of a store that have one receiver or communicator, which is the key. */
typedef struct {
    uint32_t key, first, count;
} tc_slice;

typedef TC_ARRAY(tc_slice) tc_slices;

typedef enum { TC_IN_EVENTS, TC_IN_LOCAL_DEFINITIONS } tc_damaged_file;

typedef struct {
    tc_damaged_file file;
    tc_damage_cause cause;
    uint64_t whole_bytes, file_bytes;
    tc_event last;               /* The last whole event. Its number is 0 when there is none. */
    tc_event last_communication; /* TC_NO_EVENT when there is none. */
    bool was_mended;             /* The file is whole now, and what it lost stays lost. */
} tc_damage;

/* The time in MPI calls that no record accounts for. */
typedef struct {
    uint64_t probe_ticks, startup_ticks;  /* Start-up is MPI_Init and MPI_Finalize. */
    uint64_t init_left, finalize_entered; /* 0 without such a call. */
} tc_call_times;

/* What every worker knows of every process. */
typedef struct {
    uint64_t events, sends, receives, bytes_sent, bytes_received;
    uint64_t other_records; /* Collective and one-sided. */
    uint64_t first_time, last_time, total_ticks, mpi_ticks;
    tc_call_times call_times;
    uint64_t collectives_sure_until; /* One that starts later may follow an unrecorded one. */
    uint32_t unrecorded_sends, unrecorded_receives, invalid_sends;
    tc_excuse invalid_excuse;
    uint32_t first_gap, gap_count;
    bool has_requests;
} tc_process_facts;

/* What only its own worker holds of a process. All of it lies in the trace's arena. */
typedef struct {
    tc_store receives; /* In posting order. */
    tc_store sends, collectives;
    tc_slices send_runs, collective_runs;
    const uint64_t
        *continuing_steps; /* Bits by step: it lies in the same call as the one before. */
    tc_unknown_receives unknown_receives;
    tc_open_collectives open_collectives; /* In posting order. */
    tc_remarks remarks;
    tc_gap *gaps;
    tc_anomaly *anomalies;
    tc_damage *damage;
    uint32_t gap_count, anomaly_count, damage_count;
    bool has_init, has_finalize;
    tc_event first_call;
} tc_activity;

/* What every worker knows of every location. */
typedef struct {
    uint64_t events;
    uint64_t open_call; /* The event that entered an MPI call that never returned, or 0. */
    uint32_t first_step, step_count; /* Within its process. */
    tc_damage_cause damage;
} tc_location_facts;

/* Of a process with these locations. */
static inline size_t tc_count_steps(const tc_location_facts *locations, uint32_t count) {
    return count ? (size_t)locations[count - 1].first_step + locations[count - 1].step_count : 0;
}

/* What a program declared of a communicator. */
enum { TC_UNORDERED = 1 << TC_ALLOW_OVERTAKING, TC_PROMISED = 1 << TC_DETERMINISTIC_MATCHING };

/* An assertion that the trace holds, and not just an option, has its bit here as well. */
enum { TC_RECORDED_SHIFT = 8, TC_RECORDED_AS_UNORDERED = TC_UNORDERED << TC_RECORDED_SHIFT };

typedef struct {
    tc_archive archive;
    tc_definitions definitions;
    tc_paths paths;
    uint64_t *assertions; /* By communicator. */
    tc_origin *origins;   /* Likewise. */

    uint32_t *first_process; /* By worker, with one more entry for the end. */
    uint32_t own_first, own_count;
    tc_activity *activities; /* Of the own processes. */
    tc_path_log *path_logs;  /* By location. If set before reading, the own ones are filled. */

    TC_ARRAY(tc_process_facts) processes;
    TC_ARRAY(tc_location_facts) locations;
    TC_ARRAY(tc_gap) gaps; /* By process, then time. */
    uint64_t first_time, last_time;
    bool has_unrecorded_calls;
    /* Messages that the reader could not hand to the matcher. */
    uint64_t unchecked[TC_EXCUSE_COUNT];
    tc_arena arena;
} tc_trace;

/* Finds the archive and reads its definitions. Free `*trace` in either case. */
tc_status tc_trace_open(const char *path, tc_trace *trace, tc_error *err);

/* Reads the events. Damage is a result, not a failure. Keeps `examples` of each anomaly. This
 * sets the number of threads for the rest of the run: with `threads` 0, as many as are of use. */
void tc_trace_read(tc_trace *trace, uint32_t examples, uint32_t threads);
void tc_trace_free(tc_trace *trace);

/* The region of the innermost MPI call on one of this worker's paths, or TC_NONE. */
static inline uint32_t tc_call_on_path(const tc_trace *trace, uint32_t path) {
    for (const tc_path *at = tc_path_at(&trace->paths, path); at->depth;
         at = tc_path_at(&trace->paths, at->parent))
        if (at->region != TC_NONE && trace->definitions.regions.items[at->region].traits)
            return at->region;
    return TC_NONE;
}

/* One of the runs of sends or collectives that an own process has in `store`. */
static inline tc_run tc_run_of(const tc_store *store, uint32_t process, tc_slice slice) {
    return (tc_run){.to = slice.key,
                    .from = process,
                    .first = slice.first,
                    .count = slice.count,
                    .store = store};
}

static inline uint32_t tc_process_of(const tc_trace *trace, uint32_t location) {
    return trace->definitions.locations.items[location].process;
}

static inline size_t tc_steps_of(const tc_trace *trace, uint32_t process) {
    const tc_process *defined = &trace->definitions.processes.items[process];
    return tc_count_steps(trace->locations.items + defined->first_location,
                          defined->location_count);
}

static inline uint64_t tc_assertions_of(const tc_trace *trace, uint32_t comm) {
    return trace->definitions.guessed ? 0 : trace->assertions[comm];
}

static inline const tc_gap *tc_gaps_of(const tc_trace *trace, uint32_t process) {
    return &trace->gaps.items[trace->processes.items[process].first_gap];
}

static inline bool tc_is_untraced(const tc_trace *trace, uint32_t process) {
    return trace->processes.items[process].gap_count &&
           tc_gaps_of(trace, process)->excuse == TC_EXCUSE_UNTRACED;
}

#endif
