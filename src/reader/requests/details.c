#include "reader/requests/details.h"

/* A posting and its completion may both say it. The first counts. */
static TC_INLINE void add_once(tc_store_writer *writer, uint32_t index, tc_field field,
                               uint64_t value) {
    if (value && !tc_field_of((tc_record){&writer->store, index}, field))
        tc_put_high_bits(writer, index, field, value);
}

void tc_add_details(tc_store_writer *writer, uint32_t index, const tc_details *details,
                    uint64_t request) {
    if (details->is_numbered) {
        tc_add_field(writer, index, TC_FIELD_IS_NUMBERED, true);
        add_once(writer, index, TC_FIELD_SEQUENCE_NUMBER, details->sequence_number);
    }
    if (details->context != TC_NONE) {
        add_once(writer, index,
                 details->has_borrowed_arguments ? TC_FIELD_BORROWED_CONTEXT : TC_FIELD_CONTEXT,
                 details->context + 1);
        add_once(writer, index, TC_FIELD_REQUEST, request);
    }
    add_once(writer, index, TC_FIELD_CAPACITY, details->capacity);
    add_once(writer, index, TC_FIELD_CONTENT, details->content);
    add_once(writer, index, TC_FIELD_LENGTH_DOUBT,
             details->is_truncated        ? TC_TRUNCATED_LENGTH
             : details->length_is_unknown ? TC_UNKNOWN_LENGTH
                                          : 0);
    for (int list = 0; writer->store.kind == TC_COLLECTIVE_EVENT && list < TC_PEER_LISTS; list++)
        add_once(writer, index, TC_FIELD_SEND_BYTES + list, details->peer_lists[list]);
}

void tc_add_open_envelope(tc_store_writer *collectives, uint32_t index, const tc_remark *remark) {
    tc_draft_record call = tc_reopen_record(collectives, index);
    tc_put_envelope(&call, &remark->event);
    tc_put(&call, TC_FIELD_BYTES_RECEIVED, tc_value_of(remark->values, TC_MPI_RECEIVED, 0));
    tc_close_record(&call);
}

void tc_undo_completion(tc_store_writer *sends, const tc_event *call_in_progress) {
    for (tc_record send = {&sends->store, sends->store.count}; send.index-- > 0;) {
        if (tc_posting_location(send) != call_in_progress->location) continue;
        if (tc_event_number(send) < call_in_progress->number ||
            tc_ending_of(send) != TC_ENDS_IN_OWN_CALL)
            return;
        tc_draft_record draft = tc_reopen_record(sends, send.index);
        tc_erase(&draft, TC_FIELD_ENDING);
        tc_erase(&draft, TC_FIELD_STEP_SPAN);
        tc_close_record(&draft);
        return;
    }
}
