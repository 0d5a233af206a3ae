/* With MPI_ANY_TAG, a message may overtake one that has another tag. */
#ifndef TC_MATCH_MESSAGES_ANY_TAG_H
#define TC_MATCH_MESSAGES_ANY_TAG_H

#include "match/messages/chains.h"

/* `all` is a whole connection, paired already. For each of its receives that has that wildcard on
 * an unordered communicator, lists a chain of its message and the next one with another tag. */
void tc_add_tag_chains(tc_chain_list *list, const tc_channel *all);

#endif
