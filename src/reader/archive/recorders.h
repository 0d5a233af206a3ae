/* All that is known about each recorder. Evidence in the trace comes first: these facts only
 * settle what a trace cannot show, and word the advice. */
#ifndef TC_READER_ARCHIVE_RECORDERS_H
#define TC_READER_ARCHIVE_RECORDERS_H

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *creator;     /* How the anchor's creator begins. */
    const char *mark_region; /* A region that only this recorder defines. */

    bool records_everything;  /* So a call with no record moved no data, unless an event says so. */
    bool records_exchanges;   /* So a silent MPI_Sendrecv had MPI_PROC_NULL on both sides. */
    bool shares_send_handle;  /* A small send's completion may be booked to another open one. */
    bool omits_completions;   /* An open request says nothing about the program. */
    bool garbles_completions; /* The envelope of a completed MPI_Irecv may be another's, or junk. */
    bool mistakes_intercomms; /* An intercommunicator is recorded as its local group. */

    const char *clock_advice, *range_advice, *length_advice, *unrecorded_advice, *gap_advice;
} tc_recorder;

/* Never NULL: an unknown recorder has no quirks and general advice. */
const tc_recorder *tc_recorder_by_creator(const char *creator);

/* NULL unless the region is a recorder's mark. */
const tc_recorder *tc_recorder_by_region(const char *region_name);

#endif
