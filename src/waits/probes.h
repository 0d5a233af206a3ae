/* A probe has no record, so its send is found among those that its thread went on to receive. */
#ifndef TC_WAITS_PROBES_H
#define TC_WAITS_PROBES_H

#include "timing/timing.h"

/* `probes` have their times and location, and go by location and time. Each gets its cause, if a
 * send was posted while it lasted, or up to `slack` later. They then join `waits`, and are cleared.
 */
void tc_add_probes(const tc_inbox *inbox, const tc_clocks *clocks, uint64_t slack,
                   tc_waitings *probes, tc_waitings *waits);

#endif
