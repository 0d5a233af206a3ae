/* The line on a terminal that shows how far a long run has come. */
#ifndef TC_CLI_PROGRESS_BAR_H
#define TC_CLI_PROGRESS_BAR_H

#include "base/progress.h"

/* Lives in memory that the drawing process and the working one share. */
typedef struct {
    tc_progress progress;
    _Atomic int state;
} tc_progress_bar;

/* Does nothing once the bar has been put away. */
void tc_progress_bar_draw(tc_progress_bar *bar, double seconds);

/* Clears the line for good. Either process may call it. */
void tc_progress_bar_put_away(tc_progress_bar *bar);

#endif
