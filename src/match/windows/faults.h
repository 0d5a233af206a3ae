/* What is wrong with one-sided calls. Of like faults only the first few are kept, and the rest are
 * counted. */
#ifndef TC_MATCH_WINDOWS_FAULTS_H
#define TC_MATCH_WINDOWS_FAULTS_H

#include "base/map.h"
#include "model/event.h"
#include "model/layouts.h"

/* Each comment says what the fault's `partner` is. */
typedef enum {
    TC_PAST_WINDOW,  /* The making of the target's window. Its bytes are the window's. */
    TC_NOT_ATTACHED, /* The making of the target's dynamic window. */
    TC_DETACHED,     /* The call that detached the memory. */

    TC_NO_EPOCH,         /* The last call that ended an epoch, if there is one. */
    TC_OTHER_TARGET,     /* The call that began an epoch for other targets. */
    TC_NOT_PASSIVE,      /* For a transfer with a request: the call that began the epoch. */
    TC_EPOCH_NOT_BEGUN,  /* Likewise the last call that ended one, for a call that needs one. */
    TC_EPOCHS_OVERLAP,   /* The call that began the open epoch, or a transfer in it. */
    TC_EPOCH_NOT_ENDED,  /* The freeing of the window, if there is one. */
    TC_FALSE_NO_PRECEDE, /* A transfer that the fence completes. */
    TC_FALSE_NO_SUCCEED, /* The fence with the assertion. */
    TC_FALSE_NO_PUT,     /* The target's call with the assertion. */

    TC_CONFLICT, /* The other transfer. */
    TC_WINDOW_FAULT_KINDS,
} tc_window_fault_kind;

typedef struct {
    tc_window_fault_kind kind;
    tc_event at, partner;
    tc_byte_range bytes; /* In the target's window: all that it reaches, or some that both do. */
    uint64_t unit;       /* Of the target's displacements. */
    uint64_t count;      /* Itself, and the like ones after it that were not kept. */
    uint32_t ordinal;
} tc_window_fault;

typedef TC_ARRAY(tc_window_fault) tc_window_fault_list;

typedef struct {
    tc_window_fault_list list;
    tc_map latest;
    uint32_t keep;
} tc_window_faults;

/* Like ones share kind, window, location, call path and target. */
void tc_add_window_fault(tc_window_faults *faults, tc_window_fault fault);

#endif
