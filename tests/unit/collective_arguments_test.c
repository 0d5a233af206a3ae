/* Members that agree on a collective, and pass it different sizes, datatypes or operators. */
#include "details.h"
#include "outline.h"

#include <string.h>

static const char scorep[] = "Score-P 8.4", own[] = TC_TEST_OWN_RECORDER;
static const char other_size[] = "collective-mismatch/size 1 on 2",
                  other_type[] = "collective-mismatch/type 1 on 2";

static bool yields(const char *creator, const char *script, const char *outline) {
    return tc_test_trace_yields(tc_test_script_with((tc_test_setup){.creator = creator}, script),
                                (tc_test_options){0}, outline);
}

/* Of four ranks, rank 2 makes the odd call. */
static tc_test_trace *with_odd_rank(const char *creator, const char *usual, const char *odd) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 4, .creator = creator});
    for (uint32_t rank = 0; rank < 4; rank++)
        tc_test_act(tc_test_rank(trace, rank), "%s", rank == 2 ? odd : usual);
    return trace;
}

static bool odd_rank_yields(const char *creator, const char *usual, const char *odd,
                            const char *outline) {
    return tc_test_trace_yields(with_odd_rank(creator, usual, usual), (tc_test_options){0}, "") &&
           tc_test_trace_yields(with_odd_rank(creator, usual, odd), (tc_test_options){0}, outline);
}

static void every_operation_with_one_count_is_compared(void) {
    const char *const calls[] = {
        "Bcast 0",  "Bcast 2",  "Scatter 0", "Scatter 2",           "Gather 0",
        "Gather 2", "Reduce 0", "Reduce 2",  "Allreduce",           "Allgather",
        "Alltoall", "Scan",     "Exscan",    "Reduce_scatter_block"};
    for (size_t i = 0; i < TC_LENGTH(calls); i++) {
        char odd[48];
        snprintf(odd, sizeof odd, "%s bytes=12", calls[i]);
        CU_ASSERT(odd_rank_yields(scorep, calls[i], odd, other_size));
        CU_ASSERT(odd_rank_yields(own, calls[i], odd, other_size));
        CU_ASSERT(odd_rank_yields("an unknown recorder", calls[i], odd, ""));
    }
    CU_ASSERT(odd_rank_yields(scorep, "Ibcast 0; Wait", "Ibcast 0 bytes=0; Wait", other_size));
    CU_ASSERT(odd_rank_yields("EZTrace", "Bcast 0", "Bcast 0 bytes=12", other_size));
    CU_ASSERT(odd_rank_yields("EZTrace", "Gather 0", "Gather 0 Bytes=12", ""));
}

static void a_rank_may_disagree_with_itself(void) {
    CU_ASSERT(odd_rank_yields(own, "Gather 2", "Gather 2 Bytes=32", other_size));
    CU_ASSERT(yields(own, "0: Allgather Bytes=16 | 1: Allgather Bytes=16",
                     "collective-mismatch/size 1 on 0-1"));
}

static void the_finding_gives_both_sizes(void) {
    tc_test_result *result =
        tc_test_check(with_odd_rank(scorep, "Bcast 0", "Bcast 0 bytes=12"), (tc_test_options){0});
    const tc_finding *found = tc_test_finding(result, "collective-mismatch");
    CU_ASSERT_STRING_EQUAL(
        found ? found->message : "",
        "in MPI_Bcast on `MPI_COMM_WORLD`, rank 2 expects 12 bytes where rank 0 sends 8 bytes");
    tc_test_result_free(result);
}

static void scorep_leaves_out_what_stays_in_place(void) {
    CU_ASSERT(odd_rank_yields(scorep, "Reduce 2", "Reduce 2 sent=0 received=24", ""));
    CU_ASSERT(odd_rank_yields(scorep, "Reduce 2", "Reduce 2 sent=0 received=36", other_size));
    CU_ASSERT(odd_rank_yields(scorep, "Scatter 2", "Scatter 2 sent=24 received=0", ""));
    CU_ASSERT(odd_rank_yields(scorep, "Scatter 2", "Scatter 2 sent=48 received=0", other_size));
    CU_ASSERT(odd_rank_yields(scorep, "Scan", "Scan sent=8 received=16", ""));
    CU_ASSERT(odd_rank_yields(scorep, "Scan", "Scan sent=12 received=24", other_size));
    CU_ASSERT(odd_rank_yields(scorep, "Allreduce sent=24 received=24",
                              "Allreduce sent=48 received=48", other_size));
}

static void scorep_may_add_up_in_32_bits(void) {
    CU_ASSERT(odd_rank_yields(scorep, "Gather 2 bytes=1073741832",
                              "Gather 2 sent=1073741832 received=32", ""));
}

static void scorep_has_only_the_totals_of_counts_that_vary(void) {
    CU_ASSERT(yields(scorep, "0: Gatherv 0 sent=4 received=24 | 1: Gatherv 0 bytes=20", ""));
    CU_ASSERT(yields(scorep, "0: Gatherv 0 sent=4 received=24 | 1: Gatherv 0 bytes=16",
                     "collective-mismatch/size 1 on 0"));
    CU_ASSERT(yields(scorep, "0: Alltoallv sent=4 received=8 | 1: Alltoallv sent=8 received=8",
                     "collective-mismatch/size 1 on 0-1"));
    const char *in_place =
        "0: Reduce_scatter sent=12 received=8 | 1: Reduce_scatter sent=12 received=8";
    CU_ASSERT(yields("Score-P 5.0", in_place, ""));
    CU_ASSERT(yields("Score-P 10.0", in_place, "collective-mismatch/size 1 on 0-1"));
}

static void counts_are_compared_peer_by_peer(void) {
    const char *const all = "Alltoallv mpi_send_bytes=4*8 mpi_receive_bytes=4*8";
    CU_ASSERT(odd_rank_yields(own, all, "Alltoallv mpi_send_bytes=4+12+2*8 mpi_receive_bytes=4*8",
                              other_size));
    CU_ASSERT(yields(own,
                     "0: Alltoallv mpi_send_bytes=1+2 mpi_receive_bytes=1+3 |"
                     "1: Alltoallv mpi_send_bytes=3+4 mpi_receive_bytes=2+4",
                     ""));
    CU_ASSERT(yields(
        own, "0: Gatherv 0 mpi_receive_bytes=8+2+4 | 1: Gatherv 0 bytes=2 | 2: Gatherv 0 bytes=4",
        ""));
    CU_ASSERT(yields(
        own, "0: Gatherv 0 mpi_receive_bytes=8+2+4 | 1: Gatherv 0 bytes=2 | 2: Gatherv 0 bytes=5",
        other_size));
    CU_ASSERT(yields(own, "0: Scatterv 2 | 1: Scatterv 2 | 2: Scatterv 2 mpi_send_bytes=4+12+8",
                     other_size));
    CU_ASSERT(odd_rank_yields(own, "Allgatherv mpi_receive_bytes=4*8",
                              "Allgatherv bytes=4 mpi_receive_bytes=4*8", other_size));
    CU_ASSERT(odd_rank_yields(own, "Reduce_scatter mpi_send_bytes=4*8",
                              "Reduce_scatter mpi_send_bytes=4+12+2*8", other_size));
}

#define INTS " mpi_send_signature=1*MPI_INT:4 mpi_receive_signature=1*MPI_INT:4"
#define PAIRS " mpi_send_signature=2*MPI_INT:4 mpi_receive_signature=2*MPI_INT:4"
#define FLOATS " mpi_send_signature=1*MPI_FLOAT:4 mpi_receive_signature=1*MPI_FLOAT:4"

static void signatures_must_agree(void) {
    CU_ASSERT(odd_rank_yields(own, "Bcast 0" INTS, "Bcast 0" FLOATS, other_type));
    CU_ASSERT(odd_rank_yields(own, "Bcast 0" INTS, "Bcast 0" PAIRS, ""));
    CU_ASSERT(odd_rank_yields(own, "Allgather" INTS, "Allgather bytes=16" FLOATS, other_type));
    CU_ASSERT(odd_rank_yields(own, "Allgatherv mpi_receive_bytes=4*8" INTS,
                              "Allgatherv mpi_receive_bytes=4*8" FLOATS, other_type));
}

static bool alltoallw_yields(const char *signatures, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 2, .creator = own});
    for (uint32_t rank = 0; rank < 2; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        tc_test_detail(thread, "mpi_send_signatures", "1*MPI_INT:4;1*MPI_FLOAT:4;");
        tc_test_detail(thread, "mpi_receive_signatures",
                       rank ? signatures : "1*MPI_INT:4;1*MPI_INT:4;");
        tc_test_act(thread, "Alltoallw mpi_send_bytes=2*8 mpi_receive_bytes=2*8");
    }
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void each_peer_may_have_its_own_signature(void) {
    CU_ASSERT(alltoallw_yields("1*MPI_FLOAT:4;1*MPI_FLOAT:4;", ""));
    CU_ASSERT(alltoallw_yields("1*MPI_INT:4;1*MPI_FLOAT:4;", "collective-mismatch/type 1 on 1"));
}

/* Three ranks in a row, whose ends have MPI_PROC_NULL for a neighbour. */
static bool row_yields(const char *of_middle, const char *of_last, const char *outline) {
    const char *const neighbours[] = {"-1 1", "0 2", "1 -1"};
    const char *const sizes[] = {"sent=8 received=8", of_middle, of_last};
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3, .creator = own});
    for (uint32_t rank = 0; rank < 3; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        tc_test_detail(thread, "mpi_sources", neighbours[rank]);
        tc_test_detail(thread, "mpi_destinations", neighbours[rank]);
        tc_test_declare_by_attribute(thread, TC_TEST_HALO, "mpi_assert_allow_overtaking", "false");
        tc_test_act(thread, "Neighbor_alltoall comm=1 %s", sizes[rank]);
    }
    return tc_test_trace_yields(trace, (tc_test_options){0}, outline);
}

static void only_neighbours_are_compared(void) {
    CU_ASSERT(row_yields("sent=16 received=16", "sent=8 received=8", ""));
    CU_ASSERT(row_yields("sent=16 received=16", "sent=4 received=8", other_size));
    CU_ASSERT(row_yields("sent=16 mpi_receive_bytes=8+4", "sent=4 received=8", ""));
}

static bool bridge_yields(const char *script, const char *outline) {
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = 3, .creator = own});
    const uint32_t left = tc_test_comm(trace, "left", 1, NULL);
    tc_test_intercomm(trace, "bridge", left, tc_test_comm(trace, "right", 2, (uint64_t[]){1, 2}));
    return tc_test_trace_yields(tc_test_play(trace, script), (tc_test_options){0}, outline);
}

static void two_groups_may_send_each_other_different_sizes(void) {
    CU_ASSERT(bridge_yields("0: Allgather comm=4 Bytes=4 | 1: Allgather comm=4 bytes=4 Bytes=8 |"
                            "2: Allgather comm=4 bytes=4 Bytes=8",
                            ""));
    CU_ASSERT(bridge_yields("0: Allgather comm=4 Bytes=4 | 1: Allgather comm=4 bytes=4 Bytes=8 |"
                            "2: Allgather comm=4",
                            other_size));
    CU_ASSERT(bridge_yields(
        "0: Bcast 0 comm=4 | 1: Bcast 4294967294 comm=4 | 2: Bcast 4294967293 comm=4", ""));
}

static void operators_must_agree(void) {
    CU_ASSERT(odd_rank_yields(own, "Allreduce mpi_operator=MPI_SUM",
                              "Allreduce mpi_operator=MPI_MAX",
                              "collective-mismatch/reduction 1 on 2"));
}

static void calls_that_never_return_are_compared(void) {
    const char *const scripts[][2] = {
        {"0: Barrier hangs | 1: Allreduce hangs | 2: Barrier hangs", "operation"},
        {"0: Barrier hangs | 1: Allreduce hangs | 2: call MPI_Init; Recv 0 hangs", "operation"},
        {"0: Bcast 0 | 1: Bcast 0 bytes=4 hangs", "size"},
        {"0: Bcast 0 | 1: Bcast 0 hangs", NULL}};
    for (size_t i = 0; i < TC_LENGTH(scripts); i++) {
        tc_test_result *result =
            tc_test_check(tc_test_script_with((tc_test_setup){.creator = own}, scripts[i][0]),
                          (tc_test_options){0});
        const tc_finding *found = tc_test_finding(result, "collective-mismatch");
        CU_ASSERT(found ? scripts[i][1] && strcmp(found->cause, scripts[i][1]) == 0 &&
                              strcmp(found->ranks, "1") == 0
                        : !scripts[i][1]);
        tc_test_result_free(result);
    }
}

static void what_follows_from_one_fault_is_one_finding(void) {
    CU_ASSERT(odd_rank_yields(scorep, "Allreduce; Allreduce bytes=16; Allreduce",
                              "Allreduce bytes=16; Allreduce", "collective-mismatch/count 1 on 2"));
    CU_ASSERT(odd_rank_yields(scorep, "enter f; Allreduce; leave f; Allreduce bytes=16",
                              "Allreduce bytes=16; enter f; Allreduce; leave f",
                              "collective-mismatch/size 2 on 2"));
}

TC_TEST_MAIN(TC_TEST(every_operation_with_one_count_is_compared),
             TC_TEST(a_rank_may_disagree_with_itself), TC_TEST(the_finding_gives_both_sizes),
             TC_TEST(scorep_leaves_out_what_stays_in_place), TC_TEST(scorep_may_add_up_in_32_bits),
             TC_TEST(scorep_has_only_the_totals_of_counts_that_vary),
             TC_TEST(counts_are_compared_peer_by_peer), TC_TEST(signatures_must_agree),
             TC_TEST(each_peer_may_have_its_own_signature), TC_TEST(only_neighbours_are_compared),
             TC_TEST(two_groups_may_send_each_other_different_sizes), TC_TEST(operators_must_agree),
             TC_TEST(calls_that_never_return_are_compared),
             TC_TEST(what_follows_from_one_fault_is_one_finding))
