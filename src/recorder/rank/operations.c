/* Calls that move data: messages, probes, collectives, file access and one-sided transfers. */
#include "recorder/rank/recorder.h"

#include <errno.h>

static tc_buffer send_buffer(const tc_invocation *in) {
    const tc_object *type = tc_object_of(in, 't');
    return (tc_buffer){tc_pointer(in, 'b'), tc_count(in, 'n'), type, type ? type->id : 0};
}

static tc_buffer receive_buffer(const tc_invocation *in) {
    if (in->call->flags & TC_REPLACES) return send_buffer(in);
    const tc_object *type = tc_object_of(in, 'T');
    return (tc_buffer){tc_pointer(in, 'B'), tc_count(in, 'N'), type, type ? type->id : 0};
}

/* The status tells what a receive got, so it is wanted even if the program ignores it. */
static MPI_Status *provide_status(tc_invocation *in, MPI_Status *spare) {
    if (tc_has(in, 's') && tc_pointer(in, 's') == MPI_STATUS_IGNORE)
        in->words[in->places['s']] = (tc_word)spare;
    return tc_pointer(in, 's');
}

/* The program may free a datatype while a request still uses it. */
static void keep_type(tc_request_facts *request) {
    const tc_object *type = request->digested.type;
    MPI_Datatype copy;
    if (!type || type->predefined_name ||
        PMPI_Type_contiguous(1, TC_HANDLE(MPI_Datatype, type), &copy) != MPI_SUCCESS)
        return;
    PMPI_Type_commit(&copy);
    tc_object *kept = tc_add_object(TC_DATATYPE, (tc_word)copy, false);
    if (!kept) return;
    kept->type = type->type;
    request->digested.type = request->kept_type = kept;
    request->digested.type_id = kept->id;
}

/* Whether the send buffer is `count` elements that MPI only reads. */
static bool is_watchable(const tc_invocation *in) {
    const tc_call *call = in->call;
    if (!tc_has(in, 'n') || call->flags & (TC_REPLACES | TC_IS_PARTITIONED)) return false;
    if (call->action == TC_DOES_MESSAGE) return tc_int(in, 'p') != MPI_PROC_NULL;
    if (call->action != TC_DOES_COLLECTIVE) return true;
    const tc_object *comm = tc_object_of(in, 'c');
    if (!comm || (call->flags & TC_IS_AMONG_NEIGHBOURS && !comm->comm.destinations)) return false;
    return tc_collective_sides(call->variant, comm->comm.remote_size, comm->comm.rank,
                               tc_logged_rank(tc_int(in, 'r'))) &
           TC_SEND_SIDE;
}

static void add_request(tc_invocation *in, bool receives, bool is_unordered) {
    tc_object *object = tc_add_request(in);
    if (!object) return;
    tc_request_facts *request = &object->request;
    request->receives = receives;
#ifdef MPICH
    request->lacks_status = receives && tc_has(in, 'p');
#endif
    request->is_watchable = is_watchable(in);
    if (request->is_watchable) request->watch.buffer = send_buffer(in);
    request->needs_digest = is_unordered && (receives || request->is_persistent);
    if (request->needs_digest) {
        request->digested = receives ? receive_buffer(in) : send_buffer(in);
        keep_type(request);
    }
    if (!request->is_persistent) tc_activate_request(in->thread, object);
}

int tc_do_operation(tc_invocation *in) {
    const tc_call *call = in->call;
    tc_object *message = tc_object_of(in, 'M');
    const tc_object *comm = call->action == TC_DOES_MESSAGE ? tc_object_of(in, 'c') : message;
    const bool is_unordered = comm && comm->comm.is_unordered && !(call->flags & TC_IS_PARTITIONED);
    const bool receives = tc_has(in, 'P') || tc_has(in, 'M');
    if (is_unordered && tc_has(in, 'p') && !(call->flags & TC_IS_PERSISTENT)) {
        const tc_buffer sent = send_buffer(in);
        tc_log_digest(in->thread, TC_FACT_SENT, 0, &sent, -1);
        tc_commit(in->stream);
    }
    MPI_Status spare;
    const MPI_Status *status = provide_status(in, &spare);

    const int code = tc_forward(in->real, in->words);

    const int flags = tc_flags_of_error(code);
    if (flags & TC_DONE_FAILED) return code;
    if (message && !message->predefined_name) message->references = 0;
    if (status) {
        const tc_buffer received = is_unordered ? receive_buffer(in) : (tc_buffer){0};
        tc_log_receipt(in->thread, 0, flags, status, is_unordered ? &received : NULL);
    } else if (code == MPI_SUCCESS && tc_pointer(in, 'q')) {
        add_request(in, receives, is_unordered);
    }
    return code;
}

int tc_do_probe(tc_invocation *in) {
    MPI_Status spare;
    const MPI_Status *status = provide_status(in, &spare);
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS) return code;
    const int *found = tc_pointer(in, 'l');
    in->is_idle = found && !*found;
    if (in->is_idle || !status) return code;
    tc_log_receipt(in->thread, 0, 0, status, NULL);
    const MPI_Message *handle = tc_pointer(in, 'm');
    if (!handle || *handle == MPI_MESSAGE_NO_PROC) return code;
    tc_object *message = tc_add_object(TC_MESSAGE, (tc_word)*handle, false);
    const tc_object *comm = tc_object_of(in, 'c');
    if (!message) {
        tc_stream_fail(in->stream, ENOMEM);
        return code;
    }
    message->comm.is_unordered = comm && comm->comm.is_unordered;
    TC_PUT_FACT(in->stream, TC_FACT_MADE, TC_MESSAGE, message->id);
    return code;
}

static tc_window_watches *lock_watches(const tc_invocation *in) {
    const tc_object *window = tc_object_of(in, 'y');
    if (!window || !window->window) return NULL;
    while (atomic_flag_test_and_set(&window->window->is_busy))
        continue;
    return window->window;
}

int tc_do_transfer(tc_invocation *in) {
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS) return code;
    if (tc_has(in, 'q')) {
        tc_add_request(in);
        return code;
    }
    const int64_t id = tc_new_id();
    TC_PUT_FACT(in->stream, TC_FACT_REQUEST, id);
    /* With threads, another may have completed the transfer by now. */
    const bool is_watched = (in->call->variant == TC_PUT || in->call->variant == TC_ACCUMULATE) &&
                            tc_int(in, 'p') != MPI_PROC_NULL && tc_process_file->streams <= 2;
    tc_window_watches *open = is_watched ? lock_watches(in) : NULL;
    if (!open) return code;
    if (open->count < TC_WATCHES_PER_WINDOW) {
        tc_watch *watch = &open->watches[open->count++];
        watch->buffer = send_buffer(in);
        tc_begin_watch(in->thread, watch, id);
    }
    atomic_flag_clear(&open->is_busy);
    return code;
}

/* Buffers are compared before the call, since others may write to them once it has begun. */
int tc_do_synchronize(tc_invocation *in) {
    tc_window_watches *open = lock_watches(in);
    if (open) {
        while (open->count)
            tc_end_watch(in->thread, &open->watches[--open->count]);
        atomic_flag_clear(&open->is_busy);
    }
    const tc_object *group = tc_is_running ? tc_object_of(in, 'u') : NULL;
    if (group) tc_log_group(in->stream, 0, TC_HANDLE(MPI_Group, group));
    tc_commit(in->stream);
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS || !(in->call->flags & TC_IS_POLL)) return code;
    const int *is_done = tc_pointer(in, 'l');
    in->is_idle = !is_done || !*is_done;
    if (!in->is_idle) TC_PUT_FACT(in->stream, TC_FACT_DONE, 0, 0);
    return code;
}
