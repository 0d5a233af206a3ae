#include "window_script.h"

#include "builder_state.h"
#include "details.h"
#include "script.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 8 };

typedef struct {
    tc_test_thread *thread;
    const char *verb;
    uint64_t numbers[MOST_NUMBERS];
    uint32_t count;
    tc_indices targets; /* Of the transfers, by id. TC_NONE once one is complete. */
} player;

static bool is(const player *p, const char *prefix) {
    return tc_starts_with(p->verb, prefix);
}

static uint64_t number_or(const player *p, uint32_t place, uint64_t otherwise) {
    return place < p->count ? p->numbers[place] : otherwise;
}

static const char *text_of(const player *p, uint64_t number) {
    return tc_format(&p->thread->trace->arena, "%llu", (unsigned long long)number);
}

static void add_detail(const player *p, const char *name, uint32_t place) {
    if (place < p->count) tc_test_detail(p->thread, name, text_of(p, p->numbers[place]));
}

#define WRITE(p, record, ...)                                                                      \
    tc_test_require(OTF2_EvtWriter_##record((p)->thread->writer,                                   \
                                            (p)->thread->trace->attribute_list,                    \
                                            tc_test_stamp((p)->thread), __VA_ARGS__))

static void complete(player *p, uint32_t target) {
    for (uint32_t id = 0; id < p->targets.count; id++) {
        if (p->targets.items[id] == TC_NONE ||
            (target != TC_NONE && p->targets.items[id] != target))
            continue;
        WRITE(p, RmaOpCompleteNonBlocking, 0, id);
        p->targets.items[id] = TC_NONE;
    }
}

static void transfer(player *p) {
    const uint32_t target = (uint32_t)p->numbers[0];
    const uint64_t bytes = number_or(p, 3, 4 * number_or(p, 2, 1)), id = p->targets.count;
    add_detail(p, "mpi_displacement", 1);
    add_detail(p, "mpi_target_count", 2);
    if (is(p, "Put") || is(p, "Rput"))
        WRITE(p, RmaPut, 0, target, bytes, id);
    else if (!strstr(p->verb, "ccumulate"))
        WRITE(p, RmaGet, 0, target, bytes, id);
    else
        WRITE(p, RmaAtomic, 0, target, OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, bytes, 0, id);
    TC_PUSH(p->targets, target);
}

static void synchronize(player *p) {
    const uint32_t target = (uint32_t)number_or(p, 0, TC_NONE);
    if (is(p, "Win_fence") || is(p, "Win_unlock") || is(p, "Win_flush") || is(p, "Win_complete"))
        complete(p, target);
    if (is(p, "Win_fence") || is(p, "Win_free"))
        WRITE(p, RmaCollectiveEnd,
              is(p, "Win_free") ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE : OTF2_COLLECTIVE_OP_BARRIER,
              OTF2_RMA_SYNC_LEVEL_MEMORY, 0, OTF2_UNDEFINED_UINT32, 0, 0);
    else if (is(p, "Win_lock"))
        WRITE(p, RmaRequestLock, 0, target, 0, OTF2_LOCK_SHARED);
    else if (is(p, "Win_unlock"))
        WRITE(p, RmaReleaseLock, 0, target, 0);
    else if (is(p, "Win_flush"))
        WRITE(p, RmaSync, 0, target, OTF2_RMA_SYNC_TYPE_MEMORY);
    else /* The builder gives communicator c the group c + 1. */
        WRITE(p, RmaGroupSync, OTF2_RMA_SYNC_LEVEL_NONE, 0,
              1 + (p->count ? tc_test_comm(p->thread->trace, "", p->count, p->numbers) : 0));
}

static void write_records(player *p) {
    if (is(p, "Win_create")) {
        add_detail(p, "mpi_window_bytes", 0);
        add_detail(p, "mpi_displacement_unit", 1);
        WRITE(p, RmaWinCreate, 0);
    } else if (is(p, "Win_attach") || is(p, "Win_detach")) {
        tc_test_detail(p->thread, "mpi_window", "0");
        add_detail(p, "mpi_window_bytes", 1);
        tc_test_event(p->thread, is(p, "Win_attach") ? "mpi_window_attach" : "mpi_window_detach",
                      text_of(p, p->numbers[0]));
    } else if (is(p, "Wait")) {
        complete(p, TC_NONE);
    } else {
        (is(p, "Win_") ? synchronize : transfer)(p);
    }
}

static void perform(player *p, char *statement) {
    p->verb = strtok_r(statement, " ", &statement);
    if (!p->verb) return;
    p->count = 0;
    if (!is(p, "W") && !strstr(statement, "mpi_target_layout"))
        tc_test_detail(p->thread, "mpi_target_layout", "4 0 4 0 4");
    for (char *word; (word = strtok_r(NULL, " ", &statement));) {
        for (char *plus; (plus = strchr(word, '+'));)
            *plus = ' ';
        char *equals = strchr(word, '=');
        if (equals) *equals = '\0';
        if (equals)
            tc_test_detail(p->thread, word, equals + 1);
        else if (p->count < MOST_NUMBERS)
            p->numbers[p->count++] = strtoull(word, NULL, 10);
    }
    const char *call = tc_format(&p->thread->trace->arena, "MPI_%s", p->verb);
    p->thread->line++;
    tc_test_enter(p->thread, call);
    p->thread->now += TC_TEST_CALL_TIME;
    write_records(p);
    tc_test_leave(p->thread, call);
}

tc_test_trace *tc_test_window_script(const char *script) {
    uint32_t ranks = 0;
    for (const char *part = script; part; part = strchr(part + 1, '|'))
        ranks++;
    tc_test_trace *trace =
        tc_test_stage((tc_test_setup){.ranks = ranks, .creator = TC_TEST_OWN_RECORDER});
    char *parts = tc_format(&trace->arena, "%s", script);
    for (char *part; (part = strtok_r(parts, "|", &parts));) {
        player p = {.thread = tc_test_rank(trace, (uint32_t)strtoul(part, &part, 10))};
        part++;
        for (char *statement; (statement = strtok_r(part, ";", &part));)
            perform(&p, statement);
        TC_RELEASE(p.targets);
    }
    return trace;
}
