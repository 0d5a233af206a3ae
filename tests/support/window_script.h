/* Writes one-sided calls as tracecheck-run does, from a script like those of script.h:
 *
 *     0: Win_create 40 4; Win_fence; Put 1 0 10; Win_fence | 1: Win_create 40 4; Win_fence ...
 *
 * All are on window 0, and the n-th statement of a part is on line n. These take numbers:
 *
 *     Win_create                         the bytes and the unit. With none, the window is dynamic.
 *     Win_attach, Win_detach             the address, and for the first the bytes
 *     Put, Get, Rget and their kin       the target, the displacement, the count (default 1), and
 *                                        the origin's bytes (default 4 for each element)
 *     Win_lock, Win_unlock, Win_flush*   the target, unless it is all ranks
 *     Win_start, Win_post                the group
 *
 * `Wait` completes all transfers at the origin. A word that begins with `mpi_` is a detail, with
 * `+` for a space. The target's datatype has the layout of MPI_INT, unless one is given. */
#ifndef TC_TESTS_WINDOW_SCRIPT_H
#define TC_TESTS_WINDOW_SCRIPT_H

#include "builder.h"

tc_test_trace *tc_test_window_script(const char *script);

#endif
