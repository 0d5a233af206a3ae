/* The kinds of definition that no check uses. Only their ids and references are read. */
#ifndef TC_READER_DEFINITIONS_UNUSED_DEFINITIONS_H
#define TC_READER_DEFINITIONS_UNUSED_DEFINITIONS_H

#include <otf2/otf2.h>

/* The callbacks take their user data for a tc_id_registry. */
void tc_set_unused_definition_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);

#endif
