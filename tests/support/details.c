#include "details.h"

#include "base/text.h"
#include "builder_state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static uint32_t context_at(tc_test_trace *trace, const char *region, uint32_t parent, uint32_t line,
                           uint64_t properties) {
    const uint32_t fresh = (uint32_t)trace->named[TC_TEST_CONTEXTS].count;
    const uint64_t key = tc_mix(tc_hash_text(properties, region) + line);
    const uint32_t id = *tc_map_at(&trace->context_ids, key, parent, fresh);
    if (id != fresh) return id;
    tc_test_context(trace, region, parent);
    TC_LAST(trace->named[TC_TEST_CONTEXTS]).line = line;
    trace->last_line = TC_MAX(trace->last_line, line);
    return id;
}

static uint32_t call_at(tc_test_thread *thread, const char *region, uint32_t line,
                        uint64_t properties) {
    const char *function = thread->function ? thread->function : "main";
    const uint32_t caller =
        context_at(thread->trace, function, OTF2_UNDEFINED_CALLING_CONTEXT, line, 0);
    return context_at(thread->trace, region, caller, line, properties);
}

static bool is_number(const char *value) {
    return (isdigit((unsigned char)*value) || *value == '-') &&
           !value[1 + strspn(value + 1, "0123456789")];
}

static tc_test_property property_of(tc_test_thread *thread, const char *name, const char *value) {
    tc_test_property property = {.name = tc_test_string(thread->trace, name),
                                 .type = OTF2_TYPE_UINT64};
    const uint64_t number = strtoull(value, NULL, 10);
    const bool is_list = strcmp(name, "mpi_window_bytes") != 0 &&
                         (tc_ends_with(name, "_bytes") || tc_ends_with(name, "sources") ||
                          tc_ends_with(name, "destinations"));
    property.value.uint64 = number;
    if (!is_number(value) || is_list) {
        property.type = OTF2_TYPE_STRING;
        property.value.stringRef = tc_test_string(thread->trace, value);
    } else if (strcmp(name, "mpi_communicator") == 0 || strcmp(name, "mpi_window") == 0) {
        property.type = name[4] == 'c' ? OTF2_TYPE_COMM : OTF2_TYPE_RMA_WIN;
        property.value.uint32 = (uint32_t)number;
    } else if (tc_ends_with(name, "_at")) {
        property.type = OTF2_TYPE_CALLING_CONTEXT;
        property.value.callingContextRef = call_at(thread, "MPI_Isend", (uint32_t)number, 0);
    }
    return property;
}

static bool belongs_to_call(const char *name) {
    static const char *const endings[] = {"_signature",  "_type",    "_layout",    "_operator",
                                          "_any_source", "_any_tag", "_assertions"};
    for (size_t i = 0; i < TC_LENGTH(endings); i++)
        if (tc_ends_with(name, endings[i])) return true;
    return false;
}

void tc_test_detail(tc_test_thread *thread, const char *name, const char *value) {
    tc_test_trace *trace = thread->trace;
    const tc_test_property property = property_of(thread, name, value);
    if (belongs_to_call(name))
        TC_PUSH(trace->next_call, property);
    else
        tc_test_require(OTF2_AttributeList_AddAttribute(
            trace->attribute_list, tc_test_named(trace, TC_TEST_ATTRIBUTES, name, property.type),
            property.type, property.value));
}

void tc_test_event(tc_test_thread *thread, const char *name, const char *value) {
    tc_test_trace *trace = thread->trace;
    const uint32_t parameter =
        tc_test_named(trace, TC_TEST_PARAMETERS, name,
                      is_number(value) ? OTF2_PARAMETER_TYPE_UINT64 : OTF2_PARAMETER_TYPE_STRING);
    const OTF2_TimeStamp time = tc_test_stamp(thread);
    tc_test_require(
        is_number(value)
            ? OTF2_EvtWriter_ParameterUnsignedInt(thread->writer, trace->attribute_list, time,
                                                  parameter, strtoull(value, NULL, 10))
            : OTF2_EvtWriter_ParameterString(thread->writer, trace->attribute_list, time, parameter,
                                             tc_test_string(trace, value)));
}

void tc_test_rank_property(tc_test_thread *thread, const char *name, const char *value) {
    tc_test_property property = property_of(thread, name, value);
    property.owner = thread->rank;
    property.is_of_rank = true;
    TC_PUSH(thread->trace->properties, property);
}

uint32_t tc_test_call_context(tc_test_thread *thread, const char *region) {
    tc_test_trace *trace = thread->trace;
    uint64_t hash = 0;
    for (size_t i = 0; i < trace->next_call.count; i++)
        hash =
            tc_mix(hash + trace->next_call.items[i].name) + trace->next_call.items[i].value.uint64;
    const size_t known = trace->named[TC_TEST_CONTEXTS].count;
    const uint32_t context = call_at(thread, region, thread->line, hash);
    for (size_t i = 0; context >= known && i < trace->next_call.count; i++) {
        trace->next_call.items[i].owner = context;
        TC_PUSH(trace->properties, trace->next_call.items[i]);
    }
    trace->next_call.count = 0;
    return context;
}

void tc_test_write_details(tc_test_trace *trace, OTF2_GlobalDefWriter *writer,
                           uint32_t source_file) {
    for (uint32_t line = 1; line <= trace->last_line; line++)
        tc_test_require(
            OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, line - 1, source_file, line));
    for (size_t i = 0; i < trace->properties.count; i++) {
        const tc_test_property *p = &trace->properties.items[i];
        tc_test_require((p->is_of_rank ? OTF2_GlobalDefWriter_WriteLocationGroupProperty
                                       : OTF2_GlobalDefWriter_WriteCallingContextProperty)(
            writer, p->owner, p->name, p->type, p->value));
    }
}
