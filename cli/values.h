/* Reads the values of options. Each refusal names the value and shows a good one. */
#ifndef TC_CLI_VALUES_H
#define TC_CLI_VALUES_H

#include "base/error.h"
#include "base/memory.h"

tc_status tc_parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *count,
                         tc_error *err);
tc_status tc_parse_time(const char *text, double *seconds, tc_error *err);
tc_status tc_parse_size(const char *text, uint64_t *bytes, tc_error *err);

/* `choices` is a list such as "auto, always, never". Gives the place of `text` in it. */
tc_status tc_parse_choice(const char *text, const char *choices, int *choice, tc_error *err);

/* Splits KEY=VALUE at the first equals sign. `example` is a good one. */
tc_status tc_parse_assignment(const char *text, const char *example, tc_arena *arena,
                              const char **key, const char **value, tc_error *err);

#endif
