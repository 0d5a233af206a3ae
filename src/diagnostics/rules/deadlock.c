/* The rule about ranks that ended in calls that can never complete. */
#include "diagnostics/like_ranks.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SHOWN_ALONE = 4, MOST_GROUPS = 32, MOST_NAMES = 3 };

typedef struct {
    const tc_blocked_call *call;
    const tc_need *need;
    uint32_t rank;
} waiter;

static waiter waiter_at(const tc_facts *facts, size_t member) {
    const tc_stuck *stuck = &facts->stuck;
    const tc_knot_member *at = &stuck->members.items[member];
    const tc_blocked_call *call = &stuck->snapshot.calls.items[at->call];
    return (waiter){call, &stuck->snapshot.needs.items[at->need],
                    tc_process_of(&facts->trace, call->event.location)};
}

static void check(tc_tallies *tallies) {
    const tc_facts *facts = tallies->facts;
    for (size_t k = 0; k < facts->stuck.knots.count; k++) {
        const tc_stuck_knot *knot = &facts->stuck.knots.items[k];
        const tc_event *head = &waiter_at(facts, knot->head).need->event;
        tc_tally *tally = tc_tally_sighting(
            tallies, (tc_key){knot->cause, head->comm, head->path},
            &(tc_sighting){.at = *head, .partner = knot->near_miss, .index = k}, 1);
        for (size_t m = knot->first_member; m < knot->first_member + knot->member_count; m++)
            tc_tally_rank(tally, waiter_at(facts, m).rank);
    }
}

static bool is_wildcard(const tc_need *need) {
    return need->kind == TC_NEEDS_SEND && need->event.peer == TC_NONE;
}

static bool is_request(waiter w) {
    return w.need->event.path != w.call->event.path;
}

/* The ranks that it waits for. Where a knot has finished ones among them, those come alone. */
static tc_indices awaited_by(const tc_draft *draft, waiter w, bool only_finished) {
    const tc_stuck *stuck = &draft->facts->stuck;
    tc_indices ranks = tc_waited_for(stuck, w.need);
    size_t kept = 0;
    for (size_t i = 0; i < ranks.count; i++)
        if (only_finished ? stuck->snapshot.ranks.items[ranks.items[i]].is_finished
                          : ranks.items[i] != w.rank || !is_wildcard(w.need) || ranks.count == 1)
            ranks.items[kept++] = ranks.items[i];
    ranks.count = kept;
    return ranks;
}

static const char *what_it_waits_for(const tc_draft *draft, waiter w, const tc_indices *ranks) {
    static const char *const deeds[] = {[TC_NEEDS_SEND] = "send",
                                        [TC_NEEDS_RECEIVE] = "receive",
                                        [TC_NEEDS_MEMBERS] = "join",
                                        [TC_NEEDS_UNLOCK] = "unlock",
                                        [TC_NEEDS_POST] = "call MPI_Win_post",
                                        [TC_NEEDS_COMPLETE] = "call MPI_Win_complete"};
    const bool is_self = ranks->count == 1 && ranks->items[0] == w.rank;
    const size_t others = w.call->needs_any ? w.call->need_count - 1 : 0;
    return TC_SAY(
        draft, "waits for %s%s to %s%s", is_wildcard(w.need) && ranks->count > 1 ? "any of " : "",
        is_self ? "itself" : tc_ranks_phrase(draft->arena, ranks->items, ranks->count),
        deeds[w.need->kind],
        others ? TC_SAY(draft, ", or for %s", tc_counted(draft->arena, others, "other request"))
               : "");
}

static void show_group(tc_draft *draft, const tc_like_ranks *group, json_t *waits) {
    const waiter w = waiter_at(draft->facts, group->first);
    tc_indices awaited = awaited_by(draft, w, false);
    const char *label = what_it_waits_for(draft, w, &awaited);
    if (group->ranks.count > 1)
        label = TC_SAY(
            draft, "%s. %s here too", label,
            TC_SAY(draft, "%s %s",
                   tc_ranks_phrase(draft->arena, group->ranks.items + 1, group->ranks.count - 1),
                   tc_plural(group->ranks.count - 1, "waits", "wait")));
    if (is_request(w)) tc_add_step(draft, &w.need->event, "never completes");
    tc_add_step(draft, is_request(w) ? &w.call->event : &w.need->event, label);
    json_t *entry = tc_json_of_group(draft, group, &w.call->event);
    json_object_set_new(entry, "waits_for",
                        json_string(tc_range_list(draft->arena, awaited.items, awaited.count)));
    json_object_set_new(entry, "any", json_boolean(is_wildcard(w.need) || w.call->needs_any));
    json_array_append_new(waits, entry);
    TC_RELEASE(awaited);
}

/* Returns the names of the calls, such as "MPI_Send and MPI_Barrier". */
static const char *names_of(const tc_draft *draft, const char **names, size_t count) {
    const char *text = names[0];
    for (size_t i = 1; i < TC_MIN(count, MOST_NAMES); i++)
        text = TC_SAY(draft, "%s%s%s", text, i + 1 == count ? " and " : ", ", names[i]);
    return count > MOST_NAMES ? TC_SAY(draft, "%s and other calls", text) : text;
}

static void add_name(const char **names, size_t *count, const char *name) {
    for (size_t i = 0; i < *count; i++)
        if (strcmp(names[i], name) == 0) return;
    if (*count <= MOST_NAMES) names[(*count)++] = name;
}

static const char *call_of(const tc_draft *draft, const tc_blocked_call *call) {
    return tc_call_name(draft, call->event.path, "an MPI call");
}

/* Returns the names of its calls. */
static const char *show_knot(tc_draft *draft, const tc_stuck_knot *knot) {
    tc_like_groups groups = {0};
    for (size_t m = knot->first_member; m < knot->first_member + knot->member_count; m++) {
        const waiter w = waiter_at(draft->facts, m);
        tc_add_like_rank(&groups, (uint64_t)w.call->event.path << 32 | w.need->event.path,
                         knot->member_count <= MOST_SHOWN_ALONE ? (uint32_t)m : 0, m, w.rank);
    }
    bool is_shown = false;
    for (size_t g = 0; g < TC_MIN(groups.list.count, MOST_GROUPS); g++) {
        const tc_event *own = &waiter_at(draft->facts, groups.list.items[g].first).need->event;
        is_shown |=
            own->location == knot->near_miss.location && own->number == knot->near_miss.number;
    }
    if (!is_shown) tc_add_step(draft, &knot->near_miss, draft->partner_label);
    json_t *waits = json_array();
    const char *names[MOST_NAMES + 1] = {""};
    size_t name_count = 0;
    for (size_t g = 0; g < groups.list.count; g++) {
        const tc_like_ranks *group = &groups.list.items[g];
        if (g < MOST_GROUPS) show_group(draft, group, waits);
        add_name(names, &name_count, call_of(draft, waiter_at(draft->facts, group->first).call));
    }
    draft->finding->steps_key = "knot";
    tc_set_detail(draft, "waits", waits);
    tc_like_groups_free(&groups);
    return names_of(draft, names, name_count);
}

/* A sentence on the ranks that are stuck behind the knots, or NULL. */
static const char *tell_of_followers(tc_draft *draft) {
    const tc_stuck *stuck = &draft->facts->stuck;
    tc_like_groups groups = {0};
    tc_indices ranks = {0};
    for (size_t c = 0; c < stuck->snapshot.calls.count; c++) {
        const tc_blocked_call *call = &stuck->snapshot.calls.items[c];
        if (!tc_call_is_stuck(stuck, call) || stuck->graph.vertices.items[call->vertex].is_in_knot)
            continue;
        TC_PUSH(ranks, tc_process_of(&draft->facts->trace, call->event.location));
        tc_add_like_rank(&groups, call->event.path, 0, c, TC_LAST(ranks));
    }
    json_t *followers = json_array();
    const char *names[MOST_NAMES + 1] = {""}, *text = NULL;
    size_t name_count = 0;
    for (size_t g = 0; g < TC_MIN(groups.list.count, MOST_GROUPS); g++) {
        const tc_blocked_call *call = &stuck->snapshot.calls.items[groups.list.items[g].first];
        json_array_append_new(followers,
                              tc_json_of_group(draft, &groups.list.items[g], &call->event));
        add_name(names, &name_count, call_of(draft, call));
    }
    tc_set_detail(draft, "followers", followers);
    tc_sort_unique(&ranks);
    if (ranks.count)
        text = TC_SAY(draft, "%s only %s as a result, in %s",
                      tc_ranks_phrase(draft->arena, ranks.items, ranks.count),
                      tc_plural(ranks.count, "waits", "wait"), names_of(draft, names, name_count));
    tc_like_groups_free(&groups);
    TC_RELEASE(ranks);
    return text;
}

static const char *help_for_cycle(const tc_draft *draft, const tc_stuck_knot *knot) {
    enum { SENDS = 1 << TC_NEEDS_RECEIVE, RECEIVES = 1 << TC_NEEDS_SEND };
    unsigned kinds = 0;
    bool are_all_requests = true;
    const tc_need *collective = NULL;
    for (size_t m = knot->first_member; m < knot->first_member + knot->member_count; m++) {
        const waiter w = waiter_at(draft->facts, m);
        kinds |= 1U << w.need->kind;
        are_all_requests &= is_request(w);
        if (!collective && w.need->kind == TC_NEEDS_MEMBERS) collective = w.need;
    }
    if (kinds == 1 << TC_NEEDS_UNLOCK)
        return "take the locks in the same order on every rank, or hold only one at a time";
    if (kinds & 1 << TC_NEEDS_UNLOCK)
        return "call MPI_Win_unlock before you wait for a rank that needs the same lock";
    if (kinds & (1 << TC_NEEDS_POST | 1 << TC_NEEDS_COMPLETE))
        return "on each rank call MPI_Win_post, MPI_Win_start, MPI_Win_complete and MPI_Win_wait "
               "in "
               "that order, with groups that name each other, and wait for no message in between";
    if (kinds == 1 << TC_NEEDS_MEMBERS)
        return "these collectives are on different communicators or windows: call them in the same "
               "order on every rank";
    if (collective)
        return TC_SAY(draft,
                      "every member must reach this %s. Look for a branch that only some ranks "
                      "take, or for a message that is sent on one side of it and received on the "
                      "other",
                      tc_call_name(draft, collective->event.path, "collective"));
    if (knot->member_count == 1 && (kinds == SENDS || kinds == RECEIVES))
        return "check the peer's rank. If the rank is meant to send to itself, use MPI_Sendrecv, "
               "or start one side with MPI_Irecv or MPI_Isend";
    if (kinds == SENDS)
        return are_all_requests ? "post the receives before you wait for the sends"
                                : "post the receive first with MPI_Irecv, or use MPI_Sendrecv";
    if (kinds == RECEIVES)
        return are_all_requests
                   ? "start the sends before you wait, and see that each receive has a send"
                   : "one of them must send first. For an exchange use MPI_Sendrecv, or MPI_Irecv "
                     "before the send and MPI_Wait after it";
    return "make the sends and receives in an order that fits, or start them all with MPI_Isend "
           "and MPI_Irecv before one MPI_Waitall";
}

static void describe_cycle(tc_draft *draft, const tc_stuck_knot *knot, const char *calls) {
    tc_finding *finding = draft->finding;
    finding->cause = "cycle";
    finding->message =
        knot->member_count == 1
            ? TC_SAY(draft, "%s %s in %s", tc_on_ranks(draft),
                     tc_verb(draft, "waits for itself", "wait for themselves"), calls)
            : TC_SAY(draft, "%s wait for each other in %s%s", tc_on_ranks(draft), calls,
                     tc_verb(draft, "", TC_SAY(draft, " (%s)", tc_how_many(draft, "knot"))));
    finding->help = help_for_cycle(draft, knot);
}

static void describe_finished_peer(tc_draft *draft, waiter head, const char *calls) {
    static const char *const helps[] = {
        [TC_NEEDS_SEND] =
            "add the missing send or drop this receive. If a loop makes them, compare "
            "its count on both sides",
        [TC_NEEDS_RECEIVE] = "add the missing receive or drop this send. If a loop makes them, "
                             "compare its count on both sides",
        [TC_NEEDS_MEMBERS] = "every member must make this call. Look for a branch, a loop count or "
                             "an early return that differs between ranks",
        [TC_NEEDS_UNLOCK] = "release every lock with MPI_Win_unlock before MPI_Finalize",
        [TC_NEEDS_POST] = "each rank in the group of MPI_Win_start must call MPI_Win_post for this "
                          "rank",
        [TC_NEEDS_COMPLETE] = "each rank in the group of MPI_Win_post must call MPI_Win_start and "
                              "MPI_Win_complete for this rank"};
    tc_finding *finding = draft->finding;
    tc_indices finished = awaited_by(draft, head, true);
    const char *waits = TC_SAY(draft, "%s %s in %s for", tc_on_ranks(draft),
                               tc_plural(draft->tally->ranks.count, "waits", "wait"), calls);
    finding->cause = "peer-finished";
    if (is_wildcard(head.need))
        finding->message = TC_SAY(
            draft, "%s a message from any rank, but all the others have entered MPI_Finalize",
            waits);
    else if (finding->count > 1 && draft->tally->totals.peer == TC_MIXED)
        finding->message = TC_SAY(draft, "%s ranks that have entered MPI_Finalize", waits);
    else
        finding->message = TC_SAY(draft, "%s %s, which %s entered MPI_Finalize", waits,
                                  tc_ranks_phrase(draft->arena, finished.items, finished.count),
                                  tc_plural(finished.count, "has", "have"));
    finding->help = helps[head.need->kind];
    const tc_last_seen *ranks = draft->facts->stuck.snapshot.ranks.items;
    if (finished.count && ranks[finished.items[0]].place.number)
        tc_add_step(draft, &ranks[finished.items[0]].place,
                    tc_with_the_others(draft, &(tc_like_ranks){.ranks = finished}, "has finished",
                                       "has", "have"));
    TC_RELEASE(finished);
}

static void describe_near_miss(tc_draft *draft, const tc_stuck_knot *knot, waiter head) {
    tc_finding *finding = draft->finding;
    const bool head_sends = head.need->kind == TC_NEEDS_RECEIVE;
    const tc_event *send = head_sends ? &head.need->event : &knot->near_miss,
                   *receive = head_sends ? &knot->near_miss : &head.need->event;
    const char *sender = tc_rank_of(draft, send), *receiver = tc_rank_of(draft, receive);
    const char *expected, *sent;
    if (knot->cause == TC_KNOT_OTHER_TAG) {
        finding->cause = "tag-mismatch";
        expected = TC_SAY(draft, "tag %" PRIu32, receive->tag);
        sent = TC_SAY(draft, "tag %" PRIu32, send->tag);
        finding->help = "give the send and the receive the same tag. If they are two messages, "
                        "receive them in the order in which they are sent";
    } else if (knot->cause == TC_KNOT_OTHER_COMM) {
        finding->cause = "communicator-mismatch";
        expected = TC_SAY(draft, "a message on %s", tc_comm_phrase(draft, receive->comm));
        sent = TC_SAY(draft, "one on %s", tc_comm_phrase(draft, send->comm));
        finding->help =
            "give the send and the receive the same communicator. A duplicate is another";
    } else {
        finding->cause = "peer-mismatch";
        expected = receive->peer == TC_NONE
                       ? "a message"
                       : TC_SAY(draft, "a message from rank %" PRIu32, receive->peer);
        sent =
            send->peer == head.rank ? "it one" : TC_SAY(draft, "one to rank %" PRIu32, send->peer);
        finding->help = "check the destination of the send and the source of the receive. Both "
                        "count within the communicator, and are shown as world ranks here";
    }
    const char *call = call_of(draft, head.call);
    finding->message = head_sends
                           ? TC_SAY(draft, "%s waits in %s to send %s to %s, which expects %s",
                                    sender, call, sent, receiver, expected)
                           : TC_SAY(draft, "%s waits in %s for %s, but %s sent %s", receiver, call,
                                    expected, sender, sent);
    if (finding->count > 1)
        finding->message =
            TC_SAY(draft, "%s (the first of %s)", finding->message, tc_how_many(draft, "knot"));
}

static const char *note_on_sends(const tc_draft *draft, const tc_stuck_knot *knot) {
    for (size_t m = knot->first_member; m < knot->first_member + knot->member_count; m++) {
        const tc_need *need = waiter_at(draft->facts, m).need;
        if (need->kind == TC_NEEDS_RECEIVE && !need->is_binding)
            return "MPI need not buffer a send, and here it did not. With smaller messages the "
                   "program may seem to work";
    }
    return NULL;
}

static void describe(tc_draft *draft) {
    const tc_stuck_knot *knot = &draft->facts->stuck.knots.items[draft->first->index];
    const waiter head = waiter_at(draft->facts, knot->head);
    draft->label = "never completes";
    draft->partner_label =
        knot->near_miss.kind == TC_SEND_EVENT ? "is never received" : "gets no message";
    const char *calls = show_knot(draft, knot);
    if (knot->cause == TC_KNOT_CYCLE)
        describe_cycle(draft, knot, calls);
    else if (knot->cause == TC_KNOT_PEER_FINISHED)
        describe_finished_peer(draft, head, calls);
    else
        describe_near_miss(draft, knot, head);
    if (head.need->is_contested && head.need->kind == TC_NEEDS_SEND)
        draft->finding->help =
            "a receive that was posted earlier took this one's message. Give it a source and a tag "
            "that cannot match that message, or post it later";
    const char *sends = note_on_sends(draft, knot), *followers = tell_of_followers(draft);
    draft->finding->note = sends && followers ? TC_SAY(draft, "%s. %s", followers, sends)
                           : sends            ? sends
                                              : followers;
}

const tc_rule tc_rule_deadlock = {
    .id = "deadlock",
    .family = TC_RUN,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "ranks ended in calls that can never complete",
    .counts = "knots",
    .explanation =
        "A knot is a set of calls that would stay blocked even if every other rank went on. "
        "`ranks` "
        "leaves out those that only wait for a knot. `details.knot` shows the calls, "
        "`details.waits` groups them by line and says whom the first of each group waits for, and "
        "`details.followers` groups the ranks behind them.\n"
        "Cause `cycle`: the ranks wait for each other.\n"
        "Cause `peer-finished`: all who could serve the call have entered `MPI_Finalize`.\n"
        "Causes `tag-mismatch`, `communicator-mismatch` and `peer-mismatch`: a message that nobody "
        "receives differs from a receive in just that. It is shown as the `partner`.\n"
        "It is reported only on proof. A rank may still go on if it computes, polls or is not "
        "recorded, or if it has `MPI_THREAD_MULTIPLE`, since another of its threads may call MPI. "
        "So "
        "may every rank that waits for it. MPI may buffer a standard send, let a rank leave a "
        "collective early, and put off a lock, so such a call counts as blocked only after a "
        "second in which no rank with a part in it has begun a call. Each 50 MB adds a second. In "
        "another recorder's trace, a send of over 64 KiB counts at once.\n"
        "What a deadlock leaves open is no finding of its own. Ranks that block in different "
        "collectives of one communicator are a `collective-mismatch`.",
    .check_whole = check,
    .describe = describe,
};
