/* Follows the chains of waits: backward to their causes, and forward to whom a cause holds up. */
#ifndef TC_WAITS_COSTS_H
#define TC_WAITS_COSTS_H

#include "waits/chains.h"

/* Gives each charge its cost: its wait's direct part, with all the waiting that follows from that.
 * Returns the ticks that end at waits with no cause. */
double tc_pass_costs_back(tc_chains_of_waits *chains);

/* After that: how many processes wait, by more than a trifle, because of these charges. */
uint32_t tc_count_held_up(tc_chains_of_waits *chains, const tc_indices *charges);

#endif
