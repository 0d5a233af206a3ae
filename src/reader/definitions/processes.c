#include "reader/definitions/processes.h"

/* A GPU's locations count as threads of the process that drives it. */
static const tc_written *group_of(const tc_written_definitions *written,
                                  const tc_written *location) {
    const tc_written *group =
        tc_written_find(written, TC_DEF_LOCATION_GROUP, location->location.group);
    const tc_written *creator =
        group && group->location_group.is_accelerator
            ? tc_written_find(written, TC_DEF_LOCATION_GROUP, group->location_group.creator)
            : NULL;
    return creator ? creator : group;
}

static uint32_t add_process(tc_written_definitions *written, const tc_written *group,
                            tc_map *process_of_group) {
    const uint32_t process = (uint32_t)written->out->processes.count;
    const uint32_t node =
        group ? tc_ids_get(&written->ids.indices[TC_DEF_NODE], group->location_group.node)
              : TC_NONE;
    TC_PUSH(written->out->processes, (tc_process){.node = node});
    if (group) tc_map_at(process_of_group, group->id, 0, process);
    return process;
}

uint32_t *tc_resolve_processes(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    const tc_written_list *locations = &written->lists[TC_DEF_LOCATION];
    const tc_written_list *nodes = &written->lists[TC_DEF_NODE];
    for (size_t i = 0; i < nodes->count; i++)
        TC_PUSH(out->node_names, tc_written_name(written, nodes->items[i].name));

    uint32_t *process_of = TC_NEW(uint32_t, locations->count);
    for (size_t i = 0; i < locations->count; i++)
        process_of[i] = TC_NONE;
    tc_map process_of_group = {0};
    const tc_written *world = tc_written_ranks(written);
    for (uint32_t rank = 0; world && rank < world->group.size; rank++) {
        /* A rank whose location is not defined still counts, as a process that recorded nothing. */
        const uint32_t index =
            tc_ids_get(&written->ids.indices[TC_DEF_LOCATION], world->group.members[rank]);
        const bool is_new = index != TC_NONE && process_of[index] == TC_NONE;
        add_process(written, is_new ? group_of(written, &locations->items[index]) : NULL,
                    &process_of_group);
        if (is_new) process_of[index] = rank;
    }
    for (size_t i = 0; i < locations->count; i++) {
        const tc_written *location = &locations->items[i], *group = group_of(written, location);
        if (process_of[i] == TC_NONE && group)
            process_of[i] = tc_map_get(&process_of_group, group->id, 0);
        if (process_of[i] == TC_NONE)
            process_of[i] = add_process(written, group, &process_of_group);
        out->declares_events |= location->location.events > 0;
        TC_PUSH(out->locations,
                (tc_location){location->id, location->location.events, process_of[i]});
    }
    tc_map_free(&process_of_group);
    out->ranks_known = true;
    tc_index_locations(out);
    return process_of;
}
