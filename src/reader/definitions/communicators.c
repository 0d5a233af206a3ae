#include "reader/definitions/communicators.h"

#include <inttypes.h>

typedef struct {
    tc_written_definitions *written;
    const uint32_t *process_of_location;
    const tc_group **worlds, **groups; /* By written index, made on first use. */
} resolver;

typedef struct {
    uint32_t process, rank;
} membership;

static int by_process(const void *a, const void *b) {
    const membership *x = a, *y = b;
    return x->process != y->process ? TC_COMPARE(x->process, y->process)
                                    : TC_COMPARE(x->rank, y->rank);
}

static tc_group *new_group(tc_arena *arena, const uint32_t *members, uint32_t size) {
    tc_group *group = TC_ARENA_NEW(arena, tc_group, 1);
    *group = (tc_group){.size = size, .members = members, .peers = group};
    uint32_t in_place = 0;
    while (in_place < size && members[in_place] == in_place)
        in_place++;
    if (in_place == size) return group;

    membership *order = TC_NEW(membership, size);
    for (uint32_t rank = 0; rank < size; rank++)
        order[rank] = (membership){members[rank], rank};
    tc_sort(order, size, sizeof *order, by_process);
    uint32_t *sorted = TC_ARENA_NEW(arena, uint32_t, size);
    uint32_t *ranks = TC_ARENA_NEW(arena, uint32_t, size);
    for (uint32_t i = 0; i < size; i++) {
        sorted[i] = order[i].process;
        ranks[i] = order[i].rank;
    }
    tc_free(order);
    group->sorted = sorted;
    group->ranks = ranks;
    return group;
}

static const tc_group *resolve_world(resolver *r, const tc_written *world) {
    const tc_group **slot = &r->worlds[world - r->written->lists[TC_DEF_WORLD].items];
    if (*slot) return *slot;
    const bool gives_ranks = world == tc_written_ranks(r->written);
    tc_arena *arena = &r->written->out->arena;
    uint32_t *members = TC_ARENA_NEW(arena, uint32_t, world->group.size);
    for (uint32_t rank = 0; rank < world->group.size; rank++) {
        const uint32_t index =
            tc_ids_get(&r->written->ids.indices[TC_DEF_LOCATION], world->group.members[rank]);
        members[rank] = gives_ranks        ? rank
                        : index == TC_NONE ? TC_NONE
                                           : r->process_of_location[index];
    }
    return *slot = new_group(arena, members, world->group.size);
}

static const tc_group *resolve_group(resolver *r, const tc_written *written) {
    if (written->group.type == OTF2_GROUP_TYPE_COMM_LOCATIONS) return resolve_world(r, written);
    const tc_group **slot = &r->groups[written - r->written->lists[TC_DEF_GROUP].items];
    if (*slot) return *slot;
    tc_definitions *out = r->written->out;
    if (written->group.type == OTF2_GROUP_TYPE_COMM_SELF) {
        tc_group *self = TC_ARENA_NEW(&out->arena, tc_group, 1);
        *self = (tc_group){.size = 1, .peers = self, .is_self = true};
        return *slot = self;
    }
    const tc_written *listed = tc_written_world(r->written, written->group.paradigm);
    if (!listed || written->group.type != OTF2_GROUP_TYPE_COMM_GROUP) return NULL;
    const tc_group *world = resolve_world(r, listed);
    uint32_t *members = TC_ARENA_NEW(&out->arena, uint32_t, written->group.size);
    uint64_t last_place = 0;
    for (uint32_t rank = 0; rank < written->group.size; rank++) {
        const uint64_t place = written->group.members[rank];
        members[rank] = place < world->size ? world->members[place] : TC_NONE;
        last_place = TC_MAX(last_place, place);
    }
    if (written->group.size && last_place >= world->size)
        tc_note_flaw(out, TC_DANGLING_REFERENCE,
                     "group %" PRIu64 " names rank %" PRIu64 " in a world of %" PRIu32, written->id,
                     last_place, world->size);
    tc_group *group = new_group(&out->arena, members, written->group.size);
    if (written->group.global_members) group->peers = world;
    return *slot = group;
}

static const tc_written *find_group(const resolver *r, uint32_t id) {
    const tc_written *group = tc_written_find(r->written, TC_DEF_GROUP, id);
    return group ? group : tc_written_find(r->written, TC_DEF_WORLD, id);
}

static uint32_t add_comm(tc_definitions *out, tc_comm comm) {
    if (out->comms.count + 1 >= TC_INDEX_LIMIT)
        tc_abandon("the archive has more than %d communicators and windows, which is tracecheck's "
                   "limit. Record a shorter run",
                   TC_INDEX_LIMIT - 1);
    TC_PUSH(out->comms, comm);
    return (uint32_t)out->comms.count - 1;
}

static uint32_t refuse_group(const resolver *r, const tc_written *comm, uint64_t group) {
    tc_note_flaw(r->written->out, TC_DANGLING_REFERENCE,
                 "communicator %" PRIu64 " names group %" PRIu64 ", which lists no ranks", comm->id,
                 group);
    return TC_NONE;
}

/* The communicator's index, TC_FOREIGN, or TC_NONE when its groups are not defined. */
static uint32_t resolve_comm(resolver *r, const tc_written *comm) {
    const tc_written *group = find_group(r, comm->comm.group);
    const tc_written *other = comm->comm.is_inter ? find_group(r, comm->comm.other_group) : group;
    if (!group || !other) {
        /* The registry has noted an id that no group of any sort has. */
        const uint32_t id = group ? comm->comm.other_group : comm->comm.group;
        return tc_written_find(r->written, TC_DEF_OTHER_GROUP, id) ? refuse_group(r, comm, id)
                                                                   : TC_NONE;
    }
    const bool is_shmem = group->group.paradigm == OTF2_PARADIGM_SHMEM;
    if (!is_shmem && group->group.paradigm != OTF2_PARADIGM_MPI) return TC_FOREIGN;
    const tc_group *first = resolve_group(r, group), *second = resolve_group(r, other);
    if (!first || !second) return refuse_group(r, comm, first ? other->id : group->id);
    return add_comm(r->written->out, (tc_comm){.id = (uint32_t)comm->id,
                                               .name = tc_written_name(r->written, comm->name),
                                               .group = first,
                                               .other_group = comm->comm.is_inter ? second : NULL,
                                               .is_shmem = is_shmem});
}

void tc_resolve_comms(tc_written_definitions *written, const uint32_t *process_of_location) {
    tc_definitions *out = written->out;
    resolver r = {
        written, process_of_location,
        TC_ARENA_NEW(&written->arena, const tc_group *, written->lists[TC_DEF_WORLD].count),
        TC_ARENA_NEW(&written->arena, const tc_group *, written->lists[TC_DEF_GROUP].count)};
    const tc_written_list *comms = &written->lists[TC_DEF_COMM];
    for (size_t i = 0; i < comms->count; i++) {
        const uint32_t comm = resolve_comm(&r, &comms->items[i]);
        if (comm != TC_NONE) tc_ids_set(&out->comm_ids, comms->items[i].id, comm);
    }
    const tc_written_list *windows = &written->lists[TC_DEF_WINDOW];
    for (size_t i = 0; i < windows->count; i++) {
        uint32_t comm = tc_ids_get(&out->comm_ids, windows->items[i].window_comm);
        if (comm == TC_NONE) continue;
        if (comm != TC_FOREIGN) {
            tc_comm window = out->comms.items[comm];
            window.id = (uint32_t)windows->items[i].id;
            window.name = tc_written_name(written, windows->items[i].name);
            window.is_window = true;
            comm = add_comm(out, window);
        }
        tc_ids_set(&out->window_ids, windows->items[i].id, comm);
    }
    tc_index_comm_names(out);
}
