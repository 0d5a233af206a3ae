#include "diagnostics/sites.h"

#include "diagnostics/fingerprint.h"

#include <assert.h>
#include <stdlib.h>

/* Gives each call path a number that it shares with those that differ only in recursion: a
 * function that is entered again takes the path back to where it was first entered. To be freed. */
static uint32_t *fold_recursion(const tc_trace *trace) {
    uint32_t *folded = TC_NEW(uint32_t, trace->paths.list.count);
    TC_ARRAY(tc_path) plain = {0};
    tc_map known = {0};
    TC_PUSH(plain, (tc_path){0});
    for (size_t i = 1; i < trace->paths.list.count; i++) {
        const tc_path *path = &trace->paths.list.items[i];
        const uint32_t parent = folded[path->parent];
        uint32_t same = parent;
        while (same != TC_EMPTY_PATH && plain.items[same].region != path->region)
            same = plain.items[same].parent;
        const uint32_t above = same != TC_EMPTY_PATH ? plain.items[same].parent : parent;
        folded[i] = 1 + tc_map_number(&known, (uint64_t)path->source << 32 | path->region, above);
        if (folded[i] == plain.count)
            TC_PUSH(plain, (tc_path){.parent = above, .region = path->region});
    }
    TC_RELEASE(plain);
    tc_map_free(&known);
    return folded;
}

static uint64_t name_of_comm(const tc_definitions *definitions, uint32_t comm) {
    if (comm == TC_NONE || definitions->guessed) return comm == TC_NONE;
    const tc_comm *named = &definitions->comms.items[comm];
    return tc_hash_comm(TC_HASH_START + named->is_window, named);
}

typedef struct {
    uint32_t site, tally;
} membership;

/* Numbers the sites, and returns how many there are. */
static size_t assign_sites(const tc_tallies *tallies, membership *members) {
    const tc_trace *trace = &tallies->facts->trace;
    uint32_t *folded = tallies->list.count > 1 ? fold_recursion(trace) : NULL;
    tc_map kinds = {0}, sites = {0};
    for (uint32_t i = 0; i < tallies->list.count; i++) {
        const tc_key key = tallies->list.items[i].totals.key;
        const uint32_t kind =
            tc_map_number(&kinds, name_of_comm(&trace->definitions, key.comm), key.cause);
        members[i] = (membership){tc_map_number(&sites, folded ? folded[key.path] : 0, kind), i};
    }
    const size_t count = sites.count;
    tc_map_free(&kinds);
    tc_map_free(&sites);
    tc_free(folded);
    return count;
}

static int by_first_sighting(const void *a, const void *b, void *context) {
    const tc_tallies *tallies = context;
    const tc_tally *x = &tallies->list.items[((const membership *)a)->tally];
    const tc_tally *y = &tallies->list.items[((const membership *)b)->tally];
    assert(x->sightings.count && y->sightings.count); /* Only a whole archive's tally has none. */
    const int order = tc_compare_sightings(x->sightings.items, y->sightings.items,
                                           (void *)&tallies->facts->trace);
    return order ? order : TC_COMPARE(x->totals.key.comm, y->totals.key.comm);
}

static tc_site join(tc_tallies *tallies, membership *members, size_t count, tc_site_part *parts) {
    const tc_path *paths = tallies->facts->trace.paths.list.items;
    qsort_r(members, count, sizeof *members, by_first_sighting, tallies);
    tc_tally *first = &tallies->list.items[members->tally];
    tc_map comms = {0}, call_paths = {0};
    for (size_t i = 0; i < count; i++) {
        const tc_tally *tally = &tallies->list.items[members[i].tally];
        const tc_key key = tally->totals.key;
        parts[i] = (tc_site_part){tally->totals, tally->ranks.count};
        tc_map_number(&comms, key.comm, 0);
        tc_map_number(&call_paths, key.path, 0);
        if (i) tc_tally_merge(tallies, first, tally);
        /* How deep a recursion goes may differ from run to run, and where it begins does not. */
        if (paths[key.path].depth < paths[first->totals.key.path].depth)
            first->totals.key.path = key.path;
    }
    tc_tally_order(tallies, first);
    const tc_site site = {first, parts, count, comms.count, call_paths.count};
    tc_map_free(&comms);
    tc_map_free(&call_paths);
    return site;
}

tc_sites tc_find_sites(tc_tallies *tallies) {
    membership *members = TC_NEW(membership, tallies->list.count);
    const size_t count = assign_sites(tallies, members);
    size_t *starts = tc_group_by_key(members, tallies->list.count, sizeof *members, count);
    tc_sites sites = {.parts = TC_NEW(tc_site_part, tallies->list.count)};
    for (size_t s = 0; s < count; s++)
        TC_PUSH(sites.list, join(tallies, members + starts[s], starts[s + 1] - starts[s],
                                 sites.parts + starts[s]));
    tc_free(starts);
    tc_free(members);
    return sites;
}

void tc_sites_free(tc_sites *sites) {
    TC_RELEASE(sites->list);
    tc_free(sites->parts);
}
