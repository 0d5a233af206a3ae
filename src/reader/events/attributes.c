#include "reader/events/attributes.h"

#include "reader/definitions/properties.h"

#include <strings.h>

/* TC_NONE for a type that refers to nothing that matters. */
static uint32_t mapping_of(OTF2_Type type) {
    switch (type) {
    case OTF2_TYPE_STRING:
        return OTF2_MAPPING_STRING;
    case OTF2_TYPE_COMM:
        return OTF2_MAPPING_COMM;
    case OTF2_TYPE_RMA_WIN:
        return OTF2_MAPPING_RMA_WIN;
    case OTF2_TYPE_CALLING_CONTEXT:
        return OTF2_MAPPING_CALLING_CONTEXT;
    default:
        return TC_NONE;
    }
}

static TC_INLINE bool read_value(const tc_scan *scan, OTF2_Type type,
                                 const OTF2_AttributeValue *written, uint64_t *value) {
    if (type == OTF2_TYPE_UINT64) {
        *value = written->uint64;
        return true;
    }
    const uint32_t mapping = mapping_of(type);
    if (mapping == TC_NONE) return tc_resolve_value(scan->definitions, type, *written, value);
    const OTF2_AttributeValue global = {
        .uint32 = tc_global_id(&scan->local, (OTF2_MappingType)mapping, written->uint32)};
    return tc_resolve_value(scan->definitions, type, global, value);
}

static TC_INLINE uint32_t meaning_of_attribute(tc_scan *scan, uint32_t id) {
    tc_known_attribute *known = &scan->known_attributes[id % TC_LENGTH(scan->known_attributes)];
    if (!TC_USUALLY(known->key == (scan->own_keys | id)))
        *known = (tc_known_attribute){
            scan->own_keys | id,
            tc_ids_get(&scan->definitions->attribute_meanings,
                       tc_global_id(&scan->local, OTF2_MAPPING_ATTRIBUTE, id))};
    return known->name;
}

tc_values tc_read_values(tc_scan *scan, const OTF2_AttributeList *list, tc_value *items) {
    const tc_definitions *definitions = scan->definitions;
    const uint32_t listed = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < listed && count < TC_NAME_COUNT; i++) {
        OTF2_AttributeRef id = OTF2_UNDEFINED_ATTRIBUTE;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue written = {0};
        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &written);
        const uint32_t name = meaning_of_attribute(scan, id);
        uint64_t value;
        if (name == TC_NONE || (name == TC_SEQUENCE_NUMBER && type > OTF2_TYPE_INT64) ||
            !read_value(scan, type, &written, &value))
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
