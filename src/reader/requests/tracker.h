/* Turns one process's operations into records. Requests belong to the process, so the operations
 * of all its threads come here, in the order of time. */
#ifndef TC_READER_REQUESTS_TRACKER_H
#define TC_READER_REQUESTS_TRACKER_H

#include "reader/requests/operation.h"
#include "reader/trace.h"

typedef struct tc_tracker tc_tracker;

/* One per reading thread. Its records go into `arena`. It borrows all four. */
tc_tracker *tc_tracker_new(const tc_trace *trace, tc_anomalies *anomalies, tc_remarks *remarks,
                           tc_arena *arena);
void tc_tracker_free(tc_tracker *tracker);

/* `of_kind` counts the process's events as the files number them, and bounds what may follow.
 * `is_threaded` says that several of its threads communicate. */
void tc_tracker_begin(tc_tracker *tracker, uint32_t process, const tc_location_facts *locations,
                      const uint64_t *of_kind, bool is_threaded);

void tc_track(tc_tracker *tracker, const tc_operation *operation);

enum { TC_RETURN_MATTERS = TC_CALL_BLOCKS | TC_CALL_WAITS | TC_CALL_TESTS };

/* The location's call with one of those traits has returned. That completes its blocking send, and
 * the receives that bear the time at which it began. */
void tc_track_return(tc_tracker *tracker, uint32_t location, uint64_t time);

/* After the last operation. If so, what was tracked is forgotten, and the same process must be
 * begun and read once more. That takes a request that never ends among others with its handle. */
bool tc_tracker_needs_second_reading(tc_tracker *tracker);

/* Notes that nothing was recorded from this event on. */
void tc_tracker_end_at(tc_tracker *tracker, const tc_event *last, tc_excuse excuse);
void tc_tracker_end_inside(tc_tracker *tracker, const tc_event *call);
bool tc_tracker_has_ended(const tc_tracker *tracker);

/* The location's last send, completed receive or collective, or TC_NO_EVENT. */
tc_event tc_last_communication(const tc_tracker *tracker, uint32_t location);

/* Hands over the process's records and gaps, and what they add to its facts. `unchecked` counts the
 * messages that cannot be matched, by excuse. `special_calls` is as in tc_request_evidence. */
void tc_tracker_close(tc_tracker *tracker, const tc_map *special_calls, tc_activity *activity,
                      tc_process_facts *facts, uint64_t *unchecked);

#endif
