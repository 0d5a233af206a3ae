/* Begins a process's records, and hands them over at its end. tracking.c does what lies between. */
#include "reader/requests/tracker.h"

#include "reader/requests/races.h"
#include "reader/requests/receive_repairs.h"
#include "reader/requests/tracker_state.h"

tc_tracker *tc_tracker_new(const tc_trace *trace, tc_anomalies *anomalies, tc_remarks *remarks,
                           tc_arena *arena) {
    tc_tracker *tracker = TC_NEW(tc_tracker, 1);
    *tracker = (tc_tracker){trace, anomalies, remarks, arena,
                            .has_number_parameter = trace->definitions.has_number_parameter};
    return tracker;
}

/* Rows are written whole, so only the side columns need to go. */
static void clear_records(tc_store_writer *writer) {
    tc_store *store = &writer->store;
    for (int field = 0; store->columns && field < TC_SIDE_COLUMN_COUNT; field++)
        tc_free(store->columns[field].values);
    tc_free(store->columns);
    store->columns = NULL;
    store->count = store->side_columns = 0;
}

static void begin_store(tc_tracker *tracker, int kind, tc_event_kind event_kind,
                        uint64_t capacity) {
    if (tracker->is_second_reading) {
        clear_records(&tracker->records[kind]);
        tc_store_reserve(&tracker->records[kind], (uint32_t)capacity, tracker->arena);
        return;
    }
    const tc_paths *paths = &tracker->trace->paths;
    tracker->records[kind] = tc_store_begin(event_kind, (uint32_t)capacity, tracker->first_location,
                                            paths->first, paths->mask, tracker->arena);
}

void tc_tracker_begin(tc_tracker *tracker, uint32_t process, const tc_location_facts *locations,
                      const uint64_t *of_kind, bool is_threaded) {
    const tc_definitions *definitions = &tracker->trace->definitions;
    tracker->first_location = definitions->processes.items[process].first_location;
    tracker->thread_count = definitions->processes.items[process].location_count;
    tracker->is_threaded = is_threaded;
    tracker->shares_handle = definitions->recorder->shares_send_handle;
    tracker->continuing_steps = TC_ARENA_NEW(
        tracker->arena, uint64_t, tc_count_steps(locations, tracker->thread_count) / 64 + 1);
    static const tc_handle_pool empty_pool;
    thread_state *threads = tracker->is_second_reading
                                ? tracker->threads.items
                                : TC_SCRATCH(tracker->threads, tracker->thread_count);
    for (size_t t = 0; t < tracker->thread_count; t++)
        threads[t] = (thread_state){
            .steps = {locations[t].first_step, TC_FOREVER, tracker->continuing_steps},
            .blocking_send = TC_NONE,
            .pool = tracker->is_second_reading ? threads[t].pool : empty_pool};

    const uint64_t postings = of_kind[TC_KIND_RECV] + of_kind[TC_KIND_IRECV_REQUEST];
    tracker->most_receives = (uint32_t)(postings + of_kind[TC_KIND_IRECV]);
    begin_store(tracker, SENDS, TC_SEND_EVENT, of_kind[TC_KIND_SEND] + of_kind[TC_KIND_ISEND]);
    begin_store(tracker, RECEIVES, TC_RECEIVE_EVENT, postings);
    begin_store(tracker, COLLECTIVES, TC_COLLECTIVE_EVENT,
                of_kind[TC_KIND_COLLECTIVE_END] + of_kind[TC_KIND_RMA_COLLECTIVE_END] +
                    of_kind[TC_KIND_COLLECTIVE_REQUEST]);
    tracker->unposted.indices.count = tracker->unposted.places.count =
        tracker->stamped_early.count = 0;
    tracker->open_requests = 0;
    tracker->has_completions = tracker->has_invalid_envelopes = false;
    tracker->sends = tracker->receives = tracker->bytes_sent = tracker->bytes_received = 0;
    tracker->collectives_sure_until = TC_FOREVER;
    tracker->unstarted_collective.kind = TC_NO_EVENT;
    tracker->pauses.gaps.count = tracker->pauses.paused_threads = 0;
    tc_requests_begin(&tracker->requests);
}

static void end_reading(tc_tracker *tracker) {
    tc_requests_free(&tracker->requests);
    for (size_t t = 0; t < tracker->thread_count; t++)
        TC_RELEASE(tracker->threads.items[t].numbering.records);
    tc_empty_calls_free(&tracker->empty_calls);
    tc_file_requests_free(&tracker->file_requests);
    tc_close_one_sided(&tracker->one_sided, &tracker->pauses, tracker->anomalies);
}

bool tc_tracker_needs_second_reading(tc_tracker *tracker) {
    bool is_held_up = false;
    for (size_t t = 0; t < tracker->thread_count; t++)
        is_held_up |= tc_pool_is_held_up(&tracker->threads.items[t].pool);
    if (!is_held_up || tracker->is_second_reading) return false;
    for (size_t t = 0; t < tracker->thread_count; t++)
        tc_pool_begin_again(pool_of(tracker, &tracker->threads.items[t]));
    end_reading(tracker);
    tracker->is_second_reading = true;
    return true;
}

void tc_tracker_end_inside(tc_tracker *tracker, const tc_event *call) {
    tc_tracker_end_at(tracker, call, TC_EXCUSE_STOPPED);
    TC_LAST(tracker->pauses.gaps).is_inside_call = true;
}

void tc_tracker_end_at(tc_tracker *tracker, const tc_event *last, tc_excuse excuse) {
    /* With several threads, the others may have gone on recording. */
    const tc_store *receives = &tracker->records[RECEIVES].store;
    uint32_t position = receives->count;
    while (tracker->is_threaded && position &&
           tc_posted_at((tc_record){receives, position - 1}) > last->time)
        position--;
    tc_end_recording_at(&tracker->pauses, last, position, excuse);
}

bool tc_tracker_has_ended(const tc_tracker *tracker) {
    return tc_recording_has_ended(&tracker->pauses);
}

tc_event tc_last_communication(const tc_tracker *tracker, uint32_t location) {
    tc_event last = {0};
    for (int kind = 0; kind < KINDS; kind++)
        for (tc_record record = {&tracker->records[kind].store, 0};
             record.index < record.store->count; record.index++)
            if (tc_location_of(record) == location && tc_event_number(record) > last.number &&
                (tc_is_matchable(record) || tc_excuse_of(record)))
                last = tc_event_of(record);
    return last;
}

static void count_invalid_envelopes(const tc_tracker *tracker, tc_process_facts *facts,
                                    uint64_t *unchecked) {
    for (int kind = SENDS; kind <= RECEIVES; kind++)
        for (tc_record record = {&tracker->records[kind].store, 0};
             record.index < record.store->count; record.index++) {
            if (!tc_excuse_of(record) || tc_is_no_message(record)) continue;
            unchecked[tc_excuse_of(record)]++;
            if (kind != SENDS) continue;
            facts->invalid_sends++;
            facts->invalid_excuse = tc_excuse_of(record);
        }
}

#define KEEP(array) tc_arena_copy(tracker->arena, (array).items, (array).count, TC_ITEM_SIZE(array))

static void close_requests(tc_tracker *tracker, tc_activity *activity,
                           const tc_map *special_calls) {
    const tc_request_evidence evidence = {tracker->trace->definitions.recorder,
                                          &tracker->pauses,
                                          &tracker->empty_calls,
                                          special_calls,
                                          &tracker->file_requests,
                                          tracker->has_completions,
                                          &tracker->records[SENDS],
                                          &tracker->records[RECEIVES].store,
                                          &tracker->records[COLLECTIVES].store};
    tc_unknown_receives unknown = {0};
    tc_open_collectives unplaced = {0};
    tc_explain_open_requests(&evidence, tracker->anomalies, &unknown, &unplaced);
    activity->open_collectives = (tc_open_collectives){KEEP(unplaced), unplaced.count, 0};
    TC_RELEASE(unplaced);
    activity->unknown_receives = (tc_unknown_receives){KEEP(unknown), unknown.count, 0};
    TC_RELEASE(unknown);
}

void tc_tracker_close(tc_tracker *tracker, const tc_map *special_calls, tc_activity *activity,
                      tc_process_facts *facts, uint64_t *unchecked) {
    tc_store_writer *records = tracker->records;
    for (size_t t = 0; t < tracker->thread_count; t++)
        tc_pool_close(pool_of(tracker, &tracker->threads.items[t]));
    tracker->is_second_reading = false;
    if (tracker->unstarted_collective.kind && !tracker->pauses.gaps.count)
        tc_anomalies_add(tracker->anomalies, TC_UNRECORDED_COMPLETION,
                         tracker->unstarted_collective);
    if (tracker->is_threaded) {
        tc_mark_overlaps(&records[SENDS], &(tc_indices){0});
        tc_mark_overlaps(&records[RECEIVES], &tracker->unposted.indices);
    }
    tc_doubt_buffer_lengths(&records[RECEIVES],
                            tracker->trace->definitions.recorder->buffer_lengths);
    tc_place_receives(&tracker->arranger, &records[RECEIVES], &tracker->unposted, &tracker->pauses);
    if (tracker->open_requests || tracker->has_invalid_envelopes ||
        tracker->file_requests.open.count)
        close_requests(tracker, activity, special_calls);
    end_reading(tracker);
    if (tracker->has_invalid_envelopes) count_invalid_envelopes(tracker, facts, unchecked);
    facts->has_requests = tracker->open_requests || tracker->has_completions;
    facts->sends = tracker->sends;
    facts->receives = tracker->receives;
    facts->bytes_sent = tracker->bytes_sent;
    facts->bytes_received = tracker->bytes_received;
    facts->collectives_sure_until = tracker->collectives_sure_until;

    activity->send_runs = tc_split_into_runs(&tracker->arranger, &records[SENDS], tracker->arena);
    activity->collective_runs =
        tc_split_into_runs(&tracker->arranger, &records[COLLECTIVES], tracker->arena);
    activity->sends = tc_store_finish(&records[SENDS], tracker->arena);
    activity->receives = tc_store_finish(&records[RECEIVES], tracker->arena);
    activity->collectives = tc_store_finish(&records[COLLECTIVES], tracker->arena);
    activity->continuing_steps = tracker->continuing_steps;
    activity->gaps = KEEP(tracker->pauses.gaps);
    activity->gap_count = (uint32_t)tracker->pauses.gaps.count;
}

void tc_tracker_free(tc_tracker *tracker) {
    TC_RELEASE(tracker->threads);
    TC_RELEASE(tracker->unposted.indices);
    TC_RELEASE(tracker->unposted.places);
    TC_RELEASE(tracker->stamped_early);
    TC_RELEASE(tracker->pauses.gaps);
    tc_arranger_free(&tracker->arranger);
    tc_free(tracker);
}
