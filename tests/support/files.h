/* Reads and rewrites the files of an archive, for tests that damage them. Any failure aborts. */
#ifndef TC_TESTS_FILES_H
#define TC_TESTS_FILES_H

#include "reader/format/framing.h"

size_t tc_test_size(const char *path);

/* Release the result with TC_RELEASE. */
tc_bytes tc_test_load(const char *path);
void tc_test_store(const char *path, const uint8_t *bytes, size_t size);
void tc_test_remove(const char *path);

/* The file must be longer than `size`. */
void tc_test_cut(const char *path, size_t size);

/* Whether an event of this kind is one integer, with no length before it. */
bool tc_test_is_bare(uint8_t kind);

/* One record of a file. Timestamps and attribute lists are records too. */
typedef struct {
    uint8_t kind;
    size_t begin, fields, end; /* A length, where there is one, lies before `fields`. */
} tc_test_record;

typedef TC_ARRAY(tc_test_record) tc_test_records;

/* Steps over the records as the format describes them, with none of the reader's code, and trusts
 * every byte. It stops at the end mark or at the first record that is not whole. */
tc_test_records tc_test_list_records(const uint8_t *bytes, size_t size, size_t chunk_size,
                                     tc_file_kind kind);

enum { TC_TEST_TIMESTAMP = 5, TC_TEST_ATTRIBUTE_LIST = 6, TC_TEST_FIRST_EVENT = 10 };

#endif
