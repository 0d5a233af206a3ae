#include "reader/definitions/definitions.h"

#include "base/text.h"
#include "reader/calls.h"
#include "reader/definitions/written_definitions.h"

#include <otf2/otf2.h>
#include <string.h>

void tc_ids_set(tc_ids *ids, uint64_t id, uint32_t index) {
    enum { SMALL_IDS = 1 << 18 };
    if (id >= SMALL_IDS) {
        *tc_map_at(&ids->large, id, 0, index) = index;
        return;
    }
    while (ids->small.count <= id)
        TC_PUSH(ids->small, TC_NONE);
    ids->small.items[id] = index;
}

void tc_ids_free(tc_ids *ids) {
    TC_RELEASE(ids->small);
    tc_map_free(&ids->large);
}

static tc_region resolve_region(const tc_written_definitions *written, const tc_written *region) {
    const uint8_t paradigm = region->region.paradigm;
    const bool is_compiled =
        paradigm == OTF2_PARADIGM_COMPILER || paradigm == OTF2_PARADIGM_SAMPLING;
    const char *name = tc_written_name(written, region->name);
    const char *file = tc_written_name(written, region->region.file);
    const uint32_t line = region->region.line == OTF2_UNDEFINED_UINT32 ? 0 : region->region.line;
    const bool known_mpi = paradigm == OTF2_PARADIGM_MPI || paradigm == OTF2_PARADIGM_SHMEM ||
                           (paradigm != OTF2_PARADIGM_COMPILER && tc_starts_with(name, "MPI_"));
    /* With no line, the file is mostly a filler, such as the program's name. */
    return (tc_region){name, *file && (line || is_compiled) ? file : NULL, line,
                       tc_call_traits(name, known_mpi)};
}

static void resolve_regions(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    const tc_written_list *regions = &written->lists[TC_WRITTEN_REGION];
    tc_map known = {0};
    for (size_t i = 0; i < regions->count; i++) {
        const tc_region region = resolve_region(written, &regions->items[i]);
        const uint64_t hash =
            tc_hash_text(tc_hash_text(TC_HASH_START, region.name), region.file ? region.file : "");
        const uint32_t index = tc_map_number(&known, hash, region.line);
        if (index == out->regions.count) TC_PUSH(out->regions, region);
        tc_ids_set(&out->region_ids, regions->items[i].id, index);
        const tc_recorder *marked = tc_recorder_by_region(region.name);
        if (marked) out->recorder = marked;
    }
    tc_map_free(&known);
}

/* Resolves a context after its ancestors, so that a parent always has the lower index. */
static void resolve_context(tc_written_definitions *written, const tc_written *context,
                            tc_indices *chain) {
    tc_definitions *out = written->out;
    const tc_written *first = written->lists[TC_WRITTEN_CONTEXT].items;
    const uint32_t underway = TC_FOREIGN;
    uint32_t parent = TC_NONE;
    while (context && (parent = tc_ids_get(&out->context_ids, context->id)) == TC_NONE) {
        tc_ids_set(&out->context_ids, context->id, underway);
        TC_PUSH(*chain, (uint32_t)(context - first));
        context = tc_written_find(written, TC_WRITTEN_CONTEXT, context->context.parent);
    }
    if (parent == underway) {
        out->flaws[TC_CYCLIC_PARENT]++;
        parent = TC_NONE;
    }
    while (chain->count) {
        context = &first[chain->items[--chain->count]];
        const uint32_t index = (uint32_t)out->contexts.count;
        const uint32_t region = tc_ids_get(&out->region_ids, context->context.region);
        uint32_t call = parent == TC_NONE ? TC_NONE : out->contexts.items[parent].call;
        if (region == TC_NONE)
            out->flaws[TC_DANGLING_REFERENCE]++;
        else if (out->regions.items[region].traits)
            call = index;
        TC_PUSH(out->contexts, (tc_context){region, parent, call});
        tc_ids_set(&out->context_ids, context->id, index);
        parent = index;
    }
}

/* Returns whether one of them gives sequence numbers. */
static bool resolve_meanings(const tc_written_definitions *written, tc_written_kind kind,
                             tc_ids *meanings) {
    static const char *const names[] = {
        [TC_SEQUENCE_NUMBER] = "mpi_sequence_number",
        [TC_ALLOW_OVERTAKING] = "mpi_assert_allow_overtaking",
        [TC_DETERMINISTIC_MATCHING] = "scorep_deterministic_matching",
    };
    bool has_numbers = false;
    for (size_t i = 0; i < written->lists[kind].count; i++) {
        const tc_written *definition = &written->lists[kind].items[i];
        const char *name = tc_written_name(written, definition->name);
        for (uint32_t meaning = 0; meaning < TC_LENGTH(names); meaning++) {
            if (strcmp(name, names[meaning]) != 0) continue;
            tc_ids_set(meanings, definition->id, meaning);
            has_numbers |= meaning == TC_SEQUENCE_NUMBER;
        }
    }
    return has_numbers;
}

static void resolve(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    uint32_t *process_of_location = tc_resolve_processes(written);
    tc_resolve_comms(written, process_of_location);
    tc_free(process_of_location);
    resolve_regions(written);
    tc_indices chain = {0};
    for (size_t i = 0; i < written->lists[TC_WRITTEN_CONTEXT].count; i++)
        resolve_context(written, &written->lists[TC_WRITTEN_CONTEXT].items[i], &chain);
    TC_RELEASE(chain);
    out->has_number_attribute =
        resolve_meanings(written, TC_WRITTEN_ATTRIBUTE, &out->attribute_meanings);
    out->has_number_parameter =
        resolve_meanings(written, TC_WRITTEN_PARAMETER, &out->parameter_meanings);
    out->flaws[TC_NO_CLOCK] = !out->ticks_per_second;
}

tc_status tc_definitions_read(tc_archive *archive, tc_definitions *definitions, tc_error *err) {
    *definitions = (tc_definitions){.recorder = tc_recorder_by_creator(archive->anchor.creator)};
    if (archive->definitions_damage == TC_SOUND) {
        tc_written_definitions written = {.out = definitions};
        if (tc_written_read(archive, &written) && written.lists[TC_WRITTEN_LOCATION].count)
            resolve(&written);
        else
            archive->definitions_damage = TC_CORRUPT;
        tc_written_free(&written);
    }
    if (archive->definitions_damage != TC_SOUND) {
        definitions->guessed = true;
        definitions->has_range = false;
        memset(definitions->flaws, 0, sizeof definitions->flaws);
        tc_guess_processes(archive, definitions);
    }
    if (!definitions->ticks_per_second) definitions->ticks_per_second = 1000000000;
    definitions->creator = tc_valid_utf8(&definitions->arena, archive->anchor.creator);
    if (definitions->locations.count) return TC_OK;
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` is lost or damaged, and `%s` holds no event file to go by. Copy the "
                   "archive again",
                   archive->definitions_path, archive->stem);
}

void tc_definitions_free(tc_definitions *definitions) {
    tc_map_free(&definitions->former_damage);
    tc_ids *ids[] = {&definitions->string_ids,        &definitions->region_ids,
                     &definitions->context_ids,       &definitions->comm_ids,
                     &definitions->window_ids,        &definitions->attribute_meanings,
                     &definitions->parameter_meanings};
    for (size_t i = 0; i < TC_LENGTH(ids); i++)
        tc_ids_free(ids[i]);
    TC_RELEASE(definitions->processes);
    TC_RELEASE(definitions->locations);
    TC_RELEASE(definitions->node_names);
    TC_RELEASE(definitions->regions);
    TC_RELEASE(definitions->contexts);
    TC_RELEASE(definitions->comms);
    TC_RELEASE(definitions->strings);
    tc_arena_free(&definitions->arena);
}
