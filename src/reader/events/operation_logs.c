#include "reader/events/operation_logs.h"

#include <string.h>

enum { AT_ONCE = 128 };

/* Of a polling loop's failed tests, only the last one says anything. */
void tc_log_empty_call(tc_operation_log *log, const tc_operation *call) {
    if (log->entries.count > log->next + 1 &&
        TC_LAST(log->entries).operation.kind == TC_OP_EMPTY_CALL &&
        TC_LAST(log->entries).operation.traits & call->traits & TC_CALL_TESTS)
        log->entries.count--;
    tc_log_operation(log, call);
}

/* A call takes its place in posting order when it is entered. */
static uint64_t moment_of(const tc_operation *operation) {
    enum {
        ENDINGS = 1 << TC_OP_END_SEND | 1 << TC_OP_END_RECEIVE | 1 << TC_OP_END_COLLECTIVE |
                  1 << TC_OP_END_TRANSFER | 1 << TC_OP_CANCELLED
    };
    return ENDINGS >> operation->kind & 1 ? operation->event.time : operation->event.entered;
}

/* A tournament among the logs. Place 1 has the winner, and place p the better of 2p and 2p + 1. The
 * logs themselves begin at `leaves`. */
typedef struct {
    uint64_t moment; /* Of the log's next entry, or TC_FOREVER when it has ended. */
    size_t thread;
} contender;

typedef struct {
    contender *places;
    size_t leaves;
    uint64_t *upcoming; /* By thread: the moment after the next, read before it is needed. */
} tournament;

static TC_INLINE uint64_t moment_at(const tc_operation_log *log, size_t index) {
    return index < log->ready
               ? TC_MIN(moment_of(&log->entries.items[index].operation), TC_FOREVER - 1)
               : TC_FOREVER;
}

/* Who wins is anyone's guess, so nothing here branches on that. Returns the winner. */
static TC_INLINE size_t compete(tournament t, contender best) {
    for (size_t place = t.leaves + best.thread; place > 1; place /= 2) {
        t.places[place] = best;
        const contender other = t.places[place ^ 1];
        const size_t loses =
            -(size_t)((other.moment < best.moment) | ((other.moment == best.moment) & place));
        best = (contender){TC_MIN(best.moment, other.moment),
                           best.thread ^ ((best.thread ^ other.thread) & loses)};
    }
    t.places[1] = best;
    return best.thread;
}

/* Drops what is merged, and reads on until an operation is ready, or the thread has ended. */
TC_OUT_OF_LINE static void refill(tc_operation_log *log, size_t thread, tc_log_filler *fill,
                                  void *context) {
    tc_log_entry *entries = log->entries.items;
    log->entries.count -= log->next;
    log->ready -= log->next;
    if (log->next) memmove(entries, entries + log->next, log->entries.count * sizeof *entries);
    log->next = 0;
    while (!log->ready && fill(context, thread))
        continue;
    if (!log->ready) log->ready = log->entries.count;
}

static void enter_log(tournament t, tc_operation_log *logs, size_t thread, tc_log_filler *fill,
                      void *context) {
    tc_operation_log *log = &logs[thread];
    if (log->next == log->ready) refill(log, thread, fill, context);
    t.upcoming[thread] = moment_at(log, log->next + 1);
    compete(t, (contender){moment_at(log, log->next), thread});
}

/* Takes entries off the logs in their order, until one log has no more that are ready. That log
 * remains the winner, and must enter anew. */
TC_OUT_OF_LINE static size_t choose(tournament t, tc_operation_log *logs, tc_log_entry **chosen) {
    for (size_t count = 0, thread = t.places[1].thread;;) {
        tc_operation_log *log = &logs[thread];
        const uint64_t moment = t.upcoming[thread];
        chosen[count++] = &log->entries.items[log->next++];
        if (moment == TC_FOREVER || count == AT_ONCE) return count;
        t.upcoming[thread] = moment_at(log, log->next + 1);
        thread = compete(t, (contender){moment, thread});
    }
}

__attribute__((flatten)) void tc_merge_logs(tc_tracker *tracker, tc_operation_log *logs,
                                            size_t count, tc_log_filler *fill, void *context) {
    tournament t = {.leaves = 1, .upcoming = TC_NEW(uint64_t, count)};
    while (t.leaves < count)
        t.leaves *= 2;
    t.places = TC_NEW(contender, 2 * t.leaves);
    for (size_t place = 0; place < 2 * t.leaves; place++)
        t.places[place].moment = TC_FOREVER;
    for (size_t thread = 0; thread < count; thread++)
        enter_log(t, logs, thread, fill, context);
    while (t.places[1].moment != TC_FOREVER) {
        tc_log_entry *chosen[AT_ONCE];
        const size_t taken = choose(t, logs, chosen);
        for (size_t i = 0; i < taken; i++) {
            tc_operation *operation = &chosen[i]->operation;
            if (operation->details) operation->details = &chosen[i]->details;
            tc_track(tracker, operation);
            if (operation->kind == TC_OP_SEND)
                tc_track_return(tracker, operation->event.location, operation->left);
        }
        enter_log(t, logs, t.places[1].thread, fill, context);
    }
    tc_free(t.places);
    tc_free(t.upcoming);
}
