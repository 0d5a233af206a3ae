/* The definitions that all ranks share, each kept once. Any thread may add to them. */
#ifndef TC_RECORDER_CONVERT_CATALOG_H
#define TC_RECORDER_CONVERT_CATALOG_H
#include "base/map.h"
#include "recorder/convert/variables.h"
#include "recorder/log/calls.h"

#include <otf2/otf2.h>
#include <pthread.h>

typedef enum {
#define ATTRIBUTE(name, ...) TC_WITH_##name,
#define EVENT(name, ...) TC_EVENT_##name,
#include "recorder/convert/names.def"
#undef ATTRIBUTE
#undef EVENT
    TC_NAME_COUNT
} tc_name;

typedef struct {
    const char *text;
    OTF2_Type type;
    bool is_event;
} tc_name_definition;

extern const tc_name_definition tc_names[TC_NAME_COUNT];

/* A call's properties. All but the last are strings, and 0, the empty one, stands for none. */
enum {
    TC_SEND_SIGNATURE,
    TC_SEND_TYPE,
    TC_RECEIVE_SIGNATURE,
    TC_RECEIVE_TYPE,
    TC_TARGET_SIGNATURE,
    TC_TARGET_TYPE,
    TC_TARGET_LAYOUT,
    TC_OPERATOR_NAME,
    TC_ASSERTIONS,
    TC_WILDCARDS,
    TC_PROPERTY_COUNT,
};
enum { TC_ANY_SOURCE = 1, TC_ANY_TAG = 2 };

typedef struct tc_context {
    const struct tc_context *parent;
    uint32_t id, depth, region, source;
    uint32_t properties[TC_PROPERTY_COUNT];
} tc_context;

typedef struct {
    uint32_t name, file, line;
    const tc_call *call; /* NULL for a function of the program. */
} tc_region_entry;

typedef struct {
    uint32_t file, line;
} tc_source_entry;

typedef struct {
    uint32_t id, size;
    uint64_t hash;
    uint64_t members[];
} tc_rank_group;

typedef struct {
    pthread_mutex_t lock;
    TC_ARRAY(const char *) strings;
    TC_ARRAY(tc_region_entry) regions;
    TC_ARRAY(tc_source_entry) sources;
    TC_ARRAY(tc_context *) contexts;
    TC_ARRAY(tc_rank_group *) groups;
    TC_ARRAY(tc_module) modules;
    tc_source_frames frames;
    tc_indices first_frames; /* For each address that was resolved, and one more. */
    tc_map string_ids, region_ids, source_ids, context_ids, group_ids, module_ids, address_ids;
    tc_map contents, scope_ids;
    TC_ARRAY(const tc_variables *) scopes;
    _Atomic bool is_used[TC_NAME_COUNT];
    tc_arena arena;
} tc_catalog;

/* Groups 0 and 1 list the ranks' locations, and stand for MPI_COMM_SELF. */
enum { TC_LOCATIONS_GROUP, TC_SELF_GROUP, TC_FIRST_GROUP };

void tc_catalog_init(tc_catalog *catalog);
void tc_catalog_free(tc_catalog *catalog);

uint32_t tc_catalog_string(tc_catalog *catalog, const char *text);
uint32_t tc_catalog_module(tc_catalog *catalog, const char *path, const char *build_id,
                           size_t length);
const tc_rank_group *tc_catalog_group(tc_catalog *catalog, const int64_t *ranks, size_t count);
/* Replaces a digest by a number that tells nothing of the payload. */
uint32_t tc_catalog_content(tc_catalog *catalog, uint64_t digest, uint32_t channel);

/* The context of an address that is reached from `caller`. Both may be NULL. */
const tc_context *tc_catalog_frame(tc_catalog *catalog, const tc_context *caller, uint32_t module,
                                   uint64_t offset);
const tc_context *tc_catalog_call(tc_catalog *catalog, const tc_context *caller,
                                  const tc_call *call, const uint32_t *properties);

const tc_variables *tc_catalog_variables(tc_catalog *catalog, uint32_t module, uint64_t offset);

/* Writes all but the groups. No string may be added afterwards. */
void tc_write_catalog(tc_catalog *catalog, OTF2_GlobalDefWriter *out);

#endif
