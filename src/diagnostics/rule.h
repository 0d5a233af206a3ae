/* A rule. Its one record feeds the check, --explain, SARIF and docs/rules.md. */
#ifndef TC_DIAGNOSTICS_RULE_H
#define TC_DIAGNOSTICS_RULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { TC_OFF, TC_NOTE, TC_WARNING, TC_ERROR } tc_severity;
typedef enum {
    TC_RUN,
    TC_IRREGULAR,
    TC_PENDINGS,
    TC_RANGE,
    TC_HAZARD,
    TC_COVERAGE,
    TC_ARCHIVE
} tc_family;
typedef enum { TC_NOBODY, TC_PROGRAM, TC_RECORDER, TC_CLOCKS, TC_FILES } tc_blame;

struct tc_facts;
struct tc_tallies;
struct tc_draft;

typedef struct {
    const char *id;
    tc_family family;
    tc_severity severity;
    tc_blame blame;
    const char *summary;
    const char *counts;      /* What a finding's `count` counts. */
    const char *explanation; /* Markdown paragraphs, each on one line. */

    /* False where the trace cannot hold the evidence. NULL if every trace can. */
    bool (*applies)(const struct tc_facts *facts);
    /* Either may be NULL. The first looks at the records of some ranks, and runs once for each such
     * share. The second looks at what is known of the run as a whole, and runs once. */
    void (*check)(struct tc_tallies *tallies);
    void (*check_whole)(struct tc_tallies *tallies);
    /* Words one finding. */
    void (*describe)(struct tc_draft *draft);
} tc_rule;

const char *tc_severity_name(tc_severity severity);
const char *tc_family_name(tc_family family);
const char *tc_blame_name(tc_blame blame); /* NULL for TC_NOBODY. */

/* False when the name is none of "off", "note", "warning" and "error". */
bool tc_severity_named(const char *name, tc_severity *severity);

/* Whether the name is the rule's id or family, or this blame. */
bool tc_name_selects(const char *name, const tc_rule *rule, tc_blame blame);

#endif
