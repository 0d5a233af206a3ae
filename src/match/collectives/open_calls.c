#include "match/collectives/open_calls.h"

#include "base/workers.h"

#include <string.h>

/* Each is reduced to its least over a communicator's members. With the complement of a value, that
 * shows whether they all have the same. */
enum {
    SURE,  /* The nonblocking calls before the first open one. */
    TOTAL, /* All its nonblocking calls. */
    NOT_TOTAL,
    PLACES, /* A hash of where its open calls lie, and what they are. */
    NOT_PLACES,
    HAS_OPEN,
    EXCUSE,
    VALUE_COUNT,
};

static bool is_nonblocking(tc_record call) {
    return tc_tag_of(call) & TC_NONBLOCKING;
}

static void add_member(const tc_trace *trace, const tc_run *run, const tc_open_collectives *open,
                       uint64_t *least) {
    uint64_t own[VALUE_COUNT] = {
        [SURE] = UINT64_MAX, [HAS_OPEN] = open->count > 0, [EXCUSE] = UINT64_MAX};
    size_t passed = 0;
    for (uint32_t k = 0; k <= run->count; k++) {
        const uint64_t time = k < run->count ? tc_posted_at(tc_run_at(run, k)) : TC_FOREVER;
        for (; passed < open->count && open->items[passed].posted_at <= time; passed++) {
            const uint32_t call = tc_call_on_path(trace, open->items[passed].path);
            own[PLACES] = tc_mix(own[PLACES] + ((uint64_t)call << 32 | k) + 1);
            own[SURE] = TC_MIN(own[SURE], own[TOTAL]);
            own[EXCUSE] = open->items[0].excuse;
        }
        own[TOTAL] += k < run->count && is_nonblocking(tc_run_at(run, k));
    }
    own[NOT_TOTAL] = ~own[TOTAL];
    own[NOT_PLACES] = ~own[PLACES];
    for (int v = 0; v < VALUE_COUNT; v++)
        least[v] = TC_MIN(least[v], own[v]);
}

static void add_group(const tc_trace *trace, const tc_runs *runs, const tc_map *run_of,
                      uint32_t comm, const tc_group *group, uint64_t *least) {
    static const tc_run no_calls;
    for (uint32_t rank = 0; group && !group->is_self && rank < group->size; rank++) {
        const uint32_t process = group->members[rank];
        if (process - trace->own_first >= trace->own_count || tc_is_untraced(trace, process))
            continue;
        const uint32_t r = tc_map_get(run_of, comm, process);
        add_member(trace, r == TC_NONE ? &no_calls : &runs->items[r],
                   &trace->activities[process - trace->own_first].open_collectives, least);
    }
}

/* VALUE_COUNT values for each communicator. Those with no nonblocking call keep UINT64_MAX. */
static uint64_t *survey_members(const tc_trace *trace, const tc_runs *runs) {
    const size_t comms = trace->definitions.comms.count;
    uint64_t *has_nonblocking = TC_NEW(uint64_t, comms);
    tc_map run_of = {0};
    for (size_t r = 0; r < runs->count; r++) {
        const tc_run *run = &runs->items[r];
        tc_map_at(&run_of, run->to, run->from, (uint32_t)r);
        for (uint32_t k = 0; k < run->count && !has_nonblocking[run->to]; k++)
            has_nonblocking[run->to] = is_nonblocking(tc_run_at(run, k));
    }
    tc_reduce(has_nonblocking, comms, TC_ANY_BITS);
    uint64_t *least = TC_NEW(uint64_t, comms * VALUE_COUNT);
    for (size_t i = 0; i < comms * VALUE_COUNT; i++)
        least[i] = UINT64_MAX;
    for (uint32_t comm = 0; comm < comms; comm++) {
        if (!has_nonblocking[comm]) continue;
        const tc_comm *defined = &trace->definitions.comms.items[comm];
        uint64_t *own = &least[(size_t)comm * VALUE_COUNT];
        add_group(trace, runs, &run_of, comm, defined->group, own);
        add_group(trace, runs, &run_of, comm, defined->other_group, own);
    }
    tc_reduce(least, comms * VALUE_COUNT, TC_LEAST);
    tc_map_free(&run_of);
    tc_free(has_nonblocking);
    return least;
}

/* Like calls that are left open at one place are one operation. And if all have as many calls as a
 * member that left none open, none is missing. */
static bool may_be_shifted(const uint64_t *least) {
    return least[SURE] != UINT64_MAX && least[PLACES] != ~least[NOT_PLACES] &&
           (least[HAS_OPEN] || least[TOTAL] != ~least[NOT_TOTAL]);
}

static void copy_record(tc_store *to, uint32_t index, const tc_store *from, uint32_t source) {
    to->rows[index] = from->rows[source];
    for (int field = 0; from->side_columns && field < TC_SIDE_COLUMN_COUNT; field++) {
        const size_t width = from->columns[field].width;
        if (width)
            memcpy((char *)to->columns[field].values + index * width,
                   (const char *)from->columns[field].values + source * width, width);
    }
}

/* The run gets a store of its own, since its records must lie in a row. */
static void keep_nonblocking(tc_run *run, uint64_t kept, tc_excuse excuse, tc_collectives *out) {
    const tc_run whole = *run;
    char *packed = TC_ARENA_NEW(&out->arena, char, tc_packed_size(&whole));
    tc_pack_run(&whole, packed);
    tc_unpack_run(packed, &out->arena, run);
    tc_store *store = (tc_store *)run->store;
    tc_record first_left = {0};
    run->count = 0;
    for (uint32_t k = 0, nonblocking = 0; k < whole.count; k++) {
        const tc_record call = tc_run_at(&whole, k);
        if (!is_nonblocking(call) || nonblocking++ < kept)
            copy_record(store, run->count++, call.store, call.index);
        else if (!first_left.store)
            first_left = call;
    }
    if (!first_left.store) return;
    out->excuses |= UINT64_C(1) << excuse;
    TC_PUSH(out->uncompared, (tc_uncompared){first_left, whole.count - run->count, excuse});
}

void tc_set_aside_shifted_calls(const tc_trace *trace, tc_runs *runs, tc_collectives *collectives) {
    uint64_t open = 0;
    for (uint32_t p = 0; p < trace->own_count; p++)
        open += trace->activities[p].open_collectives.count;
    if (trace->definitions.guessed || !tc_reduce_one(open, TC_SUM)) return;
    uint64_t *least = survey_members(trace, runs);
    size_t kept = 0;
    for (size_t r = 0; r < runs->count; r++) {
        tc_run run = runs->items[r];
        const uint64_t *of_comm = &least[(size_t)run.to * VALUE_COUNT];
        if (may_be_shifted(of_comm))
            keep_nonblocking(&run, of_comm[SURE], (tc_excuse)of_comm[EXCUSE], collectives);
        if (run.count) runs->items[kept++] = run;
    }
    runs->count = kept;
    tc_free(least);
}
