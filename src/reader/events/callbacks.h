/* The callbacks for each family of events. Their user data is a tc_scan. */
#ifndef TC_READER_EVENTS_CALLBACKS_H
#define TC_READER_EVENTS_CALLBACKS_H

#include "reader/events/scan.h"

/* With `logs_paths`, these two also fill the trace's `path_logs`. */
void tc_set_region_callbacks(OTF2_EvtReaderCallbacks *callbacks, bool logs_paths);
void tc_set_context_callbacks(OTF2_EvtReaderCallbacks *callbacks, bool logs_paths);

void tc_set_message_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_declaration_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_collective_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_one_sided_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void tc_set_other_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* Only for a trace with details. They replace some of the others. */
void tc_set_window_callbacks(OTF2_EvtReaderCallbacks *callbacks);

#endif
