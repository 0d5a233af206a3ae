/* From a record's ids to processes, with definitions that are unlike the builder's: sparse ids,
 * ranks in another order than their locations, a GPU, and other paradigms. */
#include "builder_state.h"
#include "files.h"
#include "harness.h"

#include <inttypes.h>
#include <string.h>

enum { RANKS = 3, GPU = RANKS, LOCATIONS, TIME = 1000 };
enum {
    WORLD = 2000000000,
    REVERSED,
    GLOBAL,
    LEFT,
    RIGHT,
    BRIDGE,
    SELF,
    STREAMS,
    WINDOW = 300000,
    GPU_WINDOW
};

/* By rank. The GPU belongs to rank 1. */
static const uint64_t location_ids[LOCATIONS] = {UINT64_MAX - 1, 5, UINT64_C(1) << 40, 2};

typedef struct {
    uint32_t from; /* Indexes `location_ids`. */
    enum { SEND, RECEIVE, PUT, BARRIER } kind;
    uint32_t comm, peer;
} record;

static void write_comm(OTF2_GlobalDefWriter *writer, uint32_t id, OTF2_Paradigm paradigm,
                       OTF2_GroupFlag flags, uint32_t size, const uint64_t *members) {
    tc_test_require(OTF2_GlobalDefWriter_WriteComm(writer, id, 0, id, OTF2_UNDEFINED_COMM, 0));
    tc_test_require(OTF2_GlobalDefWriter_WriteGroup(
        writer, id, 0, size ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF, paradigm,
        flags, size, members));
}

/* Most definitions come before those that they name. */
static void write_definitions(OTF2_GlobalDefWriter *writer, const uint64_t *events) {
    const OTF2_Paradigm mpi = OTF2_PARADIGM_MPI, cuda = OTF2_PARADIGM_CUDA;
    OTF2_GlobalDefWriter_WriteRmaWin(writer, WINDOW, 0, REVERSED, 0);
    OTF2_GlobalDefWriter_WriteRmaWin(writer, GPU_WINDOW, 0, STREAMS, 0);
    OTF2_GlobalDefWriter_WriteInterComm(writer, BRIDGE, 0, LEFT, RIGHT, WORLD, 0);
    write_comm(writer, LEFT, mpi, 0, 1, (uint64_t[]){1});
    write_comm(writer, RIGHT, mpi, 0, 2, (uint64_t[]){2, 0});
    write_comm(writer, WORLD, mpi, 0, RANKS, (uint64_t[]){0, 1, 2});
    write_comm(writer, REVERSED, mpi, 0, RANKS, (uint64_t[]){2, 1, 0});
    write_comm(writer, GLOBAL, mpi, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, 2, (uint64_t[]){2, 1});
    write_comm(writer, SELF, mpi, 0, 0, NULL);
    write_comm(writer, STREAMS, cuda, 0, 2, (uint64_t[]){0, 1});
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, cuda, 0, 2,
                                    (uint64_t[]){location_ids[GPU], location_ids[1]});
    OTF2_GlobalDefWriter_WriteGroup(writer, 1, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, mpi, 0, RANKS,
                                    location_ids);
    for (uint32_t i = LOCATIONS; i-- > 0;) {
        OTF2_GlobalDefWriter_WriteLocation(writer, location_ids[i], 0,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[i], WORLD - i);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, WORLD - i, 0,
            i == GPU ? OTF2_LOCATION_GROUP_TYPE_ACCELERATOR : OTF2_LOCATION_GROUP_TYPE_PROCESS,
            OTF2_UNDEFINED_SYSTEM_TREE_NODE, i == GPU ? WORLD - 1 : OTF2_UNDEFINED_LOCATION_GROUP);
    }
    OTF2_GlobalDefWriter_WriteString(writer, 0, "");
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000, 0, TIME, OTF2_UNDEFINED_TIMESTAMP);
}

static OTF2_ErrorCode write_record(OTF2_EvtWriter *writer, uint64_t time, record r) {
    switch (r.kind) {
    case SEND:
        return OTF2_EvtWriter_MpiSend(writer, NULL, time, r.peer, r.comm, 0, 8);
    case RECEIVE:
        return OTF2_EvtWriter_MpiRecv(writer, NULL, time, r.peer, r.comm, 0, 8);
    case PUT:
        return OTF2_EvtWriter_RmaPut(writer, NULL, time, r.comm, r.peer, 8, 1);
    default:
        return OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, time, OTF2_COLLECTIVE_OP_BARRIER,
                                               r.comm, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    }
}

static tc_test_result *check(const record *records, size_t count) {
    tc_test_trace *holder = tc_test_trace_new((tc_test_setup){.ranks = 1}); /* For its folder. */
    OTF2_Archive *archive =
        tc_test_open_archive(tc_test_file(holder, "odd"), TC_SMALLEST_CHUNK, TC_SMALLEST_CHUNK);
    uint64_t events[LOCATIONS];
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, location_ids[i]);
        OTF2_EvtWriter_ProgramBegin(writer, NULL, 0, 0, 0, NULL);
        for (size_t r = 0; r < count; r++)
            if (records[r].from == i) tc_test_require(write_record(writer, r + 1, records[r]));
        OTF2_EvtWriter_ProgramEnd(writer, NULL, TIME, 0);
        OTF2_EvtWriter_GetNumberOfEvents(writer, &events[i]);
        OTF2_Archive_CloseEvtWriter(archive, writer);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), events);
    tc_test_require(OTF2_Archive_Close(archive));
    tc_test_result *result = tc_test_check_path(tc_test_file(holder, "odd"), (tc_test_options){0});
    tc_test_trace_free(holder);
    return result;
}

#define CHECK(...) check((record[]){__VA_ARGS__}, TC_LENGTH(((record[]){__VA_ARGS__})))

static void expect_pair(tc_test_result *result, uint32_t comm, uint32_t sender, uint32_t receiver,
                        uint32_t sending_location) {
    char line[128], *pairs = tc_test_render(result, "pairs");
    snprintf(line, sizeof line, "\n%u,%u,%u,0,%" PRIu64 ",2,%" PRIu64 ",", comm, sender, receiver,
             location_ids[sending_location], location_ids[receiver]);
    CU_ASSERT_PTR_NOT_NULL(strstr(pairs, line));
    CU_ASSERT_EQUAL(result->report.findings.count, 0);
    CU_ASSERT_EQUAL(result->report.processes, RANKS);
    CU_ASSERT_EQUAL(result->report.locations, LOCATIONS);
    free(pairs);
    tc_test_result_free(result);
}

static void expect_finding(tc_test_result *result, const char *rule, const char *ranks) {
    const tc_finding *finding = tc_test_finding(result, rule);
    CU_ASSERT(result->report.findings.count == 1 && finding && strcmp(finding->ranks, ranks) == 0);
    tc_test_result_free(result);
}

static void ranks_follow_the_world_and_not_the_location_ids(void) {
    expect_pair(CHECK({0, SEND, WORLD, 1}, {1, RECEIVE, WORLD, 0}), WORLD, 0, 1, 0);
    expect_finding(CHECK({2, SEND, WORLD, 1}), "pending-send", "2");
}

static void a_peer_is_a_rank_in_its_communicator(void) {
    expect_pair(CHECK({0, SEND, REVERSED, 0}, {2, RECEIVE, REVERSED, 2}), REVERSED, 0, 2, 0);
    expect_pair(CHECK({2, SEND, SELF, 0}, {2, RECEIVE, SELF, 0}), SELF, 2, 2, 2);
    expect_finding(CHECK({2, SEND, SELF, 1}), "rank-out-of-range", "2");
}

static void with_global_members_a_peer_is_a_world_rank(void) {
    expect_pair(CHECK({1, SEND, GLOBAL, 2}, {2, RECEIVE, GLOBAL, 1}), GLOBAL, 1, 2, 1);
    expect_finding(CHECK({1, SEND, GLOBAL, 0}), "rank-out-of-range", "1");
}

static void on_an_intercommunicator_a_peer_is_in_the_other_group(void) {
    expect_pair(CHECK({1, SEND, BRIDGE, 1}, {0, RECEIVE, BRIDGE, 0}), BRIDGE, 1, 0, 1);
    expect_finding(CHECK({0, SEND, BRIDGE, 1}), "rank-out-of-range", "0");
}

static void a_gpu_is_part_of_the_process_that_drives_it(void) {
    expect_pair(CHECK({GPU, SEND, WORLD, 0}, {0, RECEIVE, WORLD, 1}), WORLD, 1, 0, GPU);
}

static void other_paradigms_are_not_checked(void) {
    expect_finding(
        CHECK({GPU, PUT, GPU_WINDOW, 9}, {1, BARRIER, STREAMS, 0}, {1, SEND, STREAMS, 0}),
        "nothing-to-check", "");
    expect_finding(CHECK({1, PUT, WINDOW, 0}), "pending-rma", "1");
    expect_finding(CHECK({0, BARRIER, WORLD, 0}, {2, BARRIER, WORLD, 0}), "collective-mismatch",
                   "1");
}

TC_TEST_MAIN(TC_TEST(ranks_follow_the_world_and_not_the_location_ids),
             TC_TEST(a_peer_is_a_rank_in_its_communicator),
             TC_TEST(with_global_members_a_peer_is_a_world_rank),
             TC_TEST(on_an_intercommunicator_a_peer_is_in_the_other_group),
             TC_TEST(a_gpu_is_part_of_the_process_that_drives_it),
             TC_TEST(other_paradigms_are_not_checked))
