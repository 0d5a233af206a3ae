#include "match/delivery.h"

#include "base/workers.h"

uint32_t tc_to_owner(const tc_trace *trace, uint32_t to) {
    return (uint32_t)tc_count_at_most(trace->first_process, tc_worker_count(), to) - 1;
}

typedef struct {
    uint32_t worker;
    tc_run run;
} addressed_run;

void tc_deliver(const tc_trace *trace, tc_runs *runs, tc_destination *destination,
                tc_arena *arena) {
    const uint32_t workers = tc_worker_count(), own = tc_worker_index();
    if (workers == 1) return;
    addressed_run *addressed = TC_NEW(addressed_run, runs->count);
    size_t *bytes = TC_NEW(size_t, workers), total = 0;
    for (size_t r = 0; r < runs->count; r++) {
        addressed[r] = (addressed_run){destination(trace, runs->items[r].to), runs->items[r]};
        const size_t size = addressed[r].worker == own ? 0 : tc_packed_size(&runs->items[r]);
        bytes[addressed[r].worker] += size;
        total += size;
    }
    size_t *starts = tc_group_by_key(addressed, runs->count, sizeof *addressed, workers);
    char *packed = TC_NEW(char, total), *next = packed;
    for (size_t r = 0; r < runs->count; r++)
        if (addressed[r].worker != own) next = tc_pack_run(&addressed[r].run, next);

    next = tc_exchange(packed, 1, bytes);
    tc_arena_adopt(arena, next);
    runs->count = 0;
    for (uint32_t w = 0; w < workers; w++) {
        for (size_t r = starts[own]; w == own && r < starts[own + 1]; r++)
            TC_PUSH(*runs, addressed[r].run);
        for (const char *end = next + bytes[w]; next < end;) {
            tc_run run;
            next = tc_unpack_run(next, arena, &run);
            TC_PUSH(*runs, run);
        }
    }
    tc_free(starts);
    tc_free(bytes);
    tc_free(addressed);
}
