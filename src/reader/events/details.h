/* Reads what a recorder says beyond OTF2's own fields: see docs/recording.md. */
#ifndef TC_READER_EVENTS_DETAILS_H
#define TC_READER_EVENTS_DETAILS_H

#include "reader/events/scan.h"

/* What the current call and the event's attributes add to a record. */
TC_OUT_OF_LINE void tc_read_details(tc_scan *scan, const OTF2_AttributeList *attributes,
                                    tc_details *details);

/* Gives `room` with the details in it, or NULL in a trace that has none. */
static TC_INLINE tc_details *tc_take_details(tc_scan *scan, const OTF2_AttributeList *attributes,
                                             tc_details *room) {
    if (TC_USUALLY(!scan->definitions->has_attributes)) return NULL;
    tc_read_details(scan, attributes, room);
    return room;
}

TC_OUT_OF_LINE uint32_t tc_traits_passed_on_by(const tc_definitions *definitions, uint32_t context);

/* A persistent request has the send mode or the neighbourhood of the call that made it. */
static TC_INLINE uint32_t tc_borrowed_traits(const tc_scan *scan, const tc_details *details) {
    return details && details->has_borrowed_arguments
               ? tc_traits_passed_on_by(scan->definitions, details->context)
               : 0;
}

/* Adds a remark on the current event. The envelope that its attributes give replaces `event`'s. */
void tc_add_remark(tc_scan *scan, uint32_t kind, tc_event event, uint64_t value,
                   const OTF2_AttributeList *attributes);

/* For an event that is a parameter with this name. A string's `value` is its index. */
void tc_read_named_event(tc_scan *scan, tc_name name, uint64_t time, uint64_t number,
                         uint64_t value, const OTF2_AttributeList *attributes);

/* After the process's events: adds the remark on how it ended, if that was not well. */
void tc_remark_on_ending(tc_scan_context *context, uint32_t process, const tc_event *last_call);

#endif
