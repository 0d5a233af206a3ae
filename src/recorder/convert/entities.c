/* A process's objects by their ids, and the writing of what OTF2 has no records for. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

tc_entity *tc_find_entity(tc_process_state *p, int64_t id) {
    if (id < TC_FIRST_ID) return NULL;
    const size_t slot = (size_t)id % TC_LENGTH(p->recent);
    if (p->recent[slot].id == id) return p->recent[slot].entity;
    const uint32_t index = tc_map_get(&p->entity_ids, (uint64_t)id, 0);
    if (index == TC_NONE) return NULL;
    p->recent[slot].id = id;
    return p->recent[slot].entity = p->entities.items[index];
}

static tc_entity *cleared(tc_entity *entity) {
    static const tc_entity blank = {.send.peer = TC_PROC_NULL, .receive.peer = TC_PROC_NULL};
    memcpy(entity, &blank, offsetof(tc_entity, buffers));
    entity->buffers.count = 0;
    return entity;
}

tc_entity *tc_add_entity(tc_process_state *p, tc_handle_kind kind, int64_t id) {
    if (!p->free_entities.count) {
        TC_PUSH(p->free_entities, (uint32_t)p->entities.count);
        TC_PUSH(p->entities, TC_ARENA_NEW(p->arena, tc_entity, 1));
    }
    const uint32_t index = p->free_entities.items[--p->free_entities.count];
    *tc_map_at(&p->entity_ids, (uint64_t)id, 0, index) = index;
    tc_entity *entity = cleared(p->entities.items[index]);
    entity->kind = kind;
    entity->id = id;
    entity->references = 1;
    const size_t slot = (size_t)id % TC_LENGTH(p->recent);
    p->recent[slot].id = id;
    return p->recent[slot].entity = entity;
}

void tc_remove_entity(tc_process_state *p, tc_entity *entity) {
    if (!entity->kind) return;
    tc_close_buffers(p, entity);
    entity->kind = TC_NO_KIND;
    entity->is_active = false;
    p->recent[(size_t)entity->id % TC_LENGTH(p->recent)].id = 0;
    const uint32_t index = tc_map_take(&p->entity_ids, (uint64_t)entity->id, 0);
    if (index != TC_NONE && p->entities.items[index] == entity) TC_PUSH(p->free_entities, index);
}

tc_entity *tc_blocking_entity(tc_process_state *p) {
    return cleared(&p->blocking);
}

/* Remembered here too, since the catalog has one lock for all threads. */
uint32_t tc_string(tc_process_state *p, const char *text) {
    if (!text || !*text) return 0;
    uint32_t *id = tc_map_at(&p->string_ids, tc_hash_text(TC_HASH_START, text), 0, 0);
    if (!*id) *id = tc_catalog_string(p->catalog, text);
    return *id;
}

/* It lasts until the next use of p->text. */
const char *tc_text_of(tc_process_state *p, tc_values characters, size_t first) {
    char *text = TC_SCRATCH(p->text, characters.count - first);
    for (size_t i = first; i < characters.count; i++)
        text[i - first] = (char)characters.items[i];
    text[characters.count - first] = '\0';
    return text;
}

static void mark_used(tc_process_state *p, tc_name name) {
    if (!p->catalog->is_used[name]) p->catalog->is_used[name] = true;
}

void tc_with(tc_process_state *p, tc_name attribute, uint64_t value) {
    const OTF2_Type type = tc_names[attribute].type;
    OTF2_AttributeValue typed = {0};
    if (type == OTF2_TYPE_UINT8)
        typed.uint8 = (uint8_t)value;
    else if (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64)
        typed.uint64 = value;
    else
        typed.uint32 = (uint32_t)value;
    mark_used(p, attribute);
    OTF2_AttributeList_AddAttribute(p->attributes, attribute, type, typed);
}

void tc_with_origin(tc_process_state *p, const tc_context *call, uint64_t time) {
    const uint64_t now = tc_stamp(p, p->thread->time);
    tc_with(p, TC_WITH_POSTED_AT, call->id);
    tc_with(p, TC_WITH_POSTED_TIME, now - TC_MIN(now, time));
}

void tc_write_event(tc_process_state *p, tc_name event, uint64_t value) {
    mark_used(p, event);
    TC_WRITE(p, ParameterUnsignedInt, event - TC_EVENT_UNRECORDED, value);
}

void tc_write_text_event(tc_process_state *p, tc_name event, const char *text) {
    mark_used(p, event);
    TC_WRITE(p, ParameterString, event - TC_EVENT_UNRECORDED, tc_string(p, text));
}
