/* How much memory this process can have. */
#ifndef TC_BASE_AVAILABLE_MEMORY_H
#define TC_BASE_AVAILABLE_MEMORY_H

#include <stdint.h>

/* The least of what the host has available, and of the limits on the process's control group and
 * its ancestors, which batch systems and containers set. /proc and /sys are sought under `root`,
 * which is "" outside of tests. */
uint64_t tc_available_memory(const char *root);

#endif
