/* A process's calls on windows. */
#ifndef TC_MATCH_WINDOWS_CALLS_H
#define TC_MATCH_WINDOWS_CALLS_H

#include "reader/trace.h"

typedef enum {
    TC_WINDOW_CALL_NONE,
    TC_CREATES,
    TC_ATTACHES,
    TC_DETACHES,
    TC_TRANSFERS,
    TC_ENDS_TRANSFER, /* At the origin. */
    TC_FENCES,
    TC_LOCKS,
    TC_UNLOCKS,
    TC_FLUSHES,
    TC_FLUSHES_LOCALLY,
    TC_STARTS,
    TC_COMPLETES,
    TC_POSTS,
    TC_WAITS,
    TC_FREES,
} tc_window_action;

typedef struct {
    const tc_remark *remark;
    tc_window_action action;

} tc_window_call;

typedef TC_ARRAY(tc_window_call) tc_window_calls;

/* Those of all its threads, in the order of time. Release them with TC_RELEASE. */
tc_window_calls tc_list_window_calls(const tc_trace *trace, uint32_t process);

/* Whether the call has an assertion, such as "MPI_MODE_NOPUT". */
bool tc_call_asserts(const tc_definitions *definitions, const tc_remark *call, const char *mode);

/* Whether it is MPI_Rput or one of its kin. */
bool tc_transfer_has_request(const tc_trace *trace, const tc_remark *transfer);

/* Of MPI_Win_start or MPI_Win_post. NULL where it is not known. */
static inline const tc_group *tc_group_of_call(const tc_definitions *definitions,
                                               const tc_remark *call) {
    return call->value < definitions->groups.count ? &definitions->groups.items[call->value] : NULL;
}

#endif
