/* The way of every call through the recorder, and the threads that make them. */
#include "recorder/rank/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local tc_thread *tc_this_thread;
uint8_t tc_places[TC_CALL_COUNT][TC_ROLES];

static pthread_key_t thread_key;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static tc_thread *idle_threads;

/* A later thread goes on in this one's stream, so that short-lived threads take bounded room. */
static void retire_thread(void *state) {
    tc_thread *thread = state;
    if (!tc_process_file || thread->stream.index == tc_process_file->main_stream) return;
    tc_this_thread = NULL;
    pthread_mutex_lock(&idle_lock);
    thread->next_idle = idle_threads;
    idle_threads = thread;
    pthread_mutex_unlock(&idle_lock);
}

__attribute__((cold, noinline)) static tc_thread *adopt_thread(void) {
    const int error = errno;
    pthread_mutex_lock(&idle_lock);
    tc_thread *thread = idle_threads;
    if (thread) idle_threads = thread->next_idle;
    pthread_mutex_unlock(&idle_lock);
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->run_of_polls = 1;
        if (!tc_stream_open(&thread->stream)) {
            /* It must still keep track of handles, for the other threads' sake. */
            tc_raw_tail unused = {0};
            thread->stream.tail = &unused;
            tc_stream_fail(&thread->stream, errno);
            tc_process_file->lost_threads = 1;
        }
    }
    if (thread)
        pthread_setspecific(thread_key, thread);
    else
        tc_process_file->lost_threads = 1;
    errno = error;
    return tc_this_thread = thread;
}

static int only_forward(tc_invocation *in) {
    return tc_forward(in->real, in->words);
}

static tc_performer *const performers[] = {
    [TC_DOES_INIT] = tc_do_init,
    [TC_DOES_FINALIZE] = tc_do_finalize,
    [TC_DOES_ABORT] = only_forward,
    [TC_DOES_QUERY] = only_forward,
    [TC_DOES_NOTHING] = only_forward,
    [TC_DOES_UNKNOWN] = tc_do_make,
    [TC_DOES_SET_HANDLER] = tc_do_set_handler,
    [TC_DOES_GET_HANDLER] = tc_do_get_handler,
    [TC_DOES_DESCRIBE] = tc_do_describe,
    [TC_DOES_MESSAGE] = tc_do_operation,
    [TC_DOES_PROBE] = tc_do_probe,
    [TC_DOES_MATCHED_RECEIVE] = tc_do_operation,
    [TC_DOES_START] = tc_do_start,
    [TC_DOES_COMPLETE] = tc_do_complete,
    [TC_DOES_FREE_REQUEST] = tc_do_free_or_cancel,
    [TC_DOES_CANCEL] = tc_do_free_or_cancel,
    [TC_DOES_COLLECTIVE] = tc_do_operation,
    [TC_DOES_MAKE] = tc_do_make,
    [TC_DOES_FREE] = tc_do_free,
    [TC_DOES_COMMIT] = tc_do_commit,
    [TC_DOES_TRANSFER] = tc_do_transfer,
    [TC_DOES_SYNCHRONIZE] = tc_do_synchronize,
    [TC_DOES_ATTACH] = only_forward,
    [TC_DOES_FILE_ACCESS] = tc_do_operation,
};

/* A callback that ends in MPI_Comm_free jumps to it, so that MPI seems to be the caller. */
static bool is_mpis_own(tc_call_id id, const tc_word *words, const void *caller) {
    if (!tc_is_inside_mpi(caller)) return false;
    const void *comm = id == TC_CALL_Comm_free ? (const void *)words[0] : NULL;
    return !comm || !tc_is_usable(tc_find_object(TC_COMM, tc_handle_in(TC_COMM, comm, 0)));
}

static TC_INLINE void log_leave(tc_thread *thread, uint64_t time) {
    tc_stream *stream = &thread->stream;
    tc_put_time(stream, tc_encode(tc_room(stream), TC_RECORD_LEAVE), time);
    tc_commit(stream);
    stream->tail->depth = --thread->depth;
}

/* An error handler may leave a call by longjmp or an exception. */
static void leave_abandoned_calls(tc_thread *thread, const void *frame) {
    while (thread->depth && (uintptr_t)thread->frames[thread->depth - 1] <= (uintptr_t)frame) {
        tc_put_named_fact(&thread->stream, TC_FACT_ERROR, NULL, 0, "MPI_ERR_UNKNOWN");
        log_leave(thread, thread->stream.time);
    }
}

static void log_failed_polls(tc_stream *stream) {
    const uint64_t count = stream->tail->failed_polls;
    stream->tail->failed_polls = 0;
    tc_put_time(stream, tc_encode(tc_room(stream), TC_RECORD_POLLS), stream->tail->last_poll);
    tc_put(stream, (int64_t)count);
}

static int record(tc_invocation *in, tc_call_id id, const void *caller) {
    tc_thread *thread = in->thread;
    tc_stream *stream = in->stream;
    tc_site *site = tc_site_of(&thread->sites, stream, id, caller, in->words);
    if (!site) {
        tc_stream_fail(stream, ENOMEM);
        return only_forward(in);
    }
    /* A poll is logged like any call, and taken back if it turns out to be one more of a run. */
    const uint64_t place = tc_place(stream), time = stream->time;
    const uint64_t failed_polls = stream->tail->failed_polls, run = thread->run_of_polls;
    const bool is_repeated = site->run_of_polls == run;
    site->run_of_polls = run;
    if (failed_polls) log_failed_polls(stream);
    uint8_t *after_site = tc_encode(tc_encode(tc_room(stream), TC_RECORD_ENTER), site->id);
    const uint64_t entered = tc_ticks();
    tc_put_time(stream, after_site, entered);
    tc_log_arguments(in);
    tc_commit(stream);
    thread->frames[thread->depth] = in->words;
    stream->tail->depth = ++thread->depth;
    const uint64_t after_arguments = tc_place(stream);

    const int code = performers[in->call->action](in);

    if (code != MPI_SUCCESS) tc_log_error(stream, code);
    if (in->is_idle && is_repeated && tc_place(stream) == after_arguments) {
        tc_rewind(stream, place);
        stream->time = time;
        stream->tail->last_poll = entered;
        stream->tail->failed_polls = failed_polls + 1;
        stream->tail->depth = --thread->depth;
        return code;
    }
    if (!in->is_idle) thread->run_of_polls++;
    log_leave(thread, tc_ticks());
    return code;
}

static int intercept(tc_call_id id, tc_mpi_function *real, tc_word *words, void *caller) {
    if (!tc_process_file || is_mpis_own(id, words, caller)) return tc_forward(real, words);
    tc_invocation in;
    in.call = &tc_calls[id];
    in.places = tc_places[id];
    in.real = real;
    in.words = words;
    in.objects[TC_MOST_ARGUMENTS] = NULL;
    in.is_idle = false;
    if (in.call->action == TC_DOES_QUERY && tc_is_running && tc_arguments_are_sound(&in))
        return tc_forward(real, words);
    in.thread = tc_this_thread ? tc_this_thread : adopt_thread();
    if (!in.thread) return tc_forward(real, words);
    in.stream = &in.thread->stream;
    leave_abandoned_calls(in.thread, words);
    if (in.thread->depth < TC_MOST_NESTED) return record(&in, id, caller);
    tc_process_file->lost_threads = 1;
    return tc_forward(real, words);
}

tc_interceptor *tc_recorder_start(const char *name) {
    if (!tc_open_process_file(name) || !tc_watch_exit()) return NULL;
    if ((errno = pthread_key_create(&thread_key, retire_thread))) return NULL;
    memset(tc_places, TC_MOST_ARGUMENTS, sizeof tc_places);
    for (size_t id = 0; id < TC_CALL_COUNT; id++)
        for (size_t place = strlen(tc_calls[id].roles); place-- > 0;)
            tc_places[id][(int)tc_calls[id].roles[place]] = (uint8_t)place;
    tc_add_predefined_objects();
    return intercept;
}
