/* An archive's definitions, with dense indices in place of its sparse ids. Every worker holds the
 * same ones. All names are valid UTF-8. */
#ifndef TC_READER_DEFINITIONS_DEFINITIONS_H
#define TC_READER_DEFINITIONS_DEFINITIONS_H

#include "base/text.h"
#include "model/contexts.h"
#include "reader/archive/archive.h"
#include "reader/archive/recorders.h"
#include "reader/definitions/ids.h"

/* The most locations, processes or communicators. Some tables key one by 24 bits. */
enum { TC_INDEX_LIMIT = (1 << 24) - 1 };

/* An id that is defined, but not by MPI or OpenSHMEM. */
#define TC_FOREIGN (TC_NONE - 1)

/* Regions with one name, file and line are one region, whatever their ids. */
typedef struct {
    const char *name;
    const char *file; /* NULL when unknown. */
    uint32_t line, traits;
} tc_region;

typedef struct {
    uint64_t id, declared_events;
    uint32_t process;
} tc_location;

/* A process's index is its rank. Processes outside the world follow the ranks. */
typedef struct {
    uint32_t first_location, location_count;
    uint32_t node; /* Indexes `node_names`, or TC_NONE. */
    tc_values properties;
} tc_process;

typedef struct tc_group {
    uint32_t size;
    const uint32_t *members;        /* The process of each rank, or TC_NONE. */
    const uint32_t *sorted, *ranks; /* Members in ascending order. NULL if they are 0, 1, 2, ... */
    const struct tc_group *peers; /* The group that a record's peer indexes: itself or the world. */
    bool is_self;
} tc_group;

/* A communicator, or a window with its communicator's group. */
typedef struct {
    uint32_t id;
    const char *name;
    const tc_group *group, *other_group; /* Only an intercommunicator has the other. */
    bool is_window, is_shmem;
} tc_comm;

typedef enum {
    TC_REPEATED_ID,
    TC_DANGLING_REFERENCE,
    TC_CYCLIC_PARENT,
    TC_NO_CLOCK,
    TC_WRONG_EVENT_COUNT,
    TC_RANGE_TOO_WIDE,
    TC_FLAW_COUNT,
} tc_flaw;

enum { TC_FLAW_EXAMPLES = 10 };

typedef struct {
    /* The definitions are lost. Ids are then taken as written, and peers as world ranks. */
    bool guessed;
    bool ranks_known;
    bool declares_events; /* Some recorders give every location an event count of 0. */
    bool has_range;
    uint64_t ticks_per_second, start, length;
    const char *creator;
    const tc_recorder *recorder;

    TC_ARRAY(tc_process) processes;
    TC_ARRAY(tc_location) locations; /* By process, then id. */
    TC_ARRAY(const char *) node_names;
    TC_ARRAY(tc_region) regions;
    TC_ARRAY(tc_context) contexts;
    TC_ARRAY(tc_source) sources;
    TC_ARRAY(tc_comm) comms;
    TC_ARRAY(tc_group)
    groups; /* Only in a trace with details, and only with `size` and `members`. */
    TC_ARRAY(const char *) strings; /* As written, so not yet valid UTF-8. */
    tc_ids string_ids, region_ids, context_ids, comm_ids, window_ids, group_ids;
    tc_ids attribute_meanings, parameter_meanings;
    tc_map comm_names;    /* For tc_first_comm_named. */
    tc_indices namesakes; /* For tc_next_comm_named. */
    tc_map former_damage; /* By location id, in a mended archive. */
    bool has_name[TC_NAME_COUNT];
    bool has_details;    /* It has other names than those about overtaking. */
    bool has_attributes; /* Details, or sequence numbers. */
    bool has_number_parameter;

    uint64_t flaws[TC_FLAW_COUNT];
    const char *flaw_examples[TC_FLAW_COUNT][TC_FLAW_EXAMPLES]; /* The first, in words, or NULL. */
    tc_arena arena;
} tc_definitions;

void tc_definitions_free(tc_definitions *definitions);

/* Counts a flaw. The text says which definition has it. */
void tc_note_flaw(tc_definitions *definitions, tc_flaw flaw, const char *format, ...)
    TC_PRINTF(3, 4);

/* Notes a flaw unless the location declares that many events. */
void tc_compare_event_count(tc_definitions *definitions, size_t location, uint64_t events);

/* Orders `locations` by process, and tells each process where its own are. */
void tc_index_locations(tc_definitions *definitions);

/* Prepares the two lookups below, once `comms` is complete. */
void tc_index_comm_names(tc_definitions *definitions);

/* The communicators with this name, one by one and each in constant time. TC_NONE follows the
 * last. Windows are not among them, and "" names none. */
uint32_t tc_first_comm_named(const tc_definitions *definitions, const char *name);
static inline uint32_t tc_next_comm_named(const tc_definitions *definitions, uint32_t comm) {
    return definitions->namesakes.items[comm];
}

/* The size of a set of regions, as bits. */
static inline size_t tc_region_words(const tc_definitions *definitions) {
    return definitions->regions.count / 64 + 1;
}

/* The string as written, or "" when it is not defined. */
static inline const char *tc_string_of(const tc_definitions *definitions, uint32_t id) {
    const uint32_t index = tc_ids_get(&definitions->string_ids, id);
    return index == TC_NONE ? "" : definitions->strings.items[index];
}

/* The string with this index, as written. "" for TC_NONE. */
static inline const char *tc_string_at(const tc_definitions *definitions, uint64_t index) {
    return index < definitions->strings.count ? definitions->strings.items[index] : "";
}

/* The value that is a string, as written, or "". */
static inline const char *tc_text_of(const tc_definitions *definitions, tc_values values,
                                     tc_name name) {
    return tc_string_at(definitions, tc_value_of(values, name, TC_NONE));
}

/* A context with no properties stands in for TC_NONE. */
static inline const tc_context *tc_context_at(const tc_definitions *definitions, uint32_t context) {
    static const tc_context none = {
        .region = TC_NONE, .parent = TC_NONE, .call = TC_NONE, .source = TC_NONE};
    return context == TC_NONE ? &none : &definitions->contexts.items[context];
}

/* Whether the trace would show it if the run had had this fact. */
static inline bool tc_would_show(const tc_definitions *definitions, tc_name name) {
    return definitions->recorder->records_everything || definitions->has_name[name];
}

/* The process's rank in the group, or TC_NONE. */
static inline uint32_t tc_group_rank(const tc_group *group, uint32_t process) {
    if (group->is_self) return 0;
    if (!group->sorted) return process < group->size ? process : TC_NONE;
    const size_t place = tc_count_at_most(group->sorted, group->size, process);
    return place && group->sorted[place - 1] == process ? group->ranks[place - 1] : TC_NONE;
}

/* Guessed definitions have no communicators: a record's `comm` is then the id itself. */
static inline uint32_t tc_comm_id(const tc_definitions *definitions, uint32_t comm) {
    return definitions->guessed ? comm : definitions->comms.items[comm].id;
}

static inline double tc_seconds(const tc_definitions *definitions, double ticks) {
    return ticks / (double)definitions->ticks_per_second;
}

/* Negative if `to` is the earlier. Unlike tc_difference, it is never clamped. */
static inline double tc_seconds_between(const tc_definitions *definitions, uint64_t from,
                                        uint64_t to) {
    return tc_seconds(definitions, to >= from ? (double)(to - from) : -(double)(from - to));
}

static inline double tc_seconds_since_start(const tc_definitions *definitions, uint64_t time) {
    return tc_seconds_between(definitions, definitions->start, time);
}

#endif
