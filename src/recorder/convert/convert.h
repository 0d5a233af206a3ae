/* Turns the logs that tracecheck-run's recorders left into an OTF2 archive. */
#ifndef TC_RECORDER_CONVERT_CONVERT_H
#define TC_RECORDER_CONVERT_CONVERT_H
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Whether `folder` holds logs and no archive. */
bool tc_is_raw_folder(const char *folder);

/* Writes `into`/traces.otf2 and its files, where there must be none yet. It only reads the logs in
 * `folder`, whose ranks may still be running. `threads` is 0 for what OpenMP gives. Hosts' clocks
 * are as their wall clocks had them, so with `*hosts` above 1 they still need correcting. */
tc_status tc_convert(const char *folder, const char *into, uint32_t threads, uint32_t *hosts,
                     tc_error *err);

#endif
