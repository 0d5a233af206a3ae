#include "reader/format/chunks.h"

void tc_append_integer(tc_bytes *out, uint64_t value, size_t size, uint8_t order) {
    uint8_t bytes[8];
    tc_store_bytes(bytes, value, size, order);
    TC_APPEND(*out, bytes, size);
}

void tc_make_room(tc_bytes *out, size_t size, size_t used, size_t chunk_size, uint8_t order,
                  uint64_t events) {
    if (used && used + size < chunk_size) return;
    for (; used && used < chunk_size; used++)
        TC_PUSH(*out, TC_PADDING);
    TC_PUSH(*out, TC_CHUNK_HEADER);
    TC_PUSH(*out, order);
    tc_append_integer(out, events + 1, 8, order);
    tc_append_integer(out, events, 8, order);
}

void tc_end_chunks(tc_bytes *out, size_t used, size_t chunk_size, uint8_t order, uint64_t events) {
    tc_make_room(out, 1, used, chunk_size, order, events);
    TC_PUSH(*out, TC_END_OF_FILE);
    TC_PUSH(*out, TC_END_OF_BUFFER);
}
