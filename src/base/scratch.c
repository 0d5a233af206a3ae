#include "base/scratch.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "base/scratch_file.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Blocks are cut from a file one after another, and no place is used twice. So a block needs no
 * clearing, and the file can go when its last block does, on any file system. */
typedef struct scratch_file {
    char *start;
    size_t size;
    size_t users; /* Its blocks, and one more while it is the shared file. */
    struct scratch_file *next;
} scratch_file;

/* Never held while a file is made or removed, since the watching thread needs it at once. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static scratch_file *files;
static _Atomic size_t total_size;

/* Small blocks share a file. This lock is taken before the other. */
static pthread_mutex_t sharing_lock = PTHREAD_MUTEX_INITIALIZER;
static scratch_file *shared_file;
static size_t shared_used;

static const char *scratch_folder;
static _Atomic uint64_t resident_limit;
static atomic_bool was_used;

void tc_scratch_configure(const char *folder, uint64_t most_resident) {
    scratch_folder = folder;
    resident_limit = most_resident;
}

bool tc_scratch_was_used(void) {
    return was_used;
}

/* Nothing is lost: the pages stay in the kernel's cache, which writes them out if it needs room. */
static void drop_pages(void) {
    pthread_mutex_lock(&list_lock);
    for (const scratch_file *file = files; file; file = file->next)
        madvise(file->start, file->size, MADV_DONTNEED);
    pthread_mutex_unlock(&list_lock);
}

/* With every core busy, Linux runs a thread as soon as it wakes only if its turns are short. */
static void ask_for_short_turns(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t nanoseconds, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
    attributes.nanoseconds = 100000;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *watch(void *unused) {
    /* A thread can touch tens of megabytes of cached pages in a millisecond. */
    const struct timespec pause = {.tv_nsec = 250000};
    /* Where other memory alone passes the limit, dropping at every look would only cost time. */
    enum { WORTH_DROPPING = 4 << 20 };
    ask_for_short_turns();
    for (uint64_t least = 0;; nanosleep(&pause, NULL)) {
        const uint64_t resident = tc_resident_bytes();
        least = TC_MIN(least, resident);
        if (resident <= resident_limit || resident < least + WORTH_DROPPING) continue;
        drop_pages();
        least = tc_resident_bytes();
    }
    return unused;
}

/* The thread takes no signals, whose handlers expect a thread of the check. Should it not start,
 * the kernel still takes the pages back when it needs them. */
static void start_watching(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The file has one user. */
static scratch_file *add_file(size_t size, tc_error *err) {
    scratch_file *file = malloc(sizeof *file);
    if (!file) tc_fail(err, TC_BAD_OUTPUT, "no memory is left to keep track of scratch files");
    char *start = file ? tc_map_scratch_file(scratch_folder, size, err) : NULL;
    if (!start) {
        free(file);
        return NULL;
    }
    if (!atomic_exchange(&was_used, true)) start_watching();
    total_size += size;
    pthread_mutex_lock(&list_lock);
    *file = (scratch_file){start, size, 1, files};
    files = file;
    pthread_mutex_unlock(&list_lock);
    return file;
}

static void leave_file_at(const char *place) {
    pthread_mutex_lock(&list_lock);
    scratch_file **link = &files;
    while (*link && (uintptr_t)place - (uintptr_t)(*link)->start >= (*link)->size)
        link = &(*link)->next;
    scratch_file *file = *link;
    assert(file && file->users);
    const bool was_last = --file->users == 0;
    if (was_last) *link = file->next;
    pthread_mutex_unlock(&list_lock);
    if (!was_last) return;
    total_size -= file->size;
    munmap(file->start, file->size);
    free(file);
}

static char *cut_from_shared_file(size_t bytes, size_t file_size, tc_error *err) {
    if (!shared_file || shared_file->size - shared_used < bytes) {
        if (shared_file) leave_file_at(shared_file->start);
        shared_file = add_file(file_size, err);
        shared_used = 0;
    }
    if (!shared_file) return NULL;
    pthread_mutex_lock(&list_lock);
    shared_file->users++;
    pthread_mutex_unlock(&list_lock);
    shared_used += bytes;
    return shared_file->start + shared_used - bytes;
}

static size_t whole_pages(size_t bytes) {
    return tc_round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

void *tc_scratch_alloc(size_t bytes, tc_error *err) {
    enum { SMALLEST_SHARED = 8 << 20, MOST_FILES_PER_DOUBLING = 256 };
    bytes = whole_pages(bytes);
    /* Files grow with their total, since a process may have only some 65,000 mappings. */
    const size_t shared_size = whole_pages(SMALLEST_SHARED + total_size / MOST_FILES_PER_DOUBLING);
    if (bytes > shared_size / 4) {
        const scratch_file *own = add_file(bytes, err);
        return own ? own->start : NULL;
    }
    pthread_mutex_lock(&sharing_lock);
    char *block = cut_from_shared_file(bytes, shared_size, err);
    pthread_mutex_unlock(&sharing_lock);
    return block;
}

void tc_scratch_free(void *block, size_t bytes) {
    /* Gives the room back at once, where the file system can. */
    madvise(block, whole_pages(bytes), MADV_REMOVE);
    leave_file_at(block);
}
