#include "reader/definitions/read_definitions.h"

#include "base/text.h"
#include "model/calls.h"
#include "reader/definitions/communicators.h"
#include "reader/definitions/guessed_processes.h"
#include "reader/definitions/processes.h"
#include "reader/definitions/properties.h"

#include <ctype.h>
#include <string.h>

/* A program may name its own functions like MPI's, so the paradigm decides. But EZTrace and TAU
 * give no region MPI's paradigm, and there only the name is left to go by. */
static uint32_t traits_of(const char *name, uint8_t paradigm, bool recorder_marks_mpi) {
    if (paradigm == OTF2_PARADIGM_MPI || paradigm == OTF2_PARADIGM_SHMEM)
        return tc_call_traits(name, true);
    const bool is_unmarked = paradigm == OTF2_PARADIGM_UNKNOWN || paradigm == OTF2_PARADIGM_NONE;
    if (paradigm == OTF2_PARADIGM_COMPILER || (recorder_marks_mpi && !is_unmarked)) return 0;
    return tc_call_traits(name, tc_starts_with(name, "MPI_"));
}

static tc_region resolve_region(const tc_written_definitions *written, const tc_written *region,
                                bool recorder_marks_mpi) {
    const uint8_t paradigm = region->region.paradigm;
    const bool is_compiled =
        paradigm == OTF2_PARADIGM_COMPILER || paradigm == OTF2_PARADIGM_SAMPLING;
    const char *name = tc_written_name(written, region->name);
    const char *file = tc_written_name(written, region->region.file);
    const uint32_t line = region->region.line == OTF2_UNDEFINED_UINT32 ? 0 : region->region.line;
    /* With no line, the file is mostly a filler, such as the program's name. */
    return (tc_region){name, *file && (line || is_compiled) ? file : NULL, line,
                       traits_of(name, paradigm, recorder_marks_mpi)};
}

static void resolve_regions(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    const tc_written_list *regions = &written->lists[TC_DEF_REGION];
    bool recorder_marks_mpi = false;
    for (size_t i = 0; i < regions->count; i++)
        recorder_marks_mpi |= regions->items[i].region.paradigm == OTF2_PARADIGM_MPI;
    tc_map known = {0};
    for (size_t i = 0; i < regions->count; i++) {
        const tc_region region = resolve_region(written, &regions->items[i], recorder_marks_mpi);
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

/* Locations with one file and line are one, whatever their ids. Returns the index of each. */
static uint32_t *resolve_sources(tc_written_definitions *written) {
    const tc_written_list *sources = &written->lists[TC_DEF_SOURCE_LOCATION];
    uint32_t *indices = TC_ARENA_NEW(&written->arena, uint32_t, sources->count);
    tc_map known = {0};
    for (size_t i = 0; i < sources->count; i++) {
        const tc_source source = {tc_written_name(written, sources->items[i].name),
                                  sources->items[i].source_line};
        const bool is_given = *source.file && source.line && source.line != OTF2_UNDEFINED_UINT32;
        indices[i] =
            is_given ? tc_map_number(&known, tc_hash_text(TC_HASH_START, source.file), source.line)
                     : TC_NONE;
        if (indices[i] == written->out->sources.count) TC_PUSH(written->out->sources, source);
    }
    tc_map_free(&known);
    return indices;
}

/* Resolves a context after its ancestors, so that a parent always has the lower index. */
static void resolve_context(tc_written_definitions *written, const tc_written *context,
                            const uint32_t *sources, tc_indices *chain) {
    tc_definitions *out = written->out;
    const tc_written *first = written->lists[TC_DEF_CONTEXT].items;
    const uint32_t underway = TC_FOREIGN;
    uint32_t parent = TC_NONE;
    while (context && (parent = tc_ids_get(&out->context_ids, context->id)) == TC_NONE) {
        tc_ids_set(&out->context_ids, context->id, underway);
        TC_PUSH(*chain, (uint32_t)(context - first));
        context = tc_written_find(written, TC_DEF_CONTEXT, context->context.parent);
    }
    if (parent == underway) parent = TC_NONE; /* The parents form a cycle. */
    while (chain->count) {
        context = &first[chain->items[--chain->count]];
        const uint32_t index = (uint32_t)out->contexts.count;
        const uint32_t region = tc_ids_get(&out->region_ids, context->context.region);
        uint32_t call = parent == TC_NONE ? TC_NONE : out->contexts.items[parent].call;
        if (region != TC_NONE && out->regions.items[region].traits) call = index;
        const uint32_t source =
            tc_ids_get(&written->ids.indices[TC_DEF_SOURCE_LOCATION], context->context.source);
        TC_PUSH(out->contexts,
                (tc_context){region, parent, call,
                             .source = source == TC_NONE ? TC_NONE : sources[source]});
        tc_ids_set(&out->context_ids, context->id, index);
        parent = index;
    }
}

static void resolve(tc_written_definitions *written) {
    tc_definitions *out = written->out;
    uint32_t *process_of_location = tc_resolve_processes(written);
    tc_resolve_comms(written, process_of_location);

    resolve_regions(written);
    const uint32_t *sources = resolve_sources(written);
    tc_indices chain = {0};
    for (size_t i = 0; i < written->lists[TC_DEF_CONTEXT].count; i++)
        resolve_context(written, &written->lists[TC_DEF_CONTEXT].items[i], sources, &chain);
    TC_RELEASE(chain);
    tc_resolve_names(written, process_of_location);
    tc_free(process_of_location);
    out->flaws[TC_NO_CLOCK] = !out->ticks_per_second;
}

/* APEX spreads its creator over several lines. */
static const char *on_one_line(char *text) {
    char *end = text;
    for (const char *at = text; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
        else if (end > text && at[1] && !isspace((unsigned char)at[1]))
            *end++ = ' ';
    *end = '\0';
    return text;
}

tc_status tc_definitions_read(tc_archive *archive, tc_definitions *definitions, tc_error *err) {
    *definitions = (tc_definitions){.recorder = tc_recorder_by_creator(archive->anchor.creator)};
    if (archive->definitions_damage == TC_SOUND) {
        tc_written_definitions written = {.ids.out = definitions, .out = definitions};
        if (tc_written_read(archive, &written) && written.lists[TC_DEF_LOCATION].count)
            resolve(&written);
        else
            archive->definitions_damage = TC_CORRUPT;
        tc_written_free(&written);
    }
    if (archive->definitions_damage != TC_SOUND) {
        definitions->guessed = true;
        definitions->has_range = false;
        memset(definitions->flaws, 0, sizeof definitions->flaws);
        memset(definitions->flaw_examples, 0, sizeof definitions->flaw_examples);
        tc_guess_processes(archive, definitions);
    }
    if (!definitions->ticks_per_second) definitions->ticks_per_second = 1000000000;
    definitions->creator = on_one_line(tc_valid_utf8(&definitions->arena, archive->anchor.creator));
    if (definitions->locations.count) return TC_OK;
    return tc_fail(err, TC_BAD_INPUT,
                   "`%s` is lost or damaged, and `%s` holds no event file to go by. Copy the "
                   "archive again",
                   archive->definitions_path, archive->stem);
}
