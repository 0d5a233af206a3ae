/* A finding while its rule words it, with the phrases that several rules need. */
#ifndef TC_DIAGNOSTICS_DRAFT_H
#define TC_DIAGNOSTICS_DRAFT_H

#include "diagnostics/report.h"
#include "diagnostics/tally.h"
#include "diagnostics/wording.h"

typedef struct tc_draft {
    const tc_facts *facts;
    const tc_definitions *definitions;
    tc_arena *arena;
    const char *source_root; /* Or NULL. */

    const tc_tally *tally;
    uint32_t cause;
    const tc_sighting *first; /* All zero where the tally has no sighting. */
    /* Comes with the rule's defaults, the count and the ranks. The rule sets the texts. */
    tc_finding *finding;
    const char *label, *partner_label; /* For every example. */
    TC_ARRAY(tc_example) steps;
    bool first_step_is_culprit; /* Otherwise the first example is. */
} tc_draft;

#define TC_SAY(draft, ...) tc_format((draft)->arena, __VA_ARGS__)

/* Gives an example that has none its call path, function, file and line. */
void tc_place_example(const tc_draft *draft, uint32_t path, tc_example *example);

tc_example tc_example_of(const tc_draft *draft, const tc_event *event, const char *label);
void tc_add_step(tc_draft *draft, const tc_event *event, const char *label);

/* Adds to the finding where the communicator was made, unless it has a name. */
void tc_say_where_made(const tc_draft *draft, uint32_t index);

/* Once the rule has worded the finding: gives it `wanted` examples and its steps, and makes the
 * commands in its help whole. */
void tc_add_examples(tc_draft *draft, uint32_t wanted);

void tc_set_detail(tc_draft *draft, const char *key, json_t *value);

/* The finding's count with a noun, and the verb or pronoun that goes with it. */
const char *tc_how_many(const tc_draft *draft, const char *noun);
const char *tc_verb(const tc_draft *draft, const char *one, const char *several);

/* "once" or "3 times". */
const char *tc_how_often(const tc_draft *draft);

/* "it", or "the first" where there are several occurrences. */
const char *tc_the_first(const tc_draft *draft);

/* "rank 2" or "ranks 0-3". Where ranks are not known, "4 locations". */
const char *tc_on_ranks(const tc_draft *draft);
const char *tc_rank_of(const tc_draft *draft, const tc_event *event);

/* Such as " to rank 0" and " with tag 42", or "" where the occurrences differ in it. */
const char *tc_with_peer(const tc_draft *draft, const char *preposition);
const char *tc_with_tag(const tc_draft *draft);

/* "3 messages from rank 0 to rank 1 with tag 7", for a finding that counts receives. */
const char *tc_received_messages(const tc_draft *draft);

/* "`halo`", or "communicator 3" for one with no name. */
const char *tc_comm_phrase(const tc_draft *draft, uint32_t comm);

/* The finding's own: as above, or "communicator 3 and 99 more like it". */
const char *tc_comms_phrase(const tc_draft *draft);

/* What to give --allow-overtaking for it. */
const char *tc_comm_argument(const tc_draft *draft, uint32_t comm);

const char *tc_ticks_phrase(const tc_draft *draft, int64_t ticks);

/* The time between two timestamps, however far apart. */
const char *tc_span_phrase(const tc_draft *draft, uint64_t from, uint64_t to);

/* The name of the innermost MPI call on the path, or `otherwise`. */
const char *tc_call_name(const tc_draft *draft, uint32_t path, const char *otherwise);

#endif
