/* Datatypes, rebuilt from the calls that made them: signature, words and layout. */
#ifndef TC_RECORDER_CONVERT_DATATYPES_H
#define TC_RECORDER_CONVERT_DATATYPES_H
#include "base/array.h"

typedef struct tc_datatype tc_datatype;

typedef struct {
    int64_t offset, count;
    tc_datatype *type;
} tc_type_block;

typedef struct {
    int64_t begin, end;
} tc_byte_run;

typedef TC_ARRAY(tc_byte_run) tc_byte_runs;

struct tc_datatype {
    int64_t size, extent, true_lb, true_extent;
    const char *words;
    const char *signature; /* NULL if unknown. */
    int64_t signature_bytes;
    bool is_predefined;

    /* The blocks, `repeats` times at a distance of `stride` bytes. NULL if the layout is unknown.
     */
    const tc_type_block *blocks;
    size_t block_count;
    int64_t repeats, stride;

    bool is_flattened;
    const tc_byte_run *runs; /* NULL if unknown or too many. */
    size_t run_count;
    uint32_t signature_id, words_id, layout_id; /* Strings of the archive, made on first use. */
};

tc_datatype *tc_predefined_type(tc_arena *arena, const char *name, int64_t size, int64_t extent);

/* Derives the signature from the blocks. */
void tc_sign_type(tc_arena *arena, tc_datatype *type);

/* The bytes of `count` elements, sorted and joined. False if they are unknown or too many. */
bool tc_list_runs(tc_arena *arena, tc_datatype *type, int64_t count, tc_byte_runs *runs);

const char *tc_layout_text(tc_arena *arena, tc_datatype *type);

typedef TC_ARRAY(char) tc_text;
/* Keeps the text ended by a zero, which `count` leaves out. */
void tc_append_text(tc_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Counts and displacements may be junk, so their arithmetic wraps around. */
static inline int64_t tc_times(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline int64_t tc_plus(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

#endif
