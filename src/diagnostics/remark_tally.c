#include "diagnostics/remark_tally.h"

#include <string.h>

typedef struct {
    tc_name name;
    tc_remark_visitor *visit;
} remark_walk;

static void visit_process(tc_tallies *tallies, size_t index, const void *context) {
    const remark_walk *walk = context;
    const tc_activity *activity = &tallies->facts->trace.activities[index];
    for (size_t i = 0; i < activity->remarks.count; i++)
        if (activity->remarks.items[i].kind == walk->name)
            walk->visit(tallies, activity, &activity->remarks.items[i]);
}

void tc_tally_remarks(tc_tallies *tallies, tc_name name, tc_remark_visitor *visit) {
    const tc_trace *trace = &tallies->facts->trace;
    if (trace->definitions.has_name[name])
        tc_tally_in_parallel(tallies, trace->own_count, visit_process, &(remark_walk){name, visit});
}

uint32_t tc_word_number(const tc_definitions *definitions, uint64_t string,
                        const char *const *words, size_t count) {
    uint32_t number = 0;
    while (number < count && strcmp(tc_string_at(definitions, string), words[number]) != 0)
        number++;
    return number;
}
