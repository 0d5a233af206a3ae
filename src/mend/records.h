/* The records of definition and marker files, as bytes. A record that is copied keeps every field,
 * whichever version of OTF2 wrote it, and its place among the others. */
#ifndef TC_MEND_RECORDS_H
#define TC_MEND_RECORDS_H

#include "reader/archive/archive.h"

/* A file's whole records, and how far they have been read. */
typedef struct {
    tc_bytes bytes;
    size_t chunk_size, at;
    uint64_t left;
    uint8_t order;
    tc_damage_cause damage;
} tc_record_file;

/* The fields that are yet to be taken. Past their end, numbers are 0 and texts are empty. */
typedef struct {
    const uint8_t *next, *end;
    uint8_t kind, order;
} tc_fields;

/* A missing file has no records. Abandons the run if the file cannot be read. */
tc_record_file tc_load_records(const char *path, size_t chunk_size);
bool tc_next_record(tc_record_file *file, tc_fields *record);

uint64_t tc_take_number(tc_fields *fields); /* A compressed integer. */
uint64_t tc_take_fixed(tc_fields *fields);  /* Eight bytes. */
uint8_t tc_take_byte(tc_fields *fields);
const char *tc_take_text(tc_fields *fields);

/* Builds a file. Starts with `chunk_size` and `order`, and is otherwise zero. */
typedef struct {
    size_t chunk_size;
    uint8_t order;
    uint64_t records;
    tc_bytes bytes, fields;
} tc_record_writer;

void tc_put_number(tc_record_writer *writer, uint64_t value);
void tc_put_fixed(tc_record_writer *writer, uint64_t value);
void tc_put_byte(tc_record_writer *writer, uint8_t value);
void tc_put_text(tc_record_writer *writer, const char *text);

/* Makes a record of what was put, and of the fields left in `rest`, which gives the kind. */
void tc_end_record(tc_record_writer *writer, tc_fields rest);

/* Ends the file, writes it, and frees the writer. Returns 0 or an errno. */
int tc_save_records(tc_record_writer *writer, const char *path);

/* Adds the end mark to a file's last chunk, of which `used` bytes are taken. */
void tc_end_chunks(tc_bytes *out, size_t used, size_t chunk_size, uint8_t order, uint64_t events);

#endif
