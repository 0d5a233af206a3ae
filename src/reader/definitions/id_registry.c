#include "reader/definitions/id_registry.h"

#include <assert.h>
#include <inttypes.h>

static const char *const nouns[] = {
    [TC_DEF_STRING] = "string",
    [TC_DEF_NODE] = "system tree node",
    [TC_DEF_LOCATION_GROUP] = "location group",
    [TC_DEF_LOCATION] = "location",
    [TC_DEF_REGION] = "region",
    [TC_DEF_GROUP] = "group",
    [TC_DEF_WORLD] = "group",
    [TC_DEF_OTHER_GROUP] = "group",
    [TC_DEF_COMM] = "communicator",
    [TC_DEF_WINDOW] = "window",
    [TC_DEF_CONTEXT] = "calling context",
    [TC_DEF_ATTRIBUTE] = "attribute",
    [TC_DEF_PARAMETER] = "parameter",
    [TC_DEF_PARADIGM] = "paradigm",
    [TC_DEF_CALL_SITE] = "call site",
    [TC_DEF_CALL_PATH] = "call path",
    [TC_DEF_SOURCE_LOCATION] = "source code location",
    [TC_DEF_METRIC_MEMBER] = "metric member",
    [TC_DEF_METRIC] = "metric",
    [TC_DEF_DIMENSION] = "Cartesian dimension",
    [TC_DEF_TOPOLOGY] = "Cartesian topology",
    [TC_DEF_INTERRUPT_GENERATOR] = "interrupt generator",
    [TC_DEF_IO_PARADIGM] = "I/O paradigm",
    [TC_DEF_IO_FILE] = "I/O file",
    [TC_DEF_IO_HANDLE] = "I/O handle",
};
_Static_assert(TC_LENGTH(nouns) == TC_DEF_KIND_COUNT, "each kind has a noun");

static bool has_index(const tc_id_registry *registry, tc_def_kind kind, uint64_t id) {
    return tc_ids_get(&registry->indices[kind], id) != TC_NONE;
}

static bool is_defined(const tc_id_registry *registry, tc_def_kind kind, uint64_t id) {
    if (kind != TC_DEF_GROUP && kind != TC_DEF_WORLD && kind != TC_DEF_OTHER_GROUP)
        return has_index(registry, kind, id);
    return has_index(registry, TC_DEF_GROUP, id) || has_index(registry, TC_DEF_WORLD, id) ||
           has_index(registry, TC_DEF_OTHER_GROUP, id);
}

static bool means_undefined(tc_def_kind kind, uint64_t id) {
    return id == (kind == TC_DEF_LOCATION      ? OTF2_UNDEFINED_LOCATION
                  : kind == TC_DEF_IO_PARADIGM ? OTF2_UNDEFINED_IO_PARADIGM
                                               : OTF2_UNDEFINED_UINT32);
}

bool tc_define(tc_id_registry *registry, tc_def_kind kind, uint64_t id) {
    registry->current = (tc_referrer){registry->current.serial + 1, {kind, id}, false};
    if (is_defined(registry, kind, id))
        tc_note_flaw(registry->out, TC_REPEATED_ID, "%s %" PRIu64 " is defined again", nouns[kind],
                     id);
    if (has_index(registry, kind, id)) return false;
    tc_ids_set(&registry->indices[kind], id, registry->counts[kind]++);
    return true;
}

void tc_define_property(tc_id_registry *registry, tc_def_kind owner_kind, uint64_t owner) {
    registry->current = (tc_referrer){registry->current.serial + 1, {owner_kind, owner}, true};
    /* OTF2 predefines the paradigms, and defining one is optional. */
    if (owner_kind != TC_DEF_PARADIGM) tc_require(registry, owner_kind, owner);
}

void tc_require(tc_id_registry *registry, tc_def_kind kind, uint64_t id) {
    if (!is_defined(registry, kind, id))
        TC_PUSH(registry->unresolved, (tc_reference){registry->current, {kind, id}});
}

void tc_refer(tc_id_registry *registry, tc_def_kind kind, uint64_t id) {
    if (!means_undefined(kind, id)) tc_require(registry, kind, id);
}

void tc_refer_to_parent(tc_id_registry *registry, uint32_t parent) {
    const tc_def_id child = registry->current.owner;
    tc_refer(registry, child.kind, parent);
    /* A repeated definition has no index of its own, and so no link. */
    if (registry->parents[child.kind].count < registry->counts[child.kind])
        TC_PUSH(registry->parents[child.kind], (tc_parent_link){(uint32_t)child.id, parent});
}

void tc_refer_by_value(tc_id_registry *registry, OTF2_Type type, OTF2_AttributeValue value) {
    static const tc_def_kind kinds[] = {
        [OTF2_TYPE_STRING] = TC_DEF_STRING,
        [OTF2_TYPE_ATTRIBUTE] = TC_DEF_ATTRIBUTE,
        [OTF2_TYPE_LOCATION] = TC_DEF_LOCATION,
        [OTF2_TYPE_REGION] = TC_DEF_REGION,
        [OTF2_TYPE_GROUP] = TC_DEF_GROUP,
        [OTF2_TYPE_METRIC] = TC_DEF_METRIC,
        [OTF2_TYPE_COMM] = TC_DEF_COMM,
        [OTF2_TYPE_PARAMETER] = TC_DEF_PARAMETER,
        [OTF2_TYPE_RMA_WIN] = TC_DEF_WINDOW,
        [OTF2_TYPE_SOURCE_CODE_LOCATION] = TC_DEF_SOURCE_LOCATION,
        [OTF2_TYPE_CALLING_CONTEXT] = TC_DEF_CONTEXT,
        [OTF2_TYPE_INTERRUPT_GENERATOR] = TC_DEF_INTERRUPT_GENERATOR,
        [OTF2_TYPE_IO_FILE] = TC_DEF_IO_FILE,
        [OTF2_TYPE_IO_HANDLE] = TC_DEF_IO_HANDLE,
        [OTF2_TYPE_LOCATION_GROUP] = TC_DEF_LOCATION_GROUP,
    };
    if (type >= OTF2_TYPE_STRING && type < TC_LENGTH(kinds))
        tc_refer(registry, kinds[type],
                 type == OTF2_TYPE_LOCATION ? value.locationRef : value.uint32);
}

static void note_dangling(tc_definitions *out, const tc_reference *reference) {
    const tc_def_id from = reference->from.owner, to = reference->to;
    const char *prefix = reference->from.is_property ? "a property of " : "";
    if (from.kind == to.kind && from.id == to.id)
        tc_note_flaw(out, TC_DANGLING_REFERENCE, "%s %" PRIu64 " has a property and no definition",
                     nouns[to.kind], to.id);
    else if (means_undefined(to.kind, to.id))
        tc_note_flaw(out, TC_DANGLING_REFERENCE, "%s%s %" PRIu64 " has no %s", prefix,
                     nouns[from.kind], from.id, nouns[to.kind]);
    else
        tc_note_flaw(out, TC_DANGLING_REFERENCE, "%s%s %" PRIu64 " names the undefined %s %" PRIu64,
                     prefix, nouns[from.kind], from.id, nouns[to.kind], to.id);
}

/* Each walk up the parents marks what it passes, and has found a cycle if it meets its own mark. */
static void find_cycles(tc_id_registry *registry, tc_def_kind kind) {
    const tc_parent_link *links = registry->parents[kind].items;
    const size_t count = registry->parents[kind].count;
    uint32_t *walk_of = TC_NEW(uint32_t, count);
    for (uint32_t start = 0; start < count; start++) {
        uint32_t at = start;
        while (at != TC_NONE && !walk_of[at]) {
            assert(at < count); /* In a kind that has parents, each definition has a link. */
            walk_of[at] = start + 1;
            at = tc_ids_get(&registry->indices[kind], links[at].parent);
        }
        if (at != TC_NONE && walk_of[at] == start + 1)
            tc_note_flaw(registry->out, TC_CYCLIC_PARENT, "%s %" PRIu32 " is its own ancestor",
                         nouns[kind], links[at].child);
    }
    tc_free(walk_of);
}

void tc_define_named_property(tc_id_registry *registry, tc_def_kind owner_kind, uint64_t owner,
                              uint32_t name, OTF2_Type type, OTF2_AttributeValue value) {
    tc_define_property(registry, owner_kind, owner);
    tc_refer(registry, TC_DEF_STRING, name);
    tc_refer_by_value(registry, type, value);
}

void tc_check_references(tc_id_registry *registry) {
    uint64_t last_noted = 0; /* A definition counts once, however many of its references dangle. */
    for (size_t i = 0; i < registry->unresolved.count; i++) {
        const tc_reference *reference = &registry->unresolved.items[i];
        if (reference->from.serial == last_noted ||
            is_defined(registry, reference->to.kind, reference->to.id))
            continue;
        last_noted = reference->from.serial;
        note_dangling(registry->out, reference);
    }
    for (tc_def_kind kind = 0; kind < TC_DEF_KIND_COUNT; kind++)
        find_cycles(registry, kind);
}

void tc_id_registry_free(tc_id_registry *registry) {
    for (tc_def_kind kind = 0; kind < TC_DEF_KIND_COUNT; kind++) {
        tc_ids_free(&registry->indices[kind]);
        TC_RELEASE(registry->parents[kind]);
    }
    TC_RELEASE(registry->unresolved);
}
