/* What a program declares of its communicators, by attributes and by parameters. */
#include "reader/events/attributes.h"
#include "reader/events/callbacks.h"

#include <strings.h>

static bool is_assertion(uint32_t meaning) {
    return meaning == TC_ALLOW_OVERTAKING || meaning == TC_DETERMINISTIC_MATCHING;
}

static void declare(tc_scan *scan, size_t comm, uint32_t meaning) {
#pragma omp atomic
    scan->context->trace->assertions[comm] |= UINT64_C(1) << meaning;
}

static OTF2_CallbackCode on_string_parameter(TC_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             OTF2_StringRef value) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    tc_scan_context *context = scan->context;
    const uint32_t meaning = tc_meaning_of_parameter(scan, parameter);
    if (!is_assertion(meaning)) return OTF2_CALLBACK_SUCCESS;
    const size_t seen = context->declared.count;
    if (tc_map_number(&context->declared, tc_global_id(&scan->local, OTF2_MAPPING_STRING, value),
                      meaning) != seen)
        return OTF2_CALLBACK_SUCCESS;
    const char *name = tc_valid_utf8(&context->arena, tc_local_string(scan, value));
    for (uint32_t comm = tc_first_comm_named(scan->definitions, name); comm != TC_NONE;
         comm = tc_next_comm_named(scan->definitions, comm))
        declare(scan, comm, meaning);
    return OTF2_CALLBACK_SUCCESS;
}

static bool is_true(const tc_scan *scan, tc_attribute found) {
    uint64_t integer;
    if (found.type == OTF2_TYPE_STRING)
        return strcasecmp(tc_local_string(scan, found.value.stringRef), "true") == 0;
    return tc_integer_of(found, &integer) && integer;
}

static OTF2_CallbackCode on_comm_create(TC_EVENT_PARAMETERS, OTF2_CommRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t comm =
        tc_ids_get(&scan->definitions->comm_ids, tc_global_id(&scan->local, OTF2_MAPPING_COMM, id));
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i-- > 0;) {
        const tc_attribute found = tc_attribute_at(scan, attributes, i);
        if (comm < TC_FOREIGN && is_assertion(found.meaning) && is_true(scan, found))
            declare(scan, comm, found.meaning);
    }
    return OTF2_CALLBACK_SUCCESS;
}

void tc_set_declaration_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_string_parameter);
    OTF2_EvtReaderCallbacks_SetCommCreateCallback(callbacks, on_comm_create);
}
