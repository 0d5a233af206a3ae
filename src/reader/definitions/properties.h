/* Gives contexts and processes the properties that docs/recording.md names. */
#ifndef TC_READER_DEFINITIONS_PROPERTIES_H
#define TC_READER_DEFINITIONS_PROPERTIES_H

#include "reader/definitions/written_definitions.h"

/* False for a type that no name has, and for a reference that leads nowhere. `value` holds a global
 * id, where it is a reference. */
bool tc_resolve_value(const tc_definitions *definitions, OTF2_Type type, OTF2_AttributeValue value,
                      uint64_t *resolved);

/* Once all else is resolved. */
void tc_resolve_names(tc_written_definitions *written, const uint32_t *process_of_location);

#endif
