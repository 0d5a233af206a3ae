#include "timeline.h"

#include "base/text.h"
#include "builder_state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t field(const char *word, char mark, uint64_t otherwise) {
    const char *at = strchr(word + 1, mark);
    return at ? strtoull(at + 1, NULL, 10) : otherwise;
}

static void communicate(tc_test_thread *thread, const char *word) {
    const uint64_t first = strtoull(word + 1, NULL, 10);
    tc_test_message m = {.peer = (uint32_t)first,
                         .tag = (uint32_t)field(word, '/', 0),
                         .bytes = field(word, ':', 8),
                         .comm = (uint32_t)field(word, '%', 0),
                         .request = field(word, 'q', 0),
                         .is_numbered = strchr(word, '#') != NULL,
                         .number = field(word, '#', 0)};
    m.call = *word == 'y'   ? "MPI_Ssend"
             : *word == 'b' ? "MPI_Bsend"
             : *word == 't' ? "MPI_Wait"
                            : NULL;
    if (strchr("syb", *word))
        tc_test_send(thread, m);
    else if (strchr("rt", *word))
        tc_test_recv(thread, m);
    else if (*word == 'S')
        tc_test_isend(thread, m);
    else if (*word == 'W')
        tc_test_wait_send(thread, first);
    else if (*word == 'R')
        tc_test_irecv(thread, first);
    else if (*word == 'w')
        tc_test_wait_recv(thread, m);
    else if (*word == 'C')
        tc_test_cancel(thread, first);
    else if (*word == 'n')
        tc_test_number_by_parameter(thread, first);
    else if (*word == 'c')
        tc_test_collect(thread, (tc_test_collective){.operation = (OTF2_CollectiveOp)first,
                                                     .comm = m.comm,
                                                     .root = (uint32_t)field(word, '^', 0),
                                                     .is_empty = !m.bytes});
    else
        abort();
}

static void play(tc_test_thread *thread, const char *script) {
    char *words = strdup(script), *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (*word == '@')
            tc_test_at(thread, strtoull(word + 1, NULL, 10) * TC_US);
        else if (*word == '+' || *word == '-')
            thread->skew += strtoll(word, NULL, 10) * TC_US;
        else if (*word == '|')
            thread = tc_test_new_thread(thread->trace, thread->rank);
        else if (strcmp(word, "off") == 0)
            tc_test_pause(thread);
        else if (strcmp(word, "on") == 0)
            tc_test_resume(thread);
        else if (tc_starts_with(word, "MPI_"))
            tc_test_call(thread, word);
        else
            communicate(thread, word);
    }
    free(words);
}

tc_test_result *tc_test_run_timeline(tc_test_timeline script) {
    uint32_t ranks = 0;
    while (ranks < TC_LENGTH(script.ranks) && script.ranks[ranks])
        ranks++;
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){
        .ranks = ranks, .creator = script.creator, .ranks_per_node = script.ranks_per_node});
    tc_test_comm(trace, "copy", ranks, NULL);
    for (uint32_t rank = 0; rank < ranks; rank++)
        play(tc_test_rank(trace, rank), script.ranks[rank]);
    return tc_test_check(trace, script.options);
}

static int64_t microseconds(uint64_t ticks) {
    return (int64_t)(ticks - TC_TEST_EPOCH) / TC_US;
}

static void print_pairs(FILE *out, const tc_pairs *pairs) {
    static const char *const bases[TC_PENDING] = {"", "#", "L", "P", "?", "?"};
    const char *space = "";
    for (const tc_inbox *inbox = pairs->inboxes; inbox < pairs->inboxes + pairs->inbox_count;
         inbox++)
        for (uint32_t i = 0; i < inbox->receive_count; i++) {
            if (!inbox->sends[i]) continue;
            fprintf(out, "%s%" PRId64 ">%" PRId64 "%s", space, microseconds(inbox->sends[i]->time),
                    microseconds(inbox->receives[i].time), bases[inbox->receives[i].fate]);
            space = " ";
        }
    if (!*space) fputs("no pairs", out);
}

static void print_finding(FILE *out, const tc_finding *finding) {
    const bool is_note = finding->severity == TC_NOTE;
    fprintf(out, "; %s%s%s%s %" PRIu64, is_note ? "(" : "", finding->rule->id,
            finding->cause ? "/" : "", finding->cause ? finding->cause : "", finding->count);
    if (finding->first)
        fprintf(out, " at %" PRId64 "@%" PRId64, finding->first->rank,
                microseconds(finding->first->source.time));
    if (is_note) fputc(')', out);
}

void tc_test_expect_line(tc_test_result *result, const char *expected, const char *file,
                         unsigned line) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    const tc_summary *s = &result->report.summary;
    print_pairs(out, &result->facts.pairs);
    if (s->unchecked) fprintf(out, ", %" PRIu64 " unchecked", s->unchecked);
    for (size_t i = 0; i < result->report.findings.count; i++)
        print_finding(out, &result->report.findings.items[i]);
    if (s->sends + s->receives !=
        2 * s->matched + s->pending_sends + s->pending_receives + s->unchecked)
        fputs("; the totals do not add up", out);
    fclose(out);
    const bool is_same = strcmp(text, expected) == 0;
    if (!is_same)
        printf("\nline %u expected: %s\nline %u      got: %s\n", line, expected, line, text);
    CU_assertImplementation(is_same, line, expected, file, "", CU_FALSE);
    free(text);
    tc_test_result_free(result);
}
