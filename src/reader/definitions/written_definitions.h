/* The global definitions as the file states them. Recorders write them in any order, so nothing is
 * resolved until all are read. */
#ifndef TC_READER_DEFINITIONS_WRITTEN_DEFINITIONS_H
#define TC_READER_DEFINITIONS_WRITTEN_DEFINITIONS_H

#include "reader/definitions/id_registry.h"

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
            uint32_t group, other_group;
            bool is_inter;
        } comm;
        struct {
            uint32_t region, parent, source;
        } context;
        uint32_t window_comm;
        uint32_t source_line; /* The name is the file's. */
    };
} tc_written;

typedef TC_ARRAY(tc_written) tc_written_list;

typedef struct {
    tc_def_kind owner_kind;
    uint32_t owner, name;
    OTF2_Type type;
    OTF2_AttributeValue value;
} tc_written_property;

typedef struct {
    tc_id_registry ids;  /* Gives the indices into `lists`. */
    tc_definitions *out; /* Gets the clock, the strings and the flaws directly. */
    tc_written_list lists[TC_DEF_KIND_COUNT]; /* Only of the kinds that the checks use. */
    TC_ARRAY(tc_written_property) properties; /* Of contexts and location groups. */
    tc_arena arena;
} tc_written_definitions;

/* False when libotf2 cannot decode the file. */
bool tc_written_read(const tc_archive *archive, tc_written_definitions *written);
void tc_written_free(tc_written_definitions *written);

/* NULL when the id is not defined. */
const tc_written *tc_written_find(const tc_written_definitions *written, tc_def_kind kind,
                                  uint64_t id);

/* The string as valid UTF-8, or "" when it is not defined. */
const char *tc_written_name(const tc_written_definitions *written, uint32_t string);

/* The paradigm's list of locations, or NULL. */
const tc_written *tc_written_world(const tc_written_definitions *written, uint8_t paradigm);

/* The list that gives the report its ranks: MPI's, or else OpenSHMEM's, or NULL. */
const tc_written *tc_written_ranks(const tc_written_definitions *written);

#endif
