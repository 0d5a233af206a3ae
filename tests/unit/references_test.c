/* What the definitions say: flaws by name, which regions are MPI's, and communicators by name. */
#include "harness.h"

#include <string.h>

enum { MISSING = 77, NEW = 90 };

static int variant;
static bool is_faulty;

static const char *const expected[] = {
    "metric 90 names the undefined metric member 77",
    "metric 91 names the undefined location group 77",
    "metric member 90 is defined again",
    "Cartesian topology 90 names the undefined Cartesian dimension 77",
    "I/O handle 90 names the undefined I/O file 77",
    "call path 90 is its own ancestor",
    "system tree node 90 names the undefined system tree node 77",
    "a property of location 0 names the undefined string 77",
    "location group 77 has a property and no definition",
    "group 90 names the undefined region 77",
    "source code location 90 names the undefined string 77",
    "communicator 90 names group 90, which lists no ranks",
};

/* The sound twins refer forward where they can, which OTF2's readers must allow. */
static void write_variant(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    const uint32_t new_one = is_faulty ? MISSING : NEW, old_one = is_faulty ? MISSING : 0;
    const uint64_t regions[] = {old_one, old_one};
    switch (variant) {
    case 0:
        OTF2_GlobalDefWriter_WriteMetricClass(writer, NEW, 1, &new_one, 0, 0);
        break;
    case 1:
        OTF2_GlobalDefWriter_WriteMetricInstance(writer, NEW + 1, NEW, 0, OTF2_SCOPE_LOCATION_GROUP,
                                                 old_one);
        OTF2_GlobalDefWriter_WriteMetricClass(writer, NEW, 1, &(uint32_t){NEW}, 0, 0);
        break;
    case 2:
        OTF2_GlobalDefWriter_WriteMetricMember(writer, NEW + !is_faulty, 0, 0, 0, 0, 0, 0, 0, 0);
        break;
    case 3:
        OTF2_GlobalDefWriter_WriteCartTopology(writer, NEW, 0, TC_TEST_WORLD, 1, &new_one);
        OTF2_GlobalDefWriter_WriteCartDimension(writer, NEW, 0, 2, 0);
        break;
    case 4:
        OTF2_GlobalDefWriter_WriteIoHandle(writer, NEW, 0, new_one, OTF2_UNDEFINED_IO_PARADIGM, 0,
                                           OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
        OTF2_GlobalDefWriter_WriteIoDirectory(writer, NEW, 0, 0);
        break;
    case 5:
        OTF2_GlobalDefWriter_WriteCallpath(writer, NEW, NEW + 1, 0);
        OTF2_GlobalDefWriter_WriteCallpath(writer, NEW + 1,
                                           is_faulty ? NEW : OTF2_UNDEFINED_CALLPATH, 0);
        break;
    case 6:
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, NEW, 0, 0, old_one);
        break;
    case 7:
        OTF2_GlobalDefWriter_WriteLocationProperty(writer, 0, 0,
                                                   is_faulty ? OTF2_TYPE_STRING : OTF2_TYPE_UINT32,
                                                   (OTF2_AttributeValue){.uint32 = MISSING});
        break;
    case 8:
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, old_one, 0, OTF2_TYPE_UINT8,
                                                        (OTF2_AttributeValue){0});
        break;
    case 9:
        OTF2_GlobalDefWriter_WriteGroup(writer, NEW, 0, OTF2_GROUP_TYPE_REGIONS, 0, 0, 2, regions);
        break;
    case 10:
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, NEW, old_one, 1);
        break;
    default:
        OTF2_GlobalDefWriter_WriteGroup(writer, NEW, 0, OTF2_GROUP_TYPE_REGIONS, 0, 0, 0, NULL);
        OTF2_GlobalDefWriter_WriteComm(writer, NEW, 0, is_faulty ? NEW : 1, TC_TEST_WORLD, 0);
    }
    OTF2_GlobalDefWriter_WriteMetricMember(writer, NEW, 0, 0, 0, 0, 0, 0, 0, 0);
}

static tc_test_trace *one_message(const char *creator) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2, .creator = creator});
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = 0});
    return trace;
}

static void each_flaw_names_its_definition(void) {
    for (size_t i = 0; i < 2 * TC_LENGTH(expected); i++) {
        variant = (int)(i / 2);
        is_faulty = i % 2;
        tc_test_trace *trace = one_message(NULL);
        tc_test_on_definitions(trace, write_variant);
        tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
        const tc_finding *finding = tc_test_finding(result, "malformed-definition");
        CU_ASSERT_EQUAL(result->report.findings.count, is_faulty);
        CU_ASSERT(!is_faulty ||
                  (finding && finding->count == 1 && strstr(finding->message, expected[variant])));
        tc_test_result_free(result);
    }
}

static uint32_t region_name;
static OTF2_Paradigm region_paradigm;

static void write_region(tc_test_trace *trace, OTF2_GlobalDefWriter *writer) {
    (void)trace;
    OTF2_GlobalDefWriter_WriteRegion(writer, NEW, region_name, 0, 0, 0, region_paradigm, 0, 0, 0,
                                     0);
}

static bool is_mpi_call(const char *name, OTF2_Paradigm paradigm, bool beside_marked_calls) {
    tc_test_trace *trace =
        beside_marked_calls ? one_message(NULL) : tc_test_trace_new((tc_test_setup){.ranks = 1});
    region_name = tc_test_string(trace, name);
    region_paradigm = paradigm;
    tc_test_on_definitions(trace, write_region);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const bool is_mpi = TC_LAST(result->check.facts.trace.definitions.regions).traits != 0;
    tc_test_result_free(result);
    return is_mpi;
}

static void the_paradigm_tells_mpi_calls_from_functions_named_like_them(void) {
    CU_ASSERT(is_mpi_call("MPI_Barrier", OTF2_PARADIGM_MPI, true));
    CU_ASSERT(!is_mpi_call("mpi_barrier", OTF2_PARADIGM_COMPILER, true));
    CU_ASSERT(!is_mpi_call("mpi_barrier", OTF2_PARADIGM_COMPILER, false));
    CU_ASSERT(!is_mpi_call("mpi_barrier", OTF2_PARADIGM_USER, true));
}

static void names_decide_where_the_recorder_marks_no_call(void) {
    CU_ASSERT(is_mpi_call("MPI_Barrier()", OTF2_PARADIGM_UNKNOWN, false));
    CU_ASSERT(is_mpi_call("mpi_barrier_", OTF2_PARADIGM_USER, false));
    CU_ASSERT(is_mpi_call("mpi_ineighbor_alltoallv_", OTF2_PARADIGM_USER, false));
    CU_ASSERT(!is_mpi_call("mpi_neighbor_setup", OTF2_PARADIGM_USER, false));
}

static void a_creator_is_one_line(void) {
    tc_test_result *result =
        tc_test_check(one_message("APEX 2.6\nBuilt on: Monday \n"), (tc_test_options){0});
    CU_ASSERT_STRING_EQUAL(result->report.creator, "APEX 2.6 Built on: Monday");
    tc_test_result_free(result);
}

static void a_name_gives_all_its_communicators_and_no_window(void) {
    tc_test_trace *trace = one_message(NULL);
    const uint32_t first = tc_test_comm(trace, "halo", 2, NULL);
    tc_test_comm(trace, "", 2, NULL);
    const uint32_t second = tc_test_comm(trace, "halo", 2, NULL);
    tc_test_window(trace, "halo", first);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const tc_definitions *definitions = &result->check.facts.trace.definitions;
    CU_ASSERT_EQUAL(tc_first_comm_named(definitions, "halo"), first);
    CU_ASSERT_EQUAL(tc_next_comm_named(definitions, first), second);
    CU_ASSERT_EQUAL(tc_next_comm_named(definitions, second), TC_NONE);
    CU_ASSERT_EQUAL(tc_first_comm_named(definitions, ""), TC_NONE);
    CU_ASSERT_EQUAL(tc_first_comm_named(definitions, "hal"), TC_NONE);
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(each_flaw_names_its_definition),
             TC_TEST(the_paradigm_tells_mpi_calls_from_functions_named_like_them),
             TC_TEST(names_decide_where_the_recorder_marks_no_call), TC_TEST(a_creator_is_one_line),
             TC_TEST(a_name_gives_all_its_communicators_and_no_window))
