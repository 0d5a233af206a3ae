#include "replay/stuck/ranks.h"

#include "base/workers.h"
#include "model/calls.h"
#include "replay/stuck/messages.h"
#include "replay/stuck/needs.h"
#include "replay/stuck/windows.h"

#include <signal.h>
#include <string.h>

static const tc_remark *first_remark(const tc_activity *activity, uint32_t kind) {
    for (size_t i = 0; i < activity->remarks.count; i++)
        if (activity->remarks.items[i].kind == kind) return &activity->remarks.items[i];
    return NULL;
}

static tc_values properties_of(const tc_own_process *own) {
    return own->definitions->processes.items[own->process].properties;
}

static tc_rank_end stated_end(const tc_own_process *own) {

    const char *name = tc_text_of(own->definitions, properties_of(own), TC_MPI_ENDING);
    tc_rank_end end = TC_ENDED_WELL;
    while (end < TC_END_IS_LOST && strcmp(tc_rank_end_name(end), name) != 0)
        end++;
    return end;
}

static bool has_ended_well(const tc_own_process *own) {
    return stated_end(own) == TC_ENDED_WELL &&
           (own->activity->has_finalize || !first_remark(own->activity, TC_CALL_IN_PROGRESS));
}

static bool has_unrecorded_work(const tc_own_process *own) {
    const tc_process_facts *facts = &own->trace->processes.items[own->process];
    for (uint32_t g = 0; g < facts->gap_count; g++)
        if (tc_gaps_of(own->trace, own->process)[g].excuse != TC_EXCUSE_STOPPED) return true;
    for (uint32_t i = 0; i < own->activity->anomaly_count; i++) {
        const tc_anomaly_kind kind = own->activity->anomalies[i].kind;
        if (kind == TC_UNRECORDED_CALL || kind == TC_UNRECORDED_COMPLETION ||
            kind == TC_UNDEFINED_COMM || kind == TC_UNDEFINED_WINDOW ||
            kind == TC_PEER_OUT_OF_RANGE || kind == TC_NOT_A_MEMBER || kind == TC_TAG_OUT_OF_RANGE)
            return true;
    }
    return false;
}

/* A program may break the level that it was given, so what its threads did counts too. */
static bool has_free_threads(const tc_own_process *own, const tc_last_seen *seen) {
    const tc_process *process = &own->definitions->processes.items[own->process];
    const char *level = tc_text_of(own->definitions, process->properties, TC_MPI_THREAD_PROVIDED);
    if (!*level) level = tc_text_of(own->definitions, process->properties, TC_MPI_THREAD_REQUIRED);
    if (strcmp(level, "MPI_THREAD_MULTIPLE") == 0 || seen->call_count > 1) return true;
    if (!*level &&
        strcasestr(tc_name_of_call(own->trace, own->activity->first_call.path), "init_thread"))
        return true;
    const tc_remark *call = first_remark(own->activity, TC_CALL_IN_PROGRESS);
    const tc_remark *last = first_remark(own->activity, TC_RANK_ENDING);
    if (strcmp(level, "MPI_THREAD_SERIALIZED") == 0 && last)
        return call && last->event.location != call->event.location;
    uint32_t callers = 0;
    for (uint32_t t = 0; t < process->location_count; t++) {
        const tc_location_facts *thread = &own->trace->locations.items[process->first_location + t];
        callers += thread->step_count > 1 || thread->open_call ||
                   (own->definitions->recorder->records_everything && thread->events) ||
                   own->activity->first_call.location == process->first_location + t;
    }
    return callers > 1;
}

/* A rank that died of its own fault might have gone on. One that was only ended where it stood is
 * still blocked there. */
static bool died_of_own_fault(const tc_own_process *own, tc_rank_end end) {
    const uint64_t code = tc_value_of(properties_of(own), TC_MPI_ENDING_CODE, 0);
    if (end == TC_ENDED_BY_SIGNAL)
        return code == SIGSEGV || code == SIGBUS || code == SIGFPE || code == SIGILL ||
               code == SIGABRT;
    return end == TC_ENDED_BY_MPI || end == TC_ENDED_BY_ABORT || end == TC_ENDED_UNFINALIZED;
}

static void look_at_calls(const tc_own_process *own, tc_last_seen *seen) {
    const tc_remarks *remarks = &own->activity->remarks;
    seen->is_finished =
        seen->has_entered_finalize && !first_remark(own->activity, TC_MPI_IN_CALLBACK);
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++) {
        if (at->kind != TC_CALL_IN_PROGRESS) continue;
        const bool aborts = strcmp(tc_name_of_call(own->trace, at->event.path), "MPI_Abort") == 0;
        if (aborts && seen->end == TC_ENDED_WELL) seen->end = TC_ENDED_BY_ABORT;
        if (!seen->place.kind || at->event.path == seen->place.path) seen->place = at->event;
        seen->is_finished &= (at->value & TC_CALL_FINALIZE) != 0;
        seen->call_count++;
    }
    const tc_event *place = &seen->place;
    if (!seen->call_count ||
        place->number != own->trace->locations.items[place->location].open_call)
        return;
    for (const tc_remark *at = remarks->items; at < remarks->items + remarks->count; at++)
        if (at->kind == TC_MPI_INVALID_ARGUMENT && tc_lies_in(at, place))
            seen->invalid_argument = (uint32_t)at->value;
}

static bool is_poll(const tc_trace *trace, uint32_t path) {
    const char *name = tc_name_of_call(trace, path);
    return tc_starts_with(name, "MPI_Test") || strcmp(name, "MPI_Iprobe") == 0 ||
           strcmp(name, "MPI_Improbe") == 0 || strcmp(name, "MPI_Win_test") == 0 ||
           tc_starts_with(name, "MPI_Request_get_status") || strcmp(name, "MPI_Parrived") == 0;
}

static void add_process(const tc_own_process *own, tc_inbox_news *news) {
    const tc_remark *ending = first_remark(own->activity, TC_RANK_ENDING);
    tc_last_seen seen = {.end = stated_end(own),
                         .invalid_argument = TC_NONE,
                         .has_entered_finalize = own->activity->has_finalize};
    if (ending) seen.place = ending->event;
    look_at_calls(own, &seen);
    const uint64_t end = own->trace->processes.items[own->process].last_time;
    const uint64_t since = TC_MAX(seen.place.time, ending ? ending->event.time : 0);
    seen.quiet_ticks = seen.is_finished && !seen.call_count ? TC_FOREVER : end - TC_MIN(end, since);
    seen.is_polling = seen.place.kind && is_poll(own->trace, seen.place.path);
    seen.has_free_threads = has_free_threads(own, &seen);
    const size_t first_need = own->snapshot->needs.count;
    seen.is_uncertain = (seen.call_count && !tc_add_blocked_calls(own)) ||
                        has_unrecorded_work(own) || seen.end == TC_END_IS_LOST ||
                        died_of_own_fault(own, seen.end);
    tc_match_open_messages(own, first_need, seen.has_free_threads, news);
    TC_PUSH(own->snapshot->ranks, seen);
}

static tc_own_process own_process(const tc_trace *trace, const tc_pairs *pairs, uint32_t index,
                                  tc_snapshot *snapshot) {
    return (tc_own_process){trace,
                            &trace->definitions,
                            &trace->activities[index],
                            &pairs->inboxes[index],
                            trace->own_first + index,
                            snapshot};
}

static void add_progress(const tc_trace *trace, const tc_pairs *pairs, tc_snapshot *snapshot) {
    uint64_t *is_wanted = TC_NEW(uint64_t, trace->definitions.comms.count);
    for (size_t n = 0; n < snapshot->needs.count; n++) {
        const tc_need *need = &snapshot->needs.items[n];
        if (need->kind >= TC_NEEDS_MEMBERS && need->kind != TC_NEEDS_UNKNOWN)
            is_wanted[need->event.comm] = true;
    }
    tc_reduce(is_wanted, trace->definitions.comms.count, TC_GREATEST);
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_own_process own = own_process(trace, pairs, p, snapshot);
        tc_add_collective_progress(&own, is_wanted);
        tc_add_window_progress(&own, is_wanted);
    }
    tc_free(is_wanted);
}

static void gather(tc_trace *trace, tc_snapshot *snapshot) {
    TC_GATHER(snapshot->ranks);
    TC_GATHER(snapshot->calls);
    TC_GATHER(snapshot->needs);
    TC_GATHER(snapshot->peers);
    TC_GATHER(snapshot->unreceived);
    TC_GATHER(snapshot->unserved);
    TC_GATHER(snapshot->progress);
    tc_path_references references = {0};
    for (size_t p = 0; p < snapshot->ranks.count; p++)
        TC_PUSH(references, &snapshot->ranks.items[p].place.path);
    for (size_t c = 0, first = 0; c < snapshot->calls.count; c++) {
        snapshot->calls.items[c].first_need = first;
        first += snapshot->calls.items[c].need_count;
        TC_PUSH(references, &snapshot->calls.items[c].event.path);
    }
    for (size_t n = 0, first = 0; n < snapshot->needs.count; n++) {
        snapshot->needs.items[n].first_peer = first;
        first += snapshot->needs.items[n].peer_count;
        TC_PUSH(references, &snapshot->needs.items[n].event.path);
    }
    for (size_t i = 0; i < snapshot->unreceived.count; i++)
        TC_PUSH(references, &snapshot->unreceived.items[i].path);
    for (size_t i = 0; i < snapshot->unserved.count; i++)
        TC_PUSH(references, &snapshot->unserved.items[i].path);
    tc_paths_import(&trace->paths, &references);
}

static void tell_senders(tc_snapshot *snapshot, tc_inbox_news *news) {
    TC_GATHER(news->unmatched_sends);
    TC_GATHER(news->uncertain_senders);
    tc_map unmatched = {0};
    for (size_t i = 0; i < news->unmatched_sends.count; i++)
        tc_map_at(&unmatched, news->unmatched_sends.items[i].number,
                  news->unmatched_sends.items[i].location,
                  news->unmatched_sends.items[i].is_contested);
    for (size_t n = 0; n < snapshot->needs.count; n++) {
        tc_need *need = &snapshot->needs.items[n];
        if (need->kind != TC_NEEDS_RECEIVE) continue;
        const uint32_t is_contested =
            tc_map_get(&unmatched, need->event.number, need->event.location);
        need->is_met = is_contested == TC_NONE;
        need->is_contested = is_contested == true;
    }
    for (size_t i = 0; i < news->uncertain_senders.count; i++)
        snapshot->ranks.items[news->uncertain_senders.items[i]].is_uncertain = true;
    tc_map_free(&unmatched);
    TC_RELEASE(news->unmatched_sends);
    TC_RELEASE(news->uncertain_senders);
}

/* MPI_Finalize first runs the program's callbacks, which may communicate, and a session outlives
 * it. Where the trace shows either, only a rank that has exited is finished. */
static void doubt_finalize(const tc_definitions *definitions, tc_snapshot *snapshot) {
    bool has_callbacks = false, has_sessions = false;
    for (size_t p = 0; p < snapshot->ranks.count; p++)
        has_callbacks |=
            snapshot->ranks.items[p].has_entered_finalize && !snapshot->ranks.items[p].is_finished;
    for (size_t r = 0; definitions->recorder->records_everything && r < definitions->regions.count;
         r++)
        has_sessions |= strcmp(definitions->regions.items[r].name, "MPI_Session_init") == 0;
    for (size_t p = 0; p < snapshot->ranks.count; p++) {
        tc_last_seen *rank = &snapshot->ranks.items[p];
        if ((has_callbacks && rank->call_count) || (has_sessions && rank->end != TC_ENDED_WELL))
            rank->is_finished = false;
    }
}

void tc_take_snapshot(tc_trace *trace, const tc_pairs *pairs, tc_snapshot *snapshot) {
    *snapshot = (tc_snapshot){0};
    if (trace->definitions.guessed) return;
    bool has_trouble = false;
    for (uint32_t p = 0; p < trace->own_count && !has_trouble; p++) {
        const tc_own_process own = own_process(trace, pairs, p, snapshot);
        has_trouble = !has_ended_well(&own);
    }
    if (!tc_reduce_one(has_trouble, TC_GREATEST)) return;
    tc_inbox_news news = {0};
    for (uint32_t p = 0; p < trace->own_count; p++) {
        const tc_own_process own = own_process(trace, pairs, p, snapshot);
        add_process(&own, &news);
    }
    add_progress(trace, pairs, snapshot);
    gather(trace, snapshot);
    tell_senders(snapshot, &news);
    doubt_finalize(&trace->definitions, snapshot);
}
