/* Shows a receive by the call that posted it, for the rules to which its wait does not matter. */
#ifndef TC_DIAGNOSTICS_POSTINGS_H
#define TC_DIAGNOSTICS_POSTINGS_H

#include "model/record.h"

static TC_INLINE uint32_t tc_posting_path(tc_record receive) {
    return receive.store->first_path + (uint32_t)tc_field_of(receive, TC_FIELD_PATH);
}

/* It has the envelope of the message that the receive got. */
static inline tc_event tc_posting_of(tc_record receive) {
    tc_event event = tc_event_of(receive);
    if (!receive.store || tc_ending_of(receive) == TC_ENDS_IN_OWN_CALL) return event;
    event.number = tc_field_of(receive, TC_FIELD_EVENT);
    event.time = tc_started_at(receive);
    event.entered = tc_posted_at(receive);
    event.location = tc_posting_location(receive);
    event.path = tc_posting_path(receive);
    return event;
}

#endif
