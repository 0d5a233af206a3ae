/* Random correct programs, checked as they are and with planted faults. TC_TEST_ROUNDS multiplies
 * the number of programs, and TC_TEST_SEED picks one. */
#include "diagnostics/tally.h"
#include "harness.h"
#include "random_program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t seed;

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static bool expect(bool holds, const char *condition, unsigned line) {
    if (!holds) printf("\nseed %" PRIu64 ": %s", seed, condition);
    CU_assertImplementation(holds, line, condition, __FILE__, "", CU_FALSE);
    return holds;
}

static bool next_seed(uint32_t count) {
    const char *only = getenv("TC_TEST_SEED");
    if (only) return (seed = seed ? 0 : strtoull(only, NULL, 10)) != 0;
    if (++seed <= tc_test_scaled(count)) return true;
    seed = 0;
    return false;
}

static bool is_half(const tc_test_result *result, tc_record record, const tc_test_half *half) {
    return record.store && tc_event_number(record) == half->event &&
           tc_location_id(&result->check.facts.trace, tc_location_of(record)) == half->location;
}

static bool are_paired(const tc_test_result *result, const tc_test_half *send,
                       const tc_test_half *receive) {
    const tc_inbox *inbox = &result->check.facts.pairs.inboxes[receive->rank];
    for (uint32_t i = 0; i < inbox->receives->count; i++)
        if (is_half(result, tc_receive_in(inbox, i), receive))
            return is_half(result, tc_partner_of(inbox, i), send);
    return false;
}

static uint64_t posted_at(const tc_test_program *program, const tc_test_half *half) {
    return program->steps.items[half->start].entered;
}

/* How many of the channel's sends, or receives, were posted before this one. */
static uint32_t place_of(const tc_test_program *program, const tc_test_transfer *m,
                         tc_test_side side) {
    uint32_t before = 0;
    for (size_t t = 0; t < program->transfers.count; t++) {
        const tc_test_transfer *other = &program->transfers.items[t];
        before += tc_test_same_channel(m, other) &&
                  posted_at(program, &other->halves[side]) < posted_at(program, &m->halves[side]);
    }
    return before;
}

static void expect_same_text(const tc_test_result *a, const tc_test_result *b, const char *format) {
    char *first = tc_test_render(a, format), *second = tc_test_render(b, format);
    EXPECT(strcmp(first, second) == 0);
    free(first);
    free(second);
}

static tc_test_result *check(tc_test_program *program, const tc_test_fault *faults, size_t count,
                             bool with_threads) {
    tc_test_trace *trace = tc_test_write_program(program, faults, count, NULL);
    tc_test_result *result = tc_test_check_path(tc_test_finish(trace), (tc_test_options){0});
    for (uint32_t threads = 2; with_threads && threads <= 8; threads *= 4) {
        tc_test_result *other =
            tc_test_check_path(tc_test_finish(trace), (tc_test_options){.threads = threads});
        expect_same_text(result, other, "json");
        expect_same_text(result, other, "pairs");
        tc_test_result_free(other);
    }
    tc_test_trace_free(trace);
    EXPECT(tc_test_adds_up(&result->report.summary));
    return result;
}

static void correct_programs_pair_in_posting_order(void) {
    while (next_seed(40)) {
        tc_test_program program = tc_test_program_new(seed);
        tc_test_result *result = check(&program, NULL, 0, true);
        EXPECT(result->report.findings.count == 0);
        EXPECT(result->report.verdict == TC_PASS);
        EXPECT(result->report.summary.matched == program.transfers.count);
        bool all_right = true;
        for (size_t t = 0; t < program.transfers.count; t++) {
            const tc_test_transfer *m = &program.transfers.items[t];
            all_right &=
                place_of(&program, m, TC_TEST_SENDER) == place_of(&program, m, TC_TEST_RECEIVER) &&
                are_paired(result, &m->halves[0], &m->halves[1]);
        }
        EXPECT(all_right);
        tc_test_result_free(result);
        tc_test_program_free(&program);
    }
}

typedef struct {
    const tc_test_half *left_over;
    bool is_shown; /* By a length or a time, and not just by being the last. */
} loss;

/* With one half of a message gone, its channel pairs in order until the first pair that has unequal
 * lengths or is early. The record that is left over there is all that the trace can name. */
static loss find_loss(const tc_test_program *program, const tc_test_fault *fault) {
    const tc_test_transfer *spare = &program->transfers.items[fault->transfer];
    for (size_t t = fault->transfer + 1; !spare->is_numbered && t < program->transfers.count; t++) {
        const tc_test_transfer *next = &program->transfers.items[t];
        if (!tc_test_same_channel(spare, next)) continue;
        const bool is_early =
            fault->side == TC_TEST_SENDER && spare->halves[1].time < next->halves[0].time;
        if (is_early || next->bytes != spare->bytes)
            return (loss){&spare->halves[!fault->side], true};
        spare = next;
    }
    return (loss){&spare->halves[!fault->side], false};
}

static bool names(const tc_example *example, const tc_test_half *half) {
    return example && example->location == half->location && example->source.number == half->event;
}

static bool has_cause(const tc_finding *finding, const char *cause) {
    return cause && finding->cause ? strcmp(cause, finding->cause) == 0 : cause == finding->cause;
}

static void expect_message_fault(const tc_test_program *program, const tc_test_fault *fault,
                                 const tc_finding *finding) {
    const tc_test_half *planted = &program->transfers.items[fault->transfer].halves[fault->side];
    const loss found = find_loss(program, fault);
    EXPECT(finding->count == 1);
    if (fault->kind == TC_FAULT_WRONG_LENGTH) {
        EXPECT(names(finding->first, planted) && has_cause(finding, NULL));
    } else if (fault->kind == TC_FAULT_WRONG_TAG) {
        EXPECT(has_cause(finding, "tag-mismatch"));
        EXPECT(names(finding->first, fault->side ? found.left_over : planted));
        EXPECT(names(finding->first->partner, fault->side ? planted : found.left_over));
    } else {
        EXPECT(names(finding->first, found.left_over));
        EXPECT(has_cause(finding, found.is_shown ? "lost-record" : NULL));
    }
}

/* The skewed rank alone gets an offset. Of two ranks, the lower is the reference. */
static void expect_offset(const tc_test_program *program, const tc_test_fault *fault,
                          const tc_finding *finding) {
    const json_t *offsets = json_object_get(finding->details, "offsets");
    if (!EXPECT(has_cause(finding, "clock-offset") && json_array_size(offsets) == 1)) return;
    const bool is_reference = program->ranks == 2 && fault->rank == 0;
    const json_t *offset = json_array_get(offsets, 0);
    EXPECT(json_integer_value(json_object_get(offset, "rank")) == (is_reference ? 1 : fault->rank));
    const double error = json_real_value(json_object_get(offset, "seconds")) +
                         (is_reference ? -1e-9 : 1e-9) * (double)fault->skew;
    /* A rank enters and leaves the first barrier within this time of the others. */
    EXPECT(error > -8e-3 && error < 8e-3);
}

static void expect_fault(const tc_test_program *program, const tc_test_fault *fault,
                         const tc_test_result *result) {
    static const char *const rules[TC_FAULT_KINDS] = {
        "pending-receive",     "pending-send",  "pending-send",   "length-mismatch",
        "receive-before-send", "recording-gap", "damaged-archive"};
    const tc_finding *finding = tc_test_finding(result, rules[fault->kind]);
    if (!EXPECT(finding != NULL)) return;
    if (fault->transfer != TC_NONE)
        expect_message_fault(program, fault, finding);
    else if (fault->kind == TC_FAULT_SKEW)
        expect_offset(program, fault, finding);
    else
        EXPECT(finding->rank_count == 1 && finding->rank_list[0] == fault->rank);
}

/* A request with one end in the gap has no known envelope or no known place. */
static bool straddles(const tc_test_program *program, const tc_test_half *half,
                      const tc_test_fault *gap) {
    const uint64_t start = posted_at(program, half), end = program->steps.items[half->end].entered;
    if (gap->kind == TC_FAULT_CUT)
        return half->rank == gap->rank && half->start != half->end && !half->event;
    return half->rank == gap->rank &&
           (start >= gap->begin && start < gap->end) != (end >= gap->begin && end < gap->end);
}

static bool may_be_shifted(const tc_test_program *program, const tc_test_transfer *m,
                           const tc_test_fault *fault) {
    if (m->is_numbered) return false;
    if (fault->transfer != TC_NONE)
        return fault->kind != TC_FAULT_WRONG_LENGTH &&
               tc_test_same_channel(m, &program->transfers.items[fault->transfer]);
    if (fault->kind == TC_FAULT_SKEW ||
        (m->halves[0].rank != fault->rank && m->halves[1].rank != fault->rank))
        return false;
    /* Threads pause at different times, and a channel within one rank has a gap on both sides. */
    if (program->threads[fault->rank] > 1 || m->halves[0].rank == m->halves[1].rank) return true;
    for (size_t t = 0; t < program->transfers.count; t++)
        if (tc_test_same_channel(m, &program->transfers.items[t]) &&
            straddles(program, &program->transfers.items[t].halves[TC_TEST_RECEIVER], fault))
            return true;
    return false;
}

/* Every message that is recorded whole has its true pair, wherever the trace determines that. */
static void expect_true_pairs(const tc_test_program *program, const tc_test_fault *faults,
                              size_t count, const tc_test_result *result) {
    bool all_right = true;
    for (size_t t = 0; t < program->transfers.count; t++) {
        const tc_test_transfer *m = &program->transfers.items[t];
        bool is_determined = m->halves[0].event && m->halves[1].event;
        for (size_t f = 0; f < count; f++)
            is_determined &= !may_be_shifted(program, m, &faults[f]) &&
                             !(faults[f].kind == TC_FAULT_WRONG_TAG && faults[f].transfer == t);
        /* With a gap at one end and a cut at the other, counting no longer says what each hides. */
        if (count == 2 && faults[0].kind >= TC_FAULT_GAP && faults[1].kind >= TC_FAULT_GAP)
            is_determined &= (1U << m->halves[0].rank | 1U << m->halves[1].rank) !=
                             (1U << faults[0].rank | 1U << faults[1].rank);
        if (is_determined) all_right &= are_paired(result, &m->halves[0], &m->halves[1]);
    }
    EXPECT(all_right);
}

static void expect_findings(const tc_test_result *result, size_t count) {
    if (EXPECT(result->report.findings.count == count)) return;
    for (size_t i = 0; i < result->report.findings.count; i++)
        printf("\n  %s: %s", result->report.findings.items[i].rule->id,
               result->report.findings.items[i].message);
}

static void forget_cut_records(tc_test_program *program, const tc_test_result *result) {
    for (size_t d = 0; d < result->check.facts.damage.count; d++) {
        const tc_event *last = &result->check.facts.damage.items[d].last;
        const uint64_t location =
            result->check.facts.trace.definitions.locations.items[last->location].id;
        for (size_t h = 0; h < 2 * program->transfers.count; h++) {
            tc_test_half *half = &program->transfers.items[h / 2].halves[h % 2];
            /* A number may follow its record, and the last call may lack it. */
            if (half->location == location &&
                half->event + (program->numbers_by_parameter ? 16 : 0) > last->number)
                half->event = 0;
        }
    }
}

static void expect_faults(tc_test_program *program, const tc_test_fault *faults, size_t count) {
    tc_test_result *result = check(program, faults, count, seed % 8 == 0);
    forget_cut_records(program, result);
    expect_findings(result, count);
    for (size_t f = 0; f < count; f++)
        expect_fault(program, &faults[f], result);
    expect_true_pairs(program, faults, count, result);
    tc_test_result_free(result);
}

static void plant(tc_test_fault_kind kind) {
    while (next_seed(50)) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        const tc_test_fault fault = tc_test_random_fault(&program, kind, &random);
        expect_faults(&program, &fault, 1);
        tc_test_program_free(&program);
    }
}

static void a_lost_send_is_one_finding(void) {
    plant(TC_FAULT_LOST_SEND);
}
static void a_lost_receive_is_one_finding(void) {
    plant(TC_FAULT_LOST_RECEIVE);
}
static void a_wrong_tag_is_one_finding(void) {
    plant(TC_FAULT_WRONG_TAG);
}
static void a_wrong_length_is_one_finding(void) {
    plant(TC_FAULT_WRONG_LENGTH);
}
static void a_skewed_clock_is_one_finding(void) {
    plant(TC_FAULT_SKEW);
}
static void a_gap_is_one_finding(void) {
    plant(TC_FAULT_GAP);
}
static void a_cut_file_is_one_finding(void) {
    plant(TC_FAULT_CUT);
}

static uint32_t ranks_of(const tc_test_program *program, const tc_test_fault *fault) {
    if (fault->transfer == TC_NONE) return 1U << fault->rank;
    const tc_test_half *halves = program->transfers.items[fault->transfer].halves;
    return 1U << halves[0].rank | 1U << halves[1].rank;
}

/* They touch different ranks and break different rules. Clocks place a gap, so a skew and a gap
 * depend on each other. */
static bool are_independent(const tc_test_program *program, const tc_test_fault *faults) {
    const uint32_t kinds = 1U << faults[0].kind | 1U << faults[1].kind;
    return faults[0].kind != faults[1].kind &&
           kinds != (1U << TC_FAULT_LOST_RECEIVE | 1U << TC_FAULT_WRONG_TAG) &&
           kinds != (1U << TC_FAULT_SKEW | 1U << TC_FAULT_GAP) &&
           !(ranks_of(program, &faults[0]) & ranks_of(program, &faults[1]));
}

static void two_independent_faults_are_two_findings(void) {
    while (next_seed(150)) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        tc_test_fault faults[2];
        do {
            for (int f = 0; f < 2; f++)
                faults[f] = tc_test_random_fault(&program, tc_test_random(&random, TC_FAULT_KINDS),
                                                 &random);
        } while (!are_independent(&program, faults));
        expect_faults(&program, faults, 2);
        tc_test_program_free(&program);
    }
}

static void many_gaps_are_one_finding(void) {
    while (next_seed(60)) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        tc_test_fault gaps[TC_TEST_MOST_RANKS];
        for (uint32_t g = 0; g < program.ranks; g++) {
            gaps[g] = tc_test_random_fault(&program, TC_FAULT_GAP, &random);
            /* Either all ranks pause at once, or any do at any time. */
            if (seed % 2) gaps[g] = gaps[0], gaps[g].rank = g;
        }
        tc_test_result *result = check(&program, gaps, program.ranks, false);
        expect_findings(result, 1);
        EXPECT(tc_test_finding(result, "recording-gap") != NULL);
        tc_test_result_free(result);
        tc_test_program_free(&program);
    }
}

static void an_id_that_changes_hands_in_a_gap_is_no_fault(void) {
    while (next_seed(150)) {
        uint64_t random = seed;
        tc_test_program program = tc_test_program_new(seed);
        tc_test_fault gap = tc_test_random_fault(&program, TC_FAULT_GAP, &random);
        gap.reuses_ids = true;
        tc_test_result *result = check(&program, &gap, 1, false);
        expect_findings(result, 1);
        EXPECT(tc_test_finding(result, "recording-gap") != NULL);
        tc_test_result_free(result);
        tc_test_program_free(&program);
    }
}

/* None of these is a fault of the program. An open collective is one unless its request is freed.
 */
#define LEFT_OPEN                                                                                  \
    { "Ibarrier id=121; call MPI_Request_free", NULL }
static const tc_test_addition distractions[] = {
    {.first = {"Isend @ tag=77 id=120; call MPI_Request_free", NULL},
     .second = {NULL, "Recv @ tag=77"}},
    {.first = LEFT_OPEN, .second = LEFT_OPEN, .others = LEFT_OPEN},
    {.first = LEFT_OPEN, .second = {"Ibarrier id=121; Test 121", NULL}, .others = LEFT_OPEN},
    {.first = {"call MPI_Send_c", NULL}, .second = {NULL, "call MPI_Mrecv"}},
    {.first = {"call MPI_Irecv; call MPI_Wait", "call MPI_Isend; call MPI_Wait"}},
    {.first = {"pause; resume", NULL}},
    {.has_stream = true},
};

/* Faults of the program, as opposed to its recorder's. */
#define FROM_RANK_0                                                                                \
    { NULL, "Bcast 0" }
static const struct {
    const char *rule;
    tc_test_addition calls;
} mistakes[] = {
    {"collective-mismatch",
     {.first = {NULL, "Bcast 1"}, .second = FROM_RANK_0, .others = FROM_RANK_0}},
    {"buffering-hazard",
     {.first = {NULL, "Send @ tag=78; Recv @ tag=78"},
      .second = {NULL, "Send @ tag=78; Recv @ tag=78"}}},
    {"pending-request",
     {.first = {NULL, "Issend @ tag=79 id=122"},
      .second = {NULL, "call MPI_Wtime; Recv @ tag=79"}}},
};

static void add_calls(tc_test_program *program, tc_test_addition calls, uint64_t *random) {
    calls.first_rank = tc_test_random(random, program->ranks);
    calls.second_rank =
        (calls.first_rank + 1 + tc_test_random(random, program->ranks - 1)) % program->ranks;
    TC_PUSH(program->additions, calls);
}

static void expect_no_pass(tc_test_program *program, const tc_test_fault *fault, const char *rule) {
    tc_test_result *result = check(program, fault, fault != NULL, false);
    /* A hazard is only a warning where wildcards are not recorded. */
    const tc_finding *found = rule ? tc_test_finding(result, rule) : NULL;
    if (!EXPECT(result->report.verdict != TC_PASS || (found && found->severity == TC_WARNING)))
        printf(" (%s)", rule ? rule : "a recorder's fault");
    tc_test_result_free(result);
}

static void no_distraction_hides_a_fault_or_looks_like_one(void) {
    while (next_seed(4))
        for (size_t d = 0; d < TC_LENGTH(distractions); d++) {
            uint64_t random = seed + (d << 32);
            tc_test_program program = tc_test_program_new(random);
            program.creator = seed % 2 ? "Score-P 8.4" : NULL;
            add_calls(&program, distractions[d], &random);
            tc_test_result *result = check(&program, NULL, 0, false);
            for (size_t i = 0; i < result->report.findings.count; i++)
                if (!EXPECT(result->report.findings.items[i].rule->family == TC_COVERAGE))
                    printf(" (%zu: %s)", d, result->report.findings.items[i].message);
            tc_test_result_free(result);
            for (tc_test_fault_kind kind = 0; kind < TC_FAULT_KINDS; kind++) {
                const tc_test_fault fault = tc_test_random_fault(&program, kind, &random);
                if (kind != TC_FAULT_GAP) expect_no_pass(&program, &fault, NULL);
            }
            for (size_t m = 0; m < TC_LENGTH(mistakes); m++) {
                program.additions.count = 1;
                add_calls(&program, mistakes[m].calls, &random);
                expect_no_pass(&program, NULL, mistakes[m].rule);
            }
            tc_test_program_free(&program);
        }
}

TC_TEST_MAIN(TC_TEST(no_distraction_hides_a_fault_or_looks_like_one),
             TC_TEST(an_id_that_changes_hands_in_a_gap_is_no_fault),
             TC_TEST(many_gaps_are_one_finding), TC_TEST(correct_programs_pair_in_posting_order),
             TC_TEST(a_lost_send_is_one_finding), TC_TEST(a_lost_receive_is_one_finding),
             TC_TEST(a_wrong_tag_is_one_finding), TC_TEST(a_wrong_length_is_one_finding),
             TC_TEST(a_skewed_clock_is_one_finding), TC_TEST(a_gap_is_one_finding),
             TC_TEST(a_cut_file_is_one_finding), TC_TEST(two_independent_faults_are_two_findings))
