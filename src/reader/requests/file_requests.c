#include "reader/requests/file_requests.h"

void tc_track_file_request(tc_file_requests *requests, const tc_operation *op) {
    const uint32_t count = (uint32_t)requests->open.count;
    if (op->kind == TC_OP_START_FILE_REQUEST) {
        /* A repeated id leaves the earlier request open for good. */
        *tc_map_at(&requests->places, op->id, op->event.reference, count) = count;
        TC_PUSH(requests->open, (tc_file_request){op->event, op->id});
        return;
    }
    const uint32_t place = tc_map_take(&requests->places, op->id, op->event.reference);
    if (place == TC_NONE) return; /* A blocking operation has only an end. */
    const tc_file_request last = requests->open.items[--requests->open.count];
    requests->open.items[place] = last;
    if (tc_map_get(&requests->places, last.id, last.start.reference) == count - 1)
        *tc_map_at(&requests->places, last.id, last.start.reference, place) = place;
}

void tc_file_requests_free(tc_file_requests *requests) {
    TC_RELEASE(requests->open);
    tc_map_free(&requests->places);
}
