/* A curve for each process that leaves nothing early. It applies to the times that readers see,
 * so after the offsets that the archive has already. */
#ifndef TC_MEND_CORRECTION_H
#define TC_MEND_CORRECTION_H

#include "diagnostics/facts.h"
#include "mend/curve.h"

typedef enum { TC_UNCHANGED, TC_BY_CONSTANTS, TC_BY_LINES, TC_BY_BENDS } tc_correction_kind;

typedef struct {
    tc_knots knots; /* By process. A curve's outer knots lie at its first and last event. */
    TC_ARRAY(size_t) ends;
    bool is_rounded; /* The offsets that are there have a slope, so composing rounds. */
    tc_correction_kind kind;
    uint64_t still_early; /* Pairs and collectives. */
    int64_t lift;         /* Is part of every curve, so that no time falls below 0. */
} tc_correction;

/* Every worker calls this, and gets the same result. */
void tc_find_correction(const tc_facts *facts, bool is_rounded, tc_correction *correction);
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

#endif
