/* A mended archive has whole files, and still lacks what was lost. A location property says so,
 * which keeps its check incomplete and the lost records off the program's account. */
#ifndef TC_READER_FORMAT_DAMAGE_PROPERTY_H
#define TC_READER_FORMAT_DAMAGE_PROPERTY_H

#include "reader/format/framing.h"

#define TC_DAMAGE_PROPERTY "TRACECHECK::DAMAGE"

typedef struct {
    tc_file_kind file;
    tc_damage_cause cause; /* TC_MISSING, TC_TRUNCATED or TC_CORRUPT. */
} tc_former_damage;

const char *tc_damage_property_value(tc_former_damage damage);

/* A small number for the property's value, or TC_NONE for one that is unknown. */
uint32_t tc_damage_code_of(const char *value);
tc_former_damage tc_damage_of_code(uint32_t code);

#endif
