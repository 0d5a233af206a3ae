#include "reader/format/files.h"

#include "reader/format/chunks.h"
#include "reader/format/unreadable.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_EVENT_AT = 2, LAST_EVENT_AT = 10 };

typedef struct {
    const char *path;
    int descriptor; /* Negative if there is no regular file. */
    uint64_t size;
} source;

static _Noreturn void refuse_changed(const char *path) {
    tc_abandon("`%s` changed while it was read. Mend it when the run has ended", path);
}

static source open_source(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return (source){path, -1, 0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) tc_abandon_unreadable(path, errno);
    return (source){path, descriptor, (uint64_t)status.st_size};
}

static void read_part(source from, uint64_t offset, size_t size, tc_bytes *bytes) {
    uint8_t *into = TC_SCRATCH(*bytes, size);
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(from.descriptor, into + done, size - done, (off_t)(offset + done));
        if (got < 0) tc_abandon_unreadable(from.path, errno);
        if (got == 0) refuse_changed(from.path);
        done += (size_t)got;
    }
}

bool tc_load_file(const char *path, tc_bytes *bytes) {
    const source from = open_source(path);
    read_part(from, 0, from.size, bytes);
    if (from.descriptor >= 0) close(from.descriptor);
    return from.descriptor >= 0;
}

static int copy_start(source from, uint64_t size, int to) {
    if (ioctl(to, FICLONE, from.descriptor) == 0) return ftruncate(to, (off_t)size) ? errno : 0;
    for (off_t done = 0; (uint64_t)done < size;) {
        const ssize_t sent = sendfile(to, from.descriptor, &done, size - (uint64_t)done);
        if (sent < 0) return errno;
        if (sent == 0) refuse_changed(from.path);
    }
    return 0;
}

/* Writes the first `size` bytes of `from`, and then `tail`. */
static int create(const char *path, source from, uint64_t size, const tc_bytes *tail) {
    const int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int failure = to < 0 ? errno : size ? copy_start(from, size, to) : 0;
    for (size_t done = 0; !failure && done < tail->count;) {
        const ssize_t put =
            pwrite(to, tail->items + done, tail->count - done, (off_t)(size + done));
        if (put < 0) failure = errno;
        done += (size_t)put;
    }
    if (to >= 0 && close(to) != 0 && !failure) failure = errno;
    if (from.descriptor >= 0) close(from.descriptor);
    return failure;
}

int tc_save_file(const char *path, const tc_bytes *bytes) {
    return create(path, (source){.descriptor = -1}, 0, bytes);
}

int tc_copy_file(const char *from, const char *to) {
    const source file = open_source(from);
    return file.descriptor < 0 ? 0 : create(to, file, file.size, &(tc_bytes){0});
}

/* Reads the chunk that holds the event, and returns where it begins in the file. */
static uint64_t read_chunk_of(source from, size_t chunk_size, uint64_t event, tc_bytes *chunk) {
    for (uint64_t offset = 0;; offset += chunk_size) {
        read_part(from, offset, TC_CHUNK_HEADER_SIZE, chunk);
        if (tc_load_u64(chunk->items + LAST_EVENT_AT, chunk->items[1]) < event &&
            offset + chunk_size + TC_CHUNK_HEADER_SIZE <= from.size) {
            read_part(from, offset + chunk_size, TC_CHUNK_HEADER_SIZE, chunk);
            if (tc_load_u64(chunk->items + FIRST_EVENT_AT, chunk->items[1]) - 1 < event &&
                chunk->items[0] == TC_CHUNK_HEADER)
                continue;
        }
        read_part(from, offset, (size_t)TC_MIN(chunk_size, from.size - offset), chunk);
        return offset;
    }
}

int tc_copy_events(const char *from, const char *to, size_t chunk_size, uint64_t events) {
    const source file = open_source(from);
    tc_bytes chunk = {0};
    const uint64_t offset = events ? read_chunk_of(file, chunk_size, events, &chunk) : 0;
    const uint8_t order = events ? chunk.items[1] : TC_LITTLE_ENDIAN;
    if (events) {
        size_t at = TC_CHUNK_HEADER_SIZE;
        for (uint64_t next = tc_load_u64(chunk.items + FIRST_EVENT_AT, order); next <= events;) {
            const size_t size =
                at < chunk.count ? tc_record_size(chunk.items, chunk.count, at, TC_EVENT_FILE) : 0;
            if (!size || size > chunk.count - at) refuse_changed(from);
            next += chunk.items[at] >= TC_KIND_FIRST_EVENT;
            at += size;
        }
        chunk.count = at;
        tc_store_bytes(chunk.items + LAST_EVENT_AT, events, 8, order);
    }
    tc_end_chunks(&chunk, chunk.count, chunk_size, order, events);
    const int failure = create(to, file, offset, &chunk);
    TC_RELEASE(chunk);
    return failure;
}
