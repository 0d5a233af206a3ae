/* What the HTML report draws, as plain data. Its size does not grow with the number of messages,
 * and it is the same at any number of threads and workers. */
#ifndef TC_DIAGNOSTICS_PICTURES_PICTURES_H
#define TC_DIAGNOSTICS_PICTURES_PICTURES_H

#include "diagnostics/facts.h"
#include "diagnostics/report.h"

/* What the matrix counts. All but the first are faults. */
typedef enum {
    TC_LAYER_SENDS,
    TC_LAYER_EARLY,
    TC_LAYER_LENGTH,
    TC_LAYER_PENDING,
    TC_LAYER_ORDER, /* Undetermined, overtaken, numbered twice, or on a causal cycle. */
    TC_LAYER_UNCHECKED,
    TC_LAYER_COUNT,
} tc_layer;

typedef struct {
    uint32_t side, ranks_per_bin;
    uint64_t (*cells)[TC_LAYER_COUNT]; /* By the receiver's bin, then the sender's. */
} tc_matrix;

/* A message with one or both of its ends, or one member's call of a collective. */
typedef struct {
    uint32_t timeline;
    uint32_t faults; /* Bits by tc_layer. */
    tc_event from;   /* The send or the collective call. Either end may be TC_NO_EVENT. */
    tc_event to;
} tc_stroke;

enum { TC_MOST_LANES = 8, TC_MOST_STEPS_DRAWN = 16, TC_MOST_TIMELINES = 300 };

typedef struct {
    uint32_t items[TC_MOST_LANES]; /* Processes. */
    uint32_t count;
} tc_lanes;

typedef struct {
    const tc_finding *finding;
    tc_lanes lanes;    /* None where no step has an event. */
    size_t step_count; /* The finding's first steps, as many as the lanes hold. */
    const tc_stroke *strokes;
    size_t stroke_count;
} tc_timeline;

typedef struct tc_pictures {
    const tc_facts *facts; /* For names, gaps and offsets. */
    tc_matrix matrix;
    tc_timeline *timelines; /* Of the first findings in reading order. */
    size_t timeline_count;
} tc_pictures;

/* Sets `report->pictures`, which borrows `facts`. Every worker calls this, after the gate. */
void tc_collect_pictures(tc_facts *facts, tc_report *report);

/* The least power of two that puts the ranks in at most `most_bins` bins. */
static inline uint32_t tc_ranks_per_bin(uint64_t ranks, uint32_t most_bins) {
    uint32_t width = 1;
    while ((uint64_t)width * most_bins < ranks)
        width *= 2;
    return width;
}

/* Whether the step is one end of a message or a one-sided operation, and its peer is a process. */
bool tc_step_has_peer(const tc_trace *trace, const tc_finding *finding, const tc_event *step);

/* False where a rank only stopped inside a call: nothing that it did is missing then. */
static inline bool tc_hides_events(const tc_trace *trace, const tc_gap *gap) {
    if (gap->is_inside_call) return false;
    return gap->excuse != TC_EXCUSE_STOPPED || gap->edge.location >= trace->locations.count ||
           !trace->locations.items[gap->edge.location].open_call;
}

/* False for a receive that only holds a place, or whose sender the trace does not give. */
static inline bool tc_has_sender(const tc_trace *trace, tc_record receive) {
    return tc_is_matchable(receive) && tc_peer_of(receive) < trace->processes.count;
}

/* The layers in which a record with this result is at fault, as bits. */
static inline uint32_t tc_faults_of_result(tc_result result) {
    /* The near misses and strays are also in their inbox, so each is met once. */
    if (tc_is_pending(result.outcome) || result.outcome == TC_PENDING_ELSEWHERE)
        return 1U << TC_LAYER_PENDING;
    return tc_is_unchecked(result.outcome) ? 1U << TC_LAYER_UNCHECKED : 0;
}

/* The same for a receive, with those of its pair. */
static inline uint32_t tc_faults_of_receive(const tc_replay *replay, const tc_inbox *inbox,
                                            uint32_t position) {
    const tc_record receive = tc_receive_in(inbox, position), send = tc_partner_of(inbox, position);
    const tc_result result = tc_receive_result(inbox, position);
    if (!send.store) return tc_faults_of_result(result);
    const bool is_out_of_order = tc_basis_of(replay, inbox, position) >= TC_UNDETERMINED ||
                                 result.marks & (TC_OVERTAKEN | TC_DUPLICATE) ||
                                 tc_is_on_causal_cycle(replay, inbox->receiver, receive);
    return (uint32_t)tc_is_early(replay, inbox, send, receive) << TC_LAYER_EARLY |
           (uint32_t)tc_lengths_differ(send, receive) << TC_LAYER_LENGTH |
           (uint32_t)is_out_of_order << TC_LAYER_ORDER;
}

/* The two halves of tc_collect_pictures. */
tc_matrix tc_collect_matrix(const tc_facts *facts, tc_arena *arena);
void tc_collect_timelines(tc_trace *trace, tc_report *report, tc_pictures *pictures);

#endif
