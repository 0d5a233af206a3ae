/* MPI's errors. MPI_ERRORS_ARE_FATAL ends a process without telling anyone why, so a handler of the
 * recorder stands in for it, logs the error, and hands over. The program never sees that handler.
 */
#include "base/numbers.h"
#include "recorder/rank/recorder.h"

#include <dlfcn.h>
#include <stdarg.h>

/* One stand-in is for objects whose handler the program has not set, and one for a fatal handler
 * that it has chosen. */
enum { UNSET, CHOSEN, STAND_INS };

static MPI_Errhandler comm_handlers[STAND_INS], window_handlers[STAND_INS];
static bool has_handlers;
static _Atomic bool world_has_handler, self_has_handler; /* One that the program has set. */

/* Where no handler was set, MPICH falls back on the world's, and from 4.1 first on MPI_COMM_SELF's.
 * A stand-in must not hide that. So the older kind's stand-ins pass the error on. The newer kind
 * would then return success, so it gets only one, on MPI_COMM_SELF, until the world has a handler.
 */
static const enum {
    NEVER,
    ON_WORLD,
    ON_SELF
} fallback =
#ifdef MPICH
    MPICH_NUMVERSION < 40100000 ? ON_WORLD : ON_SELF;
#else
    NEVER;
#endif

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

static bool falls_back(int code) {
    if (fallback != ON_WORLD || !world_has_handler) return false;
    PMPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
    return true;
}

static void end_for_comm(MPI_Comm *comm, int *code, const char *call) {
    hand_over("ompi_mpi_errors_are_fatal_comm_handler", comm, code, call);
    PMPI_Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_call_errhandler(*comm, *code);
}

static void end_for_window(MPI_Win *window, int *code, const char *call) {
    hand_over("ompi_mpi_errors_are_fatal_win_handler", window, code, call);
    PMPI_Win_set_errhandler(*window, MPI_ERRORS_ARE_FATAL);
    PMPI_Win_call_errhandler(*window, *code);
}

#define STAND_IN(name, pointer, end, is_unset)                                                     \
    static void name(pointer handle, int *code, ...) {                                             \
        if ((is_unset) && falls_back(*code)) return;                                               \
        va_list more;                                                                              \
        va_start(more, code);                                                                      \
        end(handle, code, NAME_OF_CALL(more));                                                     \
        va_end(more);                                                                              \
    }
STAND_IN(on_unset_comm_error, MPI_Comm *, end_for_comm, true)
STAND_IN(on_comm_error, MPI_Comm *, end_for_comm, false)
STAND_IN(on_unset_window_error, MPI_Win *, end_for_window, true)
STAND_IN(on_window_error, MPI_Win *, end_for_window, false)

void tc_make_error_handlers(void) {
    has_handlers = !PMPI_Comm_create_errhandler(on_unset_comm_error, &comm_handlers[UNSET]) &&
                   !PMPI_Comm_create_errhandler(on_comm_error, &comm_handlers[CHOSEN]) &&
                   !PMPI_Win_create_errhandler(on_unset_window_error, &window_handlers[UNSET]) &&
                   !PMPI_Win_create_errhandler(on_window_error, &window_handlers[CHOSEN]);
}

/* MPI keeps each for as long as an object has it. */
void tc_free_error_handlers(void) {
    for (int i = 0; has_handlers && i < STAND_INS; i++) {
        PMPI_Errhandler_free(&(MPI_Errhandler){comm_handlers[i]});
        PMPI_Errhandler_free(&(MPI_Errhandler){window_handlers[i]});
    }
    has_handlers = false;
}

void tc_catch_errors_of_comm(MPI_Comm comm, bool was_given_handler) {
    MPI_Errhandler present;
    if (fallback == ON_SELF && comm != MPI_COMM_SELF && !was_given_handler) return;
    if (!has_handlers || PMPI_Comm_get_errhandler(comm, &present) != MPI_SUCCESS) return;
    if (present == MPI_ERRORS_ARE_FATAL)
        PMPI_Comm_set_errhandler(comm, comm_handlers[was_given_handler ? CHOSEN : UNSET]);
    PMPI_Errhandler_free(&present);
}

void tc_catch_errors_of_window(MPI_Win window) {
    if (has_handlers && fallback != ON_SELF)
        PMPI_Win_set_errhandler(window, window_handlers[UNSET]);
}

static bool stands_in_for_world(MPI_Comm comm) {
    return fallback == ON_SELF && comm == MPI_COMM_SELF && !self_has_handler;
}

int tc_do_set_handler(tc_invocation *in) {
    tc_word *handler = &in->words[in->places['F']];
    if (has_handlers && (MPI_Errhandler)*handler == MPI_ERRORS_ARE_FATAL)
        *handler = (tc_word)(tc_has(in, 'c') ? comm_handlers : window_handlers)[CHOSEN];
    const int code = tc_forward(in->real, in->words);
    if (code != MPI_SUCCESS || !tc_has(in, 'c')) return code;
    if ((MPI_Comm)in->words[0] == MPI_COMM_SELF) self_has_handler = true;
    if ((MPI_Comm)in->words[0] != MPI_COMM_WORLD) return code;
    world_has_handler = true;
    if (stands_in_for_world(MPI_COMM_SELF))
        PMPI_Comm_set_errhandler(MPI_COMM_SELF, (MPI_Errhandler)*handler);
    return code;
}

/* MPI counts references even to its own handlers, so it must hand that one out itself. */
int tc_do_get_handler(tc_invocation *in) {
    int code = tc_forward(in->real, in->words);
    MPI_Errhandler *given = tc_pointer(in, '*');
    const MPI_Errhandler *stand_ins = tc_has(in, 'c') ? comm_handlers : window_handlers;
    if (code != MPI_SUCCESS) return code;
    if (*given != stand_ins[UNSET] && *given != stand_ins[CHOSEN] &&
        !(tc_has(in, 'c') && stands_in_for_world((MPI_Comm)in->words[0])))
        return code;
    MPI_Errhandler own = *given;
    if (tc_has(in, 'c')) {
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
