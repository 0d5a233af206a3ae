/* Compares, peer by peer, the operations whose sizes vary: the v, w and neighbourhood forms. */
#include "match/collectives/amounts.h"

#include <stdlib.h>
#include <string.h>

/* Reads a list of numbers such as "4 3*8", at places that never go down. */
typedef struct {
    const char *rest;
    int64_t value;
    uint64_t end; /* The first place after those that have `value`. */
} number_list;

static bool read_number(number_list *list, uint64_t place) {
    while (list->end <= place) {
        char *after;
        int64_t repeats = 1, value = strtoll(list->rest, &after, 10);
        if (after == list->rest) return false;
        if (*after == '*') {
            repeats = value;
            value = strtoll(after + 1, &after, 10);
        }
        *list = (number_list){after, value, list->end + (uint64_t)TC_MAX(repeats, 0)};
    }
    return true;
}

/* What one member sends to its peers, or receives from them. */
typedef struct {
    tc_amount even; /* Holds where there is no list. */
    number_list bytes;
    const char *signatures; /* From that of `signature_place` on. NULL if there is no list. */
    uint32_t signature_place;
    bool has_list;
} side;

static side side_of(const tc_instance *instance, uint32_t member, tc_direction direction) {
    const tc_definitions *definitions = &instance->trace->definitions;
    const tc_record call = tc_call_in(instance, member);
    const uint32_t bytes = tc_peer_list(call, TC_FIELD_SEND_BYTES + direction);
    const uint32_t signatures = tc_peer_list(call, TC_FIELD_SEND_SIGNATURES + direction);
    return (side){tc_amount_of(instance, member, direction),
                  {.rest = tc_string_at(definitions, bytes)},
                  signatures == TC_NONE ? NULL : tc_string_at(definitions, signatures),
                  .has_list =
                      bytes != TC_NONE && !tc_is_invalid_call(instance->surroundings, call)};
}

static tc_amount amount_at(side *from, uint32_t place) {
    tc_amount amount = from->even;
    if (!from->has_list) return amount;
    amount.peers = read_number(&from->bytes, place);
    amount.bytes = (uint64_t)from->bytes.value;
    for (; from->signatures && from->signature_place < place; from->signature_place++) {
        const char *end = strchr(from->signatures, ';');
        from->signatures = end ? end + 1 : "";
    }
    if (from->signatures) amount.signature = from->signatures;
    return amount;
}

/* By member: how many of its transfers differ, and the first as it and its peer see it. */
typedef struct {
    uint32_t count;
    tc_amount own, peers;
} conflicts;

static void compare(const tc_instance *instance, conflicts *of, tc_amount sent, tc_amount taken) {
    if (!tc_amounts_differ(instance, &sent, &taken, NULL)) return;
    if (!of[taken.member].count++) of[taken.member] = (conflicts){1, taken, sent};
    if (sent.member != taken.member && !of[sent.member].count++)
        of[sent.member] = (conflicts){1, sent, taken};
}

typedef struct {
    uint32_t rank, member;
    bool is_in_other_group;
    side receiving;
} party;

static int by_rank(const void *a, const void *b) {
    const party *x = a, *y = b;
    return x->rank != y->rank ? TC_COMPARE(x->rank, y->rank) : TC_COMPARE(x->member, y->member);
}

static party *list_parties(const tc_instance *instance) {
    const tc_comm *comm = tc_comm_in(instance);
    party *parties = TC_NEW(party, instance->count);
    for (uint32_t m = 0; m < instance->count; m++) {
        const bool is_other = tc_is_in_other_group(instance, m);
        parties[m] = (party){
            tc_group_rank(is_other ? comm->other_group : comm->group, instance->members[m]->from),
            m, is_other, side_of(instance, m, TC_RECEIVES)};
    }
    tc_sort(parties, instance->count, sizeof *parties, by_rank);
    return parties;
}

/* Senders and receivers both go by rank, so each list is read once. */
static void compare_among_all(const tc_instance *instance, conflicts *of) {
    party *parties = list_parties(instance), *const end = parties + instance->count;
    const tc_collective operation = tc_collective_of(tc_tag_of(tc_call_in(instance, 0)));
    party *root = NULL;
    for (party *at = parties; at < end; at++)
        if (tc_peer_of(tc_call_in(instance, at->member)) == instance->members[at->member]->from)
            root = at;
    const bool gathers = operation == TC_COLLECTIVE_GATHERV;
    for (party *from = parties; from < end && (root || !gathers); from++) {
        if (operation == TC_COLLECTIVE_SCATTERV && from != root) continue;
        side sending = side_of(instance, from->member, TC_SENDS);
        for (party *to = gathers ? root : parties; to < (gathers ? root + 1 : end); to++)
            if (!tc_comm_in(instance)->other_group ||
                from->is_in_other_group != to->is_in_other_group)
                compare(instance, of, amount_at(&sending, to->rank),
                        amount_at(&to->receiving, from->rank));
    }
    tc_free(parties);
}

/* One process may be another's neighbour several times, and MPI pairs those places in another order
 * on a Cartesian grid than on a graph. So only their sum is compared. */
typedef struct {
    tc_amount amounts[2];
} edge;

typedef struct {
    TC_ARRAY(edge) list;
    tc_map index; /* By the ranks of sender and receiver. */
} edges;

static void add_edges(const tc_instance *instance, uint32_t member, tc_direction direction,
                      edges *all) {
    const uint32_t process = instance->members[member]->from;
    const tc_group *group = tc_comm_in(instance)->group;
    const tc_record call = tc_call_in(instance, member);
    const tc_surroundings *around = instance->surroundings;
    const uint32_t listed = tc_map_get(&around->neighbours_of, instance->comm, process);
    if (listed == TC_NONE || tc_is_invalid_call(around, call)) return;
    const number_list neighbours = {
        .rest = tc_string_at(&instance->trace->definitions,
                             around->neighbours.items[listed].lists[direction])};
    enum { MOST_NEIGHBOURS = 1 << 24 }; /* A list in a damaged file may claim any length. */
    side own = side_of(instance, member, direction);
    uint32_t degree = 0;
    for (number_list at = neighbours; degree < MOST_NEIGHBOURS && read_number(&at, degree);
         degree++)
        own.even.peers += at.value >= 0;
    if (own.even.peers)
        own.even.bytes =
            (direction == TC_SENDS ? tc_bytes_of(call) : tc_bytes_received(call)) / own.even.peers;
    number_list at = neighbours;
    for (uint32_t place = 0; place < degree && read_number(&at, place); place++) {
        if (at.value < 0 || at.value >= group->size) continue;
        const uint32_t ends[] = {tc_group_rank(group, process), (uint32_t)at.value};
        const uint32_t e = tc_map_number(&all->index, ends[direction], ends[!direction]);
        if (e == all->list.count) TC_PUSH(all->list, (edge){0});
        tc_amount *sum = &all->list.items[e].amounts[direction], amount = amount_at(&own, place);
        if (sum->peers && sum->signature != amount.signature) amount.signature = "";
        amount.bytes += sum->bytes;
        *sum = amount;
    }
}

static void compare_among_neighbours(const tc_instance *instance, conflicts *of) {
    edges all = {0};
    for (uint32_t m = 0; m < instance->count; m++) {
        add_edges(instance, m, TC_SENDS, &all);
        add_edges(instance, m, TC_RECEIVES, &all);
    }
    for (const edge *at = all.list.items; at < all.list.items + all.list.count; at++)
        compare(instance, of, at->amounts[TC_SENDS], at->amounts[TC_RECEIVES]);
    TC_RELEASE(all.list);
    tc_map_free(&all.index);
}

/* Of two that differ, the one that differs from more peers is at fault. On a tie it is the one that
 * is no root, and then the higher. */
static bool is_at_fault(const tc_instance *instance, const conflicts *of, uint32_t member) {
    const uint32_t peer = of[member].peers.member;
    if (!of[member].count || peer == member) return of[member].count;
    if (of[member].count != of[peer].count) return of[member].count > of[peer].count;
    const uint32_t root = tc_peer_of(tc_call_in(instance, member));
    return root == TC_NONE ? member > peer : root != instance->members[member]->from;
}

bool tc_lists_differ(const tc_instance *instance, tc_disagreement *found) {
    conflicts *of = TC_NEW(conflicts, instance->count);
    if (tc_tag_of(tc_call_in(instance, 0)) & TC_AMONG_NEIGHBOURS)
        compare_among_neighbours(instance, of);
    else
        compare_among_all(instance, of);
    bool differ = false;
    for (uint32_t m = 0; m < instance->count; m++) {
        instance->is_odd[m] = is_at_fault(instance, of, m);
        if (instance->is_odd[m] && !differ)
            differ = tc_amounts_differ(instance, &of[m].own, &of[m].peers, found);
    }
    found->sizes_are = TC_FOR_ONE_PEER;
    tc_free(of);
    return differ;
}
