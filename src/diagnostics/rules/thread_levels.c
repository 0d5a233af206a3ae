/* The rule about threads that call MPI without the level of support that this takes. */
#include "reader/thread_levels.h"
#include "diagnostics/draft.h"

enum { OTHER_THREAD, AT_ONCE };

static void visit_process(tc_tallies *tallies, size_t index, const void *context) {
    (void)context;
    const tc_remarks *remarks = &tallies->facts->trace.activities[index].remarks;
    for (size_t i = 0; i < remarks->count; i++) {
        const tc_remark *call = &remarks->items[i];
        if (call->kind != TC_FORBIDDEN_CALL) continue;
        const bool overlaps = i + 1 < remarks->count && call[1].kind == TC_OVERLAPPED_CALL;
        tc_tally_sighting(
            tallies, (tc_key){overlaps ? AT_ONCE : OTHER_THREAD, TC_NONE, call->event.path},
            &(tc_sighting){.at = call->event, .partner = overlaps ? call[1].event : (tc_event){0}},
            call->value);
    }
}

static void check(tc_tallies *tallies) {
    const tc_trace *trace = &tallies->facts->trace;
    if (trace->definitions.locations.count > trace->definitions.processes.count)
        tc_tally_in_parallel(tallies, trace->own_count, visit_process, NULL);
}

static void describe(tc_draft *draft) {
    tc_finding *finding = draft->finding;
    const uint32_t process = tc_process_of(&draft->facts->trace, draft->first->at.location);
    const tc_thread_level required = tc_thread_level_of(draft->definitions, process,
                                                        TC_MPI_THREAD_REQUIRED),
                          level = tc_thread_level_in_force(draft->definitions, process);
    const bool is_at_once = draft->cause == AT_ONCE;
    finding->message =
        TC_SAY(draft, "%s of %s on %s came %s, which %s forbids", tc_how_many(draft, "call"),
               tc_call_name(draft, draft->first->at.path, "MPI"), tc_on_ranks(draft),
               is_at_once ? "while another thread was inside MPI"
                          : "from another thread than the one that started MPI",
               tc_thread_level_name(level));
    finding->note = level < required
                        ? TC_SAY(draft, "the program asked for %s, but this MPI library gave less",
                                 tc_thread_level_name(required))
                        : "at that level MPI need not guard its own data against threads";
    if (level < required)
        finding->help = "check the level that MPI_Init_thread provides, or use an MPI library that "
                        "was built for threads";
    else if (is_at_once)
        finding->help = "hold one lock around all MPI calls, or ask MPI_Init_thread for "
                        "MPI_THREAD_MULTIPLE";
    else
        finding->help =
            "make the call on the main thread. Or start MPI with MPI_Init_thread, and ask for "
            "MPI_THREAD_SERIALIZED if threads take turns, else MPI_THREAD_MULTIPLE";
    draft->label = is_at_once ? "enters MPI meanwhile" : "not the main thread";
    draft->partner_label = "has not returned";
    tc_set_detail(draft, "level", json_string(tc_thread_level_name(level)));
}

static bool applies(const tc_facts *facts) {
    return tc_would_show(&facts->trace.definitions, TC_MPI_THREAD_REQUIRED);
}

const tc_rule tc_rule_thread_level = {
    .id = "thread-level",
    .family = TC_HAZARD,
    .severity = TC_ERROR,
    .blame = TC_PROGRAM,
    .summary = "threads call MPI in a way that the program's level of thread support forbids",
    .counts = "calls",
    .explanation =
        "With `MPI_THREAD_SINGLE`, which `MPI_Init` asks for, and with `MPI_THREAD_FUNNELED`, only "
        "the thread that started MPI may call it. With `MPI_THREAD_SERIALIZED` any thread may, but "
        "never two at once. Only calls that did overlap in this run are found.\n"
        "The level is the one that the program asked for, even if this MPI library gave more, "
        "since another need not. If the library gave less, it is that. `details` has it as "
        "`level`.",
    .applies = applies,
    .check = check,
    .describe = describe,
};
