/* The rules about requests, transfers and locks that never end. */
#include "diagnostics/draft.h"

static bool shows_requests(const tc_facts *facts) {
    for (size_t p = 0; p < facts->trace.processes.count; p++)
        if (facts->trace.processes.items[p].has_requests) return true;
    return !facts->trace.definitions.recorder->omits_requests;
}

static void check_requests(tc_tallies *tallies) {
    tc_tally_anomalies(tallies, TC_OPEN_REQUEST, 0, true);
}

static void describe_requests(tc_draft *draft) {
    const tc_event *start = &draft->first->at;
    draft->finding->message =
        TC_SAY(draft, "%s of %s on %s %s never completed", tc_how_many(draft, "request"),
               tc_call_name(draft, start->path, "a nonblocking call"), tc_on_ranks(draft),
               tc_verb(draft, "was", "were"));
    draft->finding->note = start->kind == TC_RECEIVE_EVENT
                               ? "the trace cannot show whether such a request took a message, so "
                                 "one send to its rank may be unchecked"
                               : "until a request completes, its buffer must not be reused, and "
                                 "MPI need not move the data";
    draft->finding->help = TC_SAY(
        draft,
        start->kind == TC_RECEIVE_EVENT
            ? "call MPI_Wait on %s before MPI_Finalize, after MPI_Cancel if no message will come"
            : "call MPI_Wait or MPI_Test on %s before MPI_Finalize",
        tc_verb(draft, "it", "each"));
    draft->label = "never completed";
}

const tc_rule tc_rule_pending_request = {
    .id = "pending-request",
    .family = TC_PENDINGS,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a request is never completed, cancelled or freed",
    .counts = "requests",
    .explanation =
        "A nonblocking send, receive, collective or file access was started and never ended, which "
        "MPI calls erroneous. Its buffer may still be in use, and the request leaks.\n"
        "Most recorders do not say which request an `MPI_Request_free` ends. One for each "
        "persistent request is set aside, and each further one excuses a request that was open "
        "then. Where the count leaves a doubt, the finding is `unrecorded-calls`. A gap or damage "
        "after a request's start makes the check incomplete too.\n"
        "A receive request that never completes has no envelope in the trace. It keeps its place "
        "in posting order and may have taken one message, whose send is then unchecked.",
    .applies = shows_requests,
    .check = check_requests,
    .describe = describe_requests,
};

enum { TRANSFER, LOCK };

static void check_rma(tc_tallies *tallies) {
    const tc_trace *trace = &tallies->facts->trace;
    for (const tc_activity *own = trace->activities; own < trace->activities + trace->own_count;
         own++)
        for (const tc_anomaly *at = own->anomalies; at < own->anomalies + own->anomaly_count; at++)
            if (at->kind == TC_OPEN_TRANSFER &&
                !tc_lacks_epoch(&tallies->facts->windows, &at->event))
                tc_tally_sighting(tallies, (tc_key){TRANSFER, at->event.comm, at->event.path},
                                  &(tc_sighting){.at = at->event}, at->count);
    tc_tally_anomalies(tallies, TC_OPEN_LOCK, LOCK, true);
}

static void describe_rma(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const uint32_t window = draft->tally->totals.key.comm;
    const bool is_lock = draft->cause == LOCK,
               is_shmem = draft->definitions->comms.items[window].is_shmem;
    finding->cause = is_lock ? "lock" : "transfer";
    draft->label = is_lock ? "never released" : "never completed";
    finding->message = TC_SAY(
        draft, "%s of %s on %s %s %s", tc_how_many(draft, is_lock ? "lock" : "one-sided transfer"),
        tc_on_ranks(draft), tc_comms_phrase(draft), tc_verb(draft, "was", "were"), draft->label);
    finding->note = is_lock ? "another rank that asks for such a lock waits for good"
                            : "until a transfer completes, its data need not have arrived";
    if (is_lock)
        finding->help = is_shmem ? "release every lock with shmem_clear_lock"
                                 : "release every lock with MPI_Win_unlock or MPI_Win_unlock_all";
    else
        finding->help =
            is_shmem ? "follow every transfer with shmem_quiet or a barrier"
                     : "end every epoch with MPI_Win_fence, MPI_Win_unlock or MPI_Win_complete";
}

const tc_rule tc_rule_pending_rma = {
    .id = "pending-rma",
    .family = TC_PENDINGS,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "a one-sided transfer is never completed, or a lock never released",
    .counts = "operations",
    .explanation =
        "This covers MPI and OpenSHMEM.\n"
        "Cause `transfer`: a put, get or atomic operation has no completion record, so its data "
        "need not have arrived. One completion ends all transfers that share its id.\n"
        "Cause `lock`: a lock is taken and never released.",
    .check = check_rma,
    .describe = describe_rma,
};
