/* Decides which locations form a process, and which rank it is. */
#include "reader/written_definitions.h"

#include <otf2/otf2.h>

static int by_process_then_id(const void *a, const void *b) {
    const tc_location *x = a, *y = b;
    return x->process != y->process ? TC_COMPARE(x->process, y->process) : TC_COMPARE(x->id, y->id);
}

void tc_index_locations(tc_definitions *definitions) {
    if (TC_MAX(definitions->locations.count, definitions->processes.count) >= TC_INDEX_LIMIT)
        tc_abandon("the archive has more than %d locations or ranks, which is tracecheck's limit. "
                   "Record fewer threads",
                   TC_INDEX_LIMIT - 1);
    TC_SORT(definitions->locations, by_process_then_id);
    for (size_t i = 0; i < definitions->locations.count; i++)
        definitions->processes.items[definitions->locations.items[i].process].location_count++;
    uint32_t first = 0;
    for (size_t p = 0; p < definitions->processes.count; p++) {
        definitions->processes.items[p].first_location = first;
        first += definitions->processes.items[p].location_count;
    }
}

/* A GPU's locations count as threads of the process that drives it. */
static const tc_written *group_of(const tc_written_definitions *written,
                                  const tc_written *location) {
    const tc_written *group =
        tc_written_find(written, TC_WRITTEN_LOCATION_GROUP, location->location.group);
    const tc_written *creator =
        group && group->location_group.is_accelerator
            ? tc_written_find(written, TC_WRITTEN_LOCATION_GROUP, group->location_group.creator)
            : NULL;
    return creator ? creator : group;
}

static uint32_t add_process(tc_written_definitions *written, const tc_written *group,
                            tc_map *process_of_group) {
    const uint32_t process = (uint32_t)written->out->processes.count;
    const uint32_t node =
        group ? tc_ids_get(&written->ids[TC_WRITTEN_NODE], group->location_group.node) : TC_NONE;
    TC_PUSH(written->out->processes, (tc_process){.node = node});
    if (group) tc_map_at(process_of_group, group->id, 0, process);
    return process;
}

uint32_t *tc_resolve_processes(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    const tc_written_list *locations = &written->lists[TC_WRITTEN_LOCATION];
    const tc_written_list *nodes = &written->lists[TC_WRITTEN_NODE];
    for (size_t i = 0; i < nodes->count; i++)
        TC_PUSH(out->node_names, tc_written_name(written, nodes->items[i].name));

    uint32_t *process_of = TC_NEW(uint32_t, locations->count);
    for (size_t i = 0; i < locations->count; i++)
        process_of[i] = TC_NONE;
    tc_map process_of_group = {0};
    const tc_written *world = tc_written_world(written, OTF2_PARADIGM_MPI);
    if (!world) world = tc_written_world(written, OTF2_PARADIGM_SHMEM);
    for (uint32_t rank = 0; world && rank < world->group.size; rank++) {
        /* A rank whose location is not defined still counts, as a process that recorded nothing. */
        const uint32_t index =
            tc_ids_get(&written->ids[TC_WRITTEN_LOCATION], world->group.members[rank]);
        const bool is_new = index != TC_NONE && process_of[index] == TC_NONE;
        add_process(written, is_new ? group_of(written, &locations->items[index]) : NULL,
                    &process_of_group);
        if (is_new) process_of[index] = rank;
    }
    for (size_t i = 0; i < locations->count; i++) {
        const tc_written *location = &locations->items[i], *group = group_of(written, location);
        if (!group) out->flaws[TC_DANGLING_REFERENCE]++;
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

/* How a recorder packs rank and thread into a location id: rank = id / step % 2^32. */
static uint32_t rank_at_step(uint64_t id, uint64_t step) {
    return (uint32_t)(id / step);
}

/* The number of ranks if this step yields ranks 0, 1, 2, ... with none left out, and otherwise 0.
 */
static size_t ranks_at_step(const tc_location_file *files, size_t count, uint64_t step) {
    tc_indices ranks = {0};
    for (size_t i = 0; i < count; i++)
        TC_PUSH(ranks, rank_at_step(files[i].id, step));
    tc_sort_unique(&ranks);
    const size_t found = ranks.count && TC_LAST(ranks) == ranks.count - 1 ? ranks.count : 0;
    TC_RELEASE(ranks);
    return found;
}

static bool holds_messages(const tc_archive *archive, uint64_t location) {
    char path[TC_PATH_SIZE];
    tc_location_path(archive, location, TC_EVENT_FILE, path);
    tc_bytes buffer = {0};
    tc_framing framing;
    tc_walk_file(path, TC_EVENT_FILE, archive->anchor.event_chunk, &buffer, &framing);
    TC_RELEASE(buffer);
    const uint64_t *of_kind = framing.of_kind;
    return of_kind[TC_KIND_SEND] || of_kind[TC_KIND_ISEND] || of_kind[TC_KIND_RECV] ||
           of_kind[TC_KIND_IRECV];
}

/* 0 when the files do not show it. Score-P counts ranks in the low half of an id, APEX in the high
 * half, and TAU and EZTrace leave room for threads between two ranks. */
static uint64_t guess_step(const tc_archive *archive, const tc_location_file *files, size_t count) {
    if (tc_archive_is_from_scorep(archive)) return 1;
    size_t threads = 1;
    while (threads < count && files[threads].id == files[threads - 1].id + 1)
        threads++;
    if (files[0].id != 0) return 0;
    if (threads == count) return 1;
    const uint64_t step = files[threads].id;
    /* With several ids on both sides of 2^32, either half could be the rank. Of 1 and 2^32, one is
     * then rank 1, and the other a second thread of rank 0, which seldom sends or receives. */
    if (step == UINT64_C(1) << 32 && ranks_at_step(files, count, 1) > 1) {
        const bool is_low_half = holds_messages(archive, 1);
        return is_low_half == holds_messages(archive, step) ? 0 : is_low_half ? 1 : step;
    }
    /* So small a step is likelier a rank that wrote no file. */
    return step >= 2 * count + 8 && ranks_at_step(files, count, step) ? step : 0;
}

void tc_guess_processes(const tc_archive *archive, tc_definitions *definitions) {
    tc_location_file *files;
    const size_t count = tc_list_location_files(archive->stem, ".evt", &definitions->arena, &files);
    uint64_t step = count ? guess_step(archive, files, count) : 0;
    for (size_t i = 0; step && i < count; i++)
        if (rank_at_step(files[i].id, step) >= TC_INDEX_LIMIT - 1) step = 0;
    definitions->ranks_known = step != 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t process = step ? rank_at_step(files[i].id, step) : (uint32_t)i;
        while (definitions->processes.count <= process)
            TC_PUSH(definitions->processes, (tc_process){.node = TC_NONE});
        TC_PUSH(definitions->locations, (tc_location){.id = files[i].id, .process = process});
    }
    tc_index_locations(definitions);
}
