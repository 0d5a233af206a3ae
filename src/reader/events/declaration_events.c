/* What a program declares of its communicators, by attributes and by parameters. */
#include "reader/events/attributes.h"
#include "reader/events/callbacks.h"
#include "reader/events/details.h"
#include "reader/events/handle_events.h"

static OTF2_CallbackCode on_string_parameter(TC_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             OTF2_StringRef value) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    tc_scan_context *context = scan->context;
    const uint32_t meaning = tc_meaning_of_parameter(scan, parameter);
    if (meaning == TC_NONE) return OTF2_CALLBACK_SUCCESS;
    const uint32_t string = tc_ids_get(&scan->definitions->string_ids,
                                       tc_global_id(&scan->local, OTF2_MAPPING_STRING, value));
    if (!tc_is_assertion(meaning)) {
        tc_read_named_event(scan, meaning, time, number, string, attributes);
        return OTF2_CALLBACK_SUCCESS;
    }
    const size_t seen = context->declared.count;
    if (tc_map_number(&context->declared, string, meaning) != seen) return OTF2_CALLBACK_SUCCESS;
    const char *name = tc_valid_utf8(&context->arena, tc_string_at(scan->definitions, string));
    for (uint32_t comm = tc_first_comm_named(scan->definitions, name); comm != TC_NONE;
         comm = tc_next_comm_named(scan->definitions, comm))
        tc_declare(scan, comm, meaning);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm_create(TC_EVENT_PARAMETERS, OTF2_CommRef id) {
    tc_scan *scan = tc_scan_at(user, &time, number);
    const uint32_t comm =
        tc_ids_get(&scan->definitions->comm_ids, tc_global_id(&scan->local, OTF2_MAPPING_COMM, id));
    if (comm >= TC_FOREIGN) return OTF2_CALLBACK_SUCCESS;
    tc_note_handle(scan, TC_HANDLE_MADE, comm, time, number);
    tc_note_origin(&scan->context->trace->origins[comm], scan->location,
                   tc_current_path(&scan->stack));
    tc_value items[TC_NAME_COUNT];
    const tc_values values = tc_read_values(scan, attributes, items);
    for (uint32_t i = 0; i < values.count; i++)
        if (tc_is_assertion(items[i].name) && items[i].value) tc_declare(scan, comm, items[i].name);
    if (tc_value_of(values, TC_MPI_SOURCES, tc_value_of(values, TC_MPI_DESTINATIONS, TC_NONE)) !=
        TC_NONE) {
        tc_event event = tc_scan_event(scan, TC_OTHER_EVENT, time, number);
        event.comm = comm;
        tc_add_remark(scan, TC_NEIGHBOURS_LISTED, event, 0, attributes);
    }
    return OTF2_CALLBACK_SUCCESS;
}

void tc_set_declaration_callbacks(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_string_parameter);
    OTF2_EvtReaderCallbacks_SetCommCreateCallback(callbacks, on_comm_create);
}
