/* Lists the messages that the wildcard receives and probes of one rank might have got instead, with
 * the questions to the graph that decide each. */
#ifndef TC_REPLAY_RIVALS_H
#define TC_REPLAY_RIVALS_H

#include "replay/questions.h"

typedef TC_ARRAY(uint64_t) tc_timestamps;

/* Starts as {0}. */
typedef struct {
    tc_races candidates; /* Those of one wildcard follow each other. */
    uint8_t *marks;      /* By wildcard. NULL until the first search, or if there is none. */
    /* A wildcard is matched before a later receive that gets a fitting message. If that one is the
     * first to complete, the graph does not know that it follows the wildcard's send too. These
     * are the times of such sends. */
    tc_timestamps unlinked_sends;
} tc_rivals;

/* One rival settles a wildcard, and mostly the nearest does. So the first search gives that and
 * those that would do harm. The second gives the rest, for the wildcards that have no race yet. */
typedef enum { TC_LIKELY_RIVALS, TC_OTHER_RIVALS } tc_rival_search;

/* A candidate has `question_count` questions, and is a race if every answer is no. If it has the
 * cause TC_STARVES_UNLESS_SERVED, one more follows, to which yes means that it starves. */
void tc_find_rivals(const tc_replay *replay, const tc_inbox *inbox, tc_rival_search search,
                    tc_rivals *rivals, tc_question_list *questions);

#endif
