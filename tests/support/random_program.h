/* Random correct MPI programs, run on simulated clocks, and their archives with planted faults.
 *
 * A program cannot deadlock even if nothing is buffered, its threads never race on a channel, and
 * its clocks are exact. It begins and ends with a barrier. So a check of it finds nothing. */
#ifndef TC_TESTS_RANDOM_PROGRAM_H
#define TC_TESTS_RANDOM_PROGRAM_H

#include "base/array.h"
#include "builder.h"

enum { TC_TEST_MOST_RANKS = 8, TC_TEST_MOST_THREADS = 3 };

/* A request's id is its own. Modulo this it is a handle, which later requests use again. */
enum { TC_TEST_HANDLES = 4096 };

typedef enum { TC_TEST_SENDER, TC_TEST_RECEIVER } tc_test_side;

/* A message's send, or its receive. */
typedef struct {
    uint32_t rank, peer; /* `peer` is a rank in the communicator. */
    uint32_t start, end; /* The steps that post and complete it. */
    uint64_t location, time,
        event; /* Of its record. Writing sets `event`, to 0 if it is left out. */
} tc_test_half;

typedef struct {
    tc_test_half halves[2]; /* By tc_test_side. */
    uint32_t comm, tag;
    uint64_t bytes, number;
    bool is_numbered;
} tc_test_transfer;

typedef struct {
    uint32_t size, first_group_size; /* The latter is 0 but for an intercommunicator. */
    uint64_t ranks[TC_TEST_MOST_RANKS];
    bool is_self, is_numbered;
} tc_test_group;

typedef enum {
    TC_STEP_ENTER,
    TC_STEP_LEAVE,
    TC_STEP_SEND,
    TC_STEP_ISEND,
    TC_STEP_ISEND_COMPLETE,
    TC_STEP_RECV,
    TC_STEP_IRECV_REQUEST,
    TC_STEP_IRECV,
    TC_STEP_CANCELLED,
    TC_STEP_NUMBER,
    TC_STEP_COLLECTIVE_BEGIN,
    TC_STEP_COLLECTIVE_END,
    TC_STEP_COLLECTIVE_REQUEST,
    TC_STEP_COLLECTIVE_COMPLETE,
} tc_test_step_kind;

/* One event. */
typedef struct {
    tc_test_step_kind kind;
    uint32_t rank, thread;
    uint64_t time, entered; /* `entered` is when its call began. */
    const char *call;
    uint32_t transfer; /* TC_NONE where it belongs to no message. */
    tc_test_side side;
    tc_test_message message;
    tc_test_collective collective;

} tc_test_step;

/* Statements (see script.h) that are added to a program, just after its first barrier and just
 * before its last. Either may be NULL. `@` stands for the first rank, and in that one's for the
 * second. */
typedef struct {
    const char *at_begin, *at_end;
} tc_test_insert;

typedef struct {
    tc_test_insert first, second, others; /* By rank. */
    uint32_t first_rank, second_rank;
    bool has_stream; /* The first rank drives a GPU, which copies data. */
} tc_test_addition;

typedef struct {
    uint32_t ranks, threads[TC_TEST_MOST_RANKS];
    bool numbers_by_parameter;
    uint64_t begin, end; /* Between the two barriers. */
    TC_ARRAY(tc_test_group) comms;
    TC_ARRAY(tc_test_transfer) transfers; /* Those of a channel are in its order. */
    TC_ARRAY(tc_test_step) steps;         /* Those of a thread are in its order. */
    TC_ARRAY(tc_test_addition) additions; /* They cannot go with a gap among the faults. */
    const char *creator;
} tc_test_program;

tc_test_program tc_test_program_new(uint64_t seed);
void tc_test_program_free(tc_test_program *program);

static inline bool tc_test_same_channel(const tc_test_transfer *a, const tc_test_transfer *b) {
    return a->comm == b->comm && a->tag == b->tag && a->halves[0].rank == b->halves[0].rank &&
           a->halves[1].rank == b->halves[1].rank;
}

typedef enum {
    TC_FAULT_LOST_SEND,
    TC_FAULT_LOST_RECEIVE,
    TC_FAULT_WRONG_TAG,
    TC_FAULT_WRONG_LENGTH,
    TC_FAULT_SKEW,
    TC_FAULT_GAP,
    TC_FAULT_CUT,
    TC_FAULT_KINDS,
} tc_test_fault_kind;

typedef struct {
    tc_test_fault_kind kind;
    uint32_t rank;     /* The one whose records are wrong. */
    uint32_t transfer; /* TC_NONE for a fault of a whole rank. */
    tc_test_side side;
    int64_t skew;
    uint64_t begin, end;   /* A gap hides the calls that begin in this time. */
    bool reuses_ids;       /* Requests get ids that ended in the gap. */
    uint32_t kept_percent; /* Of a cut file. */
} tc_test_fault;

tc_test_fault tc_test_random_fault(const tc_test_program *program, tc_test_fault_kind kind,
                                   uint64_t *random);

/* Returns the finished archive. `folder` may be NULL for a temporary one. */
tc_test_trace *tc_test_write_program(tc_test_program *program, const tc_test_fault *faults,
                                     size_t fault_count, const char *folder);

#endif
