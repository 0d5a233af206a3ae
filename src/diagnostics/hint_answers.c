#include "diagnostics/hint_answers.h"

#include "base/workers.h"
#include "diagnostics/fingerprint.h"
#include "diagnostics/wording.h"
#include "replay/overtaking.h"

#include <inttypes.h>

enum { MESSAGES, COULD_OVERTAKE, UNKNOWN, COUNTS };

static bool is_asked_about(const tc_trace *trace, size_t comm) {
    return (trace->assertions[comm] & (TC_UNORDERED | TC_RECORDED_AS_UNORDERED)) == TC_UNORDERED;
}

static void count_pairs(const tc_facts *facts, uint64_t *counts) {
    for (const tc_inbox *inbox = facts->pairs.inboxes;
         inbox < facts->pairs.inboxes + facts->pairs.inbox_count; inbox++)
        for (uint32_t i = 0; i < inbox->receives->count; i++) {
            if (!inbox->partners[i]) continue;
            uint64_t *of_comm = &counts[(size_t)tc_comm_of(tc_receive_in(inbox, i)) * COUNTS];
            const uint8_t marks = tc_order_marks(&facts->replay, inbox, i);
            of_comm[MESSAGES]++;
            of_comm[COULD_OVERTAKE] += marks & TC_COULD_OVERTAKE;
            of_comm[UNKNOWN] += (marks & TC_ORDER_IS_UNKNOWN) != 0;
        }
}

static const char *sentence_of(const tc_facts *facts, const tc_hint_answer *answer,
                               tc_arena *arena) {
    const char *comm = *answer->name ? tc_format(arena, "`%s`", answer->name)
                                     : tc_format(arena, "communicator %" PRIu32, answer->id);
    if (answer->communicators > 1)
        comm = tc_format(arena, "%s and %s more like it", comm,
                         tc_grouped(arena, answer->communicators - 1));
    const char *messages = tc_counted(arena, answer->messages, "message");
    if (answer->could_overtake)
        return tc_format(arena, "%s: no. %s of %s could arrive in another order", comm,
                         tc_grouped(arena, answer->could_overtake), messages);
    if (!answer->is_certain)
        return tc_format(arena, "%s: unknown. Not everything could be checked", comm);
    return tc_format(arena, "%s: yes, for this run%s. Its %s cannot swap", comm,
                     tc_would_show(&facts->trace.definitions, TC_MPI_ANY_TAG)
                         ? ""
                         : ", unless it uses MPI_ANY_TAG",
                     messages);
}

void tc_answer_for_hints(const tc_facts *facts, tc_report *report) {
    const tc_trace *trace = &facts->trace;
    const size_t comms = trace->definitions.guessed ? 0 : trace->definitions.comms.count;
    size_t first = 0;
    while (first < comms && !is_asked_about(trace, first))
        first++;
    if (first == comms) return;
    uint64_t *counts = TC_NEW(uint64_t, comms * COUNTS);
    count_pairs(facts, counts);
    tc_reduce(counts, comms * COUNTS, TC_SUM);
    /* Those with one name and one answer share a line. */
    tc_hint_answer *answers = report->hint_answers =
        TC_ARENA_NEW(&report->arena, tc_hint_answer, comms);
    tc_map lines = {0};
    for (size_t c = first; c < comms; c++) {
        const uint64_t *own = &counts[c * COUNTS];
        const tc_comm *comm = &trace->definitions.comms.items[c];
        if (!is_asked_about(trace, c) || !own[MESSAGES]) continue;
        const bool is_certain = own[COULD_OVERTAKE] || (report->complete && !own[UNKNOWN]);
        tc_hint_answer *answer = &answers[tc_map_number(&lines, tc_hash_comm(TC_HASH_START, comm),
                                                        own[COULD_OVERTAKE] ? 2 : is_certain)];
        if (!answer->communicators++)
            *answer = (tc_hint_answer){comm->name, comm->id, is_certain, .communicators = 1};
        answer->messages += own[MESSAGES];
        answer->could_overtake += own[COULD_OVERTAKE];
    }
    report->hint_answer_count = lines.count;
    for (size_t i = 0; i < lines.count; i++)
        answers[i].sentence = sentence_of(facts, &answers[i], &report->arena);
    tc_map_free(&lines);
    tc_free(counts);
}
