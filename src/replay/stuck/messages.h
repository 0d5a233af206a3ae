/* Matches one process's unreceived messages with its receives that never completed, as far as the
 * trace decides that. It does not show which message an open wildcard receive has taken. */
#ifndef TC_REPLAY_STUCK_MESSAGES_H
#define TC_REPLAY_STUCK_MESSAGES_H

#include "replay/stuck/process.h"

/* A send that never completed, and that is not sure to be matched. */
typedef struct {
    uint64_t number;
    uint32_t location;
    bool is_contested;
} tc_unmatched_send;

typedef struct {
    TC_ARRAY(tc_unmatched_send) unmatched_sends;
    tc_indices uncertain_senders; /* They sent something that has no record. */
} tc_inbox_news;

/* Sets `is_met` and `is_contested` in the process's own needs, which begin at `first_need`, and
 * adds its unreceived and unserved messages to the snapshot. What concerns the senders goes to
 * `news`. */
void tc_match_open_messages(const tc_own_process *own, size_t first_need, bool has_free_threads,
                            tc_inbox_news *news);

#endif
