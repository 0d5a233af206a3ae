/* Tells the ranks that failed from those that were ended because of them. */
#ifndef TC_RECORDER_CONVERT_ENDINGS_H
#define TC_RECORDER_CONVERT_ENDINGS_H
#include "recorder/convert/process.h"

typedef struct {
    const char *cause; /* As `mpi_ending` has it, or NULL for a rank that ended well. */
    const char *detail;
    bool has_code;
    int64_t code;
} tc_ending;

/* One for each rank. */
tc_ending *tc_judge_endings(const tc_raw *raw, const tc_rank_result *results, tc_arena *arena);

#endif
