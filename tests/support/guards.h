/* The fuzz target for the two guards in front of libotf2: the framing walk and the anchor check. */
#ifndef TC_TESTS_GUARDS_H
#define TC_TESTS_GUARDS_H

#include <stddef.h>
#include <stdint.h>

/* Takes the bytes as an event file, as a definition file and as an anchor. Returns the first
 * promise that a guard breaks, or NULL. */
const char *tc_broken_promise(const uint8_t *bytes, size_t size);

#endif
