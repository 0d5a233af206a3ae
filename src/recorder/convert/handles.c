/* Calls that make, describe and free handles. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

/* Members make the communicators of one kind in the same order, so each can count them alone. */
static tc_local_comm *add_comm(tc_process_state *p, tc_local_comm like, uint64_t kind) {
    const uint32_t occurrence = (*tc_map_at(&p->occurrences, kind, 0, 0))++;
    like.key = tc_mix(tc_mix(kind) + occurrence + 1);
    like.index = (uint32_t)p->result->comms.count;
    TC_PUSH(p->result->comms, tc_arena_copy(p->arena, &like, 1, sizeof like));
    return TC_LAST(p->result->comms);
}

static tc_local_comm *child_of(tc_process_state *p, const tc_local_comm *parent, uint64_t purpose) {
    tc_local_comm like = *parent;
    like.parent = parent;
    like.is_unordered = false;
    return add_comm(p, like, tc_mix(parent->key) + purpose);
}

static void write_creation(tc_process_state *p, const tc_local_comm *comm) {
    for (int side = 0; side < 2 && comm->neighbours[0]; side++) {
        tc_repeat run = {0};
        p->text.count = 0;
        for (int64_t i = 0; i < comm->degrees[side]; i++)
            tc_append_to_list(p, &run, comm->neighbours[side][i]);
        tc_with(p, side ? TC_WITH_SOURCES : TC_WITH_DESTINATIONS, tc_end_list(p, &run));
    }
    TC_WRITE(p, CommCreate, comm->index);
}

tc_local_comm *tc_child_comm(tc_process_state *p, const tc_local_comm *parent, uint64_t purpose) {
    tc_local_comm *child = child_of(p, parent, purpose);
    write_creation(p, child);
    return child;
}

static void add_predefined(tc_process_state *p, tc_values fact) {
    if (fact.items[0] <= TC_NO_KIND || fact.items[0] >= TC_HANDLE_KINDS) return;
    tc_entity *entity = tc_add_entity(p, (tc_handle_kind)fact.items[0], fact.items[1]);
    entity->name = tc_valid_utf8(p->arena, tc_text_of(p, fact, 4));
    entity->is_committed = true;
    if (entity->kind == TC_DATATYPE)
        entity->type = tc_predefined_type(p->arena, entity->name, fact.items[2], fact.items[3]);
    if (entity->kind != TC_COMM) return;
    const bool is_world = strcmp(entity->name, "MPI_COMM_WORLD") == 0;
    const int64_t size = is_world ? p->world->size : 1;
    entity->comm = add_comm(p,
                            (tc_local_comm){.local = is_world ? p->world : NULL,
                                            .name = tc_string(p, entity->name),
                                            .rank = is_world ? p->rank : 0,
                                            .size = size,
                                            .peers = size},
                            is_world);
}

void tc_convert_init(tc_process_state *p, tc_logged_call *call) {
    if (!call->has_returned) return;
    p->openings++;
    p->has_had_world |= !(call->call->flags & TC_IS_SESSION);
    p->result->last.is_finalized = false;
    tc_values fact;
    for (size_t at = 0; tc_next_fact(call, TC_FACT_PREDEFINED, 5, &at, &fact);)
        add_predefined(p, fact);
    if (!tc_first_fact(call, TC_FACT_LEVELS, 2, &fact)) return;
    p->result->required_level = fact.items[0];
    p->result->provided_level = fact.items[1];
}

static tc_local_comm *comm_of_members(tc_process_state *p, const tc_logged_call *call) {
    tc_values fact;
    if (!tc_first_fact(call, TC_FACT_MEMBERS, 3, &fact)) return NULL;
    const int64_t *members = fact.items + 2, count = (int64_t)fact.count - 2, size = fact.items[1];
    if (size < 1 || size > count || fact.items[0] < 0 || fact.items[0] >= size) return NULL;
    for (int64_t i = 0; i < count; i++)
        if (members[i] < 0 || members[i] >= p->world->size) return NULL;
    tc_local_comm like = {.parent = tc_comm_in(call, 'c'),
                          .local = tc_catalog_group(p->catalog, members, (size_t)size),
                          .rank = fact.items[0],
                          .size = size,
                          .peers = size < count ? count - size : size};
    if (size < count)
        like.remote = tc_catalog_group(p->catalog, members + size, (size_t)(count - size));
    if (tc_first_fact(call, TC_FACT_NEIGHBOURS, 1, &fact) && (uint64_t)fact.items[0] < fact.count) {
        like.neighbours[1] =
            (int64_t *)tc_arena_copy(p->arena, fact.items, fact.count, sizeof(int64_t)) + 1;
        like.degrees[1] = fact.items[0];
        like.neighbours[0] = like.neighbours[1] + like.degrees[1];
        like.degrees[0] = (int64_t)fact.count - 1 - like.degrees[1];
    }
    const uint64_t groups =
        tc_mix(like.local->hash) + (like.remote ? tc_mix(like.remote->hash) : 0);
    return add_comm(p, like,
                    tc_mix(groups + (uint64_t)tc_argument(call, 'j')) +
                        (like.parent ? like.parent->key : 0));
}

static bool with_hints(tc_process_state *p, const tc_logged_call *call, tc_local_comm *comm) {
    tc_values fact;
    if (!tc_first_fact(call, TC_FACT_HINTS, 1, &fact)) return false;
    comm->is_unordered |= fact.items[0] & TC_HINT_OVERTAKING;
    if (fact.items[0] & TC_HINT_OVERTAKING) tc_with(p, TC_WITH_ALLOW_OVERTAKING, 1);
    if (fact.items[0] & TC_HINT_DETERMINISTIC) tc_with(p, TC_WITH_DETERMINISTIC, 1);
    return true;
}

static void make_comm(tc_process_state *p, const tc_logged_call *call, tc_entity *entity) {
    const tc_local_comm *parent = tc_comm_in(call, 'c');
    if (call->call->action == TC_DOES_UNKNOWN) return;
    if (call->call->variant != TC_DUPLICATE)
        entity->comm = comm_of_members(p, call);
    else if (parent)
        entity->comm = child_of(p, parent, TC_COMM);
    tc_local_comm *comm = entity->comm;
    if (!comm) return;
    comm->name = 0;
    if (call->call->variant == TC_AMONG_MEMBERS)
        tc_write_bare_collective(p, call, comm, OTF2_COLLECTIVE_OP_CREATE_HANDLE);
    with_hints(p, call, comm);
    write_creation(p, comm);
}

/* Its members' call in progress lies on the communicator that they are making. */
static void begin_comm(tc_process_state *p, const tc_logged_call *call) {
    tc_local_comm *comm = comm_of_members(p, call);
    if (!comm) return;
    tc_write_bare_collective(p, call, comm, OTF2_COLLECTIVE_OP_CREATE_HANDLE);
    TC_WRITE(p, CommCreate, comm->index);
}

/* `*measured` moves through the call's TC_FACT_TYPE. */
static void make_one(tc_process_state *p, const tc_logged_call *call, int64_t id,
                     size_t *measured) {
    const tc_call *what = call->call;
    tc_entity *entity = tc_find_entity(p, id);
    if (entity) {
        entity->references++;
        return;
    }
    entity = tc_add_entity(p, what->kind, id);
    if (what->variant != TC_BORROWED || what->kind == TC_GROUP) entity->made_at = call->context;
    entity->made_time = call->entered;
    tc_values measures;
    if (what->kind == TC_DATATYPE && tc_next_fact(call, TC_FACT_TYPE, 4, measured, &measures)) {
        entity->type = tc_type_made_by(p, call, measures);
        entity->is_committed = what->variant == TC_BORROWED || what->variant == TC_CONTENTS ||
                               (what->variant == TC_DUPLICATE && tc_handle(call, 't') &&
                                tc_handle(call, 't')->is_committed);
    }
    if (what->kind == TC_COMM) make_comm(p, call, entity);
    if (what->kind == TC_WINDOW) tc_make_window(p, call, entity);
    if (what->kind == TC_FILE && tc_comm_in(call, 'c'))
        entity->comm = tc_child_comm(p, tc_comm_in(call, 'c'), TC_FILE);
}

void tc_convert_make(tc_process_state *p, tc_logged_call *call) {
    const tc_call *what = call->call;
    if (what->action == TC_DOES_UNKNOWN)
        tc_write_text_event(p, TC_EVENT_UNRECORDED, "it connects to another MPI job");
    else if (what->kind == TC_REQUEST && call->has_returned) {
        tc_entity *operation = tc_new_operation(p, call, TC_OTHER_WORK);
        operation->name = "generalized";
        tc_post(p, call, operation);
    } else if ((what->kind == TC_COMM || what->kind == TC_WINDOW || what->kind == TC_FILE) &&
               what->variant != TC_AMONG_MEMBERS)
        tc_write_bare_collective(p, call, tc_comm_in(call, 'c'), OTF2_COLLECTIVE_OP_CREATE_HANDLE);
    else if (what->variant == TC_AMONG_MEMBERS && !call->has_returned)
        begin_comm(p, call);
    tc_values fact;
    for (size_t at = 0, measured = 0;
         what->kind && tc_next_fact(call, TC_FACT_MADE, 2, &at, &fact);)
        make_one(p, call, fact.items[1], &measured);
}

void tc_convert_free(tc_process_state *p, tc_logged_call *call) {
    tc_entity *entity = tc_handle(call, '<');
    if (!entity || entity->name) return;
    if (entity->kind == TC_WINDOW)
        tc_free_window(p, call, entity);
    else
        tc_write_bare_collective(p, call, entity->comm, OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
    if (!call->has_returned) return;
    if (entity->kind == TC_COMM && entity->comm) TC_WRITE(p, CommDestroy, entity->comm->index);
    if (--entity->references == 0) tc_remove_entity(p, entity);
}

void tc_convert_describe(tc_process_state *p, tc_logged_call *call) {
    tc_local_comm *comm = tc_comm_in(call, 'c');
    tc_values name;
    if (!comm) return;
    if (tc_first_fact(call, TC_FACT_NAME, 0, &name))
        comm->name = tc_string(p, tc_text_of(p, name, 0));
    if (!with_hints(p, call, comm)) return;
    tc_with(p, TC_WITH_COMMUNICATOR, comm->index);
    tc_write_event(p, TC_EVENT_HINTS, 1);
}

void tc_write_leaks(tc_process_state *p) {
    static const char *const kinds[TC_HANDLE_KINDS] = {
        NULL,     "communicator", "datatype", "group", "operator",
        "window", "request",      "file",     "info",  NULL};
    tc_map counts = {0};
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        for (size_t i = 0; i < p->entities.count; i++) {
            const tc_entity *entity = p->entities.items[i];
            if (!kinds[entity->kind] || !entity->made_at || entity->is_active) continue;
            uint32_t *count = tc_map_at(&counts, entity->made_at->id, entity->kind, 0);
            if (!is_writing) *count += (uint32_t)entity->references;
            if (!is_writing || !*count) continue;
            tc_with_origin(p, entity->made_at, entity->made_time);
            tc_with(p, TC_WITH_COUNT, *count);
            tc_write_text_event(p, TC_EVENT_LEAKED_HANDLE, kinds[entity->kind]);
            *count = 0;
        }
    }
    tc_map_free(&counts);
}
