/* Gathers the occurrences of one rule into findings-to-be. Tallies merge in any order, across
 * threads and workers, with the same result. */
#ifndef TC_DIAGNOSTICS_TALLY_H
#define TC_DIAGNOSTICS_TALLY_H

#include "diagnostics/facts.h"

/* Occurrences with one key belong to one finding (see sites.h). `cause` means whatever the rule
 * likes. */
typedef struct {
    uint32_t cause, comm, path;
} tc_key;

static inline tc_key tc_key_of_archive(uint32_t cause) {
    return (tc_key){cause, TC_NONE, TC_EMPTY_PATH};
}

typedef struct {
    tc_event at, partner;
    tc_event rival, rival_partner; /* A second message, where the finding is about two. */
    size_t index;                  /* The rule's own, mostly into a list on worker 0. */
} tc_sighting;

/* A value that all occurrences share, or TC_MIXED. */
#define TC_MIXED UINT64_MAX

typedef struct {
    tc_key key;
    uint64_t count;
    uint64_t tag, peer;
} tc_totals;

typedef struct {
    uint32_t part;
    uint64_t count;
} tc_share;

typedef struct {
    tc_totals totals;
    tc_indices ranks;
    TC_ARRAY(tc_sighting) sightings; /* The least by location id and event. */
    TC_ARRAY(tc_share) shares;       /* A breakdown of the count, where the rule wants one. */

    uint64_t bound_location, bound_event; /* No sighting past this one is kept. */
} tc_tally;

typedef struct tc_tallies {
    const tc_facts *facts;
    uint32_t keep;
    TC_ARRAY(tc_tally) list;
    tc_map index;
    size_t latest;
} tc_tallies;

tc_tally *tc_tally_lookup(tc_tallies *tallies, tc_key key);

/* Valid until the next lookup. */
static inline tc_tally *tc_tally_for(tc_tallies *tallies, tc_key key) {
    if (!tallies->list.count) return tc_tally_lookup(tallies, key);
    tc_tally *latest = &tallies->list.items[tallies->latest];
    const tc_key *known = &latest->totals.key;
    return known->cause == key.cause && known->comm == key.comm && known->path == key.path
               ? latest
               : tc_tally_lookup(tallies, key);
}

static inline void tc_tally_count(tc_tally *tally, uint64_t count, uint64_t tag, uint64_t peer) {
    tc_totals *totals = &tally->totals;
    totals->tag = !totals->count || totals->tag == tag ? tag : TC_MIXED;
    totals->peer = !totals->count || totals->peer == peer ? peer : TC_MIXED;
    totals->count += count;
}

void tc_tally_add_rank(tc_tally *tally, uint32_t rank);

static inline void tc_tally_rank(tc_tally *tally, uint32_t rank) {
    if (!tally->ranks.count || TC_LAST(tally->ranks) != rank) tc_tally_add_rank(tally, rank);
}

static inline uint64_t tc_location_id(const tc_trace *trace, uint32_t location) {
    return location == TC_NONE ? 0 : trace->definitions.locations.items[location].id;
}

static inline bool tc_tally_wants(const tc_tallies *tallies, const tc_tally *tally,
                                  uint32_t location, uint64_t event) {
    const uint64_t id = tc_location_id(&tallies->facts->trace, location);
    return id < tally->bound_location ||
           (id == tally->bound_location && event <= tally->bound_event);
}

void tc_tally_keep(const tc_tallies *tallies, tc_tally *tally, const tc_sighting *sighting);
void tc_tally_share(tc_tally *tally, uint32_t part, uint64_t count);

/* Counts occurrences that belong to the whole archive, and to no rank or event. */
void tc_tally_archive(tc_tallies *tallies, uint32_t cause, uint64_t count);

/* Counts the sighting, with the rank at which it is. */
tc_tally *tc_tally_sighting(tc_tallies *tallies, tc_key key, const tc_sighting *sighting,
                            uint64_t count);

static TC_INLINE bool tc_tally_wants_record(const tc_tallies *tallies, const tc_tally *tally,
                                            tc_record record) {
    return tc_tally_wants(tallies, tally, tc_location_of(record), tc_event_number(record));
}

/* Counts one send or receive, and returns its tally if that wants it as a sighting. This is the
 * path for millions. */
static TC_INLINE tc_tally *tc_count_message(tc_tallies *tallies, tc_key key, tc_record record) {
    tc_tally *tally = tc_tally_for(tallies, key);
    tc_tally_count(tally, 1, tc_tag_of(record), tc_peer_of(record));
    tc_tally_rank(tally, tc_process_of(&tallies->facts->trace, tc_location_of(record)));
    return tc_tally_wants_record(tallies, tally, record) ? tally : NULL;
}

/* `partner` may be no record. */
static TC_INLINE void tc_tally_message(tc_tallies *tallies, tc_key key, tc_record record,
                                       tc_record partner) {
    tc_tally *tally = tc_count_message(tallies, key, record);
    if (tally)
        tc_tally_keep(tallies, tally,
                      &(tc_sighting){.at = tc_event_of(record), .partner = tc_event_of(partner)});
}

static inline tc_key tc_key_of_site(uint32_t cause, tc_record record) {
    return (tc_key){cause, tc_comm_of(record), tc_path_of(record)};
}

/* Calls `visit` for each index below `count`, in parallel, with tallies of the thread's own. */
typedef void tc_visitor(tc_tallies *tallies, size_t index, const void *context);
void tc_tally_in_parallel(tc_tallies *tallies, size_t count, tc_visitor *visit,
                          const void *context);

/* Calls `visit`, in parallel, for each send or each receive that is unpaired or has a mark. A
 * paired receive comes with its send. */
typedef void tc_message_visitor(tc_tallies *tallies, tc_record record, tc_result result,
                                tc_record partner);
void tc_tally_irregular(tc_tallies *tallies, tc_event_kind kind, tc_message_visitor *visit);

/* Tallies the reader's anomalies of one kind, by call site or for the whole archive. */
void tc_tally_anomalies(tc_tallies *tallies, tc_anomaly_kind kind, uint32_t cause, bool by_site);

/* By location id and event, for qsort_r with the trace. */
int tc_compare_sightings(const void *a, const void *b, void *trace);

/* Adds all but the key of `from` to `tally`, which is one of `into`. */
void tc_tally_merge(const tc_tallies *into, tc_tally *tally, const tc_tally *from);

/* Puts its ranks and sightings in order. */
void tc_tally_order(const tc_tallies *tallies, tc_tally *tally);

/* Merges all workers' tallies into worker 0's, and orders them. Their call paths are imported into
 * `paths`, which are those of the facts. */
void tc_tallies_gather(tc_tallies *tallies, tc_paths *paths);
void tc_tallies_free(tc_tallies *tallies);

#endif
