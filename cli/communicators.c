#include "communicators.h"

#include "diagnostics/wording.h"
#include "diagnostics/writers/terminal.h"

#include <inttypes.h>

static const char *members_of(const tc_group *group, tc_arena *arena) {
    if (group->is_self) return "each rank alone";
    const uint32_t *ranks = group->sorted ? group->sorted : group->members;
    return tc_ranks_phrase(arena, ranks, tc_count_at_most(ranks, group->size, TC_NONE - 1));
}

void tc_list_communicators(FILE *out, const tc_trace *trace) {
    fprintf(out, "%10s  %-24s  %-22s  %s\n", "id", "name", "order", "members");
    for (size_t i = 0; i < trace->definitions.comms.count; i++) {
        const tc_comm *comm = &trace->definitions.comms.items[i];
        if (comm->is_window) continue;
        tc_arena arena = {0};
        const uint64_t assertions = trace->assertions[i];
        const char *order = !(assertions & TC_UNORDERED) ? "guaranteed"
                            : assertions & TC_PROMISED   ? "overtaking, promised"
                                                         : "overtaking allowed";
        fprintf(out, "%10" PRIu32 "  %-24s  %-22s  %s", comm->id,
                *comm->name ? tc_printable(&arena, comm->name) : "-", order,
                members_of(comm->group, &arena));
        if (comm->other_group) fprintf(out, " with %s", members_of(comm->other_group, &arena));
        fputc('\n', out);
        tc_arena_free(&arena);
    }
}
