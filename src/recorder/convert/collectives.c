/* Collectives, and file access, some of which is collective. */
#include "recorder/convert/process.h"

enum { SEND, RECEIVE };
_Static_assert((int)TC_REDUCE_SCATTER_BLOCK == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK &&
                   (int)TC_ALLREDUCE == OTF2_COLLECTIVE_OP_ALLREDUCE,
               "a collective's variant is its OTF2 operation");

static void close_run(tc_process_state *p, const tc_repeat *run) {
    const char *space = p->text.count ? " " : "";
    if (run->count > 1) tc_append_text(&p->text, "%s%ld*%ld", space, run->count, run->value);
    if (run->count == 1) tc_append_text(&p->text, "%s%ld", space, run->value);
}

void tc_append_to_list(tc_process_state *p, tc_repeat *run, int64_t value) {
    if (value != run->value) {
        close_run(p, run);
        *run = (tc_repeat){value, 0};
    }
    run->count++;
}

uint32_t tc_end_list(tc_process_state *p, tc_repeat *run) {
    close_run(p, run);
    return p->text.count ? tc_string(p, p->text.items) : 0;
}

static void with_lists(tc_process_state *p, const tc_entity *operation) {
    const tc_collective_facts *facts = &operation->collective;
    for (int side = SEND; side <= RECEIVE; side++) {
        if (facts->byte_lists[side]) tc_with(p, TC_WITH_SEND_BYTES + side, facts->byte_lists[side]);
        if (facts->signature_lists[side])
            tc_with(p, TC_WITH_SEND_SIGNATURES + side, facts->signature_lists[side]);
    }
}

void tc_write_open_collective(tc_process_state *p, const tc_entity *operation) {
    const tc_collective_facts *facts = &operation->collective;
    tc_with(p, TC_WITH_COMMUNICATOR, operation->comm->index);
    tc_with(p, TC_WITH_OPERATION, facts->operation);
    tc_with(p, TC_WITH_ROOT, facts->root);
    tc_with(p, TC_WITH_SENT, facts->bytes[SEND]);
    tc_with(p, TC_WITH_RECEIVED, facts->bytes[RECEIVE]);
    with_lists(p, operation);
    tc_write_event(p, TC_EVENT_OPEN_COLLECTIVE, operation->send.request);
}

void tc_end_collective(tc_process_state *p, const tc_entity *operation) {
    const tc_collective_facts *facts = &operation->collective;
    with_lists(p, operation);
    if (operation->kind)
        TC_WRITE(p, NonBlockingCollectiveComplete, facts->operation, operation->comm->index,
                 facts->root, facts->bytes[SEND], facts->bytes[RECEIVE], operation->send.request);
    else
        TC_WRITE(p, MpiCollectiveEnd, facts->operation, operation->comm->index, facts->root,
                 facts->bytes[SEND], facts->bytes[RECEIVE]);
}

void tc_post_collective(tc_process_state *p, const tc_logged_call *call, tc_entity *operation) {
    if (operation->kind) {
        if (operation->is_persistent) tc_with(p, TC_WITH_ARGUMENTS_AT, operation->made_at->id);
        TC_WRITE_AT(p, call->entered, NonBlockingCollectiveRequest,
                    operation->send.request = ++p->last_request);
        return;
    }
    OTF2_EvtWriter_MpiCollectiveBegin(p->thread->writer, NULL, tc_stamp(p, call->entered));
    if (call->has_returned)
        tc_end_collective(p, operation);
    else
        tc_write_open_collective(p, operation);
}

void tc_write_bare_collective(tc_process_state *p, const tc_logged_call *call, tc_local_comm *comm,
                              OTF2_CollectiveOp kind) {
    const bool has_request = tc_takes(call, 'q') && !(call->call->flags & TC_IS_PERSISTENT);
    if (!comm) return;
    tc_entity *operation =
        has_request ? tc_new_operation(p, call, TC_COLLECTIVE_WORK) : tc_blocking_entity(p);
    operation->comm = comm;
    operation->collective =
        (tc_collective_facts){.operation = kind, .root = OTF2_COLLECTIVE_ROOT_NONE};
    if (has_request)
        tc_post(p, call, operation);
    else
        tc_post_collective(p, call, operation);
}

/* One side's arguments. */
typedef struct {
    int64_t address, count;
    tc_datatype *type;
    tc_values counts, offsets, types;
    bool has_counts;
} side_arguments;

static side_arguments arguments_of(const tc_logged_call *call, const char *roles) {
    return (side_arguments){tc_argument(call, roles[0]),
                            tc_argument(call, roles[1]),
                            tc_type_in(call, roles[2]),
                            tc_array(call, roles[3]),
                            tc_array(call, roles[tc_takes(call, roles[4]) ? 4 : 5]),
                            tc_array(call, roles[6]),
                            tc_takes(call, roles[3])};
}

static int64_t own_count(const side_arguments *side, int64_t rank) {
    if (!side->has_counts) return side->count;
    return (size_t)rank < side->counts.count ? side->counts.items[rank] : 0;
}

static void gather_arguments(const tc_logged_call *call, const tc_local_comm *comm,
                             side_arguments *sides) {
    const tc_variant variant = call->call->variant;
    sides[SEND] = arguments_of(call, "bntvdhw");
    sides[RECEIVE] = arguments_of(call, "BNTVDHW");
    if (!tc_takes(call, 'T') && !tc_takes(call, 'W')) {
        sides[RECEIVE].type = sides[SEND].type;
        sides[RECEIVE].count = own_count(&sides[SEND], comm->rank);
        if (variant == TC_BCAST) sides[RECEIVE].address = sides[SEND].address;
        return;
    }
    for (int side = SEND; side <= RECEIVE; side++) {
        if (sides[side].address != TC_IN_PLACE) continue;
        sides[side] = sides[!side];
        sides[side].address = TC_IN_PLACE;
        if (variant == TC_ALLTOALLV || variant == TC_ALLTOALLW) return;
        sides[side].count = own_count(&sides[side], comm->rank);
        sides[side].has_counts = false;
        return;
    }
}

/* How many peers this side sends to or receives from. */
static int64_t peers_of(const tc_call *call, const tc_local_comm *comm, int side) {
    if (call->flags & TC_IS_AMONG_NEIGHBOURS) return comm->degrees[side];
    switch (call->variant) {
    case TC_BCAST:
    case TC_SCATTER:
    case TC_SCATTERV:
        return side == SEND ? comm->peers : 1;
    case TC_GATHER:
    case TC_GATHERV:
    case TC_REDUCE:
        return side == SEND ? 1 : comm->peers;
    case TC_SCAN:
    case TC_EXSCAN:
        return (side == SEND ? comm->size - comm->rank : comm->rank + 1) -
               (call->variant == TC_EXSCAN);
    case TC_REDUCE_SCATTER_BLOCK:
        return side == SEND ? comm->size : comm->peers;
    default:
        return comm->peers;
    }
}

/* Whether the buffer has a part for each peer. */
static bool is_divided(tc_variant variant, int side) {
    if (variant == TC_ALLTOALL) return true;
    return side == SEND ? variant == TC_SCATTER || variant == TC_REDUCE_SCATTER_BLOCK
                        : variant == TC_GATHER || variant == TC_ALLGATHER;
}

static bool is_absent(const tc_call *call, const tc_local_comm *comm, int side, size_t peer) {
    return call->flags & TC_IS_AMONG_NEIGHBOURS &&
           (peer >= (size_t)comm->degrees[side] || comm->neighbours[side][peer] < 0);
}

static void add_even_side(const tc_call *call, tc_entity *operation, int side,
                          const side_arguments *given) {
    const tc_local_comm *comm = operation->comm;
    int64_t peers = peers_of(call, comm, side);
    if (!given->type || given->count <= 0) return;
    const bool has_parts = is_divided(call->variant, side), writes = side == RECEIVE;
    if (call->flags & TC_IS_AMONG_NEIGHBOURS) {
        const int64_t part = tc_times(given->count, given->type->extent);
        for (int64_t i = 0; i < comm->degrees[side]; i++) {
            if (is_absent(call, comm, side, (size_t)i))
                peers--;
            else if (has_parts)
                tc_use_buffer(operation, tc_plus(given->address, tc_times(i, part)), given->count,
                              given->type, writes);
        }
    }
    const bool is_done = has_parts && call->flags & TC_IS_AMONG_NEIGHBOURS;
    const bool is_bcast_root = call->variant == TC_BCAST && writes && operation->buffers.count;
    if (peers > 0 && !is_done && !is_bcast_root)
        tc_use_buffer(operation, given->address, tc_times(given->count, has_parts ? peers : 1),
                      given->type, writes);
    operation->collective.bytes[side] =
        (uint64_t)tc_times(tc_times(given->count, given->type->size), peers);
}

static tc_datatype *type_for(tc_process_state *p, const side_arguments *given, size_t peer) {
    if (peer >= given->types.count) return given->type;
    const tc_entity *entity = tc_find_entity(p, given->types.items[peer]);
    return entity ? entity->type : NULL;
}

static void add_uneven_side(tc_process_state *p, const tc_call *call, tc_entity *operation,
                            int side, const side_arguments *given) {
    tc_collective_facts *facts = &operation->collective;
    tc_repeat run = {0};
    int64_t before = 0;
    p->text.count = 0;
    for (size_t i = 0; i < given->counts.count; i++) {
        tc_datatype *type = type_for(p, given, i);
        const int64_t count = type && !is_absent(call, operation->comm, side, i)
                                  ? TC_MAX(given->counts.items[i], 0)
                                  : 0;
        const int64_t bytes = count ? tc_times(count, type->size) : 0;
        const int64_t offset = i < given->offsets.count ? given->offsets.items[i] : before;
        tc_append_to_list(p, &run, bytes);
        facts->bytes[side] += (uint64_t)bytes;
        before = tc_plus(before, count);
        if (count && given->address != TC_IN_PLACE)
            tc_use_buffer(
                operation,
                tc_plus(given->address, tc_times(offset, given->types.count ? 1 : type->extent)),
                count, type, side == RECEIVE);
    }
    facts->byte_lists[side] = tc_end_list(p, &run);
    p->text.count = 0;
    for (size_t i = 0; i < TC_MIN(given->types.count, given->counts.count); i++) {
        const tc_datatype *type = given->counts.items[i] > 0 ? type_for(p, given, i) : NULL;
        tc_append_text(&p->text, "%s;", type && type->signature ? type->signature : "");
    }
    if (p->text.count) facts->signature_lists[side] = tc_string(p, p->text.items);
}

static uint32_t root_of(const tc_logged_call *call, const tc_local_comm *comm) {
    const int64_t root = tc_argument(call, 'r');
    if (!tc_takes(call, 'r')) return OTF2_COLLECTIVE_ROOT_NONE;
    if (comm->remote && root == TC_ROOT) return OTF2_COLLECTIVE_ROOT_SELF;
    if (comm->remote && root == TC_PROC_NULL) return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    return root >= 0 && root < comm->peers ? (uint32_t)root : OTF2_COLLECTIVE_ROOT_NONE;
}

void tc_convert_collective(tc_process_state *p, tc_logged_call *call) {
    const tc_call *what = call->call;
    tc_local_comm *comm = tc_comm_in(call, 'c');
    if (!comm) return;
    if (what->flags & TC_IS_PERSISTENT) {
        tc_write_bare_collective(p, call, comm, OTF2_COLLECTIVE_OP_CREATE_HANDLE);
        comm = tc_child_comm(p, comm, TC_REQUEST);
    }
    tc_entity *operation = tc_new_operation(p, call, TC_COLLECTIVE_WORK);
    operation->comm = comm;
    operation->collective.operation = (OTF2_CollectiveOp)what->variant;
    operation->collective.root = root_of(call, comm);
    side_arguments sides[2];
    gather_arguments(call, comm, sides);
    for (int side = SEND; side <= RECEIVE; side++) {
        if (!(call->sides >> side & 1)) continue;
        if (sides[side].has_counts)
            add_uneven_side(p, what, operation, side, &sides[side]);
        else
            add_even_side(what, operation, side, &sides[side]);
    }
    tc_post(p, call, operation);
}

void tc_convert_file_access(tc_process_state *p, tc_logged_call *call) {
    if (call->call->flags & TC_IS_COLLECTIVE)
        tc_write_bare_collective(p, call, tc_comm_in(call, 'f'), OTF2_COLLECTIVE_OP_ALLOCATE);
    tc_entity *operation = tc_new_operation(p, call, TC_OTHER_WORK);
    operation->name = "file";
    tc_use_buffer(operation, tc_argument(call, 'b'), tc_argument(call, 'n'), tc_type_in(call, 't'),
                  false);
    tc_use_buffer(operation, tc_argument(call, 'B'), tc_argument(call, 'N'), tc_type_in(call, 'T'),
                  true);
    tc_post(p, call, operation);
}
