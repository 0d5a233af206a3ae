#include "match/unseen.h"

#include "base/workers.h"
#include "model/calls.h"

static void note(uint64_t *first, uint64_t time) {
    *first = TC_MIN(*first, time);
}

static void note_call(const tc_trace *trace, const tc_event *call, tc_unseen *unseen) {
    const uint32_t region = tc_call_on_path(trace, call->path);
    const uint32_t traits = region == TC_NONE ? 0 : trace->definitions.regions.items[region].traits;
    if (traits & (TC_CALL_SENDS | TC_CALL_BRIDGES)) note(&unseen->first_send, call->time);
    if (traits & (TC_CALL_RECEIVES | TC_CALL_BRIDGES)) note(&unseen->first_receive, call->time);
    if ((traits & (TC_CALL_OWES_RECORD | TC_CALL_NULL_PEER)) == TC_CALL_OWES_RECORD)
        note(&unseen->first_collective, call->time);
}

static tc_unseen unseen_of(const tc_trace *trace, const tc_activity *activity) {
    tc_unseen unseen = {TC_FOREVER, TC_FOREVER, TC_FOREVER, false};
    for (uint32_t i = 0; i < activity->anomaly_count; i++) {
        const tc_anomaly *anomaly = &activity->anomalies[i];
        if (anomaly->kind == TC_UNRECORDED_CALL) note_call(trace, &anomaly->event, &unseen);
        if (anomaly->kind < TC_UNDEFINED_COMM || anomaly->kind > TC_TAG_OUT_OF_RANGE) continue;
        if (anomaly->event.kind == TC_SEND_EVENT) note(&unseen.first_send, anomaly->event.entered);
        unseen.has_invalid_collective |= anomaly->event.kind == TC_COLLECTIVE_EVENT;
    }
    /* Those that a gap explains are left to the search around gaps. */
    for (size_t i = 0; i < activity->unknown_receives.count; i++) {
        const tc_unknown_receive *receive = &activity->unknown_receives.items[i];
        if (receive->excuse >= TC_EXCUSE_UNRECORDED)
            note(&unseen.first_receive,
                 tc_posted_at((tc_record){&activity->receives, receive->position}));
    }
    return unseen;
}

tc_unseen *tc_find_unseen(const tc_trace *trace) {
    TC_ARRAY(tc_unseen) all = {0};
    TC_RESERVE(all, trace->own_count + 1);
    for (uint32_t p = 0; p < trace->own_count; p++)
        TC_PUSH(all, unseen_of(trace, &trace->activities[p]));
    TC_SHARE(all);
    return all.items;
}
