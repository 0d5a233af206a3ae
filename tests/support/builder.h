/* Writes OTF2 archives through libotf2, call by call, for the tests and the benchmark.
 *
 * Each thread has its own clock, in nanoseconds from the start of the run. A call takes
 * TC_TEST_CALL_TIME and begins where the last one ended, unless tc_test_at moves the clock. A send
 * record lies at its call's start, and a completion at its end. Any failure aborts. */
#ifndef TC_TESTS_BUILDER_H
#define TC_TESTS_BUILDER_H

#include <otf2/otf2.h>
#include <stdbool.h>
#include <stdint.h>

enum { TC_TEST_WORLD = 0, TC_TEST_CALL_TIME = 1000, TC_US = 1000, TC_MS = 1000000 };

typedef struct tc_test_trace tc_test_trace;

typedef struct {
    tc_test_trace *trace;
    OTF2_EvtWriter *writer; /* For the records that have no function here. */
    uint64_t id;            /* rank + thread * 2^32, as Score-P numbers them. */
    uint32_t rank;
    uint64_t now;
    int64_t skew;                     /* Added to each timestamp that is written. */
    double drift;                     /* Likewise, this share of `now`. */
    bool is_muted;                    /* Calls then take their time, and write nothing. */
    uint64_t events, declared_events; /* `declared_events` overrides the count, unless it is 0. */
    uint64_t last_message_event;      /* Of the latest send or completed receive. */
    /* Only for tracecheck-run's calls: see details.h. Line 0 is none. */
    const char *function;
    uint32_t line, context;
} tc_test_thread;

typedef struct {
    uint32_t ranks;
    const char *folder;       /* Default: a new temporary one, which tc_test_trace_free removes. */
    const char *creator;      /* Default: none. */
    uint64_t chunk_size;      /* Default: the smallest, 256 KiB. */
    uint32_t ranks_per_node;  /* Default: all on one. */
    uint64_t declared_length; /* Default: what fits the events. */
    uint64_t date;            /* Of the first event, in nanoseconds since 1970. Default: none. */
    uint32_t mapped_ids;      /* About how long a local mapping gets, if that is over 25,000. */
} tc_test_setup;

tc_test_trace *tc_test_trace_new(tc_test_setup setup);

/* Writes the definitions, if it has not yet. Returns the anchor's path. */
const char *tc_test_finish(tc_test_trace *trace);
void tc_test_trace_free(tc_test_trace *trace);

/* The path of a file in the archive, such as "traces/1.evt". */
const char *tc_test_file(tc_test_trace *trace, const char *name);

/* The rank's first thread. A rank that is never asked for stays untraced. */
tc_test_thread *tc_test_rank(tc_test_trace *trace, uint32_t rank);
tc_test_thread *tc_test_new_thread(tc_test_trace *trace, uint32_t rank);

/* Frees the thread's buffer early. Nothing more can be written on it. */
void tc_test_end_thread(tc_test_thread *thread);

static inline tc_test_thread *tc_test_at(tc_test_thread *thread, uint64_t time) {
    thread->now = time;
    return thread;
}

/* For writing through `thread->writer`: counts one event, and gives its timestamp. */
OTF2_TimeStamp tc_test_stamp(tc_test_thread *thread);

/* Definitions. Each returns an id. With `ranks` NULL, a communicator holds 0, 1, 2, ... Regions
 * whose names begin with MPI_ or mpi_ are MPI calls, and the rest are functions in src/solver.c. */
uint32_t tc_test_string(tc_test_trace *trace, const char *text);
uint32_t tc_test_region(tc_test_trace *trace, const char *name);
uint32_t tc_test_comm(tc_test_trace *trace, const char *name, uint32_t size, const uint64_t *ranks);
uint32_t tc_test_self_comm(tc_test_trace *trace);
uint32_t tc_test_intercomm(tc_test_trace *trace, const char *name, uint32_t comm, uint32_t other);
uint32_t tc_test_window(tc_test_trace *trace, const char *name, uint32_t comm);
uint32_t tc_test_context(tc_test_trace *trace, const char *region, uint32_t parent);

/* Called after the builder's own global definitions are written, to add others. */
void tc_test_on_definitions(tc_test_trace *trace,
                            void (*write)(tc_test_trace *trace, OTF2_GlobalDefWriter *writer));

/* Called with each location's local definitions, to add mappings or clock offsets. */
void tc_test_on_local_definitions(tc_test_trace *trace,
                                  void (*write)(uint64_t location, OTF2_DefWriter *writer));

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): callers give the fields in order. */
typedef struct {
    uint32_t peer, tag; /* `peer` is a rank in `comm`. */
    uint64_t bytes;
    uint32_t comm;
    uint64_t request;
    const char *call; /* Default: the plain call for the function. */
    bool is_numbered;
    uint64_t number; /* Written as an attribute. */
} tc_test_message;

typedef struct {
    uint64_t sent, received;
} tc_test_sizes;

typedef struct {
    OTF2_CollectiveOp operation;
    uint32_t comm;
    uint32_t root; /* Only written for the operations that have one. */
    bool is_empty; /* It moves no bytes. */
    uint64_t request;
    const char *call;
    tc_test_sizes sizes; /* For one peer. Default: 8 bytes each way. */
    bool has_sums;       /* `sizes` is written as it is. */
} tc_test_collective;

/* What the trace's creator would write. */
tc_test_sizes tc_test_sizes_of(const tc_test_thread *thread, const tc_test_collective *call);

void tc_test_enter(tc_test_thread *thread, const char *region);
void tc_test_leave(tc_test_thread *thread, const char *region);

/* A call with no record inside. */
void tc_test_call(tc_test_thread *thread, const char *region);

void tc_test_send(tc_test_thread *thread, tc_test_message message);
void tc_test_recv(tc_test_thread *thread, tc_test_message message);
void tc_test_sendrecv(tc_test_thread *thread, tc_test_message send, tc_test_message receive);
void tc_test_isend(tc_test_thread *thread, tc_test_message message);
void tc_test_irecv(tc_test_thread *thread, uint64_t request);
void tc_test_wait_send(tc_test_thread *thread, uint64_t request);
void tc_test_wait_recv(tc_test_thread *thread, tc_test_message message);
void tc_test_cancel(tc_test_thread *thread, uint64_t request);
void tc_test_collect(tc_test_thread *thread, tc_test_collective collective);
void tc_test_start_collective(tc_test_thread *thread, tc_test_collective collective);
void tc_test_wait_collective(tc_test_thread *thread, tc_test_collective collective);

/* Single records at the current time, for calls that the test opens and closes by itself. */
void tc_test_put_send(tc_test_thread *thread, tc_test_message message);
void tc_test_put_recv(tc_test_thread *thread, tc_test_message message);
void tc_test_put_isend_complete(tc_test_thread *thread, uint64_t request);
void tc_test_put_irecv(tc_test_thread *thread, tc_test_message message);
void tc_test_put_collective_begin(tc_test_thread *thread);
void tc_test_put_collective_end(tc_test_thread *thread, tc_test_collective collective);

/* Switches recording off, which mutes the thread, or on again. */
void tc_test_pause(tc_test_thread *thread);
void tc_test_resume(tc_test_thread *thread);

/* `name` is mpi_assert_allow_overtaking or scorep_deterministic_matching. */
void tc_test_declare_by_attribute(tc_test_thread *thread, uint32_t comm, const char *name,
                                  const char *value);
void tc_test_declare_by_parameter(tc_test_thread *thread, const char *comm_name, const char *name);
void tc_test_number_by_parameter(tc_test_thread *thread, uint64_t number);

#endif
