#include "progress_bar.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { HIDDEN, SHOWN, BEING_DRAWN, PUT_AWAY };

void tc_progress_bar_draw(tc_progress_bar *bar, double seconds) {
    enum { WIDTH = 24 };
    static const char *const stages[] = {"opening", "reading",    "matching", "replaying",
                                         "timing",  "diagnosing", "writing"};
    int state = bar->state;
    if (state == PUT_AWAY || !atomic_compare_exchange_strong(&bar->state, &state, BEING_DRAWN))
        return;
    const uint64_t total = bar->progress.total, done = bar->progress.done;
    fprintf(stderr, "\r%s ", stages[bar->progress.stage]);
    if (total) {
        const double share = done < total ? (double)done / (double)total : 1;
        fprintf(stderr, "[%-*.*s] %3.0f%% ", WIDTH, (int)(share * WIDTH),
                "########################", 100 * share);
    }
    fprintf(stderr, "%.0f s\033[K", seconds);
    bar->state = SHOWN;
}

void tc_progress_bar_put_away(tc_progress_bar *bar) {
    int state;
    while ((state = bar->state) == BEING_DRAWN ||
           !atomic_compare_exchange_strong(&bar->state, &state, PUT_AWAY))
        sched_yield();
    if (state == SHOWN) fputs("\r\033[K", stderr);
}
