/* Tells whether the recorder's receive lengths have anything to do with the messages. */
#ifndef TC_MATCH_MESSAGES_JUNK_LENGTHS_H
#define TC_MATCH_MESSAGES_JUNK_LENGTHS_H

#include "match/inbox.h"

/* Every worker calls this, with the totals over all. */
bool tc_lengths_are_junk(const tc_inbox *inboxes, uint32_t count, const tc_match_totals *totals);

#endif
