#include "replay/stuck/snapshot.h"

const char *tc_rank_end_name(tc_rank_end end) {
    static const char *const names[TC_RANK_END_COUNT] = {
        "",        "mpi-error", "abort",   "signal", "killed", "no-finalize", "exit-status",
        "timeout", "launcher",  "running", "unknown"};
    return names[end];
}
