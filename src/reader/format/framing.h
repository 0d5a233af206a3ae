/* Walks the framing of an OTF2 file, without decoding it, to learn how much of it is whole.
 * libotf2 does not notice a cut file and may read it forever, so it only gets what passed here. */
#ifndef TC_READER_FORMAT_FRAMING_H
#define TC_READER_FORMAT_FRAMING_H

#include "base/array.h"

enum { TC_SMALLEST_CHUNK = 256 << 10, TC_LARGEST_CHUNK = 16 << 20, TC_CHUNK_HEADER_SIZE = 18 };

/* The bytes that mark a chunk's parts, and its byte order. */
enum { TC_PADDING = 0, TC_END_OF_BUFFER = 1, TC_END_OF_FILE = 2, TC_CHUNK_HEADER = 3 };
enum { TC_LITTLE_ENDIAN = 0x42, TC_BIG_ENDIAN = 0x23 };

/* As a length: eight bytes of length follow. As a number: all its bits are set. */
enum { TC_WIDE = 0xff };

/* Lower kinds in an event file are timestamps and attributes. */
enum { TC_KIND_FIRST_EVENT = 10 };

typedef enum { TC_SOUND, TC_MISSING, TC_TRUNCATED, TC_CORRUPT, TC_UNFINISHED } tc_damage_cause;
typedef enum { TC_EVENT_FILE, TC_DEFINITION_FILE } tc_file_kind;

/* The record kinds, as the files number them, for which the reader sets memory aside. */
enum {
    TC_KIND_MEASUREMENT_ON_OFF = 11,
    TC_KIND_ENTER = 12, /* A leave may be counted as an enter. */
    TC_KIND_LEAVE = 13,
    TC_KIND_SEND = 14,
    TC_KIND_ISEND = 15,
    TC_KIND_ISEND_COMPLETE = 16,
    TC_KIND_IRECV_REQUEST = 17,
    TC_KIND_RECV = 18,
    TC_KIND_IRECV = 19,
    TC_KIND_REQUEST_CANCELLED = 21,
    TC_KIND_COLLECTIVE_END = 23,
    TC_KIND_STRING_PARAMETER = 32,
    TC_KIND_UNSIGNED_PARAMETER = 34,
    TC_KIND_RMA_COLLECTIVE_END = 38,
    TC_KIND_FIRST_RMA_OPERATION = 40,
    TC_KIND_LAST_RMA_OPERATION = 52,
    TC_KIND_COLLECTIVE_REQUEST = 85,
    TC_KIND_COLLECTIVE_COMPLETE = 86,
};

typedef struct {
    tc_damage_cause damage;
    uint64_t records;     /* Whole events or definitions. */
    uint64_t whole_bytes; /* In a damaged file: where the last of them ends. */
    uint64_t file_bytes;
    uint64_t state; /* As from tc_file_state, before the walk. */
    size_t chunk_size;
    uint64_t of_kind[256]; /* Of the kinds above: at least as many as the whole records hold. */
} tc_framing;

typedef TC_ARRAY(uint8_t) tc_bytes;

/* Adds the chunk that begins `offset` bytes into a file. `framing` starts as {0} with its
 * `file_bytes` and `chunk_size`. Returns whether another chunk must follow. */
bool tc_walk_chunk(const uint8_t *chunk, size_t size, uint64_t offset, tc_file_kind kind,
                   tc_framing *framing);

/* The size of the record `at` bytes into a chunk. It is 0 where none begins, and may reach past the
 * chunk. */
size_t tc_record_size(const uint8_t *chunk, size_t size, size_t at, tc_file_kind kind);

/* `buffer` is scratch space. Returns 0, or the errno for a file that exists and cannot be read. */
int tc_walk_file(const char *path, tc_file_kind kind, size_t chunk_size, tc_bytes *buffer,
                 tc_framing *framing);

/* Changes when the file does. 0 if there is none. */
uint64_t tc_file_state(const char *path);

/* A chunk size that fits the file, for an archive that has lost the anchor which states it. */
size_t tc_infer_chunk_size(const char *path, tc_file_kind kind);

/* The 64-bit integer at `bytes`. `order` is the second byte of the file. */
uint64_t tc_load_u64(const uint8_t *bytes, uint8_t order);

/* Stores the lowest `size` bytes of the value. */
void tc_store_bytes(uint8_t *bytes, uint64_t value, size_t size, uint8_t order);

#endif
