/* Matches one process's unreceived messages with its receives that never completed, as far as the
 * trace decides that. Where it does not, both sides get the benefit of the doubt. */
#ifndef TC_REPLAY_STUCK_MESSAGES_H
#define TC_REPLAY_STUCK_MESSAGES_H

#include "replay/stuck/process.h"

/* An event, by its location and number. */
typedef struct {
    uint64_t number;
    uint32_t location;
} tc_event_name;

typedef struct {
    TC_ARRAY(tc_event_name) unmatched_sends; /* Only those that never completed. */
    tc_indices uncertain_senders;            /* They sent something that has no record. */
} tc_inbox_news;

/* Sets `is_met` in the process's own needs, which begin at `first_need`, and adds its unreceived
 * and unserved messages to the snapshot. What concerns the senders goes to `news`. */
void tc_match_open_messages(const tc_own_process *own, size_t first_need, bool has_free_threads,
                            tc_inbox_news *news);

#endif
