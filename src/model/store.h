/* Writes records. Only the reader does, and it writes each field once. */
#ifndef TC_MODEL_STORE_H
#define TC_MODEL_STORE_H

#include "model/record.h"

#include <assert.h>

typedef struct {
    tc_store store;
    uint32_t capacity;
    uint32_t path_mask; /* Takes the worker's `first_path` off a path. */
} tc_store_writer;

/* The rows lie in the arena. `first_path` and `path_mask` are those of the worker's tc_paths. */
tc_store_writer tc_store_begin(tc_event_kind kind, uint32_t capacity, uint32_t first_location,
                               uint32_t first_path, uint32_t path_mask, tc_arena *arena);

/* Makes room for `capacity` records in all. */
void tc_store_reserve(tc_store_writer *writer, uint32_t capacity, tc_arena *arena);

typedef TC_ARRAY(tc_row) tc_rows;

/* Keeps `count` records, and record i is the one that was at order[i]. `spare` is scratch space. */
void tc_store_reorder(tc_store_writer *writer, const uint32_t *order, uint32_t count,
                      tc_rows *spare);

/* Moves the side columns into the arena too, and ends the writing. */
tc_store tc_store_finish(tc_store_writer *writer, tc_arena *arena);

/* One record while fields are added to it. Its row stays in registers until it is closed. */
typedef struct {
    tc_store_writer *writer;
    uint32_t index;
    tc_row row;
} tc_draft_record;

static TC_INLINE tc_draft_record tc_new_record(tc_store_writer *writer) {
    assert(writer->store.count < writer->capacity); /* The framing walk counted these records. */
    __builtin_prefetch((const char *)&writer->store.rows[writer->store.count] + 16 * sizeof(tc_row),
                       1);
    return (tc_draft_record){.writer = writer, .index = writer->store.count++};
}

static TC_INLINE tc_draft_record tc_reopen_record(tc_store_writer *writer, uint32_t index) {
    assert(index < writer->store.count);
    const uint64_t *words = writer->store.rows[index].words;
    return (tc_draft_record){writer, index, {{words[0], words[1], words[2], words[3]}}};
}

static TC_INLINE void tc_close_record(const tc_draft_record *draft) {
    uint64_t *words = draft->writer->store.rows[draft->index].words;
    /* A loop would become a copy through memory, which stalls. */
    words[0] = draft->row.words[0];
    words[1] = draft->row.words[1];
    words[2] = draft->row.words[2];
    words[3] = draft->row.words[3];
}

TC_OUT_OF_LINE void tc_put_high_bits(tc_store_writer *writer, uint32_t index, tc_field field,
                                     uint64_t bits);

static TC_INLINE void tc_put(tc_draft_record *draft, tc_field field, uint64_t value) {
    const tc_field_place place = tc_row_layout[field];
    assert(!(tc_row_bits(&draft->row, field) & value));
    assert(field < TC_SIDE_COLUMN_COUNT || !(value >> place.bits));
    if (field < TC_SIDE_COLUMN_COUNT && !TC_USUALLY(!(value >> place.bits))) {
        tc_put_high_bits(draft->writer, draft->index, field, value >> place.bits);
        value &= (UINT64_C(1) << place.bits) - 1;
        const tc_field_place mark = tc_row_layout[TC_FIELD_HAS_LONG_MOMENT];
        draft->row.words[mark.word] |= (uint64_t)tc_is_moment(field) << mark.shift;
    }
    draft->row.words[place.word] |= value << place.shift;
}

/* For a field that lies wholly in the row. */
static inline void tc_erase(tc_draft_record *draft, tc_field field) {
    const tc_field_place place = tc_row_layout[field];
    draft->row.words[place.word] ^= tc_row_bits(&draft->row, field) << place.shift;
}

/* Adds one field to a record that was closed. */
static TC_INLINE void tc_add_field(tc_store_writer *writer, uint32_t index, tc_field field,
                                   uint64_t value) {
    tc_draft_record draft = tc_reopen_record(writer, index);
    tc_put(&draft, field, value);
    tc_close_record(&draft);
}

static TC_INLINE uint64_t tc_drafted(const tc_draft_record *draft, tc_field field) {
    const tc_store *store = &draft->writer->store;
    const uint64_t low = tc_row_bits(&draft->row, field);
    if (TC_USUALLY(!(store->side_columns >> field & 1))) return low;
    return low | tc_column_get(&store->columns[field], draft->index) << tc_row_layout[field].bits;
}

static TC_INLINE void tc_put_call(tc_draft_record *draft, const tc_event *at,
                                  uint32_t step_before) {
    tc_store *store = &draft->writer->store;
    if (!draft->index) store->origin = at->entered;
    tc_put(draft, TC_FIELD_POSTED, at->entered - store->origin);

    tc_put(draft, TC_FIELD_EVENT, at->number);
    tc_put(draft, TC_FIELD_THREAD, at->location - store->first_location);
    tc_put(draft, TC_FIELD_PATH, at->path & draft->writer->path_mask);
    tc_put(draft, TC_FIELD_STEP_BEFORE, step_before);
}

static TC_INLINE void tc_put_posting(tc_draft_record *draft, const tc_event *at,
                                     uint32_t step_before) {
    tc_put_call(draft, at, step_before);
    tc_put(draft, TC_FIELD_LEAD, at->time - at->entered);
}

static TC_INLINE void tc_put_envelope(tc_draft_record *draft, const tc_event *at) {
    tc_put(draft, TC_FIELD_PEER, (uint32_t)(at->peer + 1));
    tc_put(draft, TC_FIELD_COMM, (uint32_t)(at->comm + 1));
    tc_put(draft, TC_FIELD_TAG, at->tag);
    tc_put(draft, TC_FIELD_BYTES, at->bytes);
}

static TC_INLINE void tc_put_step(tc_draft_record *draft, uint32_t step, tc_ending ending) {
    tc_put(draft, TC_FIELD_STEP_SPAN, (uint32_t)(step - tc_drafted(draft, TC_FIELD_STEP_BEFORE)));
    tc_put(draft, TC_FIELD_ENDING, ending);
}

/* For a completion in a later call than the posting. */
static TC_INLINE void tc_put_completion(tc_draft_record *draft, const tc_event *at, uint32_t step,
                                        tc_ending ending) {
    const tc_store *store = &draft->writer->store;
    const uint64_t began = ending == TC_ENDS_IN_TEST ? at->time : at->entered;
    tc_put(draft, TC_FIELD_WAIT_START, began - store->origin - tc_drafted(draft, TC_FIELD_POSTED));
    tc_put(draft, TC_FIELD_WAIT_LENGTH, at->time - began);
    tc_put(draft, TC_FIELD_EVENT_SPAN, at->number - tc_drafted(draft, TC_FIELD_EVENT));
    tc_put(draft, TC_FIELD_OTHER_THREAD,
           (at->location - store->first_location) ^ tc_drafted(draft, TC_FIELD_THREAD));
    tc_put(draft, TC_FIELD_OTHER_PATH,
           (at->path & draft->writer->path_mask) ^ tc_drafted(draft, TC_FIELD_PATH));
    tc_put_step(draft, step, ending);
}

/* For a receive or collective whose one event is both its posting and its completion. */
static TC_INLINE void tc_put_whole_call(tc_draft_record *draft, const tc_event *at,
                                        uint32_t step_before, uint32_t step, tc_ending ending) {
    tc_put_call(draft, at, step_before);
    if (ending == TC_ENDS_IN_TEST)
        tc_put(draft, TC_FIELD_WAIT_START, at->time - at->entered);
    else
        tc_put(draft, TC_FIELD_WAIT_LENGTH, at->time - at->entered);
    tc_put(draft, TC_FIELD_STEP_SPAN, (uint32_t)(step - step_before));
    tc_put(draft, TC_FIELD_ENDING, ending);
}

#endif
