#include "base/pages.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Faulting in small pages costs more than filling them, so this asks for huge ones. */
void *tc_map_pages(size_t bytes) {
    const size_t length = tc_round_up(bytes, TC_HUGE_PAGE);
    char *start = mmap(NULL, length + TC_HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    const size_t lead = tc_round_up((uintptr_t)start, TC_HUGE_PAGE) - (uintptr_t)start;
    if (lead) munmap(start, lead);
    munmap(start + lead + length, TC_HUGE_PAGE - lead);
    madvise(start + lead, bytes, MADV_HUGEPAGE);
    return start + lead;
}

void tc_unmap_pages(void *start, size_t bytes) {
    munmap(start, tc_round_up(bytes, TC_HUGE_PAGE));
}

static int statm = -1;

static void open_statm(void) {
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

uint64_t tc_resident_bytes(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_statm);
    char text[128] = "";
    const char *second = pread(statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
