#include "reader/events/attributes.h"

tc_attribute tc_attribute_at(const tc_scan *scan, const OTF2_AttributeList *list, uint32_t index) {
    tc_attribute found = {0};
    OTF2_AttributeRef id = OTF2_UNDEFINED_ATTRIBUTE;
    OTF2_AttributeList_GetAttributeByIndex(list, index, &id, &found.type, &found.value);
    found.meaning = tc_ids_get(&scan->definitions->attribute_meanings,
                               tc_global_id(&scan->local, OTF2_MAPPING_ATTRIBUTE, id));
    return found;
}

bool tc_integer_of(tc_attribute attribute, uint64_t *integer) {
    switch (attribute.type) {
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8:
        *integer = attribute.value.uint8;
        return true;
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16:
        *integer = attribute.value.uint16;
        return true;
    case OTF2_TYPE_UINT32:
    case OTF2_TYPE_INT32:
        *integer = attribute.value.uint32;
        return true;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
        *integer = attribute.value.uint64;
        return true;
    default:
        return false;
    }
}

const char *tc_local_string(const tc_scan *scan, uint32_t id) {
    return tc_string_of(scan->definitions, tc_global_id(&scan->local, OTF2_MAPPING_STRING, id));
}

uint32_t tc_meaning_of_parameter(const tc_scan *scan, uint32_t id) {
    return tc_ids_get(&scan->definitions->parameter_meanings,
                      tc_global_id(&scan->local, OTF2_MAPPING_PARAMETER, id));
}
