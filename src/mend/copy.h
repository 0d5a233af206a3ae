/* The state of writing one mended archive, shared by the files that write its parts. All of it
 * happens on worker 0. A function that writes returns 0 or an errno. */
#ifndef TC_MEND_COPY_H
#define TC_MEND_COPY_H

#include "mend/correction.h"
#include "mend/mend.h"
#include "reader/format/entries.h"

typedef struct {
    const tc_facts *facts;
    const tc_archive *original;
    tc_archive draft; /* Only its paths are set. */
    tc_correction correction;

    const tc_damage **damage;                    /* By location. NULL where it is sound. */
    uint64_t *events;                            /* By location: what its file holds now. */
    tc_map index_of_location, location_in_group; /* By id. */
    uint64_t start, length;                      /* The new range. */
    uint64_t definition_count, location_count, corrected_counts, marker_count;
    bool keeps_snapshots, drops_snapshots, lost_markers;
} tc_copy;

/* Abandons the run if the entry is of a kind that OTF2 3 does not have. */
void tc_require_known(tc_fields entry, bool is_global, const char *path);

/* Whether a location has clock offsets that are not constant. */
bool tc_has_sloped_offsets(const tc_trace *trace);

/* In this order, since each needs what the one before it learned. */
int tc_write_locations(tc_copy *copy);
int tc_write_global_definitions(tc_copy *copy);
int tc_write_markers(tc_copy *copy, const tc_report *report);
int tc_write_anchor(tc_copy *copy);

/* Whether the copy is free of the finding. */
bool tc_is_mended(const tc_copy *copy, const tc_finding *finding);

void tc_describe_mending(const tc_copy *copy, const tc_report *report, tc_mending *mending);

#endif
