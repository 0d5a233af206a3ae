/* Writes what tracecheck-run adds to a trace: see docs/recording.md. With that creator, each MPI
 * call is a calling context under the functions that were entered. */
#ifndef TC_TESTS_DETAILS_H
#define TC_TESTS_DETAILS_H

#include "builder.h"

#define TC_TEST_OWN_RECORDER "tracecheck-run"

/* Gives a named value to the thread's next call if it is a property of calls, and otherwise to its
 * next record or event. `value` is a number, or else a string. `mpi_communicator` and `mpi_window`
 * take ids, and a context is given by a line, as that of an MPI_Isend. */
void tc_test_detail(tc_test_thread *thread, const char *name, const char *value);

/* Writes the event with that name. */
void tc_test_event(tc_test_thread *thread, const char *name, const char *value);

/* Gives the thread's rank a property, such as `mpi_ending`. */
void tc_test_rank_property(tc_test_thread *thread, const char *name, const char *value);

/* For the builder. The first gives the context of a call that is being entered. */
uint32_t tc_test_call_context(tc_test_thread *thread, const char *region);
void tc_test_write_details(tc_test_trace *trace, OTF2_GlobalDefWriter *writer,
                           uint32_t source_file);

#endif
