/* Small random MPI programs that may deadlock, and a model of MPI that tries every way in which
 * they can go on. It shares no logic with the product. */
#ifndef TC_TESTS_HANGING_MODEL_H
#define TC_TESTS_HANGING_MODEL_H

#include "script.h"

typedef enum {
    TC_STOP_AT_REST,   /* Long after the last step that any rank could take. */
    TC_STOP_COMPUTING, /* Likewise, but one rank computes for all that time. */
    TC_STOP_SUDDENLY,  /* At any moment. MPI may then still buffer, or leave a collective early. */
} tc_stop;

/* Sets of ranks are bits. */
typedef struct {
    const char *script; /* The run up to its stop, as tracecheck-run would record it. */
    uint32_t blocked;   /* Those in a call other than MPI_Finalize. */
    uint32_t doomed;    /* Those whose call returns in no continuation of the run. */
} tc_stopped_run;

tc_stopped_run tc_stop_random_program(uint64_t seed, tc_stop stop, tc_arena *arena);

#endif
