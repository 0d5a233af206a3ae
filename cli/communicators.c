#include "communicators.h"

#include "diagnostics/wording.h"
#include "diagnostics/writers/terminal.h"

#include <inttypes.h>
#include <string.h>

static tc_status refuse(const tc_declaration *declaration, const tc_definitions *definitions,
                        tc_arena *arena, tc_error *err) {
    enum { SHOWN = 20 };
    const char *list = "";
    size_t count = 0;
    for (size_t i = 0; i < definitions->comms.count; i++) {
        const tc_comm *comm = &definitions->comms.items[i];
        if (comm->is_window || count++ >= SHOWN) continue;
        list = tc_format(arena, "%s%s%" PRIu32 "%s", list, *list ? ", " : "", comm->id,
                         *comm->name ? tc_format(arena, " (%.60s)", comm->name) : "");
    }
    return tc_fail(err, TC_BAD_USAGE, "%s: the archive has no communicator `%s`. It has %s%s",
                   declaration->option, declaration->comm, count ? list : "none",
                   count > SHOWN ? " and more: see --list-communicators" : "");
}

tc_status tc_declare_assertions(const tc_options *options, tc_trace *trace, tc_error *err) {
    const tc_definitions *definitions = &trace->definitions;
    /* With the definitions lost, a script's usual options must not hide what can still be said. */
    for (size_t d = 0; d < options->declarations.count && !definitions->guessed; d++) {
        const tc_declaration *declaration = &options->declarations.items[d];
        const char *wanted = tc_valid_utf8(&trace->arena, declaration->comm);
        const bool is_all = strcmp(wanted, "all") == 0;
        bool found = is_all;
        for (size_t i = 0; i < definitions->comms.count; i++) {
            const tc_comm *comm = &definitions->comms.items[i];
            char id[16];
            snprintf(id, sizeof id, "%" PRIu32, comm->id);
            if (comm->is_window || !(is_all || (*wanted && strcmp(wanted, comm->name) == 0) ||
                                     strcmp(wanted, id) == 0))
                continue;
            trace->assertions[i] |= declaration->assertion;
            found = true;
        }
        if (!found) return refuse(declaration, definitions, &trace->arena, err);
    }
    return TC_OK;
}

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
