/* Says where a communicator was made, since an id means nothing to the programmer. */
#include "diagnostics/draft.h"

#include <inttypes.h>
#include <string.h>

/* Recorders also make up names from ids, such as `Comm 7`. */
static bool has_own_name(const tc_draft *draft, const tc_comm *comm) {
    return *comm->name && strcmp(comm->name, TC_SAY(draft, "Comm %" PRIu32, comm->id)) != 0;
}

/* Such as "ranks 0,2". NULL for an intercommunicator, and for one that is each rank's own. */
static const char *members_of(const tc_draft *draft, const tc_comm *comm) {
    const tc_group *group = comm->group;
    if (comm->other_group || group->is_self || !group->size) return NULL;
    if (!group->sorted)
        return group->size == 1 ? "rank 0" : TC_SAY(draft, "ranks 0-%" PRIu32, group->size - 1);
    if (group->sorted[group->size - 1] == TC_NONE) return NULL;
    return tc_ranks_phrase(draft->arena, group->sorted, group->size);
}

static json_t *json_of_origin(const tc_example *made) {
    return json_pack("{s:s, s:s?, s:s?, s:o?, s:s?}", "call", made->call_path[made->depth - 1],
                     "function", made->function, "file", made->file, "line",
                     made->line ? json_integer(made->line) : NULL, "line_of", tc_line_of(made));
}

void tc_say_where_made(const tc_draft *draft, uint32_t index) {
    if (draft->definitions->guessed) return;
    const tc_comm *comm = &draft->definitions->comms.items[index];
    if (comm->is_window || has_own_name(draft, comm)) return;
    tc_finding *finding = draft->finding;
    if (!finding->unnamed)
        json_object_set_new(finding->details, "unnamed_communicators", json_array());
    json_t *list = json_object_get(finding->details, "unnamed_communicators");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_integer_value(json_object_get(json_array_get(list, i), "id")) == comm->id) return;

    tc_example made = {0};
    tc_place_example(draft, tc_origin_path(draft->facts->trace.origins[index]), &made);
    json_array_append_new(list, json_pack("{s:I, s:o?}", "id", (json_int_t)comm->id, "made_by",
                                          made.depth ? json_of_origin(&made) : NULL));
    const char *members = members_of(draft, comm), *place = tc_place_phrase(draft->arena, &made);
    const char *text = TC_SAY(draft, "communicator %" PRIu32 "%s", comm->id,
                              members ? TC_SAY(draft, " (%s)", members) : "");
    text =
        made.depth
            ? TC_SAY(draft, "%s was made by %s%s%s", text, made.call_path[made.depth - 1],
                     place ? " " : "", place ? place : "")
            : TC_SAY(draft, "%s has no name, and this trace does not say where it was made", text);
    finding->unnamed = finding->unnamed ? TC_SAY(draft, "%s; %s", finding->unnamed, text) : text;
}
