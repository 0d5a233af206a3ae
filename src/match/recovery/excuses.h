/* Decides whether a record with no partner is pending, or whether its partner may be unrecorded. */
#ifndef TC_MATCH_RECOVERY_EXCUSES_H
#define TC_MATCH_RECOVERY_EXCUSES_H

#include "match/recovery/hiding_gaps.h"

typedef struct tc_excuses tc_excuses;

/* One per thread. */
tc_excuses *tc_excuses_new(void);
void tc_excuses_free(tc_excuses *excuses);

void tc_excuses_begin_receiver(tc_excuses *excuses, const tc_trace *trace, const tc_inbox *inbox);
void tc_excuses_begin_sender(tc_excuses *excuses);
void tc_excuses_begin_channel(tc_excuses *excuses, const tc_channel *channel);

/* What is left of the channel has no sequence numbers, although the rest had. A gap may have hidden
 * the parameters that gave them. */
void tc_excuse_lost_numbers(tc_excuses *excuses);

/* The ascending positions of the receiver's receives that may have taken any message. */
const tc_indices *tc_uncertain_receives(const tc_excuses *excuses);

/* Each gives the record this outcome, unless it is a pending one and something explains the missing
 * partner. */
void tc_leave_send(tc_excuses *excuses, const tc_channel *channel, uint32_t i, tc_place place,
                   tc_outcome outcome);
void tc_leave_receive(tc_excuses *excuses, const tc_channel *channel, uint32_t j, tc_place place,
                      tc_outcome outcome);

/* Lets each of the receiver's receives with no envelope excuse one pending send. The inbox's
 * stand-ins go into `arena`. */
void tc_excuses_end_receiver(tc_excuses *excuses, const tc_trace *trace, tc_inbox *inbox,
                             tc_match_totals *totals, tc_arena *arena);

#endif
