/* Of each other sender, a wildcard could only get the first message that fits it and that no
 * earlier receive took. A walk back over the receives keeps that message for each sender, and the
 * few senders that come next. It is a race unless the wildcard is matched before it is sent. */
#include "replay/rivals.h"

#include "model/signatures.h"
#include "replay/probes.h"
#include "replay/waits.h"

enum { MOST_RIVALS = 4, MOST_SYNCHRONOUS = 8 };

/* What is left of one sender's messages for one pattern. */
typedef struct {
    uint64_t bytes;
    uint32_t run, send, context; /* The first of them. */
    uint32_t taker;              /* The receive that got it, or TC_NONE. */
    bool is_needed;              /* That receive can do with no other sender. */
    uint32_t spare;              /* The first that no such receive needs, or TC_NONE. */
    uint32_t last_needy;         /* The last such receive before that, or TC_NONE. */
} sender;

/* A communicator with a tag, or with any tag. */
typedef struct {
    uint32_t next[MOST_RIVALS + 1], next_count; /* Senders, the nearest first. */
    uint32_t first_done; /* The least step at which a later receive has a message that fits. */
    bool is_used;        /* By a wildcard. Only then are its senders kept. */
} pattern;

/* The end of a synchronous send tells its sender that the receive is matched. */
typedef struct {
    tc_vertex end;
    uint32_t receive, posted, tag;
} synchronous_pair;

typedef struct {
    pattern any_tag;
    uint32_t any_tag_done; /* The least step by which a later receive with any tag is matched. */
    uint32_t synchronous_count;
    synchronous_pair synchronous[MOST_SYNCHRONOUS + 1]; /* The nearest first. */
    /* For the walk forward: until which step a receive is open that has just one wildcard. */
    uint32_t any_source_until, any_tag_until;
} communicator;

/* A receive or probe that has got a message. */
typedef struct {
    uint32_t index; /* See tc_race. */
    const tc_context *context;
    uint32_t comm, tag, peer;
    uint32_t posted, done; /* Steps. */
} request;

typedef struct {
    const tc_replay *replay;
    const tc_definitions *definitions;
    const tc_inbox *inbox;
    const tc_probes *probes;
    tc_rival_search search;
    tc_rivals *rivals;
    tc_question_list *questions;
    bool is_threaded;
    size_t wildcards;

    tc_map comm_index, pattern_index, sender_index, run_index;
    TC_ARRAY(communicator) comms;
    TC_ARRAY(pattern) patterns;
    TC_ARRAY(sender) senders;
    uint32_t last_comm, last_comm_index;
    tc_signature_cache signatures;
} finder;

static TC_INLINE communicator *communicator_of(finder *f, uint32_t comm) {
    if (comm != f->last_comm) {
        f->last_comm = comm;
        f->last_comm_index = tc_map_number(&f->comm_index, comm, 0);
        if (f->last_comm_index == f->comms.count)
            TC_PUSH(f->comms,
                    (communicator){.any_tag.first_done = TC_NONE, .any_tag_done = TC_NONE});
    }
    return &f->comms.items[f->last_comm_index];
}

/* NULL if no wildcard has this tag. */
static TC_INLINE pattern *pattern_of(const finder *f, uint32_t comm, uint32_t tag) {
    const uint32_t index = tc_map_get(&f->pattern_index, tag, comm);
    return index == TC_NONE ? NULL : &f->patterns.items[index];
}

static TC_INLINE request request_of_receive(const finder *f, uint32_t position) {
    const tc_record receive = tc_receive_in(f->inbox, position);
    return (request){position,
                     tc_context_at(f->definitions, tc_context_of(receive)),
                     tc_comm_of(receive),
                     tc_tag_of(receive),
                     tc_peer_of(receive),
                     (uint32_t)tc_field_of(receive, TC_FIELD_STEP_BEFORE),
                     tc_step_of(receive)};
}

static request request_of_probe(const finder *f, size_t i) {
    const tc_remark *probe = f->probes->items[i].remark;
    return (request){f->inbox->receives->count + (uint32_t)i,
                     tc_context_at(f->definitions, probe->context),
                     probe->event.comm,
                     probe->event.tag,
                     probe->event.peer,
                     probe->step - 1,
                     probe->step};
}

static bool names_any_source(const finder *f, uint32_t position) {
    return tc_context_at(f->definitions, tc_context_of(tc_receive_in(f->inbox, position)))
        ->has_any_source;
}

/* The walk forward. */

static TC_INLINE void survey_request(finder *f, const request *r) {
    const bool any_source = r->context->has_any_source, any_tag = r->context->has_any_tag;
    if (!any_source && !any_tag) return;
    communicator *comm = communicator_of(f, r->comm);
    if (any_source) {
        f->wildcards++;
        if (!f->rivals->marks)
            f->rivals->marks = TC_NEW(uint8_t, f->inbox->receives->count + f->probes->count);
        if (any_tag) {
            comm->any_tag.is_used = true;
        } else if (tc_map_number(&f->pattern_index, r->tag, r->comm) == f->patterns.count) {
            TC_PUSH(f->patterns, (pattern){.first_done = TC_NONE, .is_used = true});
        }
        /* An earlier wildcard with another tag may still be waiting, and would take the rival or a
         * message that must be matched before it. */
        if (comm->any_source_until > r->posted && (any_tag || comm->any_tag_until > r->posted))
            f->rivals->marks[r->index] |= TC_MAY_RACE | TC_CANNOT_BE_TRIED;
    }
    if (any_source == any_tag) return;
    uint32_t *until = any_source ? &comm->any_source_until : &comm->any_tag_until;
    *until = TC_MAX(*until, r->done);
}

/* A receive after a probe that might have found something else only takes what was found. */
static void mark_probed_receives(const finder *f) {
    for (size_t i = 0; i < f->probes->count; i++) {
        const tc_probe *probe = &f->probes->items[i];
        if (probe->receive == TC_NONE) continue;
        if (probe->is_matched) f->rivals->marks[probe->receive] |= TC_IS_MATCHED_PROBE;
        if (tc_context_at(f->definitions, probe->remark->context)->has_any_source ||
            !tc_probe_blocks(f->replay, probe))
            f->rivals->marks[probe->receive] |= TC_FOLLOWS_PROBE;
    }
}

static void survey(finder *f) {
    size_t probe = 0;
    for (uint32_t position = 0; position <= f->inbox->receives->count; position++) {
        for (; probe < f->probes->count && f->probes->items[probe].position == position; probe++) {
            const request r = request_of_probe(f, probe);
            survey_request(f, &r);
        }
        if (position == f->inbox->receives->count || !f->inbox->partners[position]) continue;
        const request r = request_of_receive(f, position);
        survey_request(f, &r);
    }
    if (f->rivals->marks) mark_probed_receives(f);
}

/* The walk back. */

typedef struct {
    uint32_t run, send, taker;
    bool is_needed;
} message;

static TC_INLINE void add_message(finder *f, pattern *to, uint32_t comm, uint32_t tag, message m) {
    const uint32_t index = tc_map_number(&f->sender_index, (uint64_t)tag << 32 | m.run, comm);
    if (index == f->senders.count)
        TC_PUSH(f->senders,
                (sender){.run = m.run, .send = TC_NONE, .spare = TC_NONE, .last_needy = TC_NONE});
    sender *s = &f->senders.items[index];
    if (!m.is_needed) {
        s->spare = TC_MIN(s->spare, m.send);
        s->last_needy = TC_NONE;
    } else if (s->last_needy == TC_NONE) {
        s->last_needy = m.taker;
    }
    if (m.send < s->send) {
        const tc_record send = tc_run_at(&f->inbox->runs[m.run], m.send);
        s->bytes = tc_bytes_of(send);
        s->context = tc_context_of(send);
        s->send = m.send;
        s->taker = m.taker;
        s->is_needed = m.is_needed;
    }
    uint32_t moved = index;
    for (uint32_t i = 0; i < to->next_count; i++) {
        const uint32_t displaced = to->next[i];
        to->next[i] = moved;
        moved = displaced;
        if (moved == index) return;
    }
    if (to->next_count < TC_LENGTH(to->next)) to->next[to->next_count++] = moved;
}

static void add_unreceived(finder *f) {
    for (uint32_t r = 0; f->inbox->send_results && r < f->inbox->run_count; r++) {
        const tc_run *run = &f->inbox->runs[r];
        for (uint32_t k = run->count; k--;) {
            const tc_result result = tc_send_result(f->inbox, run, k);
            if (result.marks ||
                (result.outcome != TC_PENDING && result.outcome != TC_PENDING_ELSEWHERE))
                continue;
            const uint32_t comm = tc_comm_of(tc_run_at(run, k)), tag = tc_tag_of(tc_run_at(run, k));
            const message m = {r, k, TC_NONE, false};
            pattern *any_tag = &communicator_of(f, comm)->any_tag, *own = pattern_of(f, comm, tag);
            if (any_tag->is_used) add_message(f, any_tag, comm, TC_NONE, m);
            if (own) add_message(f, own, comm, tag, m);
        }
    }
}

static const char *signature_at(const finder *f, uint32_t context, tc_name side) {
    return tc_text_of(f->definitions, tc_context_at(f->definitions, context)->properties, side);
}

static bool misfits(finder *f, tc_record send, tc_record receive) {
    return tc_bytes_of(send) > tc_capacity_of(receive) ||
           tc_signatures_differ(&f->signatures,
                                signature_at(f, tc_context_of(send), TC_MPI_SEND_SIGNATURE),
                                signature_at(f, tc_context_of(receive), TC_MPI_RECEIVE_SIGNATURE),
                                tc_bytes_of(send));
}

/* A message that does not fit the receive that it did reach is a type mismatch, and no more. */
static bool would_misfit(finder *f, uint32_t position, const sender *s) {
    const tc_record receive = tc_receive_in(f->inbox, position);
    const tc_record send = tc_run_at(&f->inbox->runs[s->run], s->send);
    return !tc_length_is_unknown(receive) && misfits(f, send, receive) &&
           (s->taker == TC_NONE || !misfits(f, send, tc_receive_in(f->inbox, s->taker))) &&
           !misfits(f, tc_send_of(f->inbox, position), receive);
}

/* `own` is the message that the wildcard got, or no record where its buffer says nothing. */
static TC_INLINE tc_race_cause cause_of(finder *f, const request *r, tc_record own,
                                        const sender *s) {
    if (own.store && (s->bytes > tc_bytes_of(own) || s->context != tc_context_of(own)) &&
        would_misfit(f, r->index, s))
        return TC_MISFITS;
    if (!s->is_needed) return TC_HARMLESS;
    if (s->spare != TC_NONE) return TC_STARVES_UNLESS_SERVED;
    const tc_process_facts *processes = f->replay->trace->processes.items;
    const bool may_send_more =
        processes[f->inbox->runs[s->run].from].gap_count || processes[f->inbox->receiver].gap_count;
    return may_send_more ? TC_HARMLESS : TC_STARVES;
}

/* The vertices that pass only once a wildcard is matched. */
typedef struct {
    tc_vertex items[MOST_SYNCHRONOUS + 1];
    uint32_t count;
    bool is_indirect; /* Some of it rests on later receives. */
} evidence;

/* A later receive can get a message that fits the wildcard only after that one has its own. Tags
 * are compared and sources are not, which at worst misses a race. False if there are too many. */
static TC_INLINE bool find_evidence(const finder *f, const request *r, const communicator *comm,
                                    const pattern *own, evidence *e) {
    const uint32_t matched =
        f->is_threaded ? r->done : TC_MIN(r->done, TC_MIN(own->first_done, comm->any_tag_done));
    e->items[0] = f->replay->first_vertex[f->inbox->receiver] + matched;
    e->count = 1;
    e->is_indirect = matched < r->done;
    for (const synchronous_pair *at = comm->synchronous;
         at < comm->synchronous + comm->synchronous_count && at->posted < matched; at++) {
        if (at == comm->synchronous + MOST_SYNCHRONOUS) {
            e->is_indirect = true;
            return false;
        }
        if (at->tag != r->tag && !r->context->has_any_tag && comm->any_tag_done == TC_NONE)
            continue;
        e->items[e->count++] = at->end;
        e->is_indirect |= at->receive != r->index;
    }
    return true;
}

static TC_INLINE tc_vertex start_of(const finder *f, uint32_t run, uint32_t send) {
    const tc_run *from = &f->inbox->runs[run];
    return f->replay->first_vertex[from->from] + tc_step_before(tc_run_at(from, send));
}

static TC_INLINE void add_candidate(finder *f, const request *r, const evidence *e, const sender *s,
                                    tc_race_cause cause) {
    TC_PUSH(f->rivals->candidates,
            (tc_race){r->index, s->run, s->send, s->taker, (uint8_t)cause, (uint8_t)e->count});
    const tc_vertex start = start_of(f, s->run, s->send);
    for (uint32_t i = 0; i < e->count; i++)
        TC_PUSH(*f->questions, (tc_question){e->items[i], start});
    if (cause != TC_STARVES_UNLESS_SERVED) return;
    /* Each receive that names the sender would take the next message, and the last one the spare.
     */
    const uint32_t last = s->last_needy == TC_NONE ? s->taker : s->last_needy;
    TC_PUSH(*f->questions, (tc_question){f->replay->first_vertex[f->inbox->receiver] +
                                             tc_step_of(tc_receive_in(f->inbox, last)),
                                         start_of(f, s->run, s->spare)});
}

static TC_INLINE void try_wildcard(finder *f, const request *r, const communicator *comm,
                                   const pattern *own, tc_record got) {
    uint8_t *marks = &f->rivals->marks[r->index];
    evidence e;
    if (!find_evidence(f, r, comm, own, &e)) *marks |= TC_CANNOT_BE_TRIED;
    if (e.is_indirect) *marks |= TC_MAY_RACE;
    if (e.is_indirect && got.store && f->search == TC_LIKELY_RIVALS)
        TC_PUSH(f->rivals->unlinked_sends, tc_started_at(got));
    if (*marks & (TC_CANNOT_BE_TRIED | TC_RACES)) return;
    if (*marks & TC_IS_MATCHED_PROBE) got = (tc_record){0};
    uint32_t tried = 0;
    for (uint32_t i = 0; i < own->next_count && tried < MOST_RIVALS; i++) {
        const sender *s = &f->senders.items[own->next[i]];
        if (f->inbox->runs[s->run].from == r->peer) continue;
        const tc_race_cause cause = cause_of(f, r, got, s);
        const bool is_likely = !tried++ || cause != TC_HARMLESS;
        if (is_likely == (f->search == TC_LIKELY_RIVALS)) add_candidate(f, r, &e, s, cause);
        if (!is_likely) *marks |= TC_HAS_OTHER_RIVALS;
    }
    if (tried == MOST_RIVALS) *marks |= TC_MAY_RACE;
}

static TC_INLINE void note_completion(const request *r, communicator *comm, pattern *own) {
    if (own) own->first_done = TC_MIN(own->first_done, r->done);
    comm->any_tag.first_done = TC_MIN(comm->any_tag.first_done, r->done);
    if (r->context->has_any_tag) comm->any_tag_done = comm->any_tag.first_done;
}

static void add_synchronous(communicator *comm, synchronous_pair pair) {
    comm->synchronous_count += comm->synchronous_count < TC_LENGTH(comm->synchronous);
    for (uint32_t i = comm->synchronous_count - 1; i > 0; i--)
        comm->synchronous[i] = comm->synchronous[i - 1];
    comm->synchronous[0] = pair;
}

static TC_INLINE void pass_receive(finder *f, uint32_t position, uint32_t matched_at) {
    request r = request_of_receive(f, position);
    uint8_t *marks = &f->rivals->marks[position];
    if (*marks & TC_IS_MATCHED_PROBE) r.done = matched_at;
    communicator *comm = communicator_of(f, r.comm);
    pattern *own = pattern_of(f, r.comm, r.tag);
    const bool any_source = r.context->has_any_source, any_tag = r.context->has_any_tag;
    const message m = {
        tc_map_get(&f->run_index, r.peer, 0), f->inbox->partners[position] - 1, position,
        !any_source && !(*marks & TC_FOLLOWS_PROBE) && !(any_tag && own && comm->any_tag.is_used)};
    const tc_run *run = &f->inbox->runs[m.run];
    const tc_record send = tc_run_at(run, m.send);
    tc_prefetch_before(send);
    if (tc_send_mode_of(send) == TC_SEND_SYNCHRONOUS &&
        tc_send_waits(f->replay, f->inbox, run, m.send) & TC_MUST_WAIT)
        add_synchronous(comm, (synchronous_pair){f->replay->first_vertex[r.peer] + tc_step_of(send),
                                                 position, r.posted, r.tag});
    const bool is_certain = tc_receive_waits(f->replay, f->inbox, position) & TC_MAY_WAIT;
    if (any_source && !is_certain) *marks |= TC_MAY_RACE;
    if (any_source && is_certain) try_wildcard(f, &r, comm, any_tag ? &comm->any_tag : own, send);
    note_completion(&r, comm, own);
    if (is_certain && comm->any_tag.is_used) add_message(f, &comm->any_tag, r.comm, TC_NONE, m);
    if (is_certain && own) add_message(f, own, r.comm, r.tag, m);
}

static void pass_probe(finder *f, size_t i) {
    const tc_probe *probe = &f->probes->items[i];
    const request r = request_of_probe(f, i);
    communicator *comm = communicator_of(f, r.comm);
    pattern *own = pattern_of(f, r.comm, r.tag);
    if (r.context->has_any_source && !probe->is_matched) {
        /* Where its receive names any source again, that one decides, and is the one to show. */
        if (probe->receive == TC_NONE || names_any_source(f, probe->receive))
            f->rivals->marks[r.index] |= TC_MAY_RACE;
        else
            try_wildcard(f, &r, comm, r.context->has_any_tag ? &comm->any_tag : own,
                         (tc_record){0});
    }
    note_completion(&r, comm, own);
}

static void walk_back(finder *f) {
    for (uint32_t r = 0; r < f->inbox->run_count; r++)
        tc_map_number(&f->run_index, f->inbox->runs[r].from, 0);
    add_unreceived(f);
    size_t probe = f->probes->count;
    for (uint32_t position = f->inbox->receives->count;; position--) {
        uint32_t matched_at = TC_NONE;
        for (; probe && f->probes->items[probe - 1].position == position; probe--) {
            pass_probe(f, probe - 1);
            if (f->probes->items[probe - 1].is_matched)
                matched_at = f->probes->items[probe - 1].remark->step;
        }
        if (!position) return;
        if (f->inbox->partners[position - 1]) pass_receive(f, position - 1, matched_at);
    }
}

void tc_find_rivals(const tc_replay *replay, const tc_inbox *inbox, tc_rival_search search,
                    tc_rivals *rivals, tc_question_list *questions) {
    finder f = {replay,
                &replay->trace->definitions,
                inbox,
                tc_probes_of(replay, inbox),
                search,
                rivals,
                questions,
                tc_is_threaded(replay->trace, inbox->receiver),
                .last_comm = TC_NONE};
    survey(&f);
    if (search == TC_LIKELY_RIVALS) {
        /* In a task farm each has one. */
        TC_RESERVE(rivals->candidates, f.wildcards);
        TC_RESERVE(*questions, f.wildcards);
    }
    if (rivals->marks) walk_back(&f);
    tc_map_free(&f.comm_index);
    tc_map_free(&f.pattern_index);
    tc_map_free(&f.sender_index);
    tc_map_free(&f.run_index);
    TC_RELEASE(f.comms);
    TC_RELEASE(f.patterns);
    TC_RELEASE(f.senders);
    tc_signature_cache_free(&f.signatures);
}
