#include "reader/format/entries.h"

#include "reader/format/chunks.h"
#include "reader/format/files.h"

#include <string.h>

tc_entry_file tc_load_entries(const char *path, size_t chunk_size) {
    tc_entry_file file = {.chunk_size = chunk_size, .order = TC_LITTLE_ENDIAN};
    const bool exists = tc_load_file(path, &file.bytes);
    tc_framing framing = {
        .file_bytes = file.bytes.count, .chunk_size = chunk_size, .damage = TC_MISSING};
    for (size_t at = 0; exists; at += chunk_size)
        if (!tc_walk_chunk(file.bytes.items + at, TC_MIN(chunk_size, file.bytes.count - at), at,
                           TC_DEFINITION_FILE, &framing))
            break;
    file.left = framing.records;
    file.damage = framing.damage;
    if (file.left) file.order = file.bytes.items[1];
    return file;
}

bool tc_next_entry(tc_entry_file *file, tc_fields *entry) {
    if (!file->left) return false;
    file->left--;
    size_t start = file->at - file->at % file->chunk_size;
    if (file->at == start) file->at += TC_CHUNK_HEADER_SIZE;
    while (file->bytes.items[file->at] == TC_PADDING) {
        start += file->chunk_size;
        file->at = start + TC_CHUNK_HEADER_SIZE;
    }
    const uint8_t *bytes = file->bytes.items + file->at;
    const size_t size = tc_record_size(file->bytes.items + start,
                                       TC_MIN(file->chunk_size, file->bytes.count - start),
                                       file->at - start, TC_DEFINITION_FILE);
    *entry =
        (tc_fields){bytes + (bytes[1] == TC_WIDE ? 10 : 2), bytes + size, bytes[0], file->order};
    file->at += size;
    return true;
}

uint8_t tc_take_byte(tc_fields *fields) {
    return fields->next < fields->end ? *fields->next++ : 0;
}

static uint64_t take(tc_fields *fields, size_t size) {
    uint8_t bytes[8] = {0};
    for (size_t i = 0; i < size; i++)
        bytes[fields->order == TC_BIG_ENDIAN ? 8 - size + i : i] = tc_take_byte(fields);
    return tc_load_u64(bytes, fields->order);
}

uint64_t tc_take_number(tc_fields *fields) {
    const uint8_t size = tc_take_byte(fields);
    return size > 8 ? UINT64_MAX : take(fields, size);
}

uint64_t tc_take_fixed(tc_fields *fields) {
    return take(fields, 8);
}

const char *tc_take_text(tc_fields *fields) {
    const uint8_t *text = fields->next, *end = memchr(text, 0, (size_t)(fields->end - text));
    fields->next = end ? end + 1 : fields->end;
    return end ? (const char *)text : "";
}

void tc_put_byte(tc_entry_writer *writer, uint8_t value) {
    TC_PUSH(writer->fields, value);
}

void tc_put_number(tc_entry_writer *writer, uint64_t value) {
    const uint8_t size = (uint8_t)(value ? 8 - __builtin_clzll(value) / 8 : 0);
    tc_put_byte(writer, value == UINT64_MAX ? TC_WIDE : size);
    if (value != UINT64_MAX) tc_append_integer(&writer->fields, value, size, writer->order);
}

void tc_put_fixed(tc_entry_writer *writer, uint64_t value) {
    tc_append_integer(&writer->fields, value, 8, writer->order);
}

void tc_put_text(tc_entry_writer *writer, const char *text) {
    TC_APPEND(writer->fields, text, strlen(text) + 1);
}

void tc_end_entry(tc_entry_writer *writer, tc_fields rest) {
    if (rest.next != rest.end) TC_APPEND(writer->fields, rest.next, (size_t)(rest.end - rest.next));
    const size_t length = writer->fields.count;
    tc_make_room(&writer->bytes, length + (length < TC_WIDE ? 2 : 10),
                 writer->bytes.count % writer->chunk_size, writer->chunk_size, writer->order, 0);
    TC_PUSH(writer->bytes, rest.kind);
    TC_PUSH(writer->bytes, (uint8_t)TC_MIN(length, TC_WIDE));
    if (length >= TC_WIDE) tc_append_integer(&writer->bytes, length, 8, writer->order);
    TC_APPEND(writer->bytes, writer->fields.items, length);
    writer->fields.count = 0;
    writer->entries++;
}

int tc_save_entries(tc_entry_writer *writer, const char *path) {
    tc_end_chunks(&writer->bytes, writer->bytes.count % writer->chunk_size, writer->chunk_size,
                  writer->order, 0);
    const int failure = tc_save_file(path, &writer->bytes);
    TC_RELEASE(writer->bytes);
    TC_RELEASE(writer->fields);
    return failure;
}
