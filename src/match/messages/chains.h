/* Lists the messages that MPI may match in any order, for replay to settle. */
#ifndef TC_MATCH_MESSAGES_CHAINS_H
#define TC_MATCH_MESSAGES_CHAINS_H

#include "match/connection.h"

typedef struct {
    TC_ARRAY(tc_chain) chains; /* Of the current receiver. */
    tc_indices sorted;         /* Scratch space. */
    tc_arena *arena;           /* For the links. */
} tc_chain_list;

bool tc_sends_span_threads(const tc_channel *channel);
bool tc_receives_span_threads(const tc_channel *channel);

/* Under any pairing, the k-th receive to complete does so after the k-th send starts. The result is
 * valid until the next call that takes `list`. */
tc_channel tc_in_completion_order(tc_chain_list *list, tc_channel channel);

/* `links` must lie in the list's arena. */
void tc_list_chain(tc_chain_list *list, const tc_connection *connection, const tc_link *links,
                   uint32_t count, uint8_t purpose);

/* For a channel that is paired. False if it has too few messages for two to swap. */
bool tc_add_chain(tc_chain_list *list, const tc_channel *channel, uint8_t purpose);

#endif
