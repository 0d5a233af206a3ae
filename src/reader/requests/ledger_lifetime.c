/* Prepares the ledger for a process, and packs the process's records when it has been read. */
#include "reader/requests/ledger.h"

void tc_ledger_begin(tc_ledger *ledger, uint32_t process, const tc_location_facts *locations,
                     const uint64_t *of_kind, bool is_threaded) {
    const tc_definitions *definitions = ledger->definitions;
    const tc_process *defined = &definitions->processes.items[process];
    if (!ledger->run_of)
        ledger->run_of =
            TC_NEW(uint32_t, TC_MAX(definitions->processes.count, definitions->comms.count));
    ledger->facts =
        (tc_process_facts){.first_time = TC_FOREVER, .collectives_sure_until = TC_FOREVER};

    ledger->first_location = defined->first_location;
    ledger->thread_count = defined->location_count;
    ledger->is_threaded = is_threaded;
    while (ledger->threads.count < ledger->thread_count)
        TC_PUSH(ledger->threads, (tc_thread_state){0});
    for (size_t t = 0; t < ledger->thread_count; t++) {
        tc_thread_state *thread = &ledger->threads.items[t];
        *thread =
            (tc_thread_state){.node = locations[t].first_node, .unnumbered = thread->unnumbered};
        thread->unnumbered.count = 0;
    }

    ledger->sends.count = ledger->collectives.count = ledger->receive_count = 0;
    TC_RESERVE(ledger->sends, of_kind[TC_KIND_SEND] + of_kind[TC_KIND_ISEND]);
    TC_RESERVE(ledger->collectives, of_kind[TC_KIND_COLLECTIVE_END] +
                                        of_kind[TC_KIND_RMA_COLLECTIVE_END] +
                                        of_kind[TC_KIND_COLLECTIVE_REQUEST]);
    ledger->receives = TC_ARENA_NEW(&ledger->arena, tc_record,
                                    of_kind[TC_KIND_RECV] + of_kind[TC_KIND_IRECV_REQUEST]);
    ledger->unplaced_room = of_kind[TC_KIND_IRECV];
    ledger->unplaced.count = ledger->unplaced_at.count = 0;
    ledger->send_spans.count = ledger->receive_spans.count = 0;
    ledger->open_requests = ledger->spoiled_receives = ledger->completions = 0;
    ledger->open_sharers = ledger->finished_sharers.count = 0;
    ledger->silent_waits.count = ledger->frees.count = 0;
    ledger->last_silent_completion = ledger->last_cancel = 0;
    ledger->gaps.count = ledger->holes.count = ledger->paused_threads = 0;
    ledger->one_sided.count = ledger->open_one_sided = ledger->oddities.list.count = 0;
    tc_requests_reset(&ledger->requests);
    tc_map *const maps[] = {&ledger->transfers, &ledger->locks, &ledger->oddities.latest};
    for (size_t i = 0; i < TC_LENGTH(maps); i++)
        if (maps[i]->count) tc_map_reset(maps[i], 0);
}

void tc_ledger_end_at(tc_ledger *ledger, const tc_event *last, tc_fate excuse) {
    /* With several threads, the others may have gone on recording. */
    uint32_t position = ledger->receive_count;
    while (ledger->is_threaded && position &&
           ledger->receive_spans.items[position - 1].entered > last->time)
        position--;
    tc_gap gap = {last->time, TC_FOREVER, position, excuse, *last, 0};
    while (ledger->gaps.count &&
           (TC_LAST(ledger->gaps).end == TC_FOREVER || TC_LAST(ledger->gaps).end > gap.begin)) {
        const tc_gap swallowed = ledger->gaps.items[--ledger->gaps.count];
        gap.begin = TC_MIN(gap.begin, swallowed.begin);
        gap.receives_before = TC_MIN(gap.receives_before, swallowed.receives_before);
    }
    TC_PUSH(ledger->gaps, gap);
}

const tc_gap *tc_gap_after(const tc_ledger *ledger, uint64_t time) {
    size_t g = 0;
    TC_BISECT(g, ledger->gaps.count, ledger->gaps.items[g].end <= time);
    return g < ledger->gaps.count ? &ledger->gaps.items[g] : NULL;
}

static void find_last(const tc_record *records, size_t count, tc_event_kind kind, uint32_t location,
                      tc_event *last) {
    for (size_t i = 0; i < count; i++)
        if (records[i].location == location && records[i].event > last->number &&
            records[i].fate < TC_OPEN)
            *last = tc_event_of(&records[i], kind);
}

tc_event tc_ledger_last_communication(const tc_ledger *ledger, uint32_t location) {
    tc_event last = {0};
    find_last(ledger->sends.items, ledger->sends.count, TC_SEND_EVENT, location, &last);
    find_last(ledger->receives, ledger->receive_count, TC_RECEIVE_EVENT, location, &last);
    find_last(ledger->collectives.items, ledger->collectives.count, TC_COLLECTIVE_EVENT, location,
              &last);
    return last;
}

static void place_unplaced(tc_ledger *ledger) {
    const size_t total = ledger->receive_count + ledger->unplaced.count;
    tc_record *merged = TC_ARENA_NEW(&ledger->arena, tc_record, total);
    for (size_t placed = 0, unplaced = 0; placed + unplaced < total;) {
        tc_record *next = &merged[placed + unplaced];
        if (unplaced < ledger->unplaced.count && ledger->unplaced_at.items[unplaced] <= placed)
            *next = ledger->unplaced.items[unplaced++];
        else
            *next = ledger->receives[placed++];
    }
    for (size_t g = 0; g < ledger->gaps.count; g++) {
        uint32_t *position = &ledger->gaps.items[g].receives_before;
        uint32_t *by_end = &ledger->gaps.items[g].receives_by_end;
        *by_end +=
            (uint32_t)tc_count_at_most(ledger->unplaced_at.items, ledger->unplaced.count, *by_end);
        const bool is_last = ledger->gaps.items[g].end == TC_FOREVER;
        if (*position || is_last)
            *position += (uint32_t)tc_count_at_most(ledger->unplaced_at.items,
                                                    ledger->unplaced.count, *position - !is_last);
    }
    ledger->receives = merged;
    ledger->receive_count = (uint32_t)total;
}

static void count_sends(tc_ledger *ledger) {
    tc_process_facts *facts = &ledger->facts;
    for (size_t i = 0; i < ledger->sends.count; i++) {
        const tc_record *send = &ledger->sends.items[i];
        if (send->fate == TC_NO_MESSAGE) continue;
        facts->sends++;
        facts->bytes_sent += tc_bytes_of(send);
        if (send->fate == TC_BY_ORDER) continue;
        ledger->unchecked[send->fate]++;
        facts->invalid_sends++;
        facts->invalid_excuse = send->fate;
    }
}

/* Orders the usable records by receiver or by communicator, and otherwise keeps their order. */
static tc_run *split_into_runs(tc_ledger *ledger, uint32_t process, tc_records *records,
                               bool by_comm, uint32_t *run_count) {
    enum { WORTH_ADOPTING = 1 << 16 };
    tc_runs *runs = &ledger->runs;
    uint32_t *run_of = ledger->run_of;
    size_t usable = 0;
    runs->count = 0;
    for (size_t i = 0; i < records->count; i++) {
        const tc_record *record = &records->items[i];
        if (record->fate != TC_BY_ORDER) continue;
        const uint32_t to = by_comm ? record->comm : record->peer;
        if (!run_of[to]) {
            TC_PUSH(*runs, (tc_run){.to = to, .from = process});
            run_of[to] = (uint32_t)runs->count;
        }
        runs->items[run_of[to] - 1].total++;
        usable++;
    }
    if (runs->count == 1 && usable == records->count && usable >= WORTH_ADOPTING) {
        runs->items[0].records = records->items;
        runs->items[0].count = (uint32_t)usable;
        tc_arena_adopt(&ledger->arena, records->items);
        *records = (tc_records){0};
    } else {
        tc_record *next = TC_ARENA_NEW(&ledger->arena, tc_record, usable);
        for (size_t r = 0; r < runs->count; next += runs->items[r++].total)
            runs->items[r].records = next;
        for (size_t i = 0; i < records->count; i++) {
            const tc_record *record = &records->items[i];
            if (record->fate != TC_BY_ORDER) continue;
            tc_run *run = &runs->items[run_of[by_comm ? record->comm : record->peer] - 1];
            tc_prefetch_after(&run->records[run->count]);
            run->records[run->count++] = *record;
        }
    }
    for (size_t r = 0; r < runs->count; r++)
        run_of[runs->items[r].to] = 0;
    *run_count = (uint32_t)runs->count;
    return tc_arena_copy(&ledger->arena, runs->items, runs->count, sizeof *runs->items);
}

#define KEEP(array) tc_arena_copy(&ledger->arena, (array).items, (array).count, TC_ITEM_SIZE(array))

void tc_ledger_close(tc_ledger *ledger, uint32_t process, tc_activity *activity) {
    if (ledger->is_threaded) {
        tc_mark_races(ledger, ledger->sends.items, &ledger->send_spans);
        tc_mark_races(ledger, ledger->receives, &ledger->receive_spans);
    }
    if (ledger->unplaced.count) place_unplaced(ledger);
    if (ledger->open_requests || ledger->spoiled_receives) tc_explain_open_requests(ledger);
    if (ledger->open_one_sided) tc_close_one_sided(ledger);
    count_sends(ledger);
    activity->receives = ledger->receives;
    activity->receive_count = ledger->receive_count;
    activity->send_runs =
        split_into_runs(ledger, process, &ledger->sends, false, &activity->send_run_count);
    activity->collective_runs = split_into_runs(ledger, process, &ledger->collectives, true,
                                                &activity->collective_run_count);
    activity->holes = KEEP(ledger->holes);
    activity->hole_count = (uint32_t)ledger->holes.count;
    activity->gaps = KEEP(ledger->gaps);
    activity->gap_count = (uint32_t)ledger->gaps.count;
    activity->oddities = KEEP(ledger->oddities.list);
    activity->oddity_count = (uint32_t)ledger->oddities.list.count;
}

void tc_ledger_free(tc_ledger *ledger) {
    for (size_t t = 0; t < ledger->threads.count; t++)
        TC_RELEASE(ledger->threads.items[t].unnumbered);
    void *const blocks[] = {
        ledger->oddities.list.items, ledger->threads.items,       ledger->sends.items,
        ledger->collectives.items,   ledger->unplaced.items,      ledger->unplaced_at.items,
        ledger->send_spans.items,    ledger->receive_spans.items, ledger->finished_sharers.items,
        ledger->silent_waits.items,  ledger->frees.items,         ledger->gaps.items,
        ledger->holes.items,         ledger->one_sided.items,     ledger->run_of,
        ledger->runs.items};
    for (size_t i = 0; i < TC_LENGTH(blocks); i++)
        tc_free(blocks[i]);
    tc_requests_free(&ledger->requests);
    tc_map *const maps[] = {&ledger->oddities.latest, &ledger->transfers, &ledger->locks,
                            &ledger->channels};
    for (size_t i = 0; i < TC_LENGTH(maps); i++)
        tc_map_free(maps[i]);
    tc_arena_free(&ledger->arena);
}
