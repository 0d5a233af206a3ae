#include "reader/events/attributes.h"

#include "reader/definitions/properties.h"

#include <strings.h>

static OTF2_AttributeValue with_global_id(const tc_scan *scan, OTF2_Type type,
                                          OTF2_AttributeValue value) {
    static const struct {
        OTF2_Type type;
        OTF2_MappingType mapping;
    } references[] = {{OTF2_TYPE_STRING, OTF2_MAPPING_STRING},
                      {OTF2_TYPE_COMM, OTF2_MAPPING_COMM},
                      {OTF2_TYPE_RMA_WIN, OTF2_MAPPING_RMA_WIN},
                      {OTF2_TYPE_CALLING_CONTEXT, OTF2_MAPPING_CALLING_CONTEXT}};
    for (size_t i = 0; i < TC_LENGTH(references); i++)
        if (type == references[i].type)
            value.uint32 = tc_global_id(&scan->local, references[i].mapping, value.uint32);
    return value;
}

tc_values tc_read_values(const tc_scan *scan, const OTF2_AttributeList *list, tc_value *items) {
    const tc_definitions *definitions = scan->definitions;
    const uint32_t listed = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < listed && count < TC_NAME_COUNT; i++) {
        OTF2_AttributeRef id = OTF2_UNDEFINED_ATTRIBUTE;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue written = {0};
        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &written);
        const uint32_t name = tc_ids_get(&definitions->attribute_meanings,
                                         tc_global_id(&scan->local, OTF2_MAPPING_ATTRIBUTE, id));
        uint64_t value;
        if (name == TC_NONE || (name == TC_SEQUENCE_NUMBER && type > OTF2_TYPE_INT64) ||
            !tc_resolve_value(definitions, type, with_global_id(scan, type, written), &value))
            continue;
        if (type == OTF2_TYPE_STRING && tc_is_assertion(name))
            value = strcasecmp(definitions->strings.items[value], "true") == 0;
        items[count++] = (tc_value){value, name};
    }
    return (tc_values){items, count};
}

uint32_t tc_meaning_of_parameter(const tc_scan *scan, uint32_t id) {
    return tc_ids_get(&scan->definitions->parameter_meanings,
                      tc_global_id(&scan->local, OTF2_MAPPING_PARAMETER, id));
}

void tc_declare(tc_scan *scan, uint32_t comm, tc_name assertion) {
#pragma omp atomic
    scan->context->trace->assertions[comm] |= (1U | 1U << TC_RECORDED_SHIFT) << assertion;
}
