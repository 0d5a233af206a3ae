#include "model/record.h"

tc_event tc_event_of(tc_record record) {
    if (!record.store) return (tc_event){0};
    const bool is_receive = record.store->kind == TC_RECEIVE_EVENT;
    return (tc_event){.number = tc_event_number(record),
                      .time = tc_time_of(record),
                      .entered = is_receive ? tc_wait_began_at(record) : tc_posted_at(record),
                      .bytes = tc_bytes_of(record),
                      .location = tc_location_of(record),
                      .path = tc_path_of(record),
                      .comm = tc_comm_of(record),
                      .peer = tc_peer_of(record),
                      .tag =
                          is_receive && tc_peer_of(record) == TC_NONE ? TC_NONE : tc_tag_of(record),
                      .kind = record.store->kind};
}
