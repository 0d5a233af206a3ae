/* Checks an anchor file before libotf2 sees it, since one flipped bit can abort the library. */
#ifndef TC_READER_FORMAT_ANCHOR_H
#define TC_READER_FORMAT_ANCHOR_H

#include "reader/format/framing.h"

typedef struct {
    uint8_t version[3];
    uint8_t substrate, compression; /* As OTF2_FileSubstrate and OTF2_Compression. */
    uint64_t event_chunk, definition_chunk;
    size_t snapshots_at; /* Where snapshots and thumbnails are counted. 0 in an old anchor. */
    uint64_t definition_count;
    const char *creator; /* Points into the bytes that were parsed. */
} tc_anchor;

bool tc_looks_like_anchor(const uint8_t *bytes, size_t size);

/* TC_SOUND, TC_TRUNCATED or TC_CORRUPT. */
tc_damage_cause tc_parse_anchor(const uint8_t *bytes, size_t size, tc_anchor *anchor);

typedef struct {
    uint32_t snapshots, thumbnails;
} tc_snapshot_counts;

/* These take the bytes of a sound anchor, and what was parsed from them. */
tc_snapshot_counts tc_count_snapshots(const uint8_t *bytes, const tc_anchor *anchor);
void tc_forget_snapshots(uint8_t *bytes, const tc_anchor *anchor);
void tc_set_anchor_counts(uint8_t *bytes, uint64_t locations, uint64_t definitions);

/* Writes an anchor with these chunk sizes and nothing else. Returns 0 or an errno. */
int tc_write_stand_in_anchor(const char *path, const tc_anchor *anchor);

#endif
