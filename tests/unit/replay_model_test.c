/* Compares the replay with a plain model of MPI, on seeded random programs. */
#include "mpi_model.h"
#include "replay/overtaking.h"

#include <string.h>

enum { MOST_PAIRINGS = 3000 };

typedef struct {
    uint8_t partners[TC_MODEL_OPERATIONS];
} pairing;

typedef TC_ARRAY(pairing) pairings;

static bool is_loose_receive(const tc_model_operation *operation) {
    return operation->kind == TC_MODEL_RECEIVE && operation->comm == TC_MODEL_LOOSE;
}

/* Whether the two may trade their sends. */
static bool are_rivals(const tc_model *model, uint32_t receive, uint32_t other) {
    return is_loose_receive(&model->operations[receive]) &&
           is_loose_receive(&model->operations[other]) &&
           tc_model_same_channel(&model->operations[receive], &model->operations[other]);
}

static uint32_t count_rivals(const tc_model *model, uint32_t receive, uint32_t first) {
    uint32_t count = 0;
    for (uint32_t other = first; other < model->count; other++)
        count += other != receive && are_rivals(model, receive, other);
    return count;
}

static uint64_t count_pairings(const tc_model *model) {
    uint64_t product = 1;
    for (uint32_t i = 0; i < model->count; i++)
        product *= 1 + count_rivals(model, i, i);
    return product;
}

static void swap_sends(tc_model *model, uint32_t receive, uint32_t other) {
    const uint32_t send = model->partners[receive], other_send = model->partners[other];
    model->partners[receive] = other_send;
    model->partners[other] = send;
    model->partners[other_send] = receive;
    model->partners[send] = other;
}

/* Tries every send for each receive from `next` on, and keeps the pairings that can run. */
static void try_all(tc_model *model, uint32_t next, pairings *possible) {
    while (next < model->count && !is_loose_receive(&model->operations[next]))
        next++;
    if (next == model->count && tc_model_run(model, true)) {
        pairing found = {0};
        for (uint32_t i = 0; i < model->count; i++)
            found.partners[i] = (uint8_t)model->partners[i];
        TC_PUSH(*possible, found);
    }
    for (uint32_t other = next; other < model->count; other++) {
        if (!are_rivals(model, next, other)) continue;
        swap_sends(model, next, other);
        try_all(model, next + 1, possible);
        swap_sends(model, next, other);
    }
}

/* Makes a program and runs it with one of its possible pairings, all of which it lists. */
static void run_some_program(tc_model *model, uint64_t *seed, pairings *possible,
                             tc_model *in_order) {
    for (possible->count = 0; !possible->count;) {
        tc_model_generate(model, seed);
        if (count_pairings(model) <= MOST_PAIRINGS) try_all(model, 0, possible);
    }
    *in_order = *model;
    const pairing *real = &possible->items[tc_test_random(seed, (uint32_t)possible->count)];
    for (uint32_t i = 0; i < model->count; i++)
        model->partners[i] = real->partners[i];
    tc_model_run(model, true);
}

static bool fits_lengths(const tc_model *model, const pairing *other) {
    for (uint32_t i = 0; i < model->count; i++)
        if (is_loose_receive(&model->operations[i]) &&
            model->operations[other->partners[i]].bytes !=
                model->operations[model->partners[i]].bytes)
            return false;
    return true;
}

static bool has_alternative(const tc_model *model, const pairings *possible, uint32_t receive,
                            bool with_lengths) {
    for (const pairing *other = possible->items; other < possible->items + possible->count; other++)
        if (other->partners[receive] != model->partners[receive] &&
            (!with_lengths || fits_lengths(model, other)))
            return true;
    return false;
}

static uint32_t posting_position(const tc_model *model, const tc_model_operation *receive) {
    uint32_t position = 0;
    for (const tc_model_operation *o = model->operations; o < model->operations + model->count; o++)
        position +=
            o->kind == TC_MODEL_RECEIVE && o->rank == receive->rank && o->start < receive->start;
    return position;
}

typedef struct {
    uint64_t doubted, settled, doubted_needlessly, missed;
    uint64_t unproven; /* Doubted, but not counted in the summary. */
} score;

/* Only pairs that share an unordered channel count as settled. The others would flatter. */
static void add_verdict(score *total, bool is_doubted, bool has_other, bool has_rivals) {
    total->doubted += is_doubted;
    total->settled += !has_other && has_rivals;
    total->doubted_needlessly += is_doubted && !has_other;
    total->missed += !is_doubted && has_other;
}

static void judge_pairs(const tc_model *model, const pairings *possible,
                        const tc_test_result *result, score *undetermined, score *could_overtake) {
    for (uint32_t i = 0; i < model->count; i++) {
        const tc_model_operation *receive = &model->operations[i];
        if (receive->kind != TC_MODEL_RECEIVE) continue;
        const tc_inbox *inbox = &result->check.facts.pairs.inboxes[receive->rank];
        const uint32_t position = posting_position(model, receive);
        const tc_replay *replay = &result->check.facts.replay;
        const tc_model_operation *send = &model->operations[model->partners[i]];
        const bool is_doubted = tc_basis_of(replay, inbox, position) == TC_UNDETERMINED,
                   rivals = count_rivals(model, i, 0);
        const uint64_t sent =
            tc_time_of(tc_send_of(inbox, position)) - result->check.facts.trace.definitions.start;
        undetermined->missed +=
            !is_doubted && sent != (uint64_t)model->calls[send->rank][send->start].entered * TC_US;
        add_verdict(undetermined, is_doubted, has_alternative(model, possible, i, true), rivals);
        const uint8_t marks = tc_order_marks(replay, inbox, position),
                      either = TC_COULD_OVERTAKE | TC_ORDER_IS_UNKNOWN;
        undetermined->unproven += is_doubted && marks & TC_NOT_PROVEN;
        could_overtake->unproven += (marks & either) == TC_ORDER_IS_UNKNOWN;
        add_verdict(could_overtake, marks & either, has_alternative(model, possible, i, false),
                    rivals);
    }
}

static bool has_only_hazards(const tc_test_result *result) {
    for (size_t i = 0; i < result->report.findings.count; i++)
        if (result->report.findings.items[i].rule->family != TC_HAZARD) return false;
    return true;
}

static void check_score(const char *name, score total, uint32_t rounds) {
    printf("\n    %s: %u, of which needlessly %u of %u settled pairs ", name,
           (unsigned)total.doubted, (unsigned)total.doubted_needlessly, (unsigned)total.settled);
    CU_ASSERT(total.doubted > rounds / 2 && total.settled > rounds / 2);
    CU_ASSERT(total.doubted_needlessly * 20 <= total.settled);
}

static void certain_pairs_have_no_alternative(void) {
    const uint32_t rounds = tc_test_scaled(600);
    uint64_t seed = 1;
    uint32_t overtaking_runs = 0;
    score undetermined = {0}, could_overtake = {0};
    pairings possible = {0};
    for (uint32_t round = 0; round < rounds; round++) {
        tc_model model, in_order;
        run_some_program(&model, &seed, &possible, &in_order);
        overtaking_runs += memcmp(model.partners, in_order.partners, sizeof model.partners) != 0;
        tc_test_result *result = tc_model_check(&model, (tc_test_options){.tolerance = -1});
        const tc_summary *summary = &result->report.summary;
        undetermined.unproven = could_overtake.unproven = 0;
        const score before[] = {undetermined, could_overtake};
        judge_pairs(&model, &possible, result, &undetermined, &could_overtake);
        const bool is_right =
            !undetermined.missed && !could_overtake.missed && has_only_hazards(result) &&
            summary->undetermined + undetermined.unproven ==
                undetermined.doubted - before[0].doubted &&
            summary->could_overtake + could_overtake.unproven ==
                could_overtake.doubted - before[1].doubted &&
            !tc_test_finding(result, "overtaking-hazard") ==
                !(summary->undetermined + undetermined.unproven + could_overtake.unproven) &&
            !tc_test_finding(result, "buffering-hazard") == tc_model_run(&in_order, false);
        if (!is_right) tc_model_print(&model), tc_test_finds(result, "only true hazards");
        tc_test_result_free(result);
        CU_ASSERT(is_right);
        if (!is_right) break;
    }
    TC_RELEASE(possible);
    CU_ASSERT(overtaking_runs > rounds / 4);
    check_score("undetermined", undetermined, rounds);
    check_score("could overtake", could_overtake, rounds);
}

static void cycles_are_reported_exactly_when_the_model_deadlocks(void) {
    const uint32_t rounds = tc_test_scaled(600);
    uint64_t seed = 2;
    uint32_t impossible = 0, hazardous = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        tc_model model;
        tc_model_generate(&model, &seed);
        const bool is_safe = tc_model_run(&model, false), can_run = tc_model_run(&model, true);
        impossible += !can_run;
        hazardous += can_run && !is_safe;
        tc_test_result *result =
            tc_model_check(&model, (tc_test_options){.assertions = TC_PROMISED});
        const bool is_right =
            !tc_test_finding(result, "causal-cycle") == can_run &&
            (!can_run ||
             (has_only_hazards(result) && !tc_test_finding(result, "buffering-hazard") == is_safe));
        if (!is_right) tc_model_print(&model), tc_test_finds(result, is_safe ? "" : "a cycle");
        tc_test_result_free(result);
        CU_ASSERT_FATAL(is_right);
    }
    printf("\n    %u impossible and %u hazardous of %u ", impossible, hazardous, rounds);
    CU_ASSERT(impossible > rounds / 20 && hazardous > rounds / 20);
    CU_ASSERT(impossible + hazardous < rounds * 3 / 4);
}

TC_TEST_MAIN(TC_TEST(certain_pairs_have_no_alternative),
             TC_TEST(cycles_are_reported_exactly_when_the_model_deadlocks))
