/* Finds the gap in recording that may hide a record's partner, or its posting. */
#ifndef TC_MATCH_RECOVERY_HIDING_GAPS_H
#define TC_MATCH_RECOVERY_HIDING_GAPS_H

#include "match/connection.h"

/* The other side's records between which a partner would lie on its channel. TC_NONE where there
 * is none. */
typedef struct {
    uint32_t before, after;
} tc_place;

#define TC_ANYWHERE ((tc_place){TC_NONE, TC_NONE})

/* The receiver's first gap at that place that ends after the send, within the tolerance. A receive
 * that was posted in a gap can complete as late as `horizon`. NULL if there is none. */
const tc_gap *tc_gap_for_send(const tc_connection *connection, tc_record send, tc_place place,
                              uint64_t tolerance, uint64_t horizon);

/* The sender's gap at that place that begins before the receive completes, or NULL. */
const tc_gap *tc_gap_for_receive(const tc_connection *connection, tc_record receive, tc_place place,
                                 uint64_t tolerance);

/* The gap over which the receive's request was open, or NULL. Its id may have been used anew there,
 * and then the completion is another receive's. */
const tc_gap *tc_spanned_gap(const tc_trace *trace, uint32_t receiver, tc_record receive);

/* The gap in which the receive may really have been posted, or NULL if its place is sure. */
const tc_gap *tc_gap_of_posting(const tc_connection *connection, tc_record receive);

#endif
