#include "guards.h"

#include "files.h"
#include "reader/format/anchor.h"
#include "reader/format/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROMISE(condition)                                                                         \
    if (!(condition)) return #condition

typedef struct {
    const uint8_t *bytes;
    size_t size, chunk_size;
    tc_file_kind kind;
} file_view;

/* The copy has no spare byte, so the sanitizer sees any read past its end. */
static uint8_t *exact_copy(const uint8_t *bytes, size_t size) {
    uint8_t *copy = malloc(size ? size : 1);
    if (!copy) abort();
    return size ? memcpy(copy, bytes, size) : copy;
}

static tc_framing walk(file_view file, size_t cut) {
    tc_framing framing = {.file_bytes = cut, .chunk_size = file.chunk_size};
    bool goes_on = true;
    for (size_t offset = 0; goes_on; offset += file.chunk_size) {
        const size_t size = TC_MIN(file.chunk_size, cut - offset);
        uint8_t *chunk = exact_copy(file.bytes + offset, size);
        goes_on = tc_walk_chunk(chunk, size, offset, file.kind, &framing);
        free(chunk);
    }
    return framing;
}

typedef struct {
    uint64_t records, end, of_kind[256];
} tally;

static tally count_naively(file_view file, size_t cut, uint64_t limit) {
    tc_test_records records = tc_test_list_records(file.bytes, cut, file.chunk_size, file.kind);
    tally count = {0};
    for (size_t i = 0; i < records.count && count.records < limit; i++) {
        const tc_test_record *record = &records.items[i];
        if (file.kind == TC_EVENT_FILE && record->kind < TC_TEST_FIRST_EVENT) continue;
        count.records++;
        count.of_kind[record->kind]++;
        count.end = record->end;
    }
    TC_RELEASE(records);
    return count;
}

/* Once a file is damaged, records and times that no recorder writes are taken for garbage. */
static bool is_ordinary(file_view file) {
    tc_test_records records =
        tc_test_list_records(file.bytes, file.size, file.chunk_size, file.kind);
    bool ordinary = true;
    for (size_t i = 0; i < records.count; i++) {
        const tc_test_record *record = &records.items[i];
        const uint8_t order = file.bytes[record->begin / file.chunk_size * file.chunk_size + 1];
        ordinary &= record->kind < 128;
        if (file.kind != TC_EVENT_FILE) continue;
        ordinary &= record->end - record->begin <= 64;
        if (record->kind == TC_TEST_TIMESTAMP)
            ordinary &= tc_load_u64(file.bytes + record->fields, order) >> 56 == 0;
    }
    TC_RELEASE(records);
    return ordinary;
}

static const char *check_cut(file_view file, size_t cut, bool ordinary) {
    const tc_framing framing = walk(file, cut);
    const tally whole = count_naively(file, cut, UINT64_MAX);
    PROMISE(framing.damage != TC_SOUND && framing.records <= whole.records);
    PROMISE(!ordinary || (framing.damage == TC_TRUNCATED && framing.records == whole.records));
    return NULL;
}

static const char *check_framing(file_view file) {
    const tc_framing framing = walk(file, file.size);
    const tally whole = count_naively(file, file.size, framing.records);
    PROMISE(framing.damage != TC_MISSING && framing.damage != TC_UNFINISHED);
    PROMISE(whole.records == framing.records);
    for (size_t kind = TC_KIND_SEND; kind < 256; kind++)
        PROMISE(whole.of_kind[kind] <= framing.of_kind[kind]);
    if (framing.damage != TC_SOUND) {
        PROMISE(framing.whole_bytes >= whole.end && framing.whole_bytes <= file.size);
        PROMISE(count_naively(file, framing.whole_bytes, UINT64_MAX).records == framing.records);
        return NULL;
    }
    PROMISE(count_naively(file, file.size, UINT64_MAX).records == framing.records);
    const bool ordinary = is_ordinary(file);
    const char *broken = check_cut(file, whole.end, ordinary);
    for (size_t cut = 0; cut < whole.end && !broken; cut += 1 + whole.end / 61)
        broken = check_cut(file, cut, ordinary);
    return broken;
}

/* The library may refuse an anchor that passed the check. It must not crash or read otherwise. */
static const char *check_with_library(const uint8_t *bytes, size_t size, const tc_anchor *anchor) {
    char path[] = P_tmpdir "/tracecheck-fuzz-XXXXXX.otf2";
    const int file = mkstemps(path, sizeof ".otf2" - 1);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size || close(file) != 0) abort();
    tc_library_prepare();
    OTF2_Reader *reader = tc_library_open(path);
    unlink(path);
    if (!reader) return NULL;
    uint64_t event_chunk = 0, definition_chunk = 0;
    char *creator = NULL;
    OTF2_Reader_GetChunkSize(reader, &event_chunk, &definition_chunk);
    OTF2_Reader_GetCreator(reader, &creator);
    const bool has_same_creator = creator && strcmp(creator, anchor->creator) == 0;
    free(creator);
    OTF2_Reader_Close(reader);
    PROMISE(event_chunk == anchor->event_chunk && definition_chunk == anchor->definition_chunk);
    PROMISE(has_same_creator);
    return NULL;
}

static const char *check_anchor(const uint8_t *bytes, size_t size) {
    tc_anchor anchor, of_cut;
    if (tc_parse_anchor(bytes, size, &anchor) != TC_SOUND) return NULL;
    const size_t creator_at = (size_t)((const uint8_t *)anchor.creator - bytes);
    PROMISE(tc_looks_like_anchor(bytes, size));
    PROMISE(creator_at < size && memchr(anchor.creator, 0, size - creator_at));
    PROMISE(anchor.event_chunk >= TC_SMALLEST_CHUNK && anchor.event_chunk <= TC_LARGEST_CHUNK);
    PROMISE(tc_parse_anchor(bytes, creator_at + strlen(anchor.creator), &of_cut) == TC_TRUNCATED);
    return check_with_library(bytes, size, &anchor);
}

const char *tc_broken_promise(const uint8_t *bytes, size_t size) {
    /* The walk takes any chunk size. Small ones give short inputs several chunks. */
    const size_t chunk_sizes[] = {48, TC_SMALLEST_CHUNK};
    uint8_t *copy = exact_copy(bytes, size);
    const char *broken = check_anchor(copy, size);
    for (size_t i = 0; i < TC_LENGTH(chunk_sizes) && !broken; i++) {
        broken = check_framing((file_view){copy, size, chunk_sizes[i], TC_EVENT_FILE});
        if (!broken)
            broken = check_framing((file_view){copy, size, chunk_sizes[i], TC_DEFINITION_FILE});
    }
    free(copy);
    return broken;
}
