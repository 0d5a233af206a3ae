/* What to add to each process's clock so that nothing ends before it begins. It applies to the
 * times that readers see, which include the offsets that the archive has already. */
#ifndef TC_MEND_CORRECTION_H
#define TC_MEND_CORRECTION_H

#include "diagnostics/facts.h"
#include "mend/curve.h"

typedef enum { TC_UNCHANGED, TC_CONSTANT, TC_LINEAR, TC_PIECEWISE } tc_correction_kind;

typedef struct {
    tc_knots knots;        /* By process. A curve's outer knots lie at its first and last event. */
    TC_ARRAY(size_t) ends; /* By process: where its knots end. */
    bool is_rounded; /* The archive's own offsets have a slope, so combining with them rounds. */
    tc_correction_kind kind;
    uint64_t still_early; /* Pairs and collectives. */
    int64_t lift;         /* Is part of every curve, so that no time falls below 0. */
} tc_correction;

void tc_correction_free(tc_correction *correction);

static inline tc_curve tc_curve_of(const tc_correction *correction, uint32_t process) {
    const size_t first = process ? correction->ends.items[process - 1] : 0;
    return (tc_curve){correction->knots.items + first, correction->ends.items[process] - first};
}

/* From a process's first event to its last, and at least one tick. */
typedef struct {
    uint64_t first, last;
} tc_span;

static inline tc_span tc_span_of(const tc_trace *trace, uint32_t process) {
    const tc_process_facts *facts = &trace->processes.items[process];
    const uint64_t first =
        TC_MIN(facts->events ? facts->first_time : trace->first_time, UINT64_MAX - 1);
    return (tc_span){first, TC_MAX(facts->last_time, first + 1)};
}

/* Gives the next process a straight line, from `offset` to `offset + rise`. */
void tc_add_line(tc_correction *correction, tc_span span, int64_t offset, int64_t rise);

#endif
