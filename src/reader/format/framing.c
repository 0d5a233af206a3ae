#include "reader/format/framing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_DEFINITION = 5,
    TIMESTAMP = 5,
    ATTRIBUTE_LIST = 6,
    METRIC = 31,
    PROGRAM_BEGIN = 83,
    /* Later versions add kinds one by one, so anything far past today's 92 is garbage. */
    LAST_PLAUSIBLE_EVENT = 127,
    TIMESTAMP_SIZE = 9,
    /* Nearly all events are shorter than this, and so is the padding where one no longer fits. */
    LONG_EVENT = 64,
    LONG_PADDING = 4 * LONG_EVENT,
};

/* No clock makes such a step, and nearly every garbled timestamp does. */
#define WILD_STEP (INT64_C(1) << 56)

/* The event kinds that hold one compressed integer, in place of a length. */
static const uint32_t bare_kinds = 1U << TC_KIND_ENTER | 1U << TC_KIND_LEAVE | 1U << 16 | 1U << 17 |
                                   1U << 20 | 1U << 21 | 1U << 24 | 1U << 28 | 1U << 29 | 1U << 30;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    tc_file_kind kind;
} chunk_view;

uint64_t tc_load_u64(const uint8_t *bytes, uint8_t order) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++)
        value = value << 8 | bytes[order == TC_BIG_ENDIAN ? i : 7 - i];
    return value;
}

void tc_store_bytes(uint8_t *bytes, uint64_t value, size_t size, uint8_t order) {
    for (size_t i = 0; i < size; i++)
        bytes[order == TC_BIG_ENDIAN ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static bool is_header(const uint8_t *bytes) {
    return bytes[0] == TC_CHUNK_HEADER &&
           (bytes[1] == TC_LITTLE_ENDIAN || bytes[1] == TC_BIG_ENDIAN);
}

static bool is_counted(chunk_view chunk, uint8_t kind) {
    return chunk.kind == TC_DEFINITION_FILE || kind >= TC_KIND_FIRST_EVENT;
}

/* The size of the record at `at`. It is 0 where none begins, and may reach past the chunk. */
static inline size_t record_size(chunk_view chunk, size_t at) {
    const uint8_t kind = chunk.bytes[at];
    if (chunk.kind == TC_EVENT_FILE && kind == TIMESTAMP) return TIMESTAMP_SIZE;
    if (chunk.kind == TC_EVENT_FILE ? kind < TC_KIND_FIRST_EVENT && kind != ATTRIBUTE_LIST
                                    : kind < FIRST_DEFINITION)
        return 0;
    if (at + 1 == chunk.size) return 2;
    const uint8_t length = chunk.bytes[at + 1];
    if (length <= 8) return 2U + length;
    if (chunk.kind == TC_EVENT_FILE && kind < 32 && bare_kinds >> kind & 1)
        return length == TC_WIDE ? 2 : 0;
    if (length != TC_WIDE) return 2U + length;
    if (chunk.size - at < 10) return 10;
    const uint64_t wide = tc_load_u64(chunk.bytes + at + 2, chunk.bytes[1]);
    return wide > TC_LARGEST_CHUNK ? 0 : 10 + (size_t)wide;
}

size_t tc_record_size(const uint8_t *chunk, size_t size, size_t at, tc_file_kind kind) {
    return record_size((chunk_view){chunk, size, kind}, at);
}

/* Counts whole records by kind, most leaves as enters, and returns where they end. */
static inline size_t count_records(chunk_view chunk, uint64_t *of_kind) {
    size_t at = TC_CHUNK_HEADER_SIZE, enters_and_leaves = 0;
    while (at < chunk.size) {
        /* Most records are timestamps, enters and leaves. Constant steps over them let the
         * processor run ahead, which halves the cost of the walk. */
        if (chunk.kind == TC_EVENT_FILE && chunk.size - at > TIMESTAMP_SIZE + 4) {
            if (chunk.bytes[at] == TIMESTAMP) at += TIMESTAMP_SIZE;
            if ((chunk.bytes[at] | 1) == TC_KIND_LEAVE && chunk.bytes[at + 1] == 1) {
                enters_and_leaves++;
                at += 3;
                continue;
            }
        }
        const size_t size = record_size(chunk, at);
        if (!size || size > chunk.size - at) break;
        of_kind[chunk.bytes[at]]++;
        at += size;
    }
    of_kind[TC_KIND_ENTER] += enters_and_leaves;
    return at;
}

static uint64_t counted_total(chunk_view chunk, const uint64_t *of_kind) {
    uint64_t total = 0;
    for (unsigned kind = 0; kind < 256; kind++)
        if (is_counted(chunk, (uint8_t)kind)) total += of_kind[kind];
    return total;
}

static size_t skip_zeros(chunk_view chunk, size_t at) {
    while (at < chunk.size && !chunk.bytes[at])
        at++;
    return at;
}

typedef struct {
    uint64_t records;
    size_t end;
} prefix;

static bool is_plausible(chunk_view chunk, size_t at) {
    const uint8_t kind = chunk.bytes[at];
    const bool may_be_long = chunk.kind == TC_DEFINITION_FILE || kind == ATTRIBUTE_LIST ||
                             kind == METRIC || kind == PROGRAM_BEGIN;
    return kind <= LAST_PLAUSIBLE_EVENT && (may_be_long || record_size(chunk, at) <= LONG_EVENT);
}

/* Garbage can pass for a few records before the framing breaks, so only what lies before a
 * believable timestamp counts. Zeros never pass, but may have overwritten the last record's tail.
 * A walk that `went_through` the garbage and found the records again may not show where it was.
 * Garbage near a file's end looks like a cut, so this corrects `*damage` where it finds some. */
static prefix trusted_prefix(chunk_view chunk, size_t stop, tc_damage_cause *damage,
                             bool went_through) {
    const prefix none = {0, TC_CHUNK_HEADER_SIZE};
    prefix all = none, but_last = none, stamped = none;
    const bool seems_cut = *damage == TC_TRUNCATED;
    const bool is_zeroed = skip_zeros(chunk, stop) >= TC_MIN(stop + 8, chunk.size);
    *damage = TC_CORRUPT;
    uint64_t time = 0;
    for (size_t at = TC_CHUNK_HEADER_SIZE; at < stop; at += record_size(chunk, at)) {
        if (!is_plausible(chunk, at)) return stamped;
        if (is_counted(chunk, chunk.bytes[at])) {
            but_last = all;
            all = (prefix){all.records + 1, at + record_size(chunk, at)};
        } else if (chunk.bytes[at] == TIMESTAMP && !(is_zeroed && at + TIMESTAMP_SIZE == stop)) {
            const uint64_t next = tc_load_u64(chunk.bytes + at + 1, chunk.bytes[1]);
            const int64_t step = time ? tc_difference(next, time) : 0;
            if (step > WILD_STEP || step < (seems_cut ? -WILD_STEP : 0)) return stamped;
            time = next;
            stamped = all;
        }
    }
    if (!seems_cut) return went_through ? none : is_zeroed ? but_last : stamped;
    if (stop < chunk.size && !is_plausible(chunk, stop)) return stamped;
    *damage = TC_TRUNCATED;
    return all;
}

static bool has_end_mark(chunk_view chunk) {
    return chunk.bytes[chunk.size - 2] == TC_END_OF_FILE &&
           chunk.bytes[chunk.size - 1] == TC_END_OF_BUFFER;
}

static bool is_padding(chunk_view chunk, size_t at, size_t chunk_size) {
    return chunk_size - at < LONG_PADDING && skip_zeros(chunk, at) == chunk.size;
}

static bool stop_walking(tc_framing *framing, tc_damage_cause damage) {
    framing->damage = damage;
    return false;
}

bool tc_walk_chunk(const uint8_t *bytes, size_t size, uint64_t offset, tc_file_kind kind,
                   tc_framing *framing) {
    if (size < TC_CHUNK_HEADER_SIZE) return stop_walking(framing, TC_TRUNCATED);
    const bool has_events = kind == TC_EVENT_FILE, is_last = offset + size >= framing->file_bytes;
    if (!is_header(bytes) ||
        (has_events && tc_load_u64(bytes + 2, bytes[1]) != framing->records + 1))
        return stop_walking(framing, TC_CORRUPT);

    const chunk_view chunk = {bytes, size, kind};
    /* The constant gives event files, where the time goes, a loop of their own. */
    const size_t stop =
        has_events ? count_records((chunk_view){bytes, size, TC_EVENT_FILE}, framing->of_kind)
                   : count_records(chunk, framing->of_kind);
    const uint64_t records = counted_total(chunk, framing->of_kind);
    const uint64_t promised = has_events ? tc_load_u64(bytes + 10, bytes[1]) : records;

    tc_damage_cause damage = TC_CORRUPT;
    if (stop == size || record_size(chunk, stop) ||
        (bytes[stop] == TC_END_OF_FILE && stop + 1 == size)) {
        if (is_last && records <= promised) damage = TC_TRUNCATED;
    } else if (records == promised && bytes[stop] == TC_END_OF_FILE) {
        if (bytes[stop + 1] == TC_END_OF_BUFFER) damage = TC_SOUND;
    } else if (records == promised && bytes[stop] == TC_PADDING &&
               (has_events || skip_zeros(chunk, stop) == size)) {
        if (!is_last)
            damage = TC_SOUND;
        else if (size == framing->chunk_size || is_padding(chunk, stop, framing->chunk_size))
            damage = TC_TRUNCATED;
    }
    const bool went_through =
        records != promised &&
        (is_last && has_end_mark(chunk) ? stop + 2 == size
                                        : is_padding(chunk, stop, framing->chunk_size));

    const prefix whole = damage == TC_SOUND ? (prefix){records - framing->records, stop}
                                            : trusted_prefix(chunk, stop, &damage, went_through);
    framing->records += whole.records;
    if (whole.records) framing->whole_bytes = offset + whole.end;
    framing->damage = damage;
    return damage == TC_SOUND && bytes[stop] == TC_PADDING;
}

/* Gives the errno, or 0 with `*size` set to what was there. */
static int read_at(int file, uint64_t offset, uint8_t *bytes, size_t *size) {
    size_t done = 0;
    while (done < *size) {
        const ssize_t got = pread(file, bytes + done, *size - done, (off_t)(offset + done));
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return errno;
        if (got > 0) done += (size_t)got;
    }
    *size = done;
    return 0;
}

static uint64_t state_of(const struct stat *file) {
    const uint64_t modified =
        (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;
    return tc_mix(tc_mix(modified) + (uint64_t)file->st_size);
}

uint64_t tc_file_state(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? state_of(&file) : 0;
}

/* Without O_NONBLOCK, a pipe that bears a trace file's name would hang the run. */
static int open_regular(const char *path, struct stat *status) {
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return -1;
    if (fstat(file, status) == 0 && S_ISREG(status->st_mode)) return file;
    close(file);
    errno = ENOENT;
    return -1;
}

int tc_walk_file(const char *path, tc_file_kind kind, size_t chunk_size, tc_bytes *buffer,
                 tc_framing *framing) {
    *framing = (tc_framing){.chunk_size = chunk_size};
    struct stat status;
    const int file = open_regular(path, &status);
    if (file < 0) {
        framing->damage = TC_MISSING;
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : errno;
    }
    framing->file_bytes = (uint64_t)status.st_size;
    framing->state = state_of(&status);
    int failure = 0;
    for (uint64_t offset = 0;; offset += chunk_size) {
        size_t size = (size_t)TC_MIN(chunk_size, framing->file_bytes - offset);
        uint8_t *chunk = TC_SCRATCH(*buffer, size);
        failure = read_at(file, offset, chunk, &size);
        if (failure || !tc_walk_chunk(chunk, size, offset, kind, framing)) break;
    }
    close(file);
    return failure;
}

size_t tc_infer_chunk_size(const char *path, tc_file_kind kind) {
    struct stat status;
    const int file = open_regular(path, &status);
    if (file < 0) return TC_SMALLEST_CHUNK;
    size_t size = (size_t)TC_MIN(status.st_size, TC_LARGEST_CHUNK + 2), found = size;
    uint8_t *bytes = TC_NEW(uint8_t, size);
    if (read_at(file, 0, bytes, &size) == 0 && size > TC_SMALLEST_CHUNK) {
        const chunk_view start = {bytes, size, kind};
        uint64_t of_kind[256] = {0};
        const size_t next = skip_zeros(start, count_records(start, of_kind));
        if (next + 1 < size && is_header(bytes + next)) found = next;
    }
    tc_free(bytes);
    close(file);
    return TC_MIN(TC_MAX(found, TC_SMALLEST_CHUNK), TC_LARGEST_CHUNK);
}
