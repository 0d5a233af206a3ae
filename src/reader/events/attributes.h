/* Reads the attributes of an event. */
#ifndef TC_READER_EVENTS_ATTRIBUTES_H
#define TC_READER_EVENTS_ATTRIBUTES_H

#include "reader/events/scan.h"

typedef struct {
    uint32_t meaning; /* A tc_meaning, or TC_NONE. */
    OTF2_Type type;
    OTF2_AttributeValue value; /* An id in it is the location's own. */
} tc_attribute;

tc_attribute tc_attribute_at(const tc_scan *scan, const OTF2_AttributeList *list, uint32_t index);

/* False unless its type is an integer's. */
bool tc_integer_of(tc_attribute attribute, uint64_t *integer);

/* The string with this id of the location's, as written. */
const char *tc_local_string(const tc_scan *scan, uint32_t id);

/* A tc_meaning, or TC_NONE. */
uint32_t tc_meaning_of_parameter(const tc_scan *scan, uint32_t id);

#endif
