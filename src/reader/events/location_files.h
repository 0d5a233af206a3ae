/* One location's files: how much of them is whole, and libotf2 reading just that. */
#ifndef TC_READER_EVENTS_LOCATION_FILES_H
#define TC_READER_EVENTS_LOCATION_FILES_H

#include "reader/events/scan.h"

typedef struct {
    uint64_t id;
    uint64_t states[2]; /* By tc_file_kind: a hash of what shows a change to the file. */
    tc_framing events;
    uint64_t local_definitions;
    tc_damage damage;
    OTF2_EvtReader *decoder; /* While it is being read. */
    uint64_t events_read;
} tc_location_files;

/* libotf2, for one reading thread. */
typedef struct tc_decoder tc_decoder;

/* Where `needs_mappings`, a location that lacks its local definitions is not read. */
tc_decoder *tc_decoder_new(const tc_trace *trace, bool needs_mappings);
void tc_decoder_free(tc_decoder *decoder);

/* Before locations are read a second time, since libotf2 takes their definitions only once. */
void tc_decoder_start_over(tc_decoder *decoder);

/* Walks the files' framing, which counts their events. */
void tc_survey_location(tc_decoder *decoder, uint32_t location, tc_location_files *files);

/* Gives the scan its local definitions. Several locations can be open at once. */
void tc_open_location(tc_decoder *decoder, tc_location_files *files, tc_scan *scan);

/* Passes at most `wanted` events to the scan. After the last whole one it closes the location, ends
 * the scan, and gives false. It ends the run if the files have changed since their survey. */
bool tc_decode_events(tc_decoder *decoder, tc_location_files *files, tc_scan *scan,
                      uint64_t wanted);

#endif
