#include "reader/format/damage_property.h"

#include <assert.h>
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

const char *tc_damage_property_value(tc_former_damage damage) {
    assert(damage.cause >= TC_MISSING && damage.cause <= TC_CORRUPT);
    return values[damage.file * CAUSES + damage.cause - TC_MISSING];
}

uint32_t tc_damage_code_of(const char *value) {
    for (uint32_t code = 0; code < TC_LENGTH(values); code++)
        if (strcmp(value, values[code]) == 0) return code;
    return TC_NONE;
}

tc_former_damage tc_damage_of_code(uint32_t code) {
    return (tc_former_damage){code / CAUSES, TC_MISSING + code % CAUSES};
}
