#include "files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void give_up(const char *path) {
    perror(path);
    abort();
}

size_t tc_test_size(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) give_up(path);
    return (size_t)status.st_size;
}

tc_bytes tc_test_load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) give_up(path);
    tc_bytes bytes = {0};
    uint8_t *items = TC_SCRATCH(bytes, tc_test_size(path));
    if (fread(items, 1, bytes.count, file) != bytes.count || fclose(file) != 0) give_up(path);
    return bytes;
}

void tc_test_store(const char *path, const uint8_t *bytes, size_t size) {
    remove(path); /* Some file systems wait for the disk when a file is rewritten. */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) give_up(path);
}

void tc_test_cut(const char *path, size_t size) {
    if (size >= tc_test_size(path) || truncate(path, (off_t)size) != 0) give_up(path);
}

void tc_test_remove(const char *path) {
    if (remove(path) != 0) give_up(path);
}

bool tc_test_is_bare(uint8_t kind) {
    static const uint8_t bare[] = {12, 13, 16, 17, 20, 21, 24, 28, 29, 30};
    return memchr(bare, kind, sizeof bare) != NULL;
}

/* Its `end` is 0 when it does not fit before `limit`. */
static tc_test_record record_at(const uint8_t *bytes, size_t at, size_t limit, uint8_t order,
                                tc_file_kind kind) {
    tc_test_record record = {bytes[at], at, at + 2, 0};
    uint64_t length = bytes[at + 1];
    if (kind == TC_EVENT_FILE && record.kind == TC_TEST_TIMESTAMP) {
        record.fields--;
        length = 8;
    } else if (kind == TC_EVENT_FILE && tc_test_is_bare(record.kind)) {
        record.fields--;
        length = length == 0xff ? 1 : 1 + length;
    } else if (length == 0xff) {
        record.fields += 8;
        if (record.fields > limit) return record;
        length = 0;
        for (size_t i = 0; i < 8; i++)
            length |= (uint64_t)bytes[at + 2 + i] << 8 * (order == TC_BIG_ENDIAN ? 7 - i : i);
    }
    if (length <= limit - record.fields) record.end = record.fields + length;
    return record;
}

tc_test_records tc_test_list_records(const uint8_t *bytes, size_t size, size_t chunk_size,
                                     tc_file_kind kind) {
    tc_test_records records = {0};
    for (size_t start = 0; start < size; start += chunk_size) {
        const size_t limit = TC_MIN(start + chunk_size, size);
        for (size_t at = start + TC_CHUNK_HEADER_SIZE; at + 1 < limit && bytes[at];) {
            const tc_test_record record = record_at(bytes, at, limit, bytes[start + 1], kind);
            if (record.kind < TC_TEST_TIMESTAMP || !record.end) return records;
            TC_PUSH(records, record);
            at = record.end;
        }
    }
    return records;
}
