/* Joins the tallies that are one fault: those of one call site on communicators that no name tells
 * apart, and at every depth of a recursion. */
#ifndef TC_DIAGNOSTICS_SITES_H
#define TC_DIAGNOSTICS_SITES_H

#include "diagnostics/tally.h"

/* What a tally was before it joined others. */
typedef struct {
    tc_totals totals;
    size_t rank_count;
} tc_site_part;

typedef struct {
    /* All its parts in one. The key has the first example's communicator and the shortest path. */
    const tc_tally *tally;
    const tc_site_part *parts;
    size_t part_count, communicators, call_paths;
} tc_site;

typedef struct {
    TC_ARRAY(tc_site) list;
    tc_site_part *parts;
} tc_sites;

/* `tallies` must be gathered, and must outlive the sites. Afterwards they are only to be freed. */
tc_sites tc_find_sites(tc_tallies *tallies);
void tc_sites_free(tc_sites *sites);

#endif
