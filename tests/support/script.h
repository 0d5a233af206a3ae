/* Writes a run from a short script, and compares its findings with a one-line outline.
 *
 *     0: Isend 1 tag=7; Recv 1; Wait | 1: Recv 0 tag=7; Send 0
 *
 * Each part is a thread. A rank that comes up again gets a further thread. A statement is an MPI
 * call without its prefix, then numbers, then settings:
 *
 *     Send, Isend, Recv, Irecv and their kin   the peer (Start is a persistent send)
 *     Sendrecv                                 the receiver and the sender
 *     Wait*, Test*                             the ids of the requests that end, by default 1
 *     Barrier, Ibcast and so on, Win_fence     the root, if there is one
 *     Put, Get, Accumulate, Win_lock, Win_unlock   the target, on the window `comm`
 *     Win_flush                                nothing: it ends the transfers with its `id`
 *
 * Settings are tag, bytes (default 8), comm, number, id (default 1), and `at` and `until` in
 * microseconds. In Sendrecv, a setting with a capital letter is for the receive alone. Other
 * statements are `pause`, `resume`, `enter NAME`, `leave NAME`, `parameter NUMBER`, and
 * `call NAME` for a call with no record inside. */
#ifndef TC_TESTS_SCRIPT_H
#define TC_TESTS_SCRIPT_H

#include "harness.h"

enum { TC_TEST_HALO = 1 };

/* A run of `setup.ranks` ranks, with a copy of the world named "halo" and window 0 on the world. */
tc_test_trace *tc_test_stage(tc_test_setup setup);

/* Adds statements to one thread. Requests must end in the statements that start them. */
void tc_test_act(tc_test_thread *thread, const char *format, ...) TC_PRINTF(2, 3);

/* Adds a whole script to a stage, and returns it. */
tc_test_trace *tc_test_play(tc_test_trace *trace, const char *script);

/* Plays the script on a stage with as many ranks as it names. */
tc_test_trace *tc_test_script(const char *script);

/* Whether the errors and warnings are `outline`, such as "pending-rma/lock 2 on 0-1, causal-cycle 1
 * on 3": rule, cause, count and ranks. Prints what they are if not. */
bool tc_test_finds(const tc_test_result *result, const char *outline);

/* Likewise for a trace, which it checks and frees. */
bool tc_test_yields(tc_test_trace *trace, tc_test_options options, const char *outline);

/* `usual` times the environment variable TC_TEST_ROUNDS, if that is set. */
uint32_t tc_test_scaled(uint32_t usual);

#endif
