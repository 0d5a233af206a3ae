/* Lets a rule drop its mild occurrences at a line that also has grave ones, so that the line gives
 * one finding. Lines are told apart by the context of the caller, which all workers share. */
#ifndef TC_DIAGNOSTICS_GRAVE_LINES_H
#define TC_DIAGNOSTICS_GRAVE_LINES_H

#include "base/workers.h"
#include "reader/definitions/definitions.h"

typedef struct {
    const tc_definitions *definitions;
    uint64_t *bits; /* For tc_free. */
} tc_grave_lines;

static inline tc_grave_lines tc_no_grave_lines(const tc_definitions *definitions) {
    return (tc_grave_lines){definitions, TC_NEW(uint64_t, definitions->contexts.count / 64 + 1)};
}

/* `context` is that of the MPI call, or TC_NONE. */
static inline void tc_add_grave_line(tc_grave_lines lines, uint32_t context) {
    const uint32_t caller = tc_context_at(lines.definitions, context)->parent;
    if (caller != TC_NONE) lines.bits[caller / 64] |= UINT64_C(1) << caller % 64;
}

/* Once all are added. Every worker calls this. */
static inline void tc_share_grave_lines(tc_grave_lines lines) {
    tc_reduce(lines.bits, lines.definitions->contexts.count / 64 + 1, TC_ANY_BITS);
}

static inline bool tc_is_grave_line(tc_grave_lines lines, uint32_t context) {
    const uint32_t caller = tc_context_at(lines.definitions, context)->parent;
    return caller != TC_NONE && lines.bits[caller / 64] >> caller % 64 & 1;
}

#endif
