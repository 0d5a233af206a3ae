/* MPI_Init and MPI_Finalize, and their like for sessions. */
#include "recorder/rank/recorder.h"

#include <dlfcn.h>

bool tc_is_running, tc_has_world;
static _Atomic int openings; /* MPI_Init, and each session. */

static int64_t logged_level(int level) {
    return (level >= MPI_THREAD_FUNNELED) + (level >= MPI_THREAD_SERIALIZED) +
           (level >= MPI_THREAD_MULTIPLE);
}

/* Open MPI 5 has sessions, and the same library name as version 4, which the recorder may have been
 * built with. So this needs nothing from mpi.h. A session's handle is as wide as any other. */
static void find_world(const tc_invocation *in) {
    if (!(in->call->flags & TC_IS_SESSION)) {
        PMPI_Comm_group(MPI_COMM_WORLD, &tc_world_group);
        return;
    }
    int (*group_of_set)(MPI_Comm session, const char *name, MPI_Group *group);
    *(void **)&group_of_set = dlsym(RTLD_DEFAULT, "PMPI_Group_from_session_pset");
    group_of_set(*(MPI_Comm *)tc_pointer(in, '*'), "mpi://WORLD", &tc_world_group);
}

static void begin(tc_invocation *in) {
    find_world(in);
    PMPI_Group_rank(tc_world_group, &tc_process_file->rank);
    PMPI_Group_size(tc_world_group, &tc_process_file->size);
    tc_process_file->main_stream = in->stream->index;
    tc_log_predefined_objects(in->stream);
    tc_make_error_handlers();
    tc_watch_signals();
    tc_read_clocks(in->stream);
    tc_is_running = true;
}

static void adopt_predefined_comm(MPI_Comm comm, int rank, int size) {
    tc_object *object = tc_find_object(TC_COMM, (tc_word)comm);
    if (object) object->comm = (tc_comm_facts){.rank = rank, .size = size};
    tc_catch_errors_of_comm(comm, false);
}

static int note_last_callback(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    if (tc_this_thread) tc_this_thread->stream.tail->awaits_callbacks = false;
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last, and their
 * callbacks may compute and communicate. MPICH goes on with those of MPI_COMM_WORLD. */
static void add_last_callback(void) {
#ifdef MPICH
    MPI_Comm comm = MPI_COMM_WORLD;
#else
    MPI_Comm comm = MPI_COMM_SELF;
#endif
    int key;
    if (PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_last_callback, &key, NULL)) return;
    PMPI_Comm_set_attr(comm, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

int tc_do_init(tc_invocation *in) {
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS) return code;
    if (openings++ == 0) begin(in);
    if (in->call->flags & TC_IS_SESSION) return code;
    adopt_predefined_comm(MPI_COMM_WORLD, tc_process_file->rank, tc_process_file->size);
    adopt_predefined_comm(MPI_COMM_SELF, 0, 1);
    add_last_callback();
    tc_has_world = true;
    int provided = MPI_THREAD_SINGLE;
    PMPI_Query_thread(&provided);
    TC_PUT_FACT(in->stream, TC_FACT_LEVELS, tc_has(in, 'j') ? logged_level(tc_int(in, 'j')) : 0,
                logged_level(provided));
    return code;
}

int tc_do_finalize(tc_invocation *in) {
    const bool is_due = in->call->flags & TC_IS_SESSION ? tc_is_running : tc_has_world;
    const bool is_last = is_due && --openings == 0;
    if (is_last) {
        tc_free_spare_requests(in->thread);
        tc_free_error_handlers();
        /* Callbacks in MPI_Finalize may still make communicators. MPI owns the world's group. */
        if (in->call->flags & TC_IS_SESSION) PMPI_Group_free(&tc_world_group);
    }
    in->stream->tail->awaits_callbacks = tc_has_world;
    const int code = tc_forward(in->real, in->words);
    in->stream->tail->awaits_callbacks = false;
    if (!(in->call->flags & TC_IS_SESSION)) tc_has_world = false;
    if (is_last) tc_is_running = false;
    tc_read_clocks(in->stream);
    return code;
}
