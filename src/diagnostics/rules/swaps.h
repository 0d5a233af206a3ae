/* What the rules about messages that could change places have in common. */
#ifndef TC_DIAGNOSTICS_RULES_SWAPS_H
#define TC_DIAGNOSTICS_RULES_SWAPS_H

#include "diagnostics/draft.h"
#include "model/signatures.h"

typedef struct {
    uint64_t begin, end;
} tc_interval;

/* The times in which a reply or a collective that orders two messages may have gone unrecorded. */
typedef TC_ARRAY(tc_interval) tc_blind_times;

tc_blind_times tc_find_blind_times(const tc_facts *facts);

typedef struct {
    const tc_facts *facts;
    const tc_blind_times *blind_times;
    const tc_inbox *inbox;
    const tc_chain *chain;
} tc_swaps;

static inline tc_record tc_swaps_receive(const tc_swaps *swaps, uint32_t k) {
    return tc_receive_in(swaps->inbox, swaps->chain->links[k].receive);
}

/* Whether messages can cross the link whatever the trace left out. */
bool tc_crosses_firmly(const tc_swaps *swaps, uint32_t k);

/* The links from `first` to before `end`, whose messages may all change places. The last may have
 * no receive, and `paired_end` leaves it out. Starts as {0}. */
typedef struct {
    uint32_t first, end, paired_end;
} tc_crowd;

/* Steps to the chain's next crowd, if it has one. */
bool tc_next_crowd(const tc_swaps *swaps, tc_crowd *crowd);

/* Whether the trace gives the size of the receive's buffer. */
bool tc_capacity_is_known(const tc_trace *trace, tc_record receive);

/* Calls `visit` for each receive of the crowd that could get a message which does not fit it, with
 * that message's link. Returns whether there is one. `visit` may be NULL. */
typedef void tc_misfit_visitor(tc_tallies *tallies, const tc_swaps *swaps, uint32_t k,
                               uint32_t rival);
bool tc_find_misfits(const tc_swaps *swaps, tc_crowd crowd, tc_signature_cache *signatures,
                     tc_misfit_visitor *visit, tc_tallies *tallies);

/* Counts the pair of link k, and shows it beside that of link `rival`. With TC_NONE, that is one
 * next to it. */
void tc_tally_swap(tc_tallies *tallies, tc_key key, const tc_swaps *swaps, uint32_t k,
                   uint32_t rival);

/* Gives the finding the two messages as its steps. */
void tc_show_swap(tc_draft *draft);

/* "2 messages from rank 0 to rank 1 could swap". */
const char *tc_could_swap(const tc_draft *draft);

/* Whether only an option says that the finding's communicator allows overtaking. */
bool tc_hint_is_assumed(const tc_draft *draft);

/* "on `halo`, which allows overtaking", or "if `halo` allowed overtaking". */
const char *tc_under_hint(const tc_draft *draft);

/* The advice, after a word against setting the hint where that is still a question. */
const char *tc_hint_advice(const tc_draft *draft, const char *advice);

#endif
