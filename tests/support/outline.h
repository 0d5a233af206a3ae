/* Compares a report with a one-line outline, so that a test and its near twin can be read side by
 * side. Each function prints what it found, if that differs. Those that take a trace free it. */
#ifndef TC_TESTS_OUTLINE_H
#define TC_TESTS_OUTLINE_H

#include "harness.h"
#include "script.h"

bool tc_test_agrees(const char *found, const char *outline);

/* The short outline has the errors and warnings, each with its rule, cause, count and ranks:
 *
 *     pending-rma/lock 2 on 0-1, causal-cycle 1 on 3 */
bool tc_test_finds(const tc_test_result *result, const char *outline);
bool tc_test_trace_yields(tc_test_trace *trace, tc_test_options options, const char *outline);
bool tc_test_yields(const char *script, const char *outline);

/* The full outline begins with the pairs, by receiver and then in posting order:
 *
 *     10>21 30>41, 1 unchecked; pending-send/lost-record 2 at 0@20
 *
 * A pair is the times of its records, in microseconds. It ends in #, L, P, C or ? when it goes by
 * number, length, promise or contents, or is undetermined. A finding ends in the rank and time of
 * its first example. A note is in parentheses. */
bool tc_test_trace_gives(tc_test_trace *trace, tc_test_options options, const char *outline);
bool tc_test_gives(const char *script, const char *outline);
bool tc_test_recorder_gives(const char *creator, const char *script, const char *outline);

#endif
