/* Reads what a thread's log holds between its calls: modules, call sites, and facts. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

const tc_context *tc_read_frames(tc_process_state *p, tc_thread_state *thread, tc_call_site *site) {
    tc_stack_frame frames[TC_MOST_FRAMES];
    size_t count = tc_checked_count(&thread->log, tc_get(&thread->log));
    if (count > TC_MOST_FRAMES) {
        tc_log_give_up(&thread->log);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t module = (uint64_t)tc_get(&thread->log);
        frames[i] = (tc_stack_frame){
            .module = module < thread->modules.count ? thread->modules.items[module] : TC_NONE,
            .offset = (uint64_t)tc_get(&thread->log)};
    }
    if (site) site->frames = tc_arena_copy(p->arena, frames, count, sizeof *frames);
    if (site) site->frame_count = count;
    const tc_context *context = NULL;
    while (count--)
        if (frames[count].module != TC_NONE)
            context =
                tc_catalog_frame(p->catalog, context, frames[count].module, frames[count].offset);
    return context;
}

static void read_module(tc_process_state *p, tc_thread_state *thread) {
    size_t length;
    const char *path = tc_get_text(&thread->log, p->arena, NULL);
    const char *build_id = tc_get_text(&thread->log, p->arena, &length);
    TC_PUSH(thread->modules, tc_catalog_module(p->catalog, path, build_id, length));
}

static void read_site(tc_process_state *p, tc_thread_state *thread) {
    tc_call_site *site = TC_ARENA_NEW(p->arena, tc_call_site, 1);
    site->call = tc_call_named(tc_get_text(&thread->log, p->arena, NULL));
    site->roles = tc_get_text(&thread->log, p->arena, NULL);
    site->caller = tc_read_frames(p, thread, site);
    if (!site->call || strlen(site->roles) > TC_MOST_ARGUMENTS) {
        tc_log_give_up(&thread->log);
        return;
    }
    memset(site->places, TC_MOST_ARGUMENTS, sizeof site->places);
    for (size_t place = strlen(site->roles); place-- > 0;) {
        if ((uint8_t)site->roles[place] >= TC_ROLES) tc_log_give_up(&thread->log);
        site->places[(uint8_t)site->roles[place] % TC_ROLES] = (uint8_t)place;
    }
    TC_PUSH(thread->sites, site);
}

/* A frame ends where its caller's begins. A signal handler may run on another stack. */
static void read_stack(tc_thread_state *thread) {
    tc_call_site *site = thread->sites.count ? TC_LAST(thread->sites) : NULL;
    const size_t count = tc_checked_count(&thread->log, tc_get(&thread->log));
    int64_t bottom = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t top = tc_get(&thread->log);
        if (site && i == site->placed_frames + 1 && i < site->frame_count && bottom &&
            top > bottom) {
            site->frames[i - 1].bottom = bottom;
            site->frames[site->placed_frames++].top = top;
        }
        bottom = top;
    }
}

void tc_read_logged_values(tc_log *log, tc_logged_call *call, int64_t length) {
    const size_t count = length == TC_NO_ARRAY ? 0 : tc_checked_count(log, length);
    TC_RESERVE(call->values, call->values.count + count + 1);
    call->values.items[call->values.count++] = length == TC_NO_ARRAY ? length : (int64_t)count;
    for (size_t i = 0; i < count; i++)
        call->values.items[call->values.count++] = tc_get(log);
}

void tc_advance(tc_process_state *p, tc_thread_state *thread) {
    tc_log *log = &thread->log;
    while (log->at < log->end) {
        const int64_t kind = tc_get(log);
        if (kind == TC_RECORD_SITE) {
            read_site(p, thread);
        } else if (kind == TC_RECORD_STACK) {
            read_stack(thread);
        } else if (kind == TC_RECORD_MODULE) {
            read_module(p, thread);
        } else if (kind >= TC_FACT_ERROR && kind < TC_RECORD_KINDS) {
            /* An error handler can be called outside any recorded call. */
            if (!thread->calls.count) TC_PUSH(thread->calls, (tc_logged_call){0});
            tc_logged_call *call = &thread->calls.items[thread->depth ? thread->depth - 1 : 0];
            const int64_t count = tc_get(log);
            TC_PUSH(call->values, kind);
            tc_read_logged_values(log, call, TC_MAX(count, 0));
            call->fact_kinds |= 1U << kind;
            tc_values name;
            if (!thread->depth && tc_first_fact(call, TC_FACT_ERROR, 1, &name))
                p->result->last.error = tc_valid_utf8(p->arena, tc_text_of(p, name, 0));
        } else {
            thread->next_kind = kind;
            if (kind == TC_RECORD_ENTER) thread->next_site = tc_get(log);
            thread->ticks += (uint64_t)tc_get(log);
            if (kind >= 0 && !(log->is_cut && log->at == log->end)) return;
        }
    }
    thread->next_kind = -1;
}
