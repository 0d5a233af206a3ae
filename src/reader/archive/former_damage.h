/* A mended archive has whole files, and still lacks what was lost. A location property says so,
 * which keeps its check incomplete and the lost records off the program's account. */
#ifndef TC_READER_ARCHIVE_FORMER_DAMAGE_H
#define TC_READER_ARCHIVE_FORMER_DAMAGE_H

#include "reader/trace.h"

#define TC_DAMAGE_PROPERTY "TRACECHECK::DAMAGE"

/* The property's value. `cause` is TC_MISSING, TC_TRUNCATED or TC_CORRUPT. */
const char *tc_damage_property_value(tc_damaged_file file, tc_damage_cause cause);

/* Takes note of a location property, if it is this one. `name` and `value` are string ids. */
void tc_note_former_damage(tc_definitions *definitions, uint64_t location, uint32_t name,
                           uint32_t value);

/* Gives a location whose files are whole the damage that they had before they were mended. */
void tc_recall_damage(const tc_definitions *definitions, uint64_t location, tc_damage *damage,
                      tc_framing *events);

#endif
