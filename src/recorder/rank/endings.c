/* Notes where the process was when it exited or got a deadly signal. Then the signal goes on to
 * whatever would have had it. If the program survives, later calls show that. */
#include "base/numbers.h"
#include "recorder/rank/recorder.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

static tc_stream ending;
static struct sigaction former[NSIG];

static void note_ending(tc_record_kind kind, int code) {
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    /* A handler may raise its signal again, or call exit. The first note has the cause. */
    static const tc_thread *signalled;
    static uint64_t signalled_at;
    static bool has_exited;
    const tc_thread *thread = tc_this_thread;
    if (!tc_process_file || atomic_flag_test_and_set(&is_busy)) return;
    const uint64_t place = thread ? tc_place(&thread->stream) : 0;
    const bool is_consequence =
        (thread && thread == signalled && place == signalled_at) || (has_exited && code == SIGTERM);
    if (!is_consequence) tc_put_ending(&ending, kind, code);
    has_exited |= kind == TC_RECORD_EXIT;
    signalled = kind == TC_RECORD_SIGNAL ? thread : NULL;
    signalled_at = place;
    atomic_flag_clear(&is_busy);
}

static void on_process_exit(int status, void *unused) {
    (void)unused;
    note_ending(TC_RECORD_EXIT, status & 0xff);
}

bool tc_watch_exit(void) {
    return tc_stream_open(&ending) && on_exit(on_process_exit, NULL) == 0;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    const tc_thread *thread = tc_this_thread;
    if (thread && thread->on_fault && (number == SIGSEGV || number == SIGBUS) &&
        info->si_code > 0) {
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
        siglongjmp(*thread->on_fault, 1);
    }
    const int error = errno;
    note_ending(TC_RECORD_SIGNAL, number);
    errno = error;
    const struct sigaction *next = &former[number];
    if (next->sa_handler == SIG_DFL || next->sa_flags & SA_RESETHAND) signal(number, SIG_DFL);
    if (next->sa_handler == SIG_DFL)
        raise(number);
    else if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, context);
    else
        next->sa_handler(number);
}

/* So that a stack overflow can be noted too. */
static void provide_signal_stack(void) {
    static char room[256 << 10];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

/* Call after MPI_Init, which installs its own handlers only where there are none. */
void tc_watch_signals(void) {
    static const int deadly[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM};
    static bool is_done;
    if (is_done) return;
    is_done = true;
    provide_signal_stack();
    for (size_t i = 0; i < TC_LENGTH(deadly); i++) {
        struct sigaction *next = &former[deadly[i]];
        if (sigaction(deadly[i], NULL, next) != 0 || next->sa_handler == SIG_IGN) continue;
        struct sigaction own = *next;
        own.sa_sigaction = on_signal;
        own.sa_flags = (int)((unsigned)own.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
        if (next->sa_handler == SIG_DFL || tc_is_inside_mpi(*(void **)&next->sa_handler))
            own.sa_flags |= SA_ONSTACK;
        sigaction(deadly[i], &own, NULL);
    }
}
