/* Small archives from a script for each rank, and their reports as one line, so that a test and its
 * near twin can be read side by side. Times are microseconds, and a call takes one.
 *
 *     @20       the next call begins at 20      +5, -5    shift this rank's clock from here on
 *     s1  r0    MPI_Send to 1, MPI_Recv from 0  y1  b1    MPI_Ssend, MPI_Bsend
 *     S1q7 W7   MPI_Isend, and its wait         R7 w0q7   MPI_Irecv, and its wait
 *     t0        a receive recorded in MPI_Wait  C7        cancel request 7
 *     c11^2     collective 11 with root 2       n4        a sequence number as a parameter
 *     off  on   switch recording                |         go on in a new thread
 *     MPI_Init  a call with no record
 *
 * A message may add `:16` bytes (default 8), `/3` a tag, `#4` a number or `%1` a communicator.
 * Communicator 1 is a copy of the world. */
#ifndef TC_TESTS_TIMELINE_H
#define TC_TESTS_TIMELINE_H

#include "harness.h"

typedef struct {
    const char *ranks[8]; /* The first NULL ends them. An empty script leaves its rank untraced. */
    const char *creator;
    uint32_t ranks_per_node;
    tc_test_options options;
} tc_test_timeline;

tc_test_result *tc_test_run_timeline(tc_test_timeline script);

/* Frees the result. `expected` is like "10>21 30>41, 1 unchecked; pending-send/lost-record 2 at
 * 0@20": each pair by the times of its records, by receiver and then in posting order, and then
 * each finding with its cause, its count, and the rank and time of its first example. A note is in
 * parentheses. A pair ends in #, L, P or ? when it goes by number, length or promise, or is
 * undetermined. */
void tc_test_expect_line(tc_test_result *result, const char *expected, const char *file,
                         unsigned line);

#define TC_EXPECT_TIMELINE(expected, ...)                                                          \
    tc_test_expect_line(tc_test_run_timeline((tc_test_timeline){__VA_ARGS__}), expected, __FILE__, \
                        __LINE__)

#define TC_EXPECT_RANKS(expected, ...) TC_EXPECT_TIMELINE(expected, .ranks = {__VA_ARGS__})

#endif
