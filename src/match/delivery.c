#include "match/delivery.h"

#include "base/workers.h"

uint32_t tc_to_owner(const tc_trace *trace, uint32_t to) {
    return (uint32_t)tc_count_at_most(trace->first_process, tc_worker_count(), to) - 1;
}

typedef struct {
    uint32_t worker;
    tc_run run;
} addressed_run;

typedef struct {
    tc_records records;
    TC_ARRAY(tc_extension) extensions;
    size_t *run_counts, *record_counts, *extension_counts; /* By worker. */
} cargo;

static void pack(cargo *out, const addressed_run *addressed) {
    const tc_run *run = &addressed->run;
    TC_APPEND(out->records, run->records, run->count);
    out->record_counts[addressed->worker] += run->count;
    for (uint32_t i = 0; i < run->count; i++) {
        if (!(run->records[i].flags & TC_EXTENDED)) continue;
        TC_PUSH(out->extensions, *run->records[i].wide);
        out->extension_counts[addressed->worker]++;
    }
}

static void unpack(const cargo *in, tc_runs *runs) {
    tc_record *record = in->records.items;
    tc_extension *extension = in->extensions.items;
    runs->count = 0;
    for (uint32_t w = 0; w < tc_worker_count(); w++) {
        const size_t first = runs->count;
        runs->capacity = runs->count += in->run_counts[w];
        for (size_t r = first; w != tc_worker_index() && r < runs->count; r++) {
            runs->items[r].records = record;
            for (uint32_t i = 0; i < runs->items[r].count; i++, record++)
                if (record->flags & TC_EXTENDED) record->wide = extension++;
        }
    }
}

void tc_deliver(const tc_trace *trace, tc_runs *runs, tc_destination *destination,
                tc_arena *arena) {
    const uint32_t workers = tc_worker_count();
    if (workers == 1) return;
    addressed_run *addressed = TC_NEW(addressed_run, runs->count);
    size_t leaving = 0;
    for (size_t r = 0; r < runs->count; r++) {
        addressed[r] = (addressed_run){destination(trace, runs->items[r].to), runs->items[r]};
        if (addressed[r].worker != tc_worker_index()) leaving += runs->items[r].count;
    }
    tc_free(tc_group_by_key(addressed, runs->count, sizeof *addressed, workers));

    size_t *counts = TC_NEW(size_t, 3 * (size_t)workers);
    cargo load = {.run_counts = counts,
                  .record_counts = counts + workers,
                  .extension_counts = counts + 2 * (size_t)workers};
    TC_RESERVE(load.records, leaving);
    for (size_t r = 0; r < runs->count; r++) {
        runs->items[r] = addressed[r].run;
        load.run_counts[addressed[r].worker]++;
        if (addressed[r].worker != tc_worker_index()) pack(&load, &addressed[r]);
    }
    tc_free(addressed);
    runs->items = tc_exchange(runs->items, sizeof(tc_run), load.run_counts);
    load.records.items = tc_exchange(load.records.items, sizeof(tc_record), load.record_counts);
    load.extensions.items =
        tc_exchange(load.extensions.items, sizeof(tc_extension), load.extension_counts);
    unpack(&load, runs);
    tc_arena_adopt(arena, load.records.items);
    tc_arena_adopt(arena, load.extensions.items);
    tc_free(counts);
}
