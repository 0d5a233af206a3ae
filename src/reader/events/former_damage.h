/* What a mended archive remembers of its damage. */
#ifndef TC_READER_EVENTS_FORMER_DAMAGE_H
#define TC_READER_EVENTS_FORMER_DAMAGE_H

#include "reader/trace.h"

/* Gives a location whose files are whole the damage that they had before they were mended. */
void tc_recall_damage(const tc_definitions *definitions, uint64_t location, tc_damage *damage,
                      tc_framing *events);

#endif
