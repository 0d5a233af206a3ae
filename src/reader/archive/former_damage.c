#include "reader/archive/former_damage.h"

#include <string.h>

enum { CAUSES = TC_CORRUPT - TC_MISSING + 1 };

/* Mended archives hold these words, so they never change. */
static const char *const values[] = {
    "events missing",
    "events truncated",
    "events corrupt",
    "local definitions missing",
    "local definitions truncated",
    "local definitions corrupt",
};

const char *tc_damage_property_value(tc_damaged_file file, tc_damage_cause cause) {
    return values[file * CAUSES + cause - TC_MISSING];
}

static bool string_is(const tc_definitions *definitions, uint32_t id, const char *text) {
    return strcmp(tc_string_of(definitions, id), text) == 0;
}

void tc_note_former_damage(tc_definitions *definitions, uint64_t location, uint32_t name,
                           uint32_t value) {
    if (!string_is(definitions, name, TC_DAMAGE_PROPERTY)) return;
    for (uint32_t i = 0; i < TC_LENGTH(values); i++)
        if (string_is(definitions, value, values[i]))
            *tc_map_at(&definitions->former_damage, location, 0, i) = i;
}

void tc_recall_damage(const tc_definitions *definitions, uint64_t location, tc_damage *damage,
                      tc_framing *events) {
    const uint32_t value = tc_map_get(&definitions->former_damage, location, 0);
    if (value == TC_NONE) return;
    const tc_damaged_file file = value / CAUSES;
    if (file == TC_IN_EVENTS && damage->cause != TC_SOUND) return;
    damage->file = file;
    damage->cause = TC_MISSING + value % CAUSES;
    damage->was_mended = true;
    if (file == TC_IN_EVENTS) return;
    damage->whole_bytes = damage->file_bytes = 0;
    *events = (tc_framing){.file_bytes = events->file_bytes};
}
