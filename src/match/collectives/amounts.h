/* What a member of a collective says that it sends to each peer, or receives from each. */
#ifndef TC_MATCH_COLLECTIVES_AMOUNTS_H
#define TC_MATCH_COLLECTIVES_AMOUNTS_H

#include "match/collectives/instance.h"

typedef struct {
    uint32_t member;
    tc_direction direction;
    uint64_t bytes;
    uint64_t peers;        /* The record has the sum over so many. 0 where nothing is known. */
    const char *signature; /* "" where it is not known. */
} tc_amount;

/* Whether the operation takes an array of counts, or runs among neighbours. */
bool tc_sizes_vary(uint32_t tag);

/* Whether the recorder's sums cannot be divided, since MPI_IN_PLACE may have changed them. That
 * holds for all members or for none, so the sums can still be compared. */
bool tc_amounts_are_sums(const tc_instance *instance);

/* For a side that has one count. */
tc_amount tc_amount_of(const tc_instance *instance, uint32_t member, tc_direction direction);

/* The signature of the call's one datatype on that side, or "". */
const char *tc_signature_of(const tc_instance *instance, tc_record call, tc_direction direction);

/* Whether the member is in an intercommunicator's second group. */
bool tc_is_in_other_group(const tc_instance *instance, uint32_t member);

/* Whether two amounts that should be one differ, in type or else in size. Fills in how, and which
 * calls, if `found` is not NULL. */
bool tc_amounts_differ(const tc_instance *instance, const tc_amount *odd, const tc_amount *usual,
                       tc_disagreement *found);

#endif
