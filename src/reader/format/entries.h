/* Reads and writes the entries of definition and marker files as bytes. One that is copied keeps
 * every field, whichever version of OTF2 wrote it, and its place among the others. */
#ifndef TC_READER_FORMAT_ENTRIES_H
#define TC_READER_FORMAT_ENTRIES_H

#include "reader/format/framing.h"

/* A file's whole entries, and how far they have been read. */
typedef struct {
    tc_bytes bytes;
    size_t chunk_size, at;
    uint64_t left;
    uint8_t order;
    tc_damage_cause damage;
} tc_entry_file;

/* The fields that are yet to be taken. Past their end, numbers are 0 and texts are empty. */
typedef struct {
    const uint8_t *next, *end;
    uint8_t kind, order;
} tc_fields;

/* A missing file has no entries. Abandons the run if the file cannot be read. */
tc_entry_file tc_load_entries(const char *path, size_t chunk_size);
bool tc_next_entry(tc_entry_file *file, tc_fields *entry);

uint64_t tc_take_number(tc_fields *fields); /* A compressed integer. */
uint64_t tc_take_fixed(tc_fields *fields);  /* Eight bytes. */
uint8_t tc_take_byte(tc_fields *fields);
const char *tc_take_text(tc_fields *fields);

/* Builds a file. Starts with `chunk_size` and `order`, and is otherwise zero. */
typedef struct {
    size_t chunk_size;
    uint8_t order;
    uint64_t entries;
    tc_bytes bytes, fields;
} tc_entry_writer;

void tc_put_number(tc_entry_writer *writer, uint64_t value);
void tc_put_fixed(tc_entry_writer *writer, uint64_t value);
void tc_put_byte(tc_entry_writer *writer, uint8_t value);
void tc_put_text(tc_entry_writer *writer, const char *text);

/* Makes an entry of what was put, and of the fields left in `rest`, which gives the kind. */
void tc_end_entry(tc_entry_writer *writer, tc_fields rest);

/* Ends the file, writes it, and frees the writer. Returns 0 or an errno. */
int tc_save_entries(tc_entry_writer *writer, const char *path);

#endif
