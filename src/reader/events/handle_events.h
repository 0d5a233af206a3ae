/* The making and freeing of communicators and windows, for recorders that list no leaks. */
#ifndef TC_READER_EVENTS_HANDLE_EVENTS_H
#define TC_READER_EVENTS_HANDLE_EVENTS_H

#include "reader/events/scan.h"

/* `kind` is TC_HANDLE_MADE or TC_HANDLE_FREED. `comm` may be TC_FOREIGN or TC_NONE. */
void tc_note_handle(tc_scan *scan, tc_remark_kind kind, uint32_t comm, uint64_t time,
                    uint64_t number);

/* For all those events but the making of a communicator, which also declares things. */
void tc_set_handle_callbacks(OTF2_EvtReaderCallbacks *callbacks);

#endif
