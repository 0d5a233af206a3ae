/* Writes a run of a made-up program that has the faults named, for the tests of the gate and the
 * formats.
 *
 *     write_faults FOLDER RANKS REPEATS PACE FUNCTION FILE LINE COMMUNICATOR [FAULT...]
 *
 * Each fault happens REPEATS times, PACE nanoseconds apart, inside FUNCTION. */
#include "builder_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTION = 1000, UNDEFINED = 999 };

static tc_test_trace *trace;
static uint32_t ranks, comm, function_name, file_name, line;
static uint64_t next_request = 1;

static tc_test_thread *rank(uint32_t number) {
    return tc_test_rank(trace, number);
}

static tc_test_message message(uint32_t peer, uint32_t tag) {
    return (tc_test_message){.peer = peer, .tag = tag, .bytes = 8 + tag % 100, .comm = comm};
}

static void deliver(tc_test_message sent, tc_test_message received) {
    tc_test_send(rank(0), sent);
    tc_test_recv(rank(1), received);
}

static void clean(void) {
    deliver(message(1, 1), message(0, 1));
}

static void unreceived(void) {
    for (uint32_t r = 0; r < ranks; r++)
        tc_test_send(rank(r), message((r + 1) % ranks, 2));
}

static void unreceived_too(void) {
    tc_test_send(rank(0), message(1, 3));
}

/* The copies have no name, so they share a finding. */
static void unreceived_on_a_copy(void) {
    tc_test_send(rank(0),
                 (tc_test_message){.peer = 1, .comm = tc_test_comm(trace, "", ranks, NULL)});
}

/* The loops differ only in their lines, so their findings share a fingerprint. */
static void unreceived_in_a_loop(void) {
    static unsigned loops;
    char name[32];
    snprintf(name, sizeof name, "!$omp for @a.c:%u", ++loops);
    tc_test_enter(rank(0), name);
    tc_test_send(rank(0), message(1, 2));
    tc_test_leave(rank(0), name);
}

/* Recorders make up such names, and the id follows the number of ranks. */
static void unreceived_on_a_numbered_copy(void) {
    char name[32];
    uint32_t last = comm;
    for (uint32_t r = 0; r < ranks; r++) {
        snprintf(name, sizeof name, "Comm %u", (unsigned)trace->comms.count);
        last = tc_test_comm(trace, name, ranks, NULL);
    }
    tc_test_send(rank(0), (tc_test_message){.peer = 1, .comm = last});
}

static void misrecorded_tag(void) {
    deliver(message(1, 4), message(0, 104));
}

static void unsent(void) {
    tc_test_recv(rank(1), message(0, 5));
}

static void early(void) {
    rank(0)->now += UINT64_C(5) * TC_MS;
    deliver(message(1, 6), message(0, 6));
}

static void shortened(void) {
    deliver(message(1, 7), (tc_test_message){.tag = 7, .bytes = 1, .comm = comm});
}

static void both_receive_first(void) {
    for (uint32_t r = 0; r < 2; r++) {
        tc_test_recv(rank(r), message(1 - r, 8));
        tc_test_send(rank(r), message(1 - r, 8));
    }
}

static void both_send_first(void) {
    for (uint32_t r = 0; r < 2; r++) {
        tc_test_send(rank(r), message(1 - r, 9));
        tc_test_recv(rank(r), message(1 - r, 9));
    }
}

static tc_test_message numbered(uint32_t peer, uint64_t number) {
    return (tc_test_message){peer, 10, 8, comm, .is_numbered = true, .number = number};
}

static void numbered_twice(void) {
    deliver(numbered(1, 1), numbered(0, 1));
    deliver(numbered(1, 1), numbered(0, 1));
}

static void overtaken(void) {
    rank(1)->now += UINT64_C(10) * TC_US;
    deliver(numbered(1, 2), numbered(0, 3));
    deliver(numbered(1, 3), numbered(0, 2));
}

static void unordered(void) {
    tc_test_declare_by_attribute(rank(0), comm, "mpi_assert_allow_overtaking", "true");
    clean();
    clean();
}

static void racing_threads(void) {
    tc_test_send(tc_test_at(tc_test_new_thread(trace, 0), rank(0)->now), message(1, 11));
    deliver(message(1, 11), message(0, 11));
    tc_test_recv(rank(1), message(0, 11));
}

static void wrong_root(void) {
    for (uint32_t r = 0; r < ranks; r++)
        tc_test_collect(rank(r),
                        (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, comm, .root = r == 1});
}

static void leaked(void) {
    tc_test_message send = message(1, 12);
    send.request = next_request++;
    tc_test_isend(rank(0), send);
    tc_test_recv(rank(1), message(0, 12));
}

static void open_transfer(void) {
    tc_test_require(OTF2_EvtWriter_RmaPut(rank(0)->writer, NULL, tc_test_stamp(rank(0)),
                                          tc_test_window(trace, "window", comm), 1, 8,
                                          next_request++));
}

static void bad_envelopes(void) {
    tc_test_send(rank(0), message(ranks, 13));
    tc_test_send(rank(0), message(1, UINT32_C(1) << 31));
    tc_test_send(rank(0), (tc_test_message){.peer = 1, .comm = UNDEFINED});
}

static void bad_definitions(void) {
    trace->setup.declared_length = 1;
    rank(0)->declared_events = 1;
}

/* libotf2 writes no time that runs backward, but it applies clock offsets that make it so. */
static void write_steep_offsets(uint64_t location, OTF2_DefWriter *writer) {
    if (location) return;
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, TC_TEST_EPOCH, 0, 0));
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, TC_TEST_EPOCH + 1000, -2000, 0));
}

static void reversed_time(void) {
    tc_test_on_local_definitions(trace, write_steep_offsets);
}

static void unbalanced(void) {
    tc_test_leave(rank(0), "never entered");
}

static void paused(void) {
    tc_test_pause(rank(1));
    deliver(message(1, 14), message(0, 14));
    tc_test_resume(rank(1));
}

static void unrecorded(void) {
    tc_test_send(rank(0), message(1, 15));
    tc_test_call(rank(1), "MPI_Mrecv");
}

static void to_the_untraced(void) {
    tc_test_send(rank(0), message(ranks, 16));
}

static const struct {
    const char *name;
    void (*write)(void);
} faults[] = {
#define FAULT(function)                                                                            \
    { #function, function }
    FAULT(clean),
    FAULT(unreceived),
    FAULT(unreceived_too),
    FAULT(unreceived_on_a_copy),
    FAULT(unreceived_in_a_loop),
    FAULT(unreceived_on_a_numbered_copy),
    FAULT(misrecorded_tag),
    FAULT(unsent),
    FAULT(early),
    FAULT(shortened),
    FAULT(both_receive_first),
    FAULT(both_send_first),
    FAULT(numbered_twice),
    FAULT(overtaken),
    FAULT(unordered),
    FAULT(racing_threads),
    FAULT(wrong_root),
    FAULT(leaked),
    FAULT(open_transfer),
    FAULT(bad_envelopes),
    FAULT(bad_definitions),
    FAULT(reversed_time),
    FAULT(unbalanced),
    FAULT(paused),
    FAULT(unrecorded),
    FAULT(to_the_untraced),
};

static void write_function(tc_test_trace *unused, OTF2_GlobalDefWriter *writer) {
    (void)unused;
    tc_test_require(OTF2_GlobalDefWriter_WriteRegion(
        writer, FUNCTION, function_name, function_name, 0, OTF2_REGION_ROLE_FUNCTION,
        OTF2_PARADIGM_COMPILER, OTF2_REGION_FLAG_NONE, file_name, line, 0));
}

static void write_fault(const char *name, uint64_t pace) {
    size_t f = 0;
    while (strcmp(faults[f].name, name) != 0)
        if (++f == TC_LENGTH(faults)) abort();
    uint64_t now = 0;
    for (uint32_t r = 0; r < ranks; r++)
        now = TC_MAX(now, rank(r)->now + pace);
    for (uint32_t r = 0; r < ranks; r++)
        tc_test_require(OTF2_EvtWriter_Enter(rank(r)->writer, NULL,
                                             tc_test_stamp(tc_test_at(rank(r), now)), FUNCTION));
    faults[f].write();
    for (uint32_t r = 0; r < ranks; r++)
        tc_test_require(
            OTF2_EvtWriter_Leave(rank(r)->writer, NULL, tc_test_stamp(rank(r)), FUNCTION));
}

static uint32_t number(const char *text) {
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv) {
    enum { FIRST_FAULT = 9 };
    if (argc < FIRST_FAULT) return 2;
    ranks = number(argv[2]);
    uint32_t untraced = 0;
    for (int i = FIRST_FAULT; i < argc; i++)
        untraced |= strcmp(argv[i], "to_the_untraced") == 0;
    trace = tc_test_trace_new((tc_test_setup){.ranks = ranks + untraced, .folder = argv[1]});
    function_name = tc_test_string(trace, argv[5]);
    file_name = tc_test_string(trace, argv[6]);
    line = number(argv[7]);
    comm = tc_test_comm(trace, argv[8], ranks + untraced, NULL);
    tc_test_on_definitions(trace, write_function);
    for (uint32_t r = 0; r < ranks; r++)
        tc_test_call(rank(r), "setup");
    for (int i = FIRST_FAULT; i < argc; i++)
        for (uint32_t repeat = 0; repeat < number(argv[3]); repeat++)
            write_fault(argv[i], number(argv[4]));
    tc_test_trace_free(trace);
    return 0;
}
