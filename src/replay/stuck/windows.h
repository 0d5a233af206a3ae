/* What one-sided calls wait for: locks, and the epochs of MPI_Win_post and MPI_Win_start. */
#ifndef TC_REPLAY_STUCK_WINDOWS_H
#define TC_REPLAY_STUCK_WINDOWS_H

#include "replay/stuck/process.h"

/* Adds the need of a call in progress, if it is such a call. */
void tc_add_window_need(const tc_own_process *own, const tc_event *call);

/* Adds the locks that the process holds, and its epochs, on each window that `is_wanted`. */
void tc_add_window_progress(const tc_own_process *own, const uint64_t *is_wanted);

#endif
