/* The global definitions as the file states them. Recorders write them in any order, so nothing is
 * resolved until all are read. */
#ifndef TC_READER_DEFINITIONS_WRITTEN_DEFINITIONS_H
#define TC_READER_DEFINITIONS_WRITTEN_DEFINITIONS_H

#include "reader/definitions/definitions.h"

/* One definition of any kind. `id` and `name` are its own, and the rest are references. */
typedef struct {
    uint64_t id;
    uint32_t name;
    union {
        struct {
            uint32_t group;
            uint64_t events;
        } location;
        struct {
            uint32_t node, creator;
            bool is_accelerator;
        } location_group;
        struct {
            uint32_t file, line;
            uint8_t paradigm;
        } region;
        struct {
            const uint64_t *members;
            uint32_t size;
            uint8_t type, paradigm;
            bool global_members;
        } group;
        struct {
            uint32_t group, other_group, parent;
            bool is_inter;
        } comm;
        struct {
            uint32_t region, parent;
        } context;
        uint32_t window_comm;
    };
} tc_written;

typedef enum {
    TC_WRITTEN_NODE,
    TC_WRITTEN_LOCATION_GROUP,
    TC_WRITTEN_LOCATION,
    TC_WRITTEN_REGION,
    TC_WRITTEN_WORLD, /* The groups that list a paradigm's locations. EZTrace reuses their ids. */
    TC_WRITTEN_GROUP,
    TC_WRITTEN_COMM,
    TC_WRITTEN_WINDOW,
    TC_WRITTEN_CONTEXT,
    TC_WRITTEN_ATTRIBUTE,
    TC_WRITTEN_PARAMETER,
    TC_WRITTEN_KIND_COUNT,
} tc_written_kind;

typedef TC_ARRAY(tc_written) tc_written_list;

typedef struct {
    tc_definitions *out; /* Gets the clock, the strings and the flaws directly. */
    tc_written_list lists[TC_WRITTEN_KIND_COUNT];
    tc_ids ids[TC_WRITTEN_KIND_COUNT]; /* Of a repeated id, the first definition counts. */
    tc_arena arena;
} tc_written_definitions;

/* False when libotf2 cannot decode the file. */
bool tc_written_read(const tc_archive *archive, tc_written_definitions *written);
void tc_written_free(tc_written_definitions *written);

/* NULL when the id is not defined. */
const tc_written *tc_written_find(const tc_written_definitions *written, tc_written_kind kind,
                                  uint64_t id);

/* The string as valid UTF-8, or "" when it is not defined. */
const char *tc_written_name(const tc_written_definitions *written, uint32_t string);

/* The paradigm's list of locations, or NULL. */
const tc_written *tc_written_world(const tc_written_definitions *written, uint8_t paradigm);

/* The list that gives the report its ranks: MPI's, or else OpenSHMEM's, or NULL. */
const tc_written *tc_written_ranks(const tc_written_definitions *written);

/* Fills `processes`, `locations` and `node_names`. Returns the process of each written location,
 * to be freed. */
uint32_t *tc_resolve_processes(tc_written_definitions *written);

/* Fills `comms`, `comm_ids` and `window_ids`. */
void tc_resolve_comms(tc_written_definitions *written, const uint32_t *process_of_location);

/* Fills `processes` and `locations` from the names of the event files. */
void tc_guess_processes(const tc_archive *archive, tc_definitions *definitions);

/* Orders `locations` by process, and tells each process where its own are. */
void tc_index_locations(tc_definitions *definitions);

#endif
