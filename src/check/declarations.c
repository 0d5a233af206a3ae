#include "check/declarations.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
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

tc_status tc_declare_assertions(const tc_check_settings *settings, tc_trace *trace, tc_error *err) {
    const tc_definitions *definitions = &trace->definitions;
    /* With the definitions lost, a script's usual options must not hide what can still be said. */
    for (size_t d = 0; d < settings->declarations.count && !definitions->guessed; d++) {
        const tc_declaration *declaration = &settings->declarations.items[d];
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
