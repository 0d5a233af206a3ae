/* Writes a run from a short script. A call takes one microsecond.
 *
 *     0: Isend 1 tag=7; Recv 1; Wait | 1: Recv 0 tag=7; Send 0
 *
 * Each part is a thread. A rank that comes up again gets a further thread. A statement is an MPI
 * call without its prefix, then numbers, then settings:
 *
 *     Send, Isend, Recv, Irecv and their kin   the peer (Start is a persistent send)
 *     Recv 0 MPI_Wait                          a receive that is recorded in another call
 *     Sendrecv                                 the receiver and the sender
 *     Wait*, Test*                             the ids of the requests that end, by default 1
 *     Cancel                                   the id of the request, by default 1
 *     Barrier, Ibcast and so on, Win_fence     the root, if there is one
 *     Put, Get, Accumulate, Win_lock, Win_unlock   the target, on the window `comm`
 *     Win_flush                                nothing: it ends the transfers with its `id`
 *
 * Settings are tag, bytes (default 8), comm, number, id (default 1), and `times` to repeat the
 * call. In microseconds there are `at`, `until`, and `skew`, which shifts the thread's clock from
 * here on. In Sendrecv, a setting with a capital letter is for the receive alone, and so it is in a
 * collective, where `sent` and `received` give the recorded sums outright. Other statements are
 * `pause`, `resume`, `enter NAME`, `leave NAME`, `parameter NUMBER`, and `call NAME` for a call
 * with no record inside. A part with no statement leaves its rank untraced.
 *
 * With tracecheck-run as the creator there is more (see details.h). The setting `line` holds from
 * here on, and one that begins with `mpi_` is a detail, with `+` for a space. `event NAME VALUE`
 * writes an event, and `rank NAME VALUE` a property. A blocking call with the word `hangs` never
 * returns, and leaves the events for what it has open. */
#ifndef TC_TESTS_SCRIPT_H
#define TC_TESTS_SCRIPT_H

#include "base/text.h"
#include "builder.h"

enum { TC_TEST_HALO = 1 };

/* A run of `setup.ranks` ranks, with a copy of the world named "halo" and window 0 on the world. */
tc_test_trace *tc_test_stage(tc_test_setup setup);

/* Adds statements to one thread. Requests must end in the statements that start them. */
void tc_test_act(tc_test_thread *thread, const char *format, ...) TC_PRINTF(2, 3);

/* Adds a whole script to a stage, and returns it. A thread may end a request of the part before. */
tc_test_trace *tc_test_play(tc_test_trace *trace, const char *script);

/* Plays the script on a stage with as many ranks as it names. */
tc_test_trace *tc_test_script(const char *script);
tc_test_trace *tc_test_script_with(tc_test_setup setup, const char *script);

#endif
