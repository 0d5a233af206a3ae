#include "diagnostics/tally.h"

#include "base/workers.h"

#include <stdlib.h>

tc_tally *tc_tally_lookup(tc_tallies *tallies, tc_key key) {
    tallies->latest =
        tc_map_number(&tallies->index, (uint64_t)key.comm << 32 | key.path, key.cause);
    if (tallies->latest == tallies->list.count)
        TC_PUSH(tallies->list, (tc_tally){.totals = {.key = key},
                                          .bound_location = UINT64_MAX,
                                          .bound_event = UINT64_MAX});
    return &tallies->list.items[tallies->latest];
}

void tc_tally_add_rank(tc_tally *tally, uint32_t rank) {
    enum { WORTH_THINNING = 1024 };
    if (tally->ranks.count == tally->ranks.capacity && tally->ranks.count >= WORTH_THINNING) {
        tc_sort_unique(&tally->ranks);
        TC_RESERVE(tally->ranks, 2 * tally->ranks.count);
    }
    TC_PUSH(tally->ranks, rank);
}

int tc_compare_sightings(const void *a, const void *b, void *trace) {
    const tc_sighting *x = a, *y = b;
    const uint64_t x_id = tc_location_id(trace, x->at.location);
    const uint64_t y_id = tc_location_id(trace, y->at.location);
    if (x_id != y_id) return TC_COMPARE(x_id, y_id);
    if (x->at.number != y->at.number) return TC_COMPARE(x->at.number, y->at.number);
    if (x->index != y->index) return TC_COMPARE(x->index, y->index);
    return TC_COMPARE(x->at.reference, y->at.reference);
}

static void keep_least(const tc_tallies *tallies, tc_tally *tally) {
    const tc_trace *trace = &tallies->facts->trace;
    if (!tally->sightings.count) return;
    qsort_r(tally->sightings.items, tally->sightings.count, sizeof(tc_sighting),
            tc_compare_sightings, (void *)trace);
    if (tally->sightings.count < tallies->keep) return;
    tally->sightings.count = tallies->keep;
    tally->bound_location = tc_location_id(trace, TC_LAST(tally->sightings).at.location);
    tally->bound_event = TC_LAST(tally->sightings).at.number;
}

void tc_tally_keep(const tc_tallies *tallies, tc_tally *tally, const tc_sighting *sighting) {
    if (!tc_tally_wants(tallies, tally, sighting->at.location, sighting->at.number)) return;
    TC_PUSH(tally->sightings, *sighting);
    if (tally->sightings.count >= 2 * (size_t)tallies->keep) keep_least(tallies, tally);
}

void tc_tally_share(tc_tally *tally, uint32_t part, uint64_t count) {
    size_t at = 0;
    while (at < tally->shares.count && tally->shares.items[at].part != part)
        at++;
    if (at == tally->shares.count) TC_PUSH(tally->shares, (tc_share){part, 0});
    tally->shares.items[at].count += count;
}

void tc_tally_archive(tc_tallies *tallies, uint32_t cause, uint64_t count) {
    tc_tally_count(tc_tally_for(tallies, tc_key_of_archive(cause)), count, TC_MIXED, TC_MIXED);
}

tc_tally *tc_tally_sighting(tc_tallies *tallies, tc_key key, const tc_sighting *sighting,
                            uint64_t count) {
    const tc_event *at = &sighting->at;
    const bool is_message = at->kind == TC_SEND_EVENT || at->kind == TC_RECEIVE_EVENT;
    tc_tally *tally = tc_tally_for(tallies, key);
    tc_tally_count(tally, count, is_message && at->tag != TC_NONE ? at->tag : TC_MIXED,
                   at->peer != TC_NONE ? at->peer : TC_MIXED);
    if (at->location != TC_NONE)
        tc_tally_rank(tally, tc_process_of(&tallies->facts->trace, at->location));
    tc_tally_keep(tallies, tally, sighting);
    return tally;
}

void tc_tally_merge(const tc_tallies *into, tc_tally *tally, const tc_tally *from) {
    if (from->totals.count)
        tc_tally_count(tally, from->totals.count, from->totals.tag, from->totals.peer);
    TC_APPEND(tally->ranks, from->ranks.items, from->ranks.count);
    for (size_t i = 0; i < from->sightings.count; i++)
        tc_tally_keep(into, tally, &from->sightings.items[i]);
    for (size_t i = 0; i < from->shares.count; i++)
        tc_tally_share(tally, from->shares.items[i].part, from->shares.items[i].count);
}

static void merge(tc_tallies *into, const tc_tally *from) {
    tc_tally_merge(into, tc_tally_for(into, from->totals.key), from);
}

void tc_tally_in_parallel(tc_tallies *tallies, size_t count, tc_visitor *visit,
                          const void *context) {
#pragma omp parallel
    {
        tc_tallies own = {.facts = tallies->facts, .keep = tallies->keep};
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < count; i++)
            visit(&own, i, context);
#pragma omp critical(tc_tallies)
        for (size_t i = 0; i < own.list.count; i++)
            merge(tallies, &own.list.items[i]);
        tc_tallies_free(&own);
    }
}

typedef struct {
    tc_event_kind kind;
    tc_message_visitor *visit;
} message_walk;

static void visit_inbox(tc_tallies *tallies, size_t index, const void *context) {
    const message_walk *walk = context;
    const tc_inbox *inbox = &tallies->facts->pairs.inboxes[index];
    if (!inbox->is_irregular) return;
    for (uint32_t r = 0; walk->kind == TC_SEND_EVENT && r < inbox->run_count; r++)
        for (uint32_t k = 0; k < inbox->runs[r].count; k++) {
            const tc_result result = tc_send_result(inbox, &inbox->runs[r], k);
            if (result.outcome || result.marks)
                walk->visit(tallies, tc_run_at(&inbox->runs[r], k), result, (tc_record){0});
        }
    for (uint32_t i = 0; walk->kind == TC_RECEIVE_EVENT && i < inbox->receives->count; i++) {
        const tc_result result = tc_receive_result(inbox, i);
        if (result.outcome || result.marks)
            walk->visit(tallies, tc_receive_in(inbox, i), result, tc_partner_of(inbox, i));
    }
}

void tc_tally_irregular(tc_tallies *tallies, tc_event_kind kind, tc_message_visitor *visit) {
    tc_tally_in_parallel(tallies, tallies->facts->pairs.inbox_count, visit_inbox,
                         &(message_walk){kind, visit});
}

void tc_tally_anomalies(tc_tallies *tallies, tc_anomaly_kind kind, uint32_t cause, bool by_site) {
    const tc_trace *trace = &tallies->facts->trace;
    for (uint32_t p = 0; p < trace->own_count; p++)
        for (uint32_t i = 0; i < trace->activities[p].anomaly_count; i++) {
            const tc_anomaly *anomaly = &trace->activities[p].anomalies[i];
            if (anomaly->kind != kind) continue;
            const tc_key key = by_site ? (tc_key){cause, anomaly->event.comm, anomaly->event.path}
                                       : tc_key_of_archive(cause);
            tc_tally *tally = tc_tally_sighting(tallies, key, &(tc_sighting){.at = anomaly->event},
                                                anomaly->count);
            if (anomaly->mixed_tags) tally->totals.tag = TC_MIXED;
        }
}

static void import_paths(tc_paths *paths, tc_tally *heads, size_t count, tc_tally *bodies) {
    tc_path_references references = {0};
    for (size_t i = 0; i < count; i++)
        TC_PUSH(references, &heads[i].totals.key.path);
    for (size_t i = 0; i < bodies->sightings.count; i++) {
        tc_sighting *sighting = &bodies->sightings.items[i];
        uint32_t *own[] = {&sighting->at.path, &sighting->partner.path, &sighting->rival.path,
                           &sighting->rival_partner.path};
        TC_APPEND(references, own, TC_LENGTH(own));
    }
    tc_paths_import(paths, &references);
}

/* Each worker's tallies travel as four flat arrays. The pointers in the first go stale. Worker 0's
 * own are merged anew with them, since they too may name the paths of others. */
static void send_to_worker_0(tc_tallies *tallies, tc_paths *paths) {
    TC_ARRAY(tc_tally) heads = {0};
    tc_tally bodies = {0};
    for (size_t i = 0; i < tallies->list.count; i++) {
        tc_tally *tally = &tallies->list.items[i];
        tc_sort_unique(&tally->ranks);
        TC_PUSH(heads, *tally);
        TC_APPEND(bodies.ranks, tally->ranks.items, tally->ranks.count);
        TC_APPEND(bodies.sightings, tally->sightings.items, tally->sightings.count);
        TC_APPEND(bodies.shares, tally->shares.items, tally->shares.count);
    }
    tc_tallies_free(tallies);
    TC_GATHER(heads);
    TC_GATHER(bodies.ranks);
    TC_GATHER(bodies.sightings);
    TC_GATHER(bodies.shares);
    import_paths(paths, heads.items, heads.count, &bodies);
    tc_tally next = bodies;
    for (size_t i = 0; i < heads.count; i++) {
        next.totals = heads.items[i].totals;
        next.ranks.count = heads.items[i].ranks.count;
        next.sightings.count = heads.items[i].sightings.count;
        next.shares.count = heads.items[i].shares.count;
        merge(tallies, &next);
        next.ranks.items += next.ranks.count;
        next.sightings.items += next.sightings.count;
        next.shares.items += next.shares.count;
    }
    TC_RELEASE(heads);
    TC_RELEASE(bodies.ranks);
    TC_RELEASE(bodies.sightings);
    TC_RELEASE(bodies.shares);
}

void tc_tallies_gather(tc_tallies *tallies, tc_paths *paths) {
    if (tc_worker_count() > 1 && tc_reduce_one(tallies->list.count, TC_SUM))
        send_to_worker_0(tallies, paths);
    for (size_t i = 0; i < tallies->list.count; i++)
        tc_tally_order(tallies, &tallies->list.items[i]);
}

void tc_tally_order(const tc_tallies *tallies, tc_tally *tally) {
    tc_sort_unique(&tally->ranks);
    keep_least(tallies, tally);
}

void tc_tallies_free(tc_tallies *tallies) {
    for (size_t i = 0; i < tallies->list.count; i++) {
        TC_RELEASE(tallies->list.items[i].ranks);
        TC_RELEASE(tallies->list.items[i].sightings);
        TC_RELEASE(tallies->list.items[i].shares);
    }
    TC_RELEASE(tallies->list);
    tc_map_free(&tallies->index);
}
