#include "reader/format/anchor.h"

#include <errno.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <string.h>

static const char magic[] = "OTF2";

/* Where the fields of fixed size lie. */
enum {
    MAGIC_AT = 2,
    ANCHOR_VERSION_AT = 7,
    FORMAT_VERSION_AT = 8,
    LIBRARY_VERSION_AT = 9,
    EVENT_CHUNK_AT = 12,
    DEFINITION_CHUNK_AT = 20,
    SUBSTRATE_AT = 28,
    COMPRESSION_AT = 29,
    DEFINITION_COUNT_AT = 38,
    STRINGS_AT = 46,
};
enum { NEWEST_ANCHOR_VERSION = 3, ZLIB_COMPRESSION = 2 };

bool tc_looks_like_anchor(const uint8_t *bytes, size_t size) {
    return size >= MAGIC_AT + sizeof magic && memcmp(bytes + MAGIC_AT, magic, sizeof magic) == 0;
}

/* The offset after the string at `at`. It lies past `size` when the string does not end. */
static size_t skip_string(const uint8_t *bytes, size_t size, size_t at) {
    return at < size ? at + strnlen((const char *)bytes + at, size - at) + 1 : size + 1;
}

static bool is_chunk_size(uint64_t size) {
    return size >= TC_SMALLEST_CHUNK && size <= TC_LARGEST_CHUNK;
}

tc_damage_cause tc_parse_anchor(const uint8_t *bytes, size_t size, tc_anchor *anchor) {
    if (size <= STRINGS_AT) return TC_TRUNCATED;
    const uint8_t order = bytes[1], layout = bytes[ANCHOR_VERSION_AT];
    *anchor = (tc_anchor){.substrate = bytes[SUBSTRATE_AT],
                          .compression = bytes[COMPRESSION_AT],
                          .event_chunk = tc_load_u64(bytes + EVENT_CHUNK_AT, order),
                          .definition_chunk = tc_load_u64(bytes + DEFINITION_CHUNK_AT, order),
                          .definition_count = tc_load_u64(bytes + DEFINITION_COUNT_AT, order)};
    memcpy(anchor->version, bytes + LIBRARY_VERSION_AT, sizeof anchor->version);
    if (bytes[0] != TC_CHUNK_HEADER || (order != TC_LITTLE_ENDIAN && order != TC_BIG_ENDIAN) ||
        !tc_looks_like_anchor(bytes, size) || !layout || !is_chunk_size(anchor->event_chunk) ||
        !is_chunk_size(anchor->definition_chunk) || !anchor->substrate ||
        anchor->substrate > OTF2_SUBSTRATE_NONE || !anchor->compression ||
        anchor->compression > ZLIB_COMPRESSION)
        return TC_CORRUPT;

    /* The machine's name, the creator and the description. */
    const size_t creator_at = skip_string(bytes, size, STRINGS_AT);
    size_t at = skip_string(bytes, size, skip_string(bytes, size, creator_at));
    if (layout >= 2) {
        if (at + 8 > size) return TC_TRUNCATED;
        const uint64_t wide = tc_load_u64(bytes + at, order);
        const uint64_t properties = order == TC_BIG_ENDIAN ? wide >> 32 : wide & UINT32_MAX;
        at += 4;
        for (uint64_t i = 0; i < 2 * properties && at < size; i++) {
            if (!bytes[at] && i % 2 == 0) return TC_CORRUPT; /* A property with no name. */
            at = skip_string(bytes, size, at);
        }
        at += 8; /* The trace's id. */
    }
    anchor->snapshots_at = layout >= 3 ? at : 0;
    if (layout >= 3) at += 8; /* The numbers of snapshots and thumbnails. */
    if (at >= size) return TC_TRUNCATED;
    if (layout <= NEWEST_ANCHOR_VERSION && bytes[at] != TC_END_OF_FILE) return TC_CORRUPT;
    anchor->creator = (const char *)bytes + creator_at;
    return TC_SOUND;
}

int tc_write_stand_in_anchor(const char *path, const tc_anchor *anchor) {
    /* Three empty strings, no property, an id, no snapshot and no thumbnail. */
    enum { END_AT = STRINGS_AT + 3 + 4 + 8 + 8 };
    uint8_t bytes[END_AT + 2] = {TC_CHUNK_HEADER,
                                 TC_LITTLE_ENDIAN,
                                 [ANCHOR_VERSION_AT] = NEWEST_ANCHOR_VERSION,
                                 [FORMAT_VERSION_AT] = 2,
                                 [LIBRARY_VERSION_AT] = 3,
                                 [SUBSTRATE_AT] = OTF2_SUBSTRATE_POSIX,
                                 [COMPRESSION_AT] = OTF2_COMPRESSION_NONE,
                                 [END_AT] = TC_END_OF_FILE,
                                 1};
    memcpy(bytes + MAGIC_AT, magic, sizeof magic);
    tc_store_bytes(bytes + EVENT_CHUNK_AT, anchor->event_chunk, 8, TC_LITTLE_ENDIAN);
    tc_store_bytes(bytes + DEFINITION_CHUNK_AT, anchor->definition_chunk, 8, TC_LITTLE_ENDIAN);
    FILE *file = fopen(path, "wb");
    if (!file) return errno;
    const bool written = fwrite(bytes, sizeof bytes, 1, file) == 1;
    return fclose(file) == 0 && written ? 0 : errno;
}

tc_snapshot_counts tc_count_snapshots(const uint8_t *bytes, const tc_anchor *anchor) {
    /* Two 32-bit counts in a row, read as one integer. */
    const uint64_t both =
        anchor->snapshots_at ? tc_load_u64(bytes + anchor->snapshots_at, bytes[1]) : 0;
    const uint32_t low = (uint32_t)both, high = (uint32_t)(both >> 32);
    return bytes[1] == TC_BIG_ENDIAN ? (tc_snapshot_counts){high, low}
                                     : (tc_snapshot_counts){low, high};
}

void tc_forget_snapshots(uint8_t *bytes, const tc_anchor *anchor) {
    if (anchor->snapshots_at) tc_store_bytes(bytes + anchor->snapshots_at, 0, 8, bytes[1]);
}

void tc_set_anchor_counts(uint8_t *bytes, uint64_t locations, uint64_t definitions) {
    enum { LOCATIONS_AT = 30, DEFINITIONS_AT = 38 };
    tc_store_bytes(bytes + LOCATIONS_AT, locations, 8, bytes[1]);
    tc_store_bytes(bytes + DEFINITIONS_AT, definitions, 8, bytes[1]);
}
