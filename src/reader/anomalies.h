/* Events that are wrong by themselves, or that show what was not recorded. Of like ones only the
 * first few are kept, and the rest are counted. */
#ifndef TC_READER_ANOMALIES_H
#define TC_READER_ANOMALIES_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

/* The greatest tag that every MPI library must allow. */
enum { TC_PORTABLE_TAG = 32767 };

typedef enum {
    TC_TIME_OUT_OF_RANGE,
    TC_TIME_REVERSAL,
    TC_UNBALANCED_REGION,
    TC_UNDEFINED_REGION,
    TC_UNDEFINED_COMM,
    TC_UNDEFINED_WINDOW,
    TC_PEER_OUT_OF_RANGE,
    TC_NOT_A_MEMBER,
    TC_TAG_OUT_OF_RANGE,
    TC_HIGH_TAGS,             /* A location's first message with a tag above TC_PORTABLE_TAG. */
    TC_UNRECORDED_CALL,       /* It may have moved data, and has no record. */
    TC_UNRECORDED_COMPLETION, /* It may have ended a request, and has no usable record. */
    TC_UNKNOWN_RECORD, /* It lies in an MPI call, and is of a kind that is newer than libotf2. */
    TC_OPEN_REQUEST,
    TC_OPEN_TRANSFER,
    TC_OPEN_LOCK,
} tc_anomaly_kind;

typedef struct {
    tc_event event;
    uint64_t count; /* Itself, and the like ones after it that were not kept. */
    uint32_t ordinal;
    tc_anomaly_kind kind;
    bool mixed_tags;
} tc_anomaly;

typedef struct {
    TC_ARRAY(tc_anomaly) list;
    tc_map latest;
    uint32_t keep;
} tc_anomalies;

/* Like ones share kind, location, call path and communicator. Returns the copy if one was kept. */
TC_OUT_OF_LINE tc_event *tc_anomalies_add(tc_anomalies *anomalies, tc_anomaly_kind kind,
                                          tc_event event);

void tc_anomalies_clear(tc_anomalies *anomalies);
void tc_anomalies_free(tc_anomalies *anomalies);

#endif
