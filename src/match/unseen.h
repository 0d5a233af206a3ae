/* When each process first made a call that may have communicated, and that has no usable record.
 * Its earlier records have their true places in their channels. */
#ifndef TC_MATCH_UNSEEN_H
#define TC_MATCH_UNSEEN_H

#include "reader/trace.h"

typedef struct {
    uint64_t first_send, first_receive, first_collective; /* TC_FOREVER where there is none. */
    bool has_invalid_collective; /* One names a communicator that is not the process's. */
} tc_unseen;

/* By process, and to be freed. Every worker calls this. */
tc_unseen *tc_find_unseen(const tc_trace *trace);

#endif
