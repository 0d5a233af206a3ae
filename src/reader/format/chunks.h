/* Writes the framing that framing.h reads. `order` is the byte order, `used` is how much of the
 * last chunk is taken, and `events` is how many the file holds so far. */
#ifndef TC_READER_FORMAT_CHUNKS_H
#define TC_READER_FORMAT_CHUNKS_H

#include "reader/format/framing.h"

/* Appends the lowest `size` bytes of the value. */
void tc_append_integer(tc_bytes *out, uint64_t value, size_t size, uint8_t order);

/* Begins a chunk unless `size` bytes fit, with one to spare for the padding's mark. */
void tc_make_room(tc_bytes *out, size_t size, size_t used, size_t chunk_size, uint8_t order,
                  uint64_t events);

/* Adds the mark that ends a file. */
void tc_end_chunks(tc_bytes *out, size_t used, size_t chunk_size, uint8_t order, uint64_t events);

#endif
