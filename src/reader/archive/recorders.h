/* All that is known about each recorder. Evidence in the trace comes first: these facts only
 * settle what a trace cannot show, and word the advice. */
#ifndef TC_READER_ARCHIVE_RECORDERS_H
#define TC_READER_ARCHIVE_RECORDERS_H

#include <stdbool.h>

/* What a collective record's sent and received bytes mean. */
typedef enum {
    TC_SIZES_UNKNOWN,
    TC_SIZES_BY_ROLE,          /* Members that play the same part have the same numbers. */
    TC_SIZES_SUMMED,           /* Each is a sum over the peers, the caller among them. */
    TC_SIZES_SUMMED_IF_COPIED, /* Likewise, but MPI_IN_PLACE leaves the caller out. */
} tc_size_convention;

/* The receives that are recorded with their buffer's size in place of the message's. */
typedef enum { TC_NO_RECEIVES, TC_NONBLOCKING_RECEIVES, TC_ALL_RECEIVES } tc_receive_kinds;

typedef struct {
    const char *name;
    const char *creator;     /* How the anchor's creator begins. */
    const char *mark_region; /* A region that only this recorder defines. */

    bool records_everything;  /* So a call with no record moved no data, unless an event says so. */
    bool records_exchanges;   /* So a silent MPI_Sendrecv had MPI_PROC_NULL on both sides. */
    bool records_completions; /* So a wait with no record inside ended no request that has one. */
    bool shares_send_handle;  /* A small send's completion may be booked to another open one. */
    bool omits_completions;   /* An open request says nothing about the program. */
    bool garbles_completions; /* The envelope of a completed MPI_Irecv may be another's, or junk. */
    bool mistakes_intercomms; /* An intercommunicator is recorded as its local group. */

    bool omits_requests;         /* A nonblocking call is recorded like a blocking one. */
    bool merges_comms;           /* Several communicators may be recorded as one. */
    bool merges_groups;          /* Even those with different members, as the world. */
    bool hides_matched_receives; /* MPI_Mrecv leaves no event at all. */
    tc_size_convention collective_sizes;
    tc_receive_kinds buffer_lengths;

    const char *clock_advice, *range_advice, *length_advice, *unrecorded_advice, *gap_advice;
} tc_recorder;

/* Never NULL: an unknown recorder has no quirks and general advice. */
const tc_recorder *tc_recorder_by_creator(const char *creator);

/* NULL unless the region is a recorder's mark. */
const tc_recorder *tc_recorder_by_region(const char *region_name);

#endif
