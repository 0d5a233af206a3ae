/* Reads the attributes of an event. */
#ifndef TC_READER_EVENTS_ATTRIBUTES_H
#define TC_READER_EVENTS_ATTRIBUTES_H

#include "reader/events/scan.h"

/* Those with a tc_name. `items` has room for TC_NAME_COUNT, and `list` may be NULL. An assertion's
 * value is whether it holds. */
tc_values tc_read_values(tc_scan *scan, const OTF2_AttributeList *list, tc_value *items);

/* A tc_name, or TC_NONE. */
uint32_t tc_meaning_of_parameter(const tc_scan *scan, uint32_t id);

/* Notes that the program made an assertion, or the promise, for the communicator. */
void tc_declare(tc_scan *scan, uint32_t comm, tc_name assertion);

#endif
