/* Wildcard races, ready sends, and what wildcards and probes mean for cycles. */
#include "details.h"
#include "outline.h"

#include <string.h>

#define ANY " mpi_any_source=1"
#define FOUND(call, peer, tag)                                                                     \
    "enter " call "; event mpi_probe 8 mpi_communicator=0 mpi_peer=" #peer " mpi_tag=" #tag        \
    "; leave " call ";"
#define PROBE(peer, tag) FOUND("MPI_Probe", peer, tag)
#define PROBE_ANY(peer)                                                                            \
    "enter MPI_Probe" ANY "; event mpi_probe 8 mpi_communicator=0 mpi_peer=" #peer                 \
    " mpi_tag=0; leave MPI_Probe;"

static tc_test_result *check_on(uint32_t ranks_per_node, const char *script) {
    const tc_test_setup setup = {.creator = TC_TEST_OWN_RECORDER, .ranks_per_node = ranks_per_node};
    return tc_test_check(tc_test_script_with(setup, script), (tc_test_options){0});
}

/* Each finding but those about clocks, as "warning wildcard-race/starves 1". */
static bool outlines(tc_test_result *result, const char *outline) {
    const char *found = "";
    for (size_t i = 0; i < result->report.findings.count; i++) {
        const tc_finding *f = &result->report.findings.items[i];
        if (f->rule == &tc_rule_receive_before_send) continue;
        found =
            tc_format(&result->check.report.arena, "%s%s%s %s%s%s %llu", found, *found ? ", " : "",
                      tc_severity_name(f->severity), f->rule->id, f->cause ? "/" : "",
                      f->cause ? f->cause : "", (unsigned long long)f->count);
    }
    const bool agrees = tc_test_agrees(found, outline);
    tc_test_result_free(result);
    return agrees;
}

static bool gives(const char *script, const char *outline) {
    return outlines(check_on(0, script), outline);
}

static const char note[] = "note wildcard-race 1", starves[] = "warning wildcard-race/starves 1",
                  misfit[] = "warning wildcard-race/misfit 1";

static void unordered_senders_race_however_late_one_is(void) {
    CU_ASSERT(
        gives("0: Recv 1" ANY "; Recv 2 until=9000" ANY " | 1: Send 0 | 2: Send 0 at=8000", note));
    CU_ASSERT(gives("0: Recv 1; Recv 2" ANY " | 1: Send 0 | 2: Send 0", ""));
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 1" ANY " | 1: Send 0 times=2", ""));
}

static void a_rival_must_fit_the_envelope(void) {
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2 tag=1" ANY " | 1: Send 0 | 2: Send 0 tag=1", ""));
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2 comm=1" ANY " | 1: Send 0 | 2: Send 0 comm=1", ""));
    CU_ASSERT(gives("0: Recv 1 mpi_any_tag=1" ANY "; Recv 2 tag=1 mpi_any_tag=1" ANY
                    " | 1: Send 0 | 2: Send 0 tag=1",
                    note));
}

static void an_order_rules_the_race_out(void) {
    CU_ASSERT(gives("0: Recv 1" ANY "; Send 2; Recv 2 | 1: Send 0 | 2: Recv 0; Send 0", ""));
    CU_ASSERT(
        gives("0: Recv 1" ANY "; Barrier; Recv 2 | 1: Send 0; Barrier | 2: Barrier; Send 0", ""));
    CU_ASSERT(gives(
        "0: Recv 1" ANY "; Alltoallv; Recv 2 | 1: Send 0; Alltoallv | 2: Alltoallv; Send 0", ""));
    CU_ASSERT(gives(
        "0: Recv 1" ANY "; Reduce 0; Recv 2 | 1: Send 0; Reduce 0 | 2: Reduce 0; Send 0", starves));
    CU_ASSERT(gives("0: Irecv 1" ANY
                    "; Barrier; Wait; Recv 2 | 1: Send 0; Barrier | 2: Barrier; Send 0",
                    starves));
}

static void a_synchronous_send_tells_of_the_match(void) {
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2 | 1: Ssend 0; Send 2 | 2: Recv 1; Send 0", ""));
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2 | 1: Send 0; Send 2 | 2: Recv 1; Send 0", starves));
}

static void the_finding_shows_both_messages_at_the_posting(void) {
    tc_test_result *result =
        check_on(0, "0: Irecv 1 line=3" ANY
                    "; Wait line=4; Recv 2 line=5 | 1: Send 0 line=6 | 2: Send 0 line=7");
    const tc_finding *finding = tc_test_finding(result, "wildcard-race");
    CU_ASSERT_FATAL(finding && finding->step_count == 4);
    const uint32_t lines[] = {3, 6, 7, 5};
    for (size_t i = 0; i < TC_LENGTH(lines); i++)
        CU_ASSERT_EQUAL(finding->steps[i].line, lines[i]);
    tc_test_result_free(result);
}

static void a_spare_message_feeds_the_named_receive_if_it_comes_in_time(void) {
    CU_ASSERT(
        gives("0: Recv 1" ANY "; Recv 2; Recv 2" ANY " | 1: Send 0 | 2: Send 0 times=2", note));
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2; Send 2; Recv 2" ANY
                    " | 1: Send 0 | 2: Send 0; Recv 0; Send 0",
                    starves));
}

static void harm_is_found_behind_a_harmless_rival(void) {
    CU_ASSERT(gives("0: Recv 1" ANY "; Recv 2" ANY "; Recv 3 | 1: Send 0 | 2: Send 0 | 3: Send 0",
                    "warning wildcard-race/starves 2"));
}

static void a_rival_may_be_too_long(void) {
    CU_ASSERT(gives("0: Recv 1 mpi_capacity=15" ANY "; Recv 2 bytes=16" ANY
                    " | 1: Send 0 | 2: Send 0 bytes=16",
                    misfit));
    CU_ASSERT(gives("0: Recv 1 mpi_capacity=16" ANY "; Recv 2 bytes=16" ANY
                    " | 1: Send 0 | 2: Send 0 bytes=16",
                    note));
}

#define INTS(side) " mpi_" #side "_signature=1*MPI_INT:4"
#define DOUBLES(side) " mpi_" #side "_signature=1*MPI_DOUBLE:8"

static void a_rival_may_have_another_type(void) {
    CU_ASSERT(gives("0: Recv 1" ANY INTS(receive) "; Recv 2" ANY DOUBLES(
                        receive) " | 1: Send 0" INTS(send) " | 2: Send 0" DOUBLES(send),
                    misfit));
    CU_ASSERT(gives("0: Recv 1 mpi_receive_signature=1*MPI_BYTE:1" ANY "; Recv 2" ANY DOUBLES(
                        receive) " | 1: Send 0" INTS(send) " | 2: Send 0" DOUBLES(send),
                    note));
}

static void a_line_with_a_warning_gets_no_note(void) {
    CU_ASSERT(gives("0: Recv 1 line=1" ANY "; Recv 2 bytes=16" ANY "; Recv 3" ANY
                    " | 1: Send 0 | 2: Send 0 bytes=16 | 3: Send 0",
                    misfit));
}

static void a_receive_that_names_what_was_probed_is_part_of_the_probe(void) {
    CU_ASSERT(gives(
        "0:" PROBE_ANY(1) "Recv 1;" PROBE_ANY(2) "Recv 2 bytes=16 | 1: Send 0 | 2: Send 0 bytes=16",
        note));
    CU_ASSERT(gives("0:" PROBE_ANY(1) "Recv 1" ANY ";" PROBE_ANY(
                        2) "Recv 2 bytes=16" ANY " | 1: Send 0 | 2: Send 0 bytes=16",
                    misfit));
    CU_ASSERT(gives("0:" PROBE_ANY(1) "Recv 1; Recv 2 | 1: Send 0 | 2: Send 0", starves));
}

static void a_probe_orders_what_follows_it(void) {
    CU_ASSERT(gives("0: Recv 1" ANY
                    "; Send 2; Recv 2 | 1: Send 0 | 2:" PROBE(0, 0) "Isend 0; Recv 0; Wait",
                    ""));
    CU_ASSERT(gives("0: Recv 1" ANY
                    "; Send 2; Recv 2 | 1: Send 0 | 2: Isend 0;" PROBE(0, 0) "Recv 0; Wait",
                    starves));
}

static void threads_may_hide_the_order_before_a_late_send(void) {
    CU_ASSERT(gives(
        "0: Recv 1" ANY "; Send 2; Recv 2 until=60 | 1: Send 0 | 2: Recv 0 | 2: Send 0 at=50", ""));
    CU_ASSERT(gives("0: Recv 1 at=9" ANY
                    "; Send 2; Recv 2 | 1: Send 0 | 2: Recv 0 until=20 | 2: Send 0 at=5",
                    starves));
}

static void the_rule_needs_a_trace_that_shows_wildcards(void) {
    const char *script = "0: Recv 1; Recv 2 | 1: Send 0 | 2: Send 0";
    tc_test_result *own = check_on(0, script),
                   *other = tc_test_check(tc_test_script(script), (tc_test_options){0});
    CU_ASSERT(!(own->report.not_applicable_rules & tc_rule_bit(&tc_rule_wildcard_race)));
    CU_ASSERT((other->report.not_applicable_rules & tc_rule_bit(&tc_rule_wildcard_race)) != 0);
    tc_test_result_free(own);
    tc_test_result_free(other);
}

static const char certain[] = "error buffering-hazard 1",
                  avoidable[] = "warning buffering-hazard 1";

static void a_cycle_is_an_error_unless_a_wildcard_could_avoid_it(void) {
    CU_ASSERT(gives("0: Send 1; Recv 1 | 1: Send 0; Recv 0", certain));
    CU_ASSERT(gives("0: Send 1; Recv 1" ANY " | 1: Send 0; Recv 0" ANY, certain));
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1: Recv 0 tag=1" ANY "; Recv 0" ANY, certain));
    CU_ASSERT(gives("0: Recv 2" ANY "; Recv 1" ANY " | 1: Send 0; Send 2 | 2: Recv 1; Send 0",
                    "warning buffering-hazard 1, note wildcard-race 1"));
    CU_ASSERT(outlines(tc_test_check(tc_test_script("0: Send 1; Recv 1 | 1: Send 0; Recv 0"),
                                     (tc_test_options){0}),
                       avoidable));
}

static void an_open_wildcard_helps_only_if_the_send_fits_it(void) {
    CU_ASSERT(gives("0: Irecv 2" ANY "; Send 1; Wait; Recv 1" ANY
                    " | 1: Send 0; Recv 0 | 2: Send 0",
                    "warning buffering-hazard 1, note wildcard-race 1"));
    CU_ASSERT(gives("0: Irecv 2 tag=1" ANY "; Send 1; Wait; Recv 1; Recv 3 tag=1" ANY
                    " | 1: Send 0; Recv 0 | 2: Send 0 tag=1 | 3: Send 0 tag=1",
                    "error buffering-hazard 1, note wildcard-race 1"));
}

static void a_poll_might_avoid_a_cycle(void) {
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1: Irecv 0 tag=1; Wait; Recv 0", certain));
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1: Irecv 0 tag=1; Test; Recv 0", avoidable));
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1:" FOUND("MPI_Iprobe", 0, 1) "Recv 0 tag=1; Recv 0",
                    avoidable));
}

static void a_probe_waits_as_a_receive_does(void) {
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1:" PROBE(0, 1) "Recv 0; Recv 0 tag=1", certain));
    CU_ASSERT(gives("0: Send 1; Send 1 tag=1 | 1:" PROBE(0, 0) "Recv 0; Recv 0 tag=1", ""));
    CU_ASSERT(gives("1: Send 0; Send 0 tag=1 | 0:" PROBE(1, 1) "Recv 1 tag=1; Recv 1", certain));
    CU_ASSERT(
        gives("0:" PROBE(1, 0) "Bsend 1; Recv 1 | 1: Recv 0; Send 0", "error causal-cycle 1"));
    CU_ASSERT(gives("0: Bsend 1;" PROBE(1, 0) "Recv 1 | 1: Recv 0; Send 0", ""));
}

static void cycles_that_rely_on_one_send_are_one_finding(void) {
    CU_ASSERT(gives("0: Send 1 line=1; Send 1 tag=1; Recv 1 tag=1 line=2; Recv 1 |"
                    "1: Recv 0 tag=1 line=2; Recv 0; Send 0 line=1; Send 0 tag=1",
                    certain));
    CU_ASSERT(gives("0: Send 1 line=1; Send 1 tag=1; Recv 1 tag=1 line=2; Recv 1 |"
                    "1: Recv 0 tag=1 line=2; Recv 0; Send 0 line=3; Send 0 tag=1",
                    "error buffering-hazard 1, error buffering-hazard 1"));
}

static bool advises(const char *script, const char *words) {
    tc_test_result *result = check_on(0, script);
    const tc_finding *finding = tc_test_finding(result, "buffering-hazard");
    if (!finding) finding = tc_test_finding(result, "causal-cycle");
    const bool has_them = finding && strstr(finding->help, words);
    tc_test_result_free(result);
    return has_them;
}

static void the_help_fits_the_cycle(void) {
    CU_ASSERT(advises("0: Send 1; Recv 1 | 1: Send 0; Recv 0", "MPI_Sendrecv"));
    CU_ASSERT(advises("0: Isend 1; Wait; Recv 1 | 1: Isend 0; Wait; Recv 0", "before you wait"));
    CU_ASSERT(advises("0: Send 1; Send 1 tag=1 | 1: Recv 0 tag=1; Recv 0",
                      "in the order in which they are sent"));
    CU_ASSERT(
        advises("0: Send 1; Bcast 0 | 1: Bcast 0; Recv 0", "post the receive before MPI_Bcast"));
    CU_ASSERT(advises("0: Bcast 0; Send 1 | 1: Recv 0; Bcast 0", "same side of MPI_Bcast"));
    CU_ASSERT(advises("0: Barrier; Barrier comm=1 | 1: Barrier comm=1; Barrier",
                      "a call of MPI_Barrier"));
}

static const char early[] = "error early-ready-send 1", unordered[] = "warning early-ready-send 1";

static void a_ready_send_must_hear_of_the_posting(void) {
    CU_ASSERT(gives("0: Irecv 1; Barrier; Wait | 1: Barrier; Rsend 0", ""));
    CU_ASSERT(gives("1: Irecv 0; Send 0; Wait | 0: Recv 1; Irsend 1; Wait", ""));
    CU_ASSERT(gives("0: Irecv 1; Recv 1 tag=1; Wait | 1: Ssend 0 tag=1; Rsend 0", ""));
    CU_ASSERT(gives("0: Irecv 1; Recv 1 tag=1; Wait | 1: Send 0 tag=1; Rsend 0", unordered));
    CU_ASSERT(gives("0: Barrier; Recv 1 until=9 | 1: Barrier; Rsend 0 at=5", unordered));
    CU_ASSERT(gives("0: Barrier; Recv 1 until=9 | 1: Barrier; Send 0 at=5", ""));
}

static void order_or_one_clock_proves_a_ready_send_early(void) {
    const char *late = "0: Recv 1 at=9 | 1: Rsend 0";
    CU_ASSERT(gives(late, early));
    CU_ASSERT(outlines(check_on(1, late), unordered));
    const char *ordered = "0: Barrier; Recv 1 | 1: Rsend 0; Barrier";
    CU_ASSERT(outlines(check_on(1, ordered), early));
    CU_ASSERT(outlines(tc_test_check(tc_test_script(ordered), (tc_test_options){0}), early));
}

static void threads_may_order_a_ready_send(void) {
    CU_ASSERT(gives("0: Irecv 1; Send 1; Wait until=20 | 1: Recv 0 until=3 | 1: Rsend 0 at=9", ""));
}

TC_TEST_MAIN(
    TC_TEST(unordered_senders_race_however_late_one_is), TC_TEST(a_rival_must_fit_the_envelope),
    TC_TEST(an_order_rules_the_race_out), TC_TEST(a_synchronous_send_tells_of_the_match),
    TC_TEST(the_finding_shows_both_messages_at_the_posting),
    TC_TEST(a_spare_message_feeds_the_named_receive_if_it_comes_in_time),
    TC_TEST(harm_is_found_behind_a_harmless_rival), TC_TEST(a_rival_may_be_too_long),
    TC_TEST(a_rival_may_have_another_type), TC_TEST(a_line_with_a_warning_gets_no_note),
    TC_TEST(a_receive_that_names_what_was_probed_is_part_of_the_probe),
    TC_TEST(a_probe_orders_what_follows_it), TC_TEST(threads_may_hide_the_order_before_a_late_send),
    TC_TEST(the_rule_needs_a_trace_that_shows_wildcards),
    TC_TEST(a_cycle_is_an_error_unless_a_wildcard_could_avoid_it),
    TC_TEST(an_open_wildcard_helps_only_if_the_send_fits_it), TC_TEST(a_poll_might_avoid_a_cycle),
    TC_TEST(a_probe_waits_as_a_receive_does), TC_TEST(cycles_that_rely_on_one_send_are_one_finding),
    TC_TEST(the_help_fits_the_cycle), TC_TEST(a_ready_send_must_hear_of_the_posting),
    TC_TEST(order_or_one_clock_proves_a_ready_send_early), TC_TEST(threads_may_order_a_ready_send))
