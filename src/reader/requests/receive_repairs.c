#include "reader/requests/receive_repairs.h"

void tc_complete_at_return(tc_store_writer *receives, tc_indices *stamped_early,
                           uint64_t returned) {
    for (size_t i = 0; i < stamped_early->count; i++) {
        const tc_record receive = {&receives->store, stamped_early->items[i]};
        if (returned > tc_completed_at(receive))
            tc_add_field(receives, receive.index, TC_FIELD_WAIT_LENGTH,
                         returned - tc_completed_at(receive));
    }
    stamped_early->count = 0;
}

void tc_doubt_buffer_lengths(tc_store_writer *receives, tc_receive_kinds which) {
    if (which == TC_NO_RECEIVES) return;
    for (tc_record receive = {&receives->store, 0}; receive.index < receive.store->count;
         receive.index++)
        if (!tc_length_is_unknown(receive) &&
            (which == TC_ALL_RECEIVES || tc_ending_of(receive) != TC_ENDS_IN_OWN_CALL))
            tc_add_field(receives, receive.index, TC_FIELD_LENGTH_DOUBT, TC_UNKNOWN_LENGTH);
}
