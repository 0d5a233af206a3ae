#include "reader/events/envelopes.h"

static void reject(tc_envelope_reader *reader, tc_operation *operation, tc_anomaly_kind kind,
                   tc_excuse excuse) {
    tc_anomalies_add(reader->anomalies, kind, operation->event);
    operation->excuse = (uint8_t)excuse;
}

static const tc_comm *look_up_comm(tc_envelope_reader *reader, tc_operation *operation, uint32_t id,
                                   bool is_window, const tc_group **peers) {
    const tc_definitions *definitions = reader->definitions;
    id = tc_global_id(reader->local, is_window ? OTF2_MAPPING_RMA_WIN : OTF2_MAPPING_COMM, id);
    const uint32_t index =
        tc_ids_get(is_window ? &definitions->window_ids : &definitions->comm_ids, id);
    if (index >= TC_FOREIGN) {
        operation->event.reference = id;
        if (index == TC_FOREIGN || definitions->guessed)
            operation->is_no_message = true;
        else
            reject(reader, operation, is_window ? TC_UNDEFINED_WINDOW : TC_UNDEFINED_COMM,
                   TC_EXCUSE_UNDEFINED_COMM);
        return NULL;
    }
    operation->event.comm = index;
    const tc_comm *comm = &definitions->comms.items[index];
    if (tc_group_rank(comm->group, reader->process) != TC_NONE) {
        *peers = comm->other_group ? comm->other_group : comm->group;
        return comm;
    }
    *peers = comm->group;
    if (comm->other_group && tc_group_rank(comm->other_group, reader->process) != TC_NONE)
        return comm;
    reject(reader, operation, TC_NOT_A_MEMBER, TC_EXCUSE_INVALID_RANK);
    return NULL;
}

const tc_comm *tc_resolve_comm(tc_envelope_reader *reader, tc_operation *operation, uint32_t id,
                               bool is_window, const tc_group **peers) {
    const tc_comm *comm = look_up_comm(reader, operation, id, is_window, peers);
    if (comm && !is_window && !comm->group->is_self && !(*peers)->is_self &&
        (*peers)->peers == *peers)
        reader->known_comms[id % TC_LENGTH(reader->known_comms)] =
            (tc_known_comm){id, operation->event.comm, (*peers)->size, (*peers)->members};
    return comm;
}

bool tc_resolve_peer(tc_envelope_reader *reader, tc_operation *operation, const tc_group *peers) {
    const uint32_t rank = operation->event.peer;
    const tc_group *indexed = peers->peers;
    uint32_t process = TC_NONE;
    if (rank < indexed->size) process = indexed->is_self ? reader->process : indexed->members[rank];
    if (process == TC_NONE || (indexed != peers && tc_group_rank(peers, process) == TC_NONE)) {
        reject(reader, operation, TC_PEER_OUT_OF_RANGE, TC_EXCUSE_INVALID_RANK);
        return false;
    }
    operation->event.peer = process;
    return true;
}

/* Without definitions, ids are taken as written and peers as world ranks. */
static void guess_envelope(const tc_envelope_reader *reader, tc_operation *operation, uint32_t id) {
    const tc_definitions *definitions = reader->definitions;
    id = tc_global_id(reader->local, OTF2_MAPPING_COMM, id);
    if (definitions->ranks_known && id < TC_INDEX_LIMIT &&
        operation->event.peer < definitions->processes.count)
        operation->event.comm = id;
    else
        operation->excuse = TC_EXCUSE_DAMAGE;
}

/* MPI_PROC_NULL and MPI_ANY_SOURCE are -2 and -1, in either order. A receive from the first has
 * MPI_ANY_TAG and no bytes, so one with a tag and bytes has the second, written by mistake. */
static bool has_null_peer(const tc_event *event) {
    return tc_is_null_peer(event->peer) &&
           (event->kind != TC_RECEIVE_EVENT || event->tag > INT32_MAX || !event->bytes);
}

void tc_look_up_envelope(tc_envelope_reader *reader, tc_operation *operation, uint32_t comm) {
    const tc_group *peers = NULL;
    if (has_null_peer(&operation->event))
        operation->is_no_message = true;
    else if (reader->definitions->guessed)
        guess_envelope(reader, operation, comm);
    else if (tc_resolve_comm(reader, operation, comm, false, &peers) &&
             tc_resolve_peer(reader, operation, peers) && operation->event.tag > INT32_MAX)
        reject(reader, operation, TC_TAG_OUT_OF_RANGE, TC_EXCUSE_INVALID_TAG);
    if (operation->event.tag >= reader->known_tags && operation->event.tag <= INT32_MAX) {
        const bool is_high = operation->event.tag > TC_PORTABLE_TAG;
        if (is_high) tc_anomalies_add(reader->anomalies, TC_HIGH_TAGS, operation->event);
        reader->known_tags = (uint32_t)(is_high ? INT32_MAX : TC_PORTABLE_TAG) + 1;
    }
}
