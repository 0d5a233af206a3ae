/* Finds the ready sends that may start before their receives are posted. */
#ifndef TC_REPLAY_READY_SENDS_H
#define TC_REPLAY_READY_SENDS_H

#include "replay/results.h"

/* Sets `early_sends`, if the trace has a ready send. Every worker calls this. */
void tc_check_ready_sends(tc_replay *replay);

/* `region` may be TC_NONE. */
bool tc_is_ready_call(const tc_definitions *definitions, uint32_t region);

#endif
