/* Numbers the definitions of each kind as they are read, and finds the ids that repeat, the
 * references that lead nowhere and the parents that form a cycle. */
#ifndef TC_READER_DEFINITIONS_ID_REGISTRY_H
#define TC_READER_DEFINITIONS_ID_REGISTRY_H

#include "reader/definitions/definitions.h"

#include <otf2/otf2.h>

/* Each kind has its own ids. */
typedef enum {
    TC_DEF_STRING,
    TC_DEF_NODE, /* Of the system tree: mostly a host. */
    TC_DEF_LOCATION_GROUP,
    TC_DEF_LOCATION,
    TC_DEF_REGION,
    /* These three share their ids. They are kept apart since EZTrace gives two of them one id. */
    TC_DEF_GROUP,
    TC_DEF_WORLD,       /* A group that lists a paradigm's locations. */
    TC_DEF_OTHER_GROUP, /* A group of regions or metrics. */
    TC_DEF_COMM,
    TC_DEF_WINDOW,
    TC_DEF_CONTEXT,
    TC_DEF_ATTRIBUTE,
    TC_DEF_PARAMETER,
    TC_DEF_PARADIGM,
    TC_DEF_CALL_SITE,
    TC_DEF_CALL_PATH,
    TC_DEF_SOURCE_LOCATION,
    TC_DEF_METRIC_MEMBER,
    TC_DEF_METRIC, /* A class or an instance. */
    TC_DEF_DIMENSION,
    TC_DEF_TOPOLOGY,
    TC_DEF_INTERRUPT_GENERATOR,
    TC_DEF_IO_PARADIGM,
    TC_DEF_IO_FILE,
    TC_DEF_IO_HANDLE,
    TC_DEF_KIND_COUNT,
} tc_def_kind;

typedef struct {
    tc_def_kind kind;
    uint64_t id;
} tc_def_id;

typedef struct {
    uint64_t serial; /* Its place in the file. */
    tc_def_id owner;
    bool is_property; /* It has no id, and says something about `owner`. */
} tc_referrer;

typedef struct {
    tc_referrer from;
    tc_def_id to;
} tc_reference;

typedef struct {
    uint32_t child, parent;
} tc_parent_link;

/* Starts as {0} with `out`. */
typedef struct {
    tc_definitions *out; /* Gets the flaws. */
    tc_ids indices[TC_DEF_KIND_COUNT];
    uint32_t counts[TC_DEF_KIND_COUNT];
    tc_referrer current;
    TC_ARRAY(tc_reference) unresolved; /* A definition may come after what refers to it. */
    TC_ARRAY(tc_parent_link) parents[TC_DEF_KIND_COUNT];
} tc_id_registry;

/* Begins a definition, and gives it the next index of its kind. Returns false for an id that has
 * one already: the first definition counts. */
bool tc_define(tc_id_registry *registry, tc_def_kind kind, uint64_t id);

/* Begins a definition that only adds a property to another. */
void tc_define_property(tc_id_registry *registry, tc_def_kind owner_kind, uint64_t owner);

/* Notes a reference of the definition last begun. OTF2's "undefined" is allowed in the first, and
 * a flaw in the second. */
void tc_refer(tc_id_registry *registry, tc_def_kind kind, uint64_t id);
void tc_require(tc_id_registry *registry, tc_def_kind kind, uint64_t id);

/* Likewise, for a parent of its own kind. */
void tc_refer_to_parent(tc_id_registry *registry, uint32_t parent);

/* Likewise, for a value whose OTF2_Type may make it a reference. */
void tc_refer_by_value(tc_id_registry *registry, OTF2_Type type, OTF2_AttributeValue value);

/* A whole definition that gives another a named value. */
void tc_define_named_property(tc_id_registry *registry, tc_def_kind owner_kind, uint64_t owner,
                              uint32_t name, OTF2_Type type, OTF2_AttributeValue value);

/* Notes the remaining flaws, once all definitions are read. */
void tc_check_references(tc_id_registry *registry);
void tc_id_registry_free(tc_id_registry *registry);

#endif
