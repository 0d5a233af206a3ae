/* A name for a finding that survives a rerun of the same program. Users store these in baselines,
 * so what goes into one must never change. */
#ifndef TC_DIAGNOSTICS_FINGERPRINT_H
#define TC_DIAGNOSTICS_FINGERPRINT_H

#include "diagnostics/tally.h"

/* One hash for each call path, of the names on it. To be freed. */
uint64_t *tc_hash_paths(const tc_trace *trace);

/* Continues a hash with the communicator's name, less any id that the recorder put into it. */
uint64_t tc_hash_comm(uint64_t hash, const tc_comm *comm);

/* `cause` may be NULL. */
void tc_fingerprint(const tc_trace *trace, const uint64_t *path_hashes, const char *rule,
                    const char *cause, const tc_totals *totals, char fingerprint[17]);

/* Turns the fingerprint of a finding with several tags into the one it has with `tag` alone. */
void tc_narrow_fingerprint(char fingerprint[17], uint64_t tag);

#endif
