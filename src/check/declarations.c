#include "check/declarations.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

/* The communicator whose id is written as `text`, or TC_NONE. */
static uint32_t comm_with_id(const tc_definitions *definitions, const char *text) {
    const uint32_t id = (uint32_t)strtoul(text, NULL, 10);
    char written[16];
    snprintf(written, sizeof written, "%" PRIu32, id);
    const uint32_t comm = tc_ids_get(&definitions->comm_ids, id);
    return strcmp(text, written) == 0 && comm != TC_FOREIGN ? comm : TC_NONE;
}

/* Returns whether the declaration names anything. */
static bool declare(const tc_declaration *declaration, tc_trace *trace) {
    const tc_definitions *definitions = &trace->definitions;
    const char *wanted = tc_valid_utf8(&trace->arena, declaration->comm);
    if (strcmp(wanted, "all") == 0) {
        for (size_t i = 0; i < definitions->comms.count; i++)
            if (!definitions->comms.items[i].is_window)
                trace->assertions[i] |= declaration->assertion;
        return true;
    }
    const uint32_t by_id = comm_with_id(definitions, wanted);
    const uint32_t by_name = tc_first_comm_named(definitions, wanted);
    if (by_id != TC_NONE) trace->assertions[by_id] |= declaration->assertion;
    for (uint32_t comm = by_name; comm != TC_NONE; comm = tc_next_comm_named(definitions, comm))
        trace->assertions[comm] |= declaration->assertion;
    return by_id != TC_NONE || by_name != TC_NONE;
}

tc_status tc_declare_assertions(const tc_check_settings *settings, tc_trace *trace, tc_error *err) {
    const tc_definitions *definitions = &trace->definitions;
    /* With the definitions lost, a script's usual options must not hide what can still be said. */
    for (size_t d = 0; d < settings->declarations.count && !definitions->guessed; d++) {
        const tc_declaration *declaration = &settings->declarations.items[d];
        if (!declare(declaration, trace))
            return refuse(declaration, definitions, &trace->arena, err);
    }
    return TC_OK;
}
