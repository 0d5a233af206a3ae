/* What all operations share: their buffers, and the life of their requests. */
#include "recorder/convert/process.h"

tc_entity *tc_new_operation(tc_process_state *p, const tc_logged_call *call, tc_work work) {
    tc_values fact;
    tc_entity *operation = tc_first_fact(call, TC_FACT_REQUEST, 1, &fact)
                               ? tc_add_entity(p, TC_REQUEST, fact.items[0])
                               : tc_blocking_entity(p);
    operation->work = work;
    operation->is_persistent = call->call->flags & TC_IS_PERSISTENT;
    operation->is_synchronous = call->call->flags & TC_IS_SYNCHRONOUS;
    if (operation->is_persistent) operation->made_at = call->context;
    operation->made_time = call->entered;
    return operation;
}

void tc_use_buffer(tc_entity *operation, int64_t address, int64_t count, tc_datatype *type,
                   bool is_written) {
    if (address == TC_IN_PLACE || count <= 0 || !type || type->size <= 0) return;
    TC_PUSH(operation->buffers, tc_buffer_at(address, count, type, is_written));
    TC_LAST(operation->buffers).owner = operation;
}

/* Parts of one receive buffer are one operation's, and a repeated get writes the same bytes. */
static bool is_harmless(const tc_buffer_use *a, const tc_buffer_use *b) {
    const tc_entity *x = a->owner, *y = b->owner;
    if (!a->is_written || !b->is_written) return false;
    return x == y ||
           (x->window && x->window == y->window && x->buffers.count == 1 && y->buffers.count == 1 &&
            x->send.peer == y->send.peer && x->displacement == y->displacement &&
            a->address == b->address && a->type == b->type);
}

static void open_buffers(tc_process_state *p, const tc_logged_call *call, tc_entity *operation) {
    const size_t count = operation->buffers.count;
    const bool stays = operation->kind || count > 1;
    /* An overlap would only follow from a buffer that runs past its variable. */
    operation->has_overlap = tc_write_unfit_buffer(p, call, operation);
    operation->has_open_buffers = stays;
    for (tc_buffer_use *buffer = operation->buffers.items;
         count && buffer < operation->buffers.items + count; buffer++) {
        const tc_buffer_use *other =
            operation->has_overlap ? NULL : tc_find_conflict(&p->buffers, buffer);
        if (other && !is_harmless(other, buffer)) {
            tc_entity *owner = other->owner;
            operation->has_overlap = owner->has_overlap = true;
            tc_with_origin(p, owner->posted_at, owner->posted_time);
            tc_write_text_event(p, TC_EVENT_BUFFER_OVERLAP,
                                !other->is_written   ? "this writes"
                                : buffer->is_written ? "both write"
                                                     : "the other writes");
        }
        if (stays) tc_open_buffer(&p->buffers, buffer);
    }
}

void tc_close_buffers(tc_process_state *p, tc_entity *operation) {
    for (size_t i = 0; operation->has_open_buffers && i < operation->buffers.count; i++)
        tc_close_buffer(&p->buffers, &operation->buffers.items[i]);
    operation->has_open_buffers = false;
}

void tc_post(tc_process_state *p, const tc_logged_call *call, tc_entity *operation) {
    /* A call that was to give a request, and never returned, began nothing. */
    if (call->call->flags & TC_IS_PERSISTENT || (tc_takes(call, 'q') && !operation->kind)) return;
    operation->is_active = true;
    operation->posted_at = call->context;
    operation->posted_time = call->entered;
    if (operation->work == TC_MESSAGE_WORK) tc_post_message(p, call, operation);
    if (operation->work == TC_COLLECTIVE_WORK) tc_post_collective(p, call, operation);
    open_buffers(p, call, operation);
    if (!operation->kind) tc_close_buffers(p, operation);
}

static tc_values requests_of(const tc_logged_call *call) {
    if (tc_takes(call, 'A')) return tc_array(call, 'A');
    return (tc_values){&call->arguments[call->site->places['Q']], 1};
}

static tc_entity *find_request(tc_process_state *p, int64_t id) {
    tc_entity *entity = tc_find_entity(p, id);
    return entity && entity->kind == TC_REQUEST ? entity : NULL;
}

void tc_convert_start(tc_process_state *p, tc_logged_call *call) {
    const tc_values ids = requests_of(call);
    for (size_t i = 0; call->has_returned && i < ids.count; i++) {
        tc_entity *request = find_request(p, ids.items[i]);
        if (request && request->is_persistent && !request->is_active) tc_post(p, call, request);
    }
}

void tc_write_modifications(tc_process_state *p, const tc_logged_call *call) {
    tc_values fact;
    for (size_t at = 0; tc_next_fact(call, TC_FACT_MODIFIED, 1, &at, &fact);) {
        const tc_entity *operation = find_request(p, fact.items[0]);
        if (!operation || !operation->is_active || operation->has_overlap) continue;
        tc_with_origin(p, operation->posted_at, operation->posted_time);
        tc_write_event(p, TC_EVENT_BUFFER_MODIFIED, 1);
    }
}

static void write_awaited(tc_process_state *p, tc_values ids) {
    for (size_t i = 0; i < ids.count; i++) {
        const tc_entity *request = find_request(p, ids.items[i]);
        if (request ? !request->is_active : ids.items[i] != TC_UNKNOWN_HANDLE) continue;
        const uint64_t send = request ? request->send.request : 0,
                       receive = request ? request->receive.request : 0;
        if (send || !receive) tc_write_event(p, TC_EVENT_AWAITED_REQUEST, send);
        if (receive) tc_write_event(p, TC_EVENT_AWAITED_REQUEST, receive);
    }
}

void tc_convert_completion(tc_process_state *p, tc_logged_call *call) {
    if (!call->has_returned) {
        if (!(call->call->flags & TC_IS_POLL)) write_awaited(p, requests_of(call));
        return;
    }
    tc_write_modifications(p, call);
    tc_values done;
    for (size_t at = 0; tc_next_fact(call, TC_FACT_DONE, 2, &at, &done);) {
        tc_entity *request = find_request(p, done.items[0]);
        if (!request) continue;
        if (request->is_active && request->work == TC_MESSAGE_WORK)
            tc_end_message(p, call, request, done);
        if (request->is_active && request->work == TC_COLLECTIVE_WORK)
            tc_end_collective(p, request);
        if (request->window) tc_end_transfer(p, request);
        request->is_active = false;
        if (request->is_persistent)
            tc_close_buffers(p, request);
        else
            tc_remove_entity(p, request);
    }
}

void tc_convert_free_request(tc_process_state *p, tc_logged_call *call) {
    tc_entity *request = tc_handle(call, 'Q');
    if (!request || !call->has_returned) return;
    if (request->is_active && request->work == TC_MESSAGE_WORK) {
        const uint64_t send = request->send.request, receive = request->receive.request;
        if (send) tc_write_event(p, TC_EVENT_FREED_REQUEST, send);
        if (send && !request->is_synchronous) TC_WRITE(p, MpiIsendComplete, send);
        if (receive) tc_write_event(p, TC_EVENT_FREED_REQUEST, receive);
        if (receive) tc_write_open_receive(p, request);
    }
    if (request->is_active && request->work == TC_COLLECTIVE_WORK)
        tc_write_open_collective(p, request);
    if (request->window)
        request->name = NULL; /* The window's next synchronization completes and removes it. */
    else
        tc_remove_entity(p, request);
}

void tc_write_open_operations(tc_process_state *p) {
    for (size_t i = 0; i < p->entities.count; i++) {
        const tc_entity *operation = p->entities.items[i];
        if (!operation->is_active) continue;
        if (operation->work == TC_COLLECTIVE_WORK) {
            tc_write_open_collective(p, operation);
        } else if (operation->receive.request) {
            tc_write_open_receive(p, operation);
        } else if (operation->work == TC_OTHER_WORK && operation->name) {
            tc_with_origin(p, operation->posted_at, operation->posted_time);
            tc_write_text_event(p, TC_EVENT_OPEN_REQUEST, operation->name);
        }
    }
}
