/* Numbers a thread's steps, and notes which of them lie in one call, as in MPI_Waitall. */
#ifndef TC_READER_REQUESTS_STEPS_H
#define TC_READER_REQUESTS_STEPS_H

#include "base/numbers.h"

typedef struct {
    uint32_t last;
    uint64_t entered;           /* The call of the last step. */
    uint64_t *continuing_steps; /* As in tc_activity. */
} tc_step_counter;

static TC_INLINE uint32_t tc_next_step(tc_step_counter *steps, uint64_t entered) {
    const uint32_t step = ++steps->last;
    if (entered == steps->entered) steps->continuing_steps[step / 64] |= UINT64_C(1) << step % 64;
    steps->entered = entered;
    return step;
}

#endif
