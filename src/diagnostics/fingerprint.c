#include "diagnostics/fingerprint.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

/* Recorders put line numbers into names: `!$omp for @a.c:12`, and TAU's `f [{a.c} {12,1}]`. */
static uint64_t hash_region(uint64_t hash, const char *name, tc_arena *arena) {
    char *plain = tc_format(arena, "%s", name), *place = strstr(plain, " [{");
    if (place) *place = '\0';
    place = strrchr(plain, ':');
    if (place && place[1] && !place[1 + strspn(place + 1, digits)]) *place = '\0';
    return tc_hash_text(hash, plain);
}

uint64_t *tc_hash_paths(const tc_trace *trace) {
    const tc_definitions *definitions = &trace->definitions;
    uint64_t *hashes = TC_NEW(uint64_t, trace->paths.list.count);
    tc_arena arena = {0};
    hashes[TC_EMPTY_PATH] = TC_HASH_START;
    for (size_t i = 1; i < trace->paths.list.count; i++) {
        const tc_path *path = &trace->paths.list.items[i];
        const char *name =
            path->region == TC_NONE ? "" : definitions->regions.items[path->region].name;
        hashes[i] = hash_region(hashes[path->parent], name, &arena);
    }
    tc_arena_free(&arena);
    return hashes;
}

/* Recorders also make up names from ids: `MPI_COMM_536870912`, `Comm 7`. */
uint64_t tc_hash_comm(uint64_t hash, const tc_comm *comm) {
    char id[16], *name = TC_NEW(char, strlen(comm->name) + 1);
    memcpy(name, comm->name, strlen(comm->name) + 1);
    snprintf(id, sizeof id, "%" PRIu32, comm->id);
    if (tc_ends_with(name, id)) {
        char *number = name + strlen(name) - strlen(id);
        if (number > name && (number[-1] == ' ' || tc_starts_with(name, "MPI_COMM_")))
            *number = '\0';
    }
    hash = tc_hash_text(hash, name);
    tc_free(name);
    return hash;
}

void tc_fingerprint(const tc_trace *trace, const uint64_t *path_hashes, const char *rule,
                    const char *cause, const tc_totals *totals, char fingerprint[17]) {
    uint64_t hash =
        tc_hash_text(tc_hash_text(path_hashes[totals->key.path], rule), cause ? cause : "");
    /* A fault of the whole archive touches whichever tags the timing happens to hit. */
    const bool has_comm = totals->key.comm != TC_NONE && !trace->definitions.guessed;
    if (has_comm) hash = tc_hash_comm(hash, &trace->definitions.comms.items[totals->key.comm]);
    snprintf(fingerprint, 17, "%016" PRIx64, hash);
    if (has_comm && totals->tag != TC_MIXED) tc_narrow_fingerprint(fingerprint, totals->tag);
}

void tc_narrow_fingerprint(char fingerprint[17], uint64_t tag) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, tag);
    snprintf(fingerprint, 17, "%016" PRIx64, tc_hash_text(strtoull(fingerprint, NULL, 16), text));
}
