/* Zeroed pages from the kernel, and how many of them the process holds. */
#ifndef TC_BASE_PAGES_H
#define TC_BASE_PAGES_H

#include <stddef.h>
#include <stdint.h>

enum { TC_HUGE_PAGE = 2 << 20 };

/* NULL when there is no room. */
void *tc_map_pages(size_t bytes);
void tc_unmap_pages(void *start, size_t bytes);

/* Of the whole process. Zero without /proc. */
uint64_t tc_resident_bytes(void);

static inline size_t tc_round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

static inline double tc_mebibytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

#endif
