#include "recorder/convert/process.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>

/* OTF2's count of the frames that are new since the last call, and one more. */
static uint32_t unwind_distance(const tc_context *before, const tc_context *now) {
    const tc_context *common = now->parent;
    for (before = before ? before->parent : NULL; before != common && before && common;)
        if (before->depth >= common->depth)
            before = before->parent;
        else
            common = common->parent;
    return now->depth - (before && common ? common->depth : 0) + 1;
}

static const char *misplacement_of(const tc_process_state *p, const tc_call *call) {
    if (call->kind == TC_INFO || call->flags & TC_IS_SESSION) return NULL;
    if (call->action == TC_DOES_INIT) return p->has_had_world ? "second MPI_Init" : NULL;
    if (p->openings > 0) return NULL;
    return p->result->last.is_finalized ? "after MPI_Finalize" : "before MPI_Init";
}

static void find_handles(tc_process_state *p, tc_logged_call *call) {
    for (size_t place = 0; call->site->roles[place]; place++) {
        const char role = call->site->roles[place];
        const tc_handle_kind kind =
            tc_is_array_role(role) ? TC_NO_KIND : tc_kind_of_role(call->call, role);
        tc_entity *entity = kind ? tc_find_entity(p, call->arguments[place]) : NULL;
        call->handles[place] = entity && entity->kind == kind ? entity : NULL;
    }
}

static void enter(tc_process_state *p, tc_thread_state *thread) {
    if ((uint64_t)thread->next_site >= thread->sites.count || thread->depth > TC_MOST_NESTED) {
        tc_log_give_up(&thread->log);
        return;
    }
    if (thread->depth == thread->calls.count) TC_PUSH(thread->calls, (tc_logged_call){0});
    tc_logged_call *call = &thread->calls.items[thread->depth];
    call->site = thread->sites.items[thread->next_site];
    call->call = call->site->call;
    call->entered = thread->time;
    call->values.count = call->fact_kinds = 0;
    call->has_returned = call->is_refused = false;
    const bool was_cut = thread->log.is_cut;
    for (size_t place = 0; call->site->roles[place]; place++) {
        const char role = call->site->roles[place];
        const int64_t value = role == '_' ? 0 : tc_get(&thread->log);
        call->arguments[place] = tc_is_array_role(role) ? (int64_t)call->values.count : value;
        if (tc_is_array_role(role)) tc_read_logged_values(&thread->log, call, value);
    }
    call->first_fact = call->values.count;
    if (thread->log.is_cut && (!was_cut || thread->log.at == thread->log.end)) return;
    thread->depth++;
    find_handles(p, call);
    call->sides = tc_sides_of(call);
    call->context = tc_context_of_call(p, call);
    call->misplacement = misplacement_of(p, call->call);
    TC_WRITE(p, CallingContextEnter, call->context->id,
             unwind_distance(thread->context, call->context));
    thread->context = call->context;
}

static void convert_nothing(tc_process_state *p, tc_logged_call *call) {
    (void)p, (void)call;
}

static void convert_finalize(tc_process_state *p, tc_logged_call *call) {
    if (call->has_returned && --p->openings == 0) p->result->last.is_finalized = true;
}

static void convert_commit(tc_process_state *p, tc_logged_call *call) {
    (void)p;
    if (tc_handle(call, '=')) tc_handle(call, '=')->is_committed = true;
}

static tc_converter *const converters[] = {
    [TC_DOES_INIT] = tc_convert_init,
    [TC_DOES_FINALIZE] = convert_finalize,
    [TC_DOES_ABORT] = convert_nothing,
    [TC_DOES_QUERY] = convert_nothing,
    [TC_DOES_NOTHING] = convert_nothing,
    [TC_DOES_UNKNOWN] = tc_convert_make,
    [TC_DOES_SET_HANDLER] = convert_nothing,
    [TC_DOES_GET_HANDLER] = convert_nothing,
    [TC_DOES_DESCRIBE] = tc_convert_describe,
    [TC_DOES_MESSAGE] = tc_convert_message,
    [TC_DOES_PROBE] = tc_convert_probe,
    [TC_DOES_MATCHED_RECEIVE] = tc_convert_matched_receive,
    [TC_DOES_START] = tc_convert_start,
    [TC_DOES_COMPLETE] = tc_convert_completion,
    [TC_DOES_FREE_REQUEST] = tc_convert_free_request,
    [TC_DOES_CANCEL] = convert_nothing,
    [TC_DOES_COLLECTIVE] = tc_convert_collective,
    [TC_DOES_MAKE] = tc_convert_make,
    [TC_DOES_FREE] = tc_convert_free,
    [TC_DOES_COMMIT] = convert_commit,
    [TC_DOES_TRANSFER] = tc_convert_transfer,
    [TC_DOES_SYNCHRONIZE] = tc_convert_synchronization,
    [TC_DOES_ATTACH] = tc_convert_attach,
    [TC_DOES_FILE_ACCESS] = tc_convert_file_access,
};

static void convert_call(tc_process_state *p, tc_logged_call *call) {
    tc_values error;
    const bool has_error = tc_first_fact(call, TC_FACT_ERROR, 1, &error);
    const bool is_truncated = has_error && strcmp(tc_text_of(p, error, 0), "MPI_ERR_TRUNCATE") == 0;
    if (call->misplacement) {
        tc_write_text_event(p, TC_EVENT_OUTSIDE_LIFETIME, call->misplacement);
        return;
    }
    if (has_error && call->has_returned) {
        /* What it completed is complete all the same, and a collective that got too much took
         * place. */
        if (call->fact_kinds >> TC_FACT_DONE & 1 ||
            (is_truncated && call->call->action == TC_DOES_COLLECTIVE))
            converters[call->call->action](p, call);
        tc_write_text_event(p, TC_EVENT_ERROR, tc_text_of(p, error, 0));
        return;
    }
    call->is_refused = has_error && !is_truncated;
    if (tc_write_invalid_argument(p, call))
        call->is_refused |= !call->has_returned;
    else if (tc_has_unknown_handle(call))
        tc_write_text_event(
            p, TC_EVENT_UNRECORDED,
            "it uses a handle that reaches another job, or that no recorded call made");
    converters[call->call->action](p, call);
}

/* MPICH 5 only asks its launcher to abort, and the program runs on until it is killed. */
static bool has_aborted(const tc_thread_state *thread) {
    const tc_logged_call *call = &thread->calls.items[thread->depth - 1];
    return call->call->action == TC_DOES_ABORT && !(call->fact_kinds >> TC_FACT_ERROR & 1);
}

static void take_turn(tc_process_state *p, tc_thread_state *thread) {
    p->thread = thread;
    thread->time = tc_time_of(p->host, thread->ticks);
    if (thread->next_kind == TC_RECORD_ENTER) {
        enter(p, thread);
    } else if (thread->next_kind == TC_RECORD_POLLS) {
        tc_write_event(p, TC_EVENT_FAILED_POLLS, (uint64_t)tc_get(&thread->log));
    } else if (thread->next_kind == TC_RECORD_LEAVE && thread->depth) {
        if (has_aborted(thread)) {
            thread->next_kind = -1;
            return;
        }
        tc_logged_call *call = &thread->calls.items[--thread->depth];
        call->has_returned = true;
        convert_call(p, call);
        TC_WRITE(p, CallingContextLeave, call->context->id);
        call->values.count = call->first_fact = call->fact_kinds = 0;
    } else {
        tc_log_give_up(&thread->log);
    }
    tc_advance(p, thread);
}

static void take_all_turns(tc_process_state *p) {
    for (;;) {
        tc_thread_state *first = NULL;
        uint64_t next = UINT64_MAX;
        for (tc_thread_state *at = p->threads.items; at < p->threads.items + p->threads.count;
             at++) {
            if (at->next_kind < 0) continue;
            const bool is_first = !first || at->ticks < first->ticks;
            if (first) next = TC_MIN(next, is_first ? first->ticks : at->ticks);
            if (is_first) first = at;
        }
        if (!first) return;
        do
            take_turn(p, first);
        while (first->next_kind >= 0 && first->ticks < next);
    }
}

/* Of several threads' calls in progress, one that failed tells most, and then MPI_Abort. */
static void note_open_call(tc_process_state *p, const tc_logged_call *call) {
    tc_last_state *last = &p->result->last;
    tc_values error;
    const bool has_error = tc_first_fact(call, TC_FACT_ERROR, 1, &error);
    if (last->error || (last->open_call && !has_error && call->call->action != TC_DOES_ABORT))
        return;
    if (has_error) last->error = tc_valid_utf8(p->arena, tc_text_of(p, error, 0));
    last->open_call = call->call;
    last->call_text = tc_call_in_words(p, call);
    last->is_misplaced = call->misplacement;
    last->abort_code = tc_argument(call, 'j');
    last->context = call->context;
    last->time = last->call_time = call->entered;
}

static void end_thread(tc_process_state *p, tc_thread_state *thread) {
    p->thread = thread;
    const tc_raw_tail *tail = &thread->log.tail;
    if (tail->failure || thread->log.is_cut) {
        /* Whether its calls returned is not known. */
        p->result->last.is_cut = true;
        TC_WRITE(p, MeasurementOnOff, OTF2_MEASUREMENT_OFF);
        return;
    }
    if (tail->failed_polls && !thread->depth) {
        thread->time = tc_time_of(p->host, tail->last_poll);
        tc_write_event(p, TC_EVENT_FAILED_POLLS, tail->failed_polls);
    }
    if (!thread->depth) return;
    tc_logged_call *call = &thread->calls.items[thread->depth - 1];
    find_handles(p, call);
    convert_call(p, call);
    if (tail->awaits_callbacks) tc_write_event(p, TC_EVENT_IN_CALLBACK, 1);
    note_open_call(p, call);
}

static void read_ending(tc_process_state *p, const tc_raw_rank *rank) {
    tc_thread_state ending = {0};
    tc_last_state *last = &p->result->last;
    tc_log_open(rank, 0, &ending.log);
    tc_advance(p, &ending);
    const int64_t code = ending.next_kind < 0 ? 0 : tc_get(&ending.log);
    const tc_context *context = ending.next_kind < 0 ? NULL : tc_read_frames(p, &ending, NULL);
    const uint64_t time = tc_time_of(p->host, ending.ticks);
    /* A program that went on to MPI_Finalize had survived the signal. */
    const bool is_past = last->is_finalized && time < p->result->last_time;
    last->has_exited = ending.next_kind == TC_RECORD_EXIT;
    last->signal_time = time;
    if (last->has_exited) last->status = code;
    if (ending.next_kind == TC_RECORD_SIGNAL && !is_past) last->signal = (int)code;
    const bool is_own_fault = last->signal && last->signal != SIGTERM && !last->error;
    if ((last->has_exited || last->signal) && context &&
        (!last->open_call || (is_own_fault && !p->threads.items[0].depth)))
        last->context = context;
    if (last->has_exited || last->signal) last->time = time;
    tc_log_close(&ending.log);
    TC_RELEASE(ending.modules);
    TC_RELEASE(ending.sites);
    for (size_t i = 0; i < ending.calls.count; i++)
        TC_RELEASE(ending.calls.items[i].values);
    TC_RELEASE(ending.calls);
}

static void add_thread(tc_process_state *p, const tc_raw_rank *rank, uint32_t stream,
                       OTF2_Archive *archive) {
    tc_thread_state thread = {
        .writer = OTF2_Archive_GetEvtWriter(archive, tc_location_id(p->rank, p->threads.count))};
    if (!thread.writer) tc_abandon("cannot write the archive: there is not enough memory");
    if (stream) tc_log_open(rank, stream, &thread.log);
    tc_advance(p, &thread);
    TC_PUSH(p->threads, thread);
}

static void close_thread(tc_process_state *p, tc_thread_state *thread, OTF2_Archive *archive) {
    uint64_t events = 0;
    OTF2_EvtWriter_GetNumberOfEvents(thread->writer, &events);
    TC_PUSH(p->result->events, events);
    p->result->last_time = TC_MAX(p->result->last_time, thread->written_time);
    OTF2_Archive_CloseEvtWriter(archive, thread->writer);
    tc_log_close(&thread->log);
    for (size_t i = 0; i < thread->calls.count; i++)
        TC_RELEASE(thread->calls.items[i].values);
    TC_RELEASE(thread->calls);
    TC_RELEASE(thread->sites);
    TC_RELEASE(thread->modules);
}

static void free_process(tc_process_state *p) {
    for (size_t i = 0; i < p->entities.count; i++)
        TC_RELEASE(p->entities.items[i]->buffers);
    TC_RELEASE(p->blocking.buffers);
    TC_RELEASE(p->entities);
    TC_RELEASE(p->free_entities);
    TC_RELEASE(p->types);
    TC_RELEASE(p->threads);
    TC_RELEASE(p->text);
    tc_map_free(&p->entity_ids);
    tc_map_free(&p->occurrences);
    tc_map_free(&p->type_ids);
    tc_map_free(&p->string_ids);
    tc_open_buffers_free(&p->buffers);
    OTF2_AttributeList_Delete(p->attributes);
}

static void end_process(tc_process_state *p, const tc_raw_rank *rank) {
    tc_rank_result *result = p->result;
    for (size_t i = 0; i < p->threads.count; i++) {
        tc_thread_state *thread = &p->threads.items[i];
        if (!result->last.open_call && thread->context && thread->time >= result->last.time) {
            result->last.context = thread->context;
            result->last.time = thread->time;
        }
        end_thread(p, thread);
        result->last_time = TC_MAX(result->last_time, thread->time);
    }
    p->thread = p->threads.items;
    p->thread->time = result->last_time;
    if (rank->file.lost_threads)
        tc_write_text_event(p, TC_EVENT_UNRECORDED, "some calls of this rank could not be logged");
    if (!result->last.is_cut) tc_write_open_operations(p);
    if (!result->last.is_cut && result->last.is_finalized) tc_write_leaks(p);
    read_ending(p, rank);
}

/* Only its length shows that a send hangs, and was not about to be buffered. */
static void prolong_open_calls(tc_process_state *p, const tc_raw *raw, const tc_raw_rank *rank) {
    const tc_last_state *last = &p->result->last;
    int64_t alive_at = last->signal ? (int64_t)last->signal_time : 0;
    if (raw->stop_reason && rank->gone >= raw->gone_before_stop)
        alive_at = TC_MAX(alive_at, raw->stop_time);
    if (rank->is_alive) alive_at = raw->opened_at;
    if (last->is_cut || last->error || alive_at <= (int64_t)p->result->last_time) return;
    for (p->thread = p->threads.items; p->thread < p->threads.items + p->threads.count;
         p->thread++) {
        if (!p->thread->depth) continue;
        p->thread->time = (uint64_t)alive_at;
        tc_write_event(p, TC_EVENT_STILL_IN_CALL, 1);
    }
}

void tc_convert_process(const tc_raw *raw, uint32_t rank, const tc_rank_group *world,
                        tc_catalog *catalog, OTF2_Archive *archive, tc_rank_result *result) {
    const tc_raw_rank *source = &raw->ranks.items[rank];
    result->required_level = result->provided_level = -1;
    tc_process_state p = {.catalog = catalog,
                          .host = &raw->hosts.items[source->host],
                          .world = world,
                          .rank = rank,
                          .result = result,
                          .arena = &result->arena,
                          .attributes = OTF2_AttributeList_New(),
                          .buffers.arena = &result->arena};
    const uint32_t main_stream = source->stem ? TC_MAX(source->file.main_stream, 1) : 0;
    add_thread(&p, source, main_stream, archive);
    for (uint32_t stream = 1; stream < source->file.streams; stream++)
        if (stream != main_stream) add_thread(&p, source, stream, archive);
    take_all_turns(&p);
    if (source->stem) end_process(&p, source);
    if (source->stem) prolong_open_calls(&p, raw, source);
    for (size_t i = 0; i < p.threads.count; i++)
        close_thread(&p, &p.threads.items[i], archive);
    free_process(&p);
}
