#include "check/crash.h"

#include "base/progress.h"
#include "base/scratch.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <unwind.h>

bool tc_is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE ||
           signal == SIGILL || signal == SIGTRAP;
}

typedef struct {
    bool is_past_handler, is_in_libotf2;
} stack_walk;

/* libc only crashes on behalf of its caller, so the innermost frame that is libotf2's or ours
 * decides. Unlike backtrace, this walk allocates nothing, and the heap may be what broke. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data) {
    static const char in_this_program = 0;
    stack_walk *walk = data;
    int was_interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    walk->is_past_handler |= was_interrupted != 0;
    Dl_info code, own;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers.
    if (!walk->is_past_handler || !dladdr((void *)address, &code)) return _URC_NO_REASON;
    if (dladdr(&in_this_program, &own) && code.dli_fbase == own.dli_fbase) return _URC_END_OF_STACK;
    walk->is_in_libotf2 =
        strstr(code.dli_fname, "libotf2.") || strstr(code.dli_fname, "libopen-trace-format2.");
    return walk->is_in_libotf2 ? _URC_END_OF_STACK : _URC_NO_REASON;
}

const char *tc_explain_crash(int signal) {
    /* A file system that copies on write can run full although the room was set aside. */
    if (signal == SIGBUS && tc_scratch_was_used())
        return "on a scratch file, whose disk is most likely full or failing: give --scratch "
               "another folder";
    stack_walk walk = {0};
    _Unwind_Backtrace(visit_frame, &walk);
    if (walk.is_in_libotf2 && tc_progress_stage() <= TC_STAGE_READING)
        return "while libotf2 decoded the archive, so a file is garbled: copy the archive again, "
               "or record again";
    return "by a bug in tracecheck: please report it, with the archive";
}
