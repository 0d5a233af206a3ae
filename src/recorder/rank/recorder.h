/* The recorder in a rank. It logs a call's arguments before the call, and what came of it
 * afterwards. It never communicates, and leaves all judging to the converter. */
#ifndef TC_RECORDER_RANK_RECORDER_H
#define TC_RECORDER_RANK_RECORDER_H
#include "recorder/rank/objects.h"
#include "recorder/rank/stacks.h"

#include <setjmp.h>

typedef struct tc_thread {
    tc_stream stream;
    uint32_t depth;
    const void *frames[TC_MOST_NESTED]; /* Of the calls in progress. */

    uint64_t run_of_polls;
    sigjmp_buf *volatile on_fault; /* Set while it reads the program's buffers. */
    tc_object *spare_requests;
    uint32_t spare_count;
    struct tc_thread *next_idle;
    uintptr_t readable_pages[1 << 10];
    tc_sites sites;
} tc_thread;

/* NULL until the thread's first call. */
extern _Thread_local tc_thread *tc_this_thread __attribute__((tls_model("initial-exec")));

/* Whether MPI has started and not ended, and whether it has MPI_COMM_WORLD and MPI_COMM_SELF. */
extern bool tc_is_running, tc_has_world;

/* For each call and role, the argument's place, or TC_MOST_ARGUMENTS. */
extern uint8_t tc_places[TC_CALL_COUNT][TC_ROLES];

/* A call in progress. */
typedef struct {
    tc_thread *thread;
    tc_stream *stream;
    const tc_call *call;
    const uint8_t *places;
    tc_mpi_function *real;
    tc_word *words;
    tc_object *objects[TC_MOST_ARGUMENTS + 1]; /* By place, for the handles among the arguments. */
    bool is_idle;                              /* A poll that found nothing. */
} tc_invocation;

static inline bool tc_has(const tc_invocation *in, char role) {
    return in->places[(int)role] != TC_MOST_ARGUMENTS;
}

static inline void *tc_pointer(const tc_invocation *in, char role) {
    return tc_has(in, role) ? (void *)in->words[in->places[(int)role]] : NULL;
}

static inline int tc_int(const tc_invocation *in, char role) {
    return (int)(uintptr_t)tc_pointer(in, role);
}

static inline int64_t tc_count(const tc_invocation *in, char role) {
    return in->call->flags & TC_IS_LARGE ? (intptr_t)tc_pointer(in, role) : tc_int(in, role);
}

/* NULL unless the call has this handle, and it is valid. */
static inline tc_object *tc_object_of(const tc_invocation *in, char role) {
    tc_object *object = in->objects[in->places[(int)role]];
    return tc_is_usable(object) ? object : NULL;
}

static inline int64_t tc_logged_rank(int rank) {
    if (rank >= 0) return rank;
    if (rank == MPI_ANY_SOURCE) return TC_ANY;
    if (rank == MPI_PROC_NULL) return TC_PROC_NULL;
    return rank == MPI_ROOT ? TC_ROOT : (int64_t)rank - TC_SPECIAL_RANKS;
}

/* arguments.c. Both fill in->objects. */
void tc_log_arguments(tc_invocation *in);
bool tc_arguments_are_sound(tc_invocation *in);

/* Each of these makes the call, logs its outcome, and gives MPI's return code. */
typedef int tc_performer(tc_invocation *in);
tc_performer tc_do_init, tc_do_finalize;                           /* lifetime.c */
tc_performer tc_do_set_handler, tc_do_get_handler;                 /* errors.c */
tc_performer tc_do_make, tc_do_free, tc_do_commit, tc_do_describe; /* handles.c */
tc_performer tc_do_operation, tc_do_probe;                         /* operations.c */
tc_performer tc_do_transfer, tc_do_synchronize;                    /* operations.c */
tc_performer tc_do_start, tc_do_complete, tc_do_free_or_cancel;    /* requests.c */

/* handles.c. Ranks are those of `world`, which the recorder keeps until MPI ends. */
extern MPI_Group tc_world_group;
void tc_log_group(tc_stream *stream, int rank, MPI_Group group);

/* requests.c. Enters the call's new request, and gives NULL if memory has run out. */
tc_object *tc_add_request(tc_invocation *in);
void tc_activate_request(tc_thread *thread, tc_object *request);
void tc_free_spare_requests(tc_thread *thread);
/* `received` is NULL unless the contents are wanted. */
void tc_log_receipt(tc_thread *thread, int64_t request, int flags, const MPI_Status *status,
                    const tc_buffer *received);

/* errors.c. */
void tc_make_error_handlers(void);
void tc_free_error_handlers(void);
void tc_catch_errors_of_comm(MPI_Comm comm, bool was_given_handler);
void tc_catch_errors_of_window(MPI_Win window);
void tc_log_error(tc_stream *stream, int code);
/* The TC_DONE_ bits for an operation that ended with this code. */
int tc_flags_of_error(int code);

/* contents.c. The digest covers `bytes`, or the whole buffer if that is negative. */
void tc_log_digest(tc_thread *thread, tc_record_kind kind, int64_t request, const tc_buffer *buffer,
                   int64_t bytes);
void tc_begin_watch(tc_thread *thread, tc_watch *watch, int64_t id);
void tc_end_watch(tc_thread *thread, tc_watch *watch);

/* endings.c. */
bool tc_watch_exit(void);
void tc_watch_signals(void);

#endif
