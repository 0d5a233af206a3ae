#include "reader/events/former_damage.h"

#include "reader/format/damage_property.h"

void tc_recall_damage(const tc_definitions *definitions, uint64_t location, tc_damage *damage,
                      tc_framing *events) {
    const uint32_t code = tc_map_get(&definitions->former_damage, location, 0);
    if (code == TC_NONE) return;
    const tc_former_damage former = tc_damage_of_code(code);
    const tc_damaged_file file =
        former.file == TC_EVENT_FILE ? TC_IN_EVENTS : TC_IN_LOCAL_DEFINITIONS;
    if (file == TC_IN_EVENTS && damage->cause != TC_SOUND) return;
    damage->file = file;
    damage->cause = former.cause;
    damage->was_mended = true;
    if (file == TC_IN_EVENTS) return;
    damage->whole_bytes = damage->file_bytes = 0;
    *events = (tc_framing){.file_bytes = events->file_bytes};
}
