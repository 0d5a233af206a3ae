/* Records keep any value, however they are packed, reordered or sent. */
#include "harness.h"
#include "model/path_log.h"
#include "model/store.h"

#include <string.h>

enum { RECORDS = 300 };

static void no_two_fields_share_a_bit(void) {
    tc_row used = {0};
    for (int field = 0; field < TC_FIELD_COUNT; field++) {
        const tc_field_place place = tc_row_layout[field];
        const uint64_t bits = ((UINT64_C(1) << place.bits) - 1) << place.shift;
        CU_ASSERT(place.shift + place.bits <= 64 && !(used.words[place.word] & bits));
        CU_ASSERT(place.bits || field < TC_SIDE_COLUMN_COUNT);
        used.words[place.word] |= bits;
    }
}

/* Of at most `bits` bits, and of any length below that. */
static uint64_t random_value(uint64_t *seed, uint32_t bits) {
    const uint32_t length = tc_test_random(seed, bits + 1);
    return length ? tc_mix(*seed) >> (64 - length) : 0;
}

typedef uint64_t plain_record[TC_FIELD_COUNT];

static size_t count_wrong(const tc_run *run, plain_record *plain, const uint32_t *order) {
    size_t wrong = 0;
    for (uint32_t k = 0; k < run->count; k++)
        for (int field = 0; field < TC_FIELD_COUNT; field++)
            wrong += tc_field_of(tc_run_at(run, k), field) != plain[order[k]][field];
    return wrong;
}

/* The store finds that out by itself. */
static bool has_long_moment(const plain_record record) {
    for (int field = 0; field < TC_FIELD_COUNT; field++)
        if (tc_is_moment(field) && record[field] >> tc_row_layout[field].bits) return true;
    return false;
}

static void write_records(tc_store_writer *writer, plain_record *plain, uint64_t *seed,
                          tc_arena *arena) {
    uint32_t widest[TC_FIELD_COUNT];
    for (int field = 0; field < TC_FIELD_COUNT; field++)
        widest[field] =
            field < TC_SIDE_COLUMN_COUNT ? tc_test_random(seed, 65) : tc_row_layout[field].bits;
    for (uint32_t i = 0; i < RECORDS; i++) {
        if (i == writer->capacity) tc_store_reserve(writer, RECORDS, arena);
        tc_draft_record draft = tc_new_record(writer);
        for (int field = 0; field < TC_FIELD_COUNT; field++) {
            plain[i][field] = random_value(seed, widest[field]);
            if (field % 2 && field != TC_FIELD_HAS_LONG_MOMENT)
                tc_put(&draft, field, plain[i][field]);
        }
        plain[i][TC_FIELD_HAS_LONG_MOMENT] = has_long_moment(plain[i]);
        tc_close_record(&draft);
    }
    /* As a completion does, long after the posting. */
    for (uint32_t i = RECORDS; i-- > 0;)
        for (int field = 0; field < TC_FIELD_COUNT; field += 2)
            if (field != TC_FIELD_HAS_LONG_MOMENT) tc_add_field(writer, i, field, plain[i][field]);
}

static void values_survive_reordering_and_travel(void) {
    static plain_record plain[RECORDS];
    for (uint64_t round = 0, seed = 1; round < tc_test_scaled(40); round++) {
        tc_arena arena = {0};
        tc_store_writer writer =
            tc_store_begin(TC_SEND_EVENT, RECORDS / 2, 0, 0, INT32_MAX, &arena);
        write_records(&writer, plain, &seed, &arena);
        uint32_t order[RECORDS];
        const uint32_t kept = 1 + tc_test_random(&seed, RECORDS),
                       first = tc_test_random(&seed, kept);
        for (uint32_t i = 0; i < kept; i++)
            order[i] = tc_test_random(&seed, RECORDS);
        tc_rows spare = {0};
        tc_store_reorder(&writer, order, kept, &spare);
        const tc_store store = tc_store_finish(&writer, &arena);
        const tc_run run = {.first = first, .count = kept - first, .store = &store};
        CU_ASSERT_EQUAL(count_wrong(&run, plain, order + first), 0);

        char *packed = TC_ARENA_NEW(&arena, char, tc_packed_size(&run)),
             *end = packed + tc_packed_size(&run);
        tc_run arrived;
        CU_ASSERT_PTR_EQUAL(tc_pack_run(&run, packed), end);
        CU_ASSERT_PTR_EQUAL(tc_unpack_run(packed, &arena, &arrived), end);
        CU_ASSERT(arrived.count == run.count && !count_wrong(&arrived, plain, order + first));
        TC_RELEASE(spare);
        tc_arena_free(&arena);
    }
}

static void a_completion_leaves_its_posting_as_it_was(void) {
    const uint64_t origin = UINT64_C(1) << 62, hour = UINT64_C(3600) * 1000 * TC_MS;
    tc_arena arena = {0};
    tc_store_writer writer = tc_store_begin(TC_RECEIVE_EVENT, 1, 10, 0, INT32_MAX, &arena);
    tc_draft_record draft = tc_new_record(&writer);
    tc_put_posting(
        &draft,
        &(tc_event){.number = 7, .entered = origin, .time = origin + 1, .location = 11, .path = 3},
        5);
    CU_ASSERT_EQUAL(writer.store.side_columns, 1U << TC_FIELD_THREAD);
    tc_put_completion(&draft,
                      &(tc_event){.number = 1 << 30,
                                  .entered = origin + hour,
                                  .time = origin + 2 * hour,
                                  .location = 12,
                                  .path = 70000},
                      900, TC_ENDS_IN_WAIT_ALL);
    tc_close_record(&draft);
    const tc_store store = tc_store_finish(&writer, &arena);
    const tc_record receive = {&store, 0};
    CU_ASSERT(tc_posted_at(receive) == origin && tc_started_at(receive) == origin + 1);
    CU_ASSERT(tc_posting_location(receive) == 11 && tc_step_before(receive) == 5);
    CU_ASSERT(tc_wait_began_at(receive) == origin + hour &&
              tc_completed_at(receive) == origin + 2 * hour);
    CU_ASSERT(tc_completion_location(receive) == 12 && tc_step_of(receive) == 900);
    CU_ASSERT(tc_event_number(receive) == 1 << 30 && tc_path_of(receive) == 70000);
    tc_arena_free(&arena);
}

static void a_condensed_log_has_each_paths_time_between_any_two_calls(void) {
    enum { PATHS = 600, CALL = PATHS, GAPS = 12 };
    for (uint64_t round = 0, seed = 1; round < tc_test_scaled(20); round++) {
        uint64_t ticks[GAPS][PATHS + 1] = {0}, entered[GAPS], time = 1;
        tc_path_log log = {0};
        size_t logged = 0;
        const uint32_t paths = round % 2 ? PATHS : 5;
        for (int gap = 0; gap < GAPS; gap++) {
            for (uint32_t i = tc_test_random(&seed, gap % 2 ? 3 * TC_MOST_CONDENSED : 40); i > 0;
                 i--, logged++) {
                const uint32_t path = tc_test_random(&seed, paths),
                               length = tc_test_random(&seed, 9);
                tc_log_path(&log, time, path, false);
                ticks[gap][path] += length;
                time += length;
            }
            tc_log_path(&log, entered[gap] = time++, CALL, true);
        }
        size_t wrong = 0, calls = 0;
        for (const tc_path_change *at = log.changes.items;
             at <= &TC_LAST(log.changes) && calls < GAPS; at++)
            if (at->path == CALL)
                wrong += at->time != entered[calls++];
            else
                ticks[calls][at->path] -= at[1].time - at->time;
        for (int i = 0; i < GAPS * PATHS; i++)
            wrong += ticks[i / PATHS][i % PATHS] != 0;
        CU_ASSERT(!wrong && calls == GAPS);
        CU_ASSERT(paths == PATHS || log.changes.count < logged / 10);
        TC_RELEASE(log.changes);
    }
}

TC_TEST_MAIN(TC_TEST(a_condensed_log_has_each_paths_time_between_any_two_calls),
             TC_TEST(no_two_fields_share_a_bit), TC_TEST(values_survive_reordering_and_travel),
             TC_TEST(a_completion_leaves_its_posting_as_it_was))
