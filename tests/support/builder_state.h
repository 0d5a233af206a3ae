/* What the builder's two files share, also with tests that go beyond it. */
#ifndef TC_TESTS_BUILDER_STATE_H
#define TC_TESTS_BUILDER_STATE_H

#include "base/array.h"
#include "base/map.h"
#include "builder.h"

/* Far from 0, as real timers are, and so that a clock can be behind. */
#define TC_TEST_EPOCH UINT64_C(5000000000000000)

typedef enum {
    TC_TEST_REGIONS,
    TC_TEST_ATTRIBUTES,
    TC_TEST_PARAMETERS,
    TC_TEST_WINDOWS,
    TC_TEST_CONTEXTS,
    TC_TEST_NAMED_KINDS,
} tc_test_named_kind;

typedef struct {
    uint32_t name;
    uint32_t
        type; /* For a region: whether it is MPI's. A window's communicator. A context's region. */
    uint32_t parent, line;
} tc_test_definition;

typedef struct {
    uint32_t owner, name;
    OTF2_Type type;
    bool is_of_rank;
    OTF2_AttributeValue value;
} tc_test_property;

typedef struct {
    const uint64_t *members; /* NULL for MPI_COMM_SELF and for an intercommunicator. */
    uint32_t size, name, sides[2];
    bool is_inter;
} tc_test_comm_definition;

struct tc_test_trace {
    tc_test_setup setup;
    bool is_temporary;
    OTF2_Archive *archive; /* NULL once it is finished. */
    OTF2_AttributeList *attribute_list;
    uint64_t earliest, latest;
    tc_test_thread **first_threads;
    uint32_t *thread_counts;
    TC_ARRAY(tc_test_thread *) threads;
    TC_ARRAY(const char *) strings;
    TC_ARRAY(tc_test_definition) named[TC_TEST_NAMED_KINDS];
    TC_ARRAY(tc_test_comm_definition) comms;
    tc_map string_ids, named_ids, context_ids;
    bool has_contexts;
    uint32_t last_line;
    TC_ARRAY(tc_test_property) properties, next_call;
    void (*more_definitions)(tc_test_trace *trace, OTF2_GlobalDefWriter *writer);
    void (*local_definitions)(uint64_t location, OTF2_DefWriter *writer);
    tc_arena arena;
};

void tc_test_require(OTF2_ErrorCode result);

/* The archive `folder`/traces.otf2, with its event files open. */
OTF2_Archive *tc_test_open_archive(const char *folder, uint64_t event_chunk,
                                   uint64_t definition_chunk);

uint32_t tc_test_named(tc_test_trace *trace, tc_test_named_kind kind, const char *name,
                       uint32_t type);

#endif
