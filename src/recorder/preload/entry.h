/* Between the preloaded library, which knows no MPI, and the recorder for one MPI. */
#ifndef TC_RECORDER_PRELOAD_ENTRY_H
#define TC_RECORDER_PRELOAD_ENTRY_H
#include "recorder/log/calls.h"

#define TC_EXPORT __attribute__((visibility("default")))

/* Every argument of a recorded call is an integer or a pointer, and so travels in one register or
 * stack slot. A callee ignores those that it does not have. So one prototype serves all calls. */
typedef uintptr_t tc_word;
_Static_assert(sizeof(tc_word) == 8, "an MPI_Offset must fit");
typedef int tc_mpi_function(tc_word, tc_word, tc_word, tc_word, tc_word, tc_word, tc_word, tc_word,
                            tc_word, tc_word, tc_word, tc_word, tc_word);

static inline int tc_forward(tc_mpi_function *function, const tc_word *w) {
    return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                    w[12]);
}

/* Makes the call and logs it. `words` lies in the wrapper's frame, and may be changed. */
typedef int tc_interceptor(tc_call_id id, tc_mpi_function *real, tc_word *words, void *caller);

/* The recorder's one symbol. Gives NULL, with errno set, if it cannot record. `name` begins the
 * names of this process's files. */
typedef tc_interceptor *tc_starter(const char *name);
TC_EXPORT tc_starter tc_recorder_start;

#endif
