/* Asks the wait graph what happens before what. */
#ifndef TC_REPLAY_QUESTIONS_H
#define TC_REPLAY_QUESTIONS_H

#include "replay/links.h"

typedef TC_ARRAY(tc_question) tc_question_list;

/* Every worker calls this with one list for each of its inboxes, and the lists are released. Gives
 * the answers in one row, to be freed. Those of inbox p begin at first_answer[p]. */
uint8_t *tc_ask(tc_replay *replay, tc_view view, tc_question_list *lists, size_t *first_answer);

/* Whether ranks may be ordered by something that the graph lacks: calls that were not recorded or
 * not compared, threads, or one-sided locks and epochs. Every worker calls this. */
bool tc_may_hide_order(const tc_replay *replay);

/* Whether more than one of the process's threads communicates. */
bool tc_is_threaded(const tc_trace *trace, uint32_t process);

#endif
