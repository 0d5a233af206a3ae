/* Requests, from their start to their end.
 *
 * MPI gives one handle to all requests that are complete at once, such as small sends. To tell them
 * apart, the program gets a stand-in wherever the handle is in use already. A stand-in is a
 * finished generalized request, so that it is valid anywhere. MPI gets its own handle back in each
 * call. */
#include "recorder/rank/recorder.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_SPARES = 1 << 16, FEW = 16 };

static int query_stand_in(void *state, MPI_Status *status) {
    (void)state;
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_stand_in(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_stand_in(void *state, int is_complete) {
    (void)is_complete;
    return free_stand_in(state);
}

static tc_object *take_stand_in(tc_thread *thread) {
    tc_object *object = thread->spare_requests;
    if (object) {
        thread->spare_requests = object->request.next_spare;
        thread->spare_count--;
        object->id = tc_new_quick_id();
        atomic_store_explicit(&object->references, 1, memory_order_release);
        return object;
    }
    MPI_Request handle;
    if (PMPI_Grequest_start(query_stand_in, free_stand_in, cancel_stand_in, NULL, &handle))
        return NULL;
    PMPI_Grequest_complete(handle);
    return tc_add_object(TC_REQUEST, (tc_word)handle, false);
}

static void drop_stand_in(tc_object *object) {
    MPI_Request handle = TC_HANDLE(MPI_Request, object);
    object->request.is_stand_in = false;
    PMPI_Request_free(&handle);
}

void tc_free_spare_requests(tc_thread *thread) {
    for (tc_object *object; (object = thread->spare_requests); drop_stand_in(object))
        thread->spare_requests = object->request.next_spare;
    thread->spare_count = 0;
}

tc_object *tc_add_request(tc_invocation *in) {
    MPI_Request *handle = tc_pointer(in, 'q');
    if (!handle || *handle == MPI_REQUEST_NULL) return NULL;
    const bool is_persistent = in->call->flags & TC_IS_PERSISTENT;
    const bool may_be_shared = !is_persistent && in->call->kind != TC_REQUEST;
    tc_object *object = tc_add_object(TC_REQUEST, (tc_word)*handle, may_be_shared);
    const bool is_stand_in = !object && may_be_shared;
    if (is_stand_in) object = take_stand_in(in->thread);
    if (!object) {
        tc_stream_fail(in->stream, ENOMEM);
        return NULL;
    }
    tc_request_facts *request = &object->request;
    request->real = *handle;
    request->is_stand_in = is_stand_in;
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    request->receives = request->lacks_status = request->was_cancelled = false;
    request->needs_digest = request->is_watchable = false;
    request->watch.id = 0;
    request->kept_type = NULL;
    *handle = TC_HANDLE(MPI_Request, object);
    TC_PUT_FACT(in->stream, TC_FACT_REQUEST, object->id);
    return object;
}

void tc_activate_request(tc_thread *thread, tc_object *object) {
    tc_request_facts *request = &object->request;
    request->is_active = true;
    request->was_cancelled = false;
    if (request->is_watchable) tc_begin_watch(thread, &request->watch, object->id);
    if (request->needs_digest && !request->receives)
        tc_log_digest(thread, TC_FACT_SENT, object->id, &request->digested, -1);
}

static void retire(tc_thread *thread, tc_object *object) {
    tc_request_facts *request = &object->request;
    if (request->kept_type) {
        MPI_Datatype type = TC_HANDLE(MPI_Datatype, request->kept_type);
        request->kept_type->references = 0;
        PMPI_Type_free(&type);
    }
    const bool is_stand_in = request->is_stand_in;
    atomic_store_explicit(&object->references, 0, memory_order_release);
    if (!is_stand_in) return;
    if (thread->spare_count == MOST_SPARES) {
        drop_stand_in(object);
        return;
    }
    request->next_spare = thread->spare_requests;
    thread->spare_requests = object;
    thread->spare_count++;
}

void tc_log_receipt(tc_thread *thread, int64_t request, int flags, const MPI_Status *status,
                    const tc_buffer *received) {
    int count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count);
    MPI_Count bytes = count;
    if (count == MPI_UNDEFINED) PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    if (received && !flags && status->MPI_SOURCE >= 0)
        tc_log_digest(thread, TC_FACT_RECEIVED, request, received, bytes);
    TC_PUT_FACT(&thread->stream, TC_FACT_DONE, request, flags, tc_logged_rank(status->MPI_SOURCE),
                status->MPI_TAG, bytes);
}

static void log_completion(tc_thread *thread, tc_object *object, int code,
                           const MPI_Status *status) {
    if (!tc_is_usable(object) || !object->request.is_active) return;
    tc_request_facts *request = &object->request;
    request->is_active = false;
    int flags = tc_flags_of_error(code), is_cancelled = 0;
    if (request->was_cancelled && status) PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled) flags |= TC_DONE_CANCELLED;
    if (request->receives && (request->lacks_status || !status)) flags |= TC_DONE_NO_STATUS;
    if (request->watch.id) tc_end_watch(thread, &request->watch);
    if (request->receives && status && !(flags & ~TC_DONE_TRUNCATED))
        tc_log_receipt(thread, object->id, flags, status,
                       request->needs_digest ? &request->digested : NULL);
    else
        TC_PUT_FACT(&thread->stream, TC_FACT_DONE, object->id, flags);
}

/* The requests that a call was given. */
typedef struct {
    MPI_Request *handles, by_value;
    int count;
    tc_object **objects, *few[FEW];
} request_list;

static void list_requests(tc_invocation *in, request_list *list) {
    const bool is_array = tc_has(in, 'A');
    list->handles = tc_pointer(in, is_array ? 'A' : 'Q');
    const bool is_by_value = !is_array && in->call->flags & TC_KEEPS_REQUEST;
    list->by_value = (MPI_Request)in->words[0];
    if (is_by_value) list->handles = &list->by_value;
    list->count = !list->handles ? 0 : is_array ? tc_int(in, 'k') : 1;
    list->objects = list->count > FEW ? malloc((size_t)list->count * sizeof(void *)) : list->few;
    if (!list->objects) {
        tc_stream_fail(in->stream, ENOMEM);
        list->count = 0;
    }
    for (int i = 0; i < list->count; i++) {
        tc_object *object = is_array ? tc_find_object(TC_REQUEST, (tc_word)list->handles[i])
                                     : in->objects[in->places['Q']];
        list->objects[i] = object;
        if (object && object->request.is_stand_in) list->handles[i] = object->request.real;
    }
    if (is_by_value) in->words[0] = (tc_word)list->by_value;
}

/* Forgets the requests that MPI has freed, and gives the program its stand-ins back. */
static void settle_requests(tc_thread *thread, request_list *list) {
    for (int i = 0; i < list->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): list_requests set them all. */
        tc_object *object = list->objects[i];
        if (!tc_is_usable(object)) continue;
        if (list->handles[i] == MPI_REQUEST_NULL)
            retire(thread, object);
        else if (object->request.is_stand_in)
            list->handles[i] = TC_HANDLE(MPI_Request, object);
    }
    if (list->objects != list->few) free(list->objects);
}

static void log_completions(tc_invocation *in, const request_list *list, const MPI_Status *statuses,
                            int code) {
    int class = code;
    if (code != MPI_SUCCESS) PMPI_Error_class(code, &class);
    const bool is_in_status = class == MPI_ERR_IN_STATUS && statuses;
    const bool has_results = code == MPI_SUCCESS || is_in_status || class == MPI_ERR_TRUNCATE;
    if (!has_results) {
        for (int i = 0; i < list->count; i++)
            if (list->handles[i] == MPI_REQUEST_NULL)
                log_completion(in->thread, list->objects[i], MPI_ERR_OTHER, NULL);
        return;
    }
    const int *flag = tc_pointer(in, 'l'), *some = tc_pointer(in, 'X');
    const int *indices = tc_pointer(in, some ? 'I' : 'x');
    const int count = flag && !*flag ? 0 : some ? *some : indices ? 1 : list->count;
    for (int i = 0; i < count; i++) {
        const int index = indices ? indices[i] : i;
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): MPI wrote the statuses. */
        const int own_code = is_in_status ? statuses[i].MPI_ERROR : code;
        if (index >= 0 && index < list->count && own_code != MPI_ERR_PENDING)
            log_completion(in->thread, list->objects[index], own_code,
                           statuses ? &statuses[i] : NULL);
    }
}

int tc_do_complete(tc_invocation *in) {
    request_list list;
    list_requests(in, &list);
    const char role = tc_has(in, 'S') ? 'S' : 's';
    MPI_Status few[FEW], *many = NULL;
    if (tc_pointer(in, role) == MPI_STATUS_IGNORE) {
        if (role == 'S' && list.count > FEW) many = malloc((size_t)list.count * sizeof *many);
        if (many || role == 's' || tc_int(in, 'k') <= FEW)
            in->words[in->places[(int)role]] = (tc_word)(many ? many : few);
    }
    const MPI_Status *statuses = tc_pointer(in, role);
    const uint64_t place = tc_place(in->stream);

    const int code = tc_forward(in->real, in->words);

    log_completions(in, &list, statuses == MPI_STATUS_IGNORE ? NULL : statuses, code);
    in->is_idle = in->call->flags & TC_IS_POLL && tc_place(in->stream) == place;
    /* Ending a request that MPI_Request_get_status has shown complete is no failed poll. */
    for (int i = 0; i < list.count && in->is_idle; i++)
        in->is_idle = list.handles[i] != MPI_REQUEST_NULL || !tc_is_usable(list.objects[i]);
    settle_requests(in->thread, &list);
    free(many);
    return code;
}

int tc_do_start(tc_invocation *in) {
    request_list list;
    list_requests(in, &list);
    const int code = tc_forward(in->real, in->words);
    for (int i = 0; code == MPI_SUCCESS && i < list.count; i++) {
        tc_object *object = list.objects[i];
        if (!tc_is_usable(object) || !object->request.is_persistent) continue;
        /* Open MPI replaces a request that it is still using, as after a buffered send. */
        tc_object *moved = list.handles[i] == TC_HANDLE(MPI_Request, object)
                               ? NULL
                               : tc_add_object(TC_REQUEST, (tc_word)list.handles[i], false);
        if (moved) {
            moved->id = object->id;
            moved->request = object->request;
            object->references = 0;
        }
        tc_activate_request(in->thread, moved ? moved : object);
    }
    settle_requests(in->thread, &list);
    return code;
}

int tc_do_free_or_cancel(tc_invocation *in) {
    request_list list;
    list_requests(in, &list);
    if (in->call->action == TC_DOES_CANCEL && list.count > 0 && tc_is_usable(list.objects[0]))
        list.objects[0]->request.was_cancelled = true;
    const int code = tc_forward(in->real, in->words);
    settle_requests(in->thread, &list);
    return code;
}
