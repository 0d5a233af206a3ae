/* MPI's errors. MPI_ERRORS_ARE_FATAL ends a process without telling anyone why, so a handler of the
 * recorder stands in for it, logs the error, and hands over. The program never sees that handler.
 */
#include "base/numbers.h"
#include "recorder/rank/recorder.h"

#include <dlfcn.h>
#include <stdarg.h>

static MPI_Errhandler comm_handler, window_handler;
static bool has_handlers;

static int class_of(int code) {
    int class = code;
    if (tc_is_running) PMPI_Error_class(code, &class);
    return class;
}

void tc_log_error(tc_stream *stream, int code) {
#define CLASS(name)                                                                                \
    { MPI_ERR_##name, "MPI_ERR_" #name }
    static const struct {
        int class;
        const char *name;
    } classes[] = {CLASS(BUFFER),
                   CLASS(COUNT),
                   CLASS(TYPE),
                   CLASS(TAG),
                   CLASS(COMM),
                   CLASS(RANK),
                   CLASS(REQUEST),
                   CLASS(ROOT),
                   CLASS(GROUP),
                   CLASS(OP),
                   CLASS(TOPOLOGY),
                   CLASS(DIMS),
                   CLASS(ARG),
                   CLASS(TRUNCATE),
                   CLASS(OTHER),
                   CLASS(INTERN),
                   CLASS(IN_STATUS),
                   CLASS(PENDING),
                   CLASS(KEYVAL),
                   CLASS(NO_MEM),
                   CLASS(BASE),
                   CLASS(INFO),
                   CLASS(INFO_KEY),
                   CLASS(INFO_VALUE),
                   CLASS(INFO_NOKEY),
                   CLASS(SPAWN),
                   CLASS(PORT),
                   CLASS(SERVICE),
                   CLASS(NAME),
                   CLASS(WIN),
                   CLASS(SIZE),
                   CLASS(DISP),
                   CLASS(LOCKTYPE),
                   CLASS(ASSERT),
                   CLASS(RMA_CONFLICT),
                   CLASS(RMA_SYNC),
                   CLASS(RMA_RANGE),
                   CLASS(RMA_ATTACH),
                   CLASS(RMA_SHARED),
                   CLASS(RMA_FLAVOR),
                   CLASS(FILE),
                   CLASS(NOT_SAME),
                   CLASS(AMODE),
                   CLASS(UNSUPPORTED_DATAREP),
                   CLASS(UNSUPPORTED_OPERATION),
                   CLASS(NO_SUCH_FILE),
                   CLASS(FILE_EXISTS),
                   CLASS(BAD_FILE),
                   CLASS(ACCESS),
                   CLASS(NO_SPACE),
                   CLASS(QUOTA),
                   CLASS(READ_ONLY),
                   CLASS(FILE_IN_USE),
                   CLASS(DUP_DATAREP),
                   CLASS(CONVERSION),
                   CLASS(IO)};
    const int class = class_of(code);
    const char *name = "MPI_ERR_UNKNOWN";
    for (size_t i = 0; i < TC_LENGTH(classes); i++)
        if (classes[i].class == class) name = classes[i].name;
    tc_put_named_fact(stream, TC_FACT_ERROR, NULL, 0, name);
}

int tc_flags_of_error(int code) {
    if (code == MPI_SUCCESS) return 0;
    return class_of(code) == MPI_ERR_TRUNCATE ? TC_DONE_TRUNCATED : TC_DONE_FAILED;
}

/* Open MPI passes a handler the name of the call that failed, and its own handler prints it. */
#ifdef OPEN_MPI
#define NAME_OF_CALL(arguments) va_arg(arguments, const char *)
#else
#define NAME_OF_CALL(arguments) NULL
#endif

static void hand_over(const char *open_mpi_handler, void *handle, int *code, const char *call) {
    tc_thread *thread = tc_process_file ? tc_this_thread : NULL;
    if (thread) {
        tc_log_error(&thread->stream, *code);
        tc_commit(&thread->stream);
    }
    void (*fatal)(void *, int *, ...);
    *(void **)&fatal = dlsym(RTLD_DEFAULT, open_mpi_handler);
    if (fatal) fatal(handle, code, call, NULL);
}

static void on_comm_error(MPI_Comm *comm, int *code, ...) {
    va_list more;
    va_start(more, code);
    hand_over("ompi_mpi_errors_are_fatal_comm_handler", comm, code, NAME_OF_CALL(more));
    va_end(more);
    PMPI_Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_call_errhandler(*comm, *code);
}

static void on_window_error(MPI_Win *window, int *code, ...) {
    va_list more;
    va_start(more, code);
    hand_over("ompi_mpi_errors_are_fatal_win_handler", window, code, NAME_OF_CALL(more));
    va_end(more);
    PMPI_Win_set_errhandler(*window, MPI_ERRORS_ARE_FATAL);
    PMPI_Win_call_errhandler(*window, *code);
}

void tc_make_error_handlers(void) {
    has_handlers = PMPI_Comm_create_errhandler(on_comm_error, &comm_handler) == MPI_SUCCESS &&
                   PMPI_Win_create_errhandler(on_window_error, &window_handler) == MPI_SUCCESS;
}

/* MPI keeps each for as long as an object has it. */
void tc_free_error_handlers(void) {
    if (!has_handlers) return;
    has_handlers = false;
    MPI_Errhandler copies[] = {comm_handler, window_handler};
    PMPI_Errhandler_free(&copies[0]);
    PMPI_Errhandler_free(&copies[1]);
}

void tc_catch_errors_of_comm(MPI_Comm comm) {
    MPI_Errhandler present;
    if (!has_handlers || PMPI_Comm_get_errhandler(comm, &present) != MPI_SUCCESS) return;
    if (present == MPI_ERRORS_ARE_FATAL) PMPI_Comm_set_errhandler(comm, comm_handler);
    PMPI_Errhandler_free(&present);
}

void tc_catch_errors_of_window(MPI_Win window) {
    if (has_handlers) PMPI_Win_set_errhandler(window, window_handler);
}

int tc_do_set_handler(tc_invocation *in) {
    tc_word *handler = &in->words[in->places['F']];
    if (has_handlers && (MPI_Errhandler)*handler == MPI_ERRORS_ARE_FATAL)
        *handler = (tc_word)(tc_has(in, 'c') ? comm_handler : window_handler);
    return tc_forward(in->real, in->words);
}

/* MPI counts references even to its own handlers, so it must hand that one out itself. */
int tc_do_get_handler(tc_invocation *in) {
    int code = tc_forward(in->real, in->words);
    MPI_Errhandler *given = tc_pointer(in, '*');
    if (code != MPI_SUCCESS || (*given != comm_handler && *given != window_handler)) return code;
    MPI_Errhandler own = *given;
    if (own == comm_handler) {
        PMPI_Comm_set_errhandler((MPI_Comm)in->words[0], MPI_ERRORS_ARE_FATAL);
        code = tc_forward(in->real, in->words);
        PMPI_Comm_set_errhandler((MPI_Comm)in->words[0], own);
    } else {
        PMPI_Win_set_errhandler((MPI_Win)in->words[0], MPI_ERRORS_ARE_FATAL);
        code = tc_forward(in->real, in->words);
        PMPI_Win_set_errhandler((MPI_Win)in->words[0], own);
    }
    PMPI_Errhandler_free(&own);
    return code;
}
