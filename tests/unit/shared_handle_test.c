/* Plays random runs as Score-P records them under Open MPI, and compares with what they did. */
#include "harness.h"
#include "script.h"

#include "base/numbers.h"

enum { SEEDS = 300, CALLS = 24, MOST = CALLS + 1 };

typedef enum { SMALL_SEND, OWN_HANDLE_SEND, NULL_REQUEST } request_kind;

typedef struct {
    uint64_t random;
    tc_test_thread *thread;
    struct {
        request_kind kind;
        uint32_t id;
    } open[MOST];
    uint32_t open_count, sends;
    uint32_t booked[MOST], booked_first, booked_end; /* Score-P's list for the shared handle. */
    uint64_t waited_at[MOST];                        /* By send. 0 if it never was. */
} run;

static uint32_t below(run *r, uint32_t bound) {
    r->random = tc_mix(r->random + 1);
    return (uint32_t)(r->random % bound);
}

static void start(run *r, request_kind kind) {
    r->open[r->open_count].kind = kind;
    r->open[r->open_count++].id = r->sends;
    if (kind == NULL_REQUEST) {
        tc_test_call(r->thread, "MPI_Irecv");
        return;
    }
    if (kind == SMALL_SEND) r->booked[r->booked_end++] = r->sends;
    tc_test_isend(r->thread, (tc_test_message){1, r->sends, 8, .request = r->sends});
    r->sends++;
}

static void end(run *r, uint32_t place, bool is_free) {
    const request_kind kind = r->open[place].kind;
    const uint32_t id = r->open[place].id;
    uint32_t recorded = kind == OWN_HANDLE_SEND ? id : TC_NONE;
    if (kind != OWN_HANDLE_SEND && r->booked_first < r->booked_end)
        recorded = r->booked[r->booked_first++];
    r->open[place] = r->open[--r->open_count];
    if (!is_free && kind != NULL_REQUEST) r->waited_at[id] = r->thread->now;
    if (is_free || recorded == TC_NONE)
        tc_test_call(r->thread, is_free ? "MPI_Request_free" : "MPI_Wait");
    else
        tc_test_wait_send(r->thread, recorded);
}

/* Returns how many sends it forgets. */
static uint32_t play(run *r, bool has_nulls, bool frees, bool forgets) {
    for (int call = 0; call < CALLS; call++) {
        if (r->open_count && below(r, 2)) {
            end(r, below(r, r->open_count), false);
            continue;
        }
        start(r, (request_kind)below(r, has_nulls ? 3 : 2));
        if (frees && !below(r, 4)) end(r, r->open_count - 1, true);
    }
    while (r->open_count > forgets)
        end(r, below(r, r->open_count), false);
    return r->open_count;
}

/* Whether a send is taken to block before the wait that the program made for it. */
static bool completes_early(const tc_test_result *result, const run *r) {
    const tc_store *sends = &result->check.facts.trace.activities[0].sends;
    const uint64_t epoch = result->check.facts.trace.processes.items[0].first_time;
    for (tc_record send = {sends, 0}; send.index < sends->count; send.index++)
        if (tc_ending_of(send) == TC_ENDS_IN_WAIT_ALL &&
            (!r->waited_at[tc_tag_of(send)] ||
             tc_wait_began_at(send) - epoch < r->waited_at[tc_tag_of(send)]))
            return true;
    return false;
}

static void check_runs(bool has_nulls, bool frees, bool forgets) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = "Score-P"});
        run r = {seed << 32, .thread = tc_test_rank(trace, 0)};
        start(&r, SMALL_SEND);
        const uint32_t forgotten = play(&r, has_nulls, frees, forgets);
        for (uint32_t tag = 0; tag < r.sends; tag++)
            tc_test_act(tc_test_rank(trace, 1), "Recv 0 tag=%u at=%u", tag, 100 + tag);
        tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
        const tc_finding *pending = tc_test_finding(result, "pending-request");
        const bool is_right = (pending ? pending->count : 0) == forgotten &&
                              result->report.complete && (forgets || !completes_early(result, &r));
        if (!is_right)
            printf("\nseed %u: %u pending", (unsigned)seed, pending ? (unsigned)pending->count : 0);
        CU_ASSERT(is_right);
        tc_test_result_free(result);
    }
}

static void no_send_completes_before_its_wait(void) {
    check_runs(true, false, false);
}

static void frees_leave_nothing_pending(void) {
    check_runs(true, true, false);
}

static void one_forgotten_send_is_one_pending_request(void) {
    check_runs(false, true, true);
}

TC_TEST_MAIN(TC_TEST(no_send_completes_before_its_wait), TC_TEST(frees_leave_nothing_pending),
             TC_TEST(one_forgotten_send_is_one_pending_request))
