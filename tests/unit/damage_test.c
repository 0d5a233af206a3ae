/* Damage is never blamed on the program, and never passes as clean. */
#include "files.h"
#include "harness.h"

#include "base/text.h"

#include <string.h>

enum {
    RANKS = 3,
    CHUNK = TC_SMALLEST_CHUNK,
    STEP_TIME = 100 * TC_US,
    STEPS_FOR_THREE_CHUNKS = 2000
};

/* A ring with requests, collectives, and sequence numbers in attributes and in parameters. */
static void write_step(tc_test_thread *thread, uint32_t step, uint32_t length_count,
                       uint32_t numbered_comm) {
    const uint64_t start = (uint64_t)(step + 1) * STEP_TIME;
    tc_test_message out = {(thread->rank + 1) % RANKS, 7, 8 + step % length_count, .request = 1};
    tc_test_message in = {(thread->rank + RANKS - 1) % RANKS, 7, out.bytes, .request = 2};
    const tc_test_collective reduction = {OTF2_COLLECTIVE_OP_ALLREDUCE, .request = 3};
    tc_test_irecv(tc_test_at(thread, start), in.request);
    tc_test_isend(thread, out);
    tc_test_start_collective(thread, reduction);
    tc_test_wait_recv(thread, in);
    tc_test_wait_send(thread, out.request);
    tc_test_wait_collective(thread, reduction);
    out.comm = in.comm = numbered_comm;
    out.call = "MPI_Bsend";
    tc_test_send(thread, out);
    tc_test_number_by_parameter(thread, 2 * (uint64_t)step);
    tc_test_recv(thread, in);
    tc_test_number_by_parameter(thread, 2 * (uint64_t)step);
    out.is_numbered = in.is_numbered = true;
    out.number = in.number = 2 * (uint64_t)step + 1;
    tc_test_sendrecv(thread, out, in);
    tc_test_collect(thread, (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, .root = step % RANKS});
}

static void write_clock_offsets(uint64_t location, OTF2_DefWriter *writer) {
    (void)location;
    OTF2_DefWriter_WriteClockOffset(writer, 1, 0, 0);
    OTF2_DefWriter_WriteClockOffset(writer, UINT64_C(1) << 60, 0, 0);
}

/* With threads, every other step of rank 1 is on a second thread. */
typedef enum { PLAIN, THREADED, THREADED_WITH_EQUAL_LENGTHS } variant;

static tc_test_trace *ring(uint32_t steps, variant kind) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = RANKS});
    const uint32_t numbered_comm = tc_test_comm(trace, "numbered", RANKS, NULL);
    tc_test_on_local_definitions(trace, write_clock_offsets);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        tc_test_thread *first = tc_test_rank(trace, rank);
        tc_test_thread *second =
            kind != PLAIN && rank == 1 ? tc_test_new_thread(trace, rank) : first;
        tc_test_enter(first, "main");
        tc_test_call(first, "MPI_Init");
        for (uint32_t step = 0; step < steps; step++)
            write_step(step % 2 ? second : first, step, kind == THREADED_WITH_EQUAL_LENGTHS ? 1 : 5,
                       numbered_comm);
        tc_test_call(tc_test_at(first, (uint64_t)(steps + 1) * STEP_TIME), "MPI_Finalize");
        tc_test_leave(first, "main");
    }
    return trace;
}

/* One file of an archive, which a test damages again and again. */
typedef struct {
    tc_test_trace *trace;
    const char *anchor, *path;
    tc_bytes sound;
    tc_test_records records; /* Only of an event file. */
    uint64_t all_events;
} victim;

static victim choose(tc_test_trace *trace, const char *name) {
    victim file = {trace, tc_test_finish(trace), .path = tc_test_file(trace, name)};
    file.sound = tc_test_load(file.path);
    if (tc_ends_with(name, ".evt"))
        file.records =
            tc_test_list_records(file.sound.items, file.sound.count, CHUNK, TC_EVENT_FILE);
    tc_test_result *result = tc_test_check_path(file.anchor, (tc_test_options){0});
    CU_ASSERT_EQUAL(result->report.findings.count, 0);
    file.all_events = result->report.events;
    tc_test_result_free(result);
    return file;
}

static void release(victim *file) {
    TC_RELEASE(file->sound);
    TC_RELEASE(file->records);
    tc_test_trace_free(file->trace);
}

static uint64_t events_before(const victim *file, size_t byte) {
    uint64_t events = 0;
    for (size_t i = 0; i < file->records.count && file->records.items[i].end <= byte; i++)
        events += file->records.items[i].kind >= TC_TEST_FIRST_EVENT;
    return events;
}

/* Requires that the file is named as damaged, and that nothing else is found. Returns how many of
 * its events were read. `cause` may be NULL, for any. */
static uint64_t expect_damage(const victim *file, const char *cause, size_t byte) {
    tc_test_result *result = tc_test_check_path(file->anchor, (tc_test_options){0});
    const tc_report *report = &result->report;
    const tc_finding *finding = tc_test_finding(result, "damaged-archive");
    const bool is_right = finding && report->findings.count == 1 && report->exit_status == 3 &&
                          finding->count == 1 && strstr(finding->message, file->path) &&
                          (!cause || strcmp(finding->cause, cause) == 0) &&
                          !report->summary.pending_sends && !report->summary.pending_receives;
    CU_ASSERT(is_right);
    for (size_t i = 0; !is_right && i < report->findings.count; i++)
        printf("\nbyte %zu: %s", byte, report->findings.items[i].message);
    if (!finding) printf("\nbyte %zu: no damage found", byte);
    const uint64_t lost = file->all_events - report->events;
    tc_test_result_free(result);
    return events_before(file, SIZE_MAX) - lost;
}

static void expect_cut(const victim *file, size_t size) {
    tc_test_store(file->path, file->sound.items, size);
    CU_ASSERT_EQUAL(expect_damage(file, "truncated", size), events_before(file, size));
}

static void every_cut_of_an_event_file_keeps_the_whole_events(void) {
    victim file = choose(ring(tc_test_scaled(1), PLAIN), "traces/1.evt");
    for (size_t size = 0; size < file.sound.count; size++)
        expect_cut(&file, size);
    release(&file);
}

static void cuts_of_one_thread_keep_the_other_threads(void) {
    static const char *const names[] = {"traces/1.evt", "traces/4294967297.evt"};
    for (variant kind = THREADED; kind <= THREADED_WITH_EQUAL_LENGTHS; kind++)
        for (size_t i = 0; i < TC_LENGTH(names); i++) {
            victim file = choose(ring(3 + tc_test_scaled(1), kind), names[i]);
            for (size_t r = 0; r < file.records.count; r++)
                if (file.records.items[r].kind == TC_TEST_TIMESTAMP)
                    expect_cut(&file, file.records.items[r].begin);
            release(&file);
        }
}

static void cuts_around_chunk_boundaries_keep_the_whole_events(void) {
    static const int near[] = {-30, -2, -1, 0, 1, 2, 17, 18, 19, 26, 27, 30};
    victim file = choose(ring(STEPS_FOR_THREE_CHUNKS, PLAIN), "traces/1.evt");
    CU_ASSERT_EQUAL(file.sound.count / CHUNK, 2);
    for (size_t boundary = CHUNK; boundary < file.sound.count; boundary += CHUNK) {
        for (size_t i = 0; i < TC_LENGTH(near); i++)
            expect_cut(&file, boundary + near[i]);
        for (size_t distance = 3; distance < tc_test_scaled(3); distance++) {
            expect_cut(&file, boundary - distance);
            expect_cut(&file, boundary + distance);
        }
    }
    for (size_t i = 1; i < file.records.count; i++) {
        const size_t padding = file.records.items[i - 1].end;
        if (file.records.items[i].begin == padding) continue;
        for (size_t size = padding - 1; size <= padding + 2; size++)
            expect_cut(&file, size);
    }
    release(&file);
}

/* With no `seed`, the block becomes zeros. Returns the first byte that changed. */
static size_t overwrite(const victim *file, size_t at, size_t size, uint64_t *seed) {
    tc_bytes bytes = {0};
    TC_APPEND(bytes, file->sound.items, file->sound.count);
    for (size_t i = at; i < TC_MIN(at + size, bytes.count); i++)
        bytes.items[i] = seed ? (uint8_t)tc_test_random(seed, 256) : 0;
    tc_test_store(file->path, bytes.items, bytes.count);
    while (at < bytes.count && bytes.items[at] == file->sound.items[at])
        at++;
    TC_RELEASE(bytes);
    return at;
}

static void a_zeroed_tail_loses_at_most_one_whole_event(void) {
    victim file = choose(ring(1, PLAIN), "traces/1.evt");
    for (size_t left = 2; left <= file.sound.count; left += left < 40 ? 1 : 7) {
        const size_t at = overwrite(&file, file.sound.count - left, left, NULL);
        const uint64_t events = expect_damage(&file, NULL, at), whole = events_before(&file, at);
        CU_ASSERT(events <= whole && events + 1 >= whole);
    }
    release(&file);
}

static void spoil_blocks(victim *file, uint32_t rounds, bool with_garbage) {
    uint64_t seed = 3;
    for (uint32_t round = 0; round < tc_test_scaled(rounds); round++) {
        /* Garbage in only the last record or two cannot always be told from a cut. */
        const size_t start = tc_test_random(&seed, (uint32_t)file->sound.count - 64);
        const size_t size = (size_t)256 << tc_test_random(&seed, 5);
        const size_t at = overwrite(file, start, size, with_garbage ? &seed : NULL);
        const uint64_t events = expect_damage(file, NULL, at);
        CU_ASSERT(events <= events_before(file, at));
        /* Garbage may hide where it begins, but never costs more than its chunk. */
        CU_ASSERT(events + 1 >= events_before(file, with_garbage ? start / CHUNK * CHUNK : start));
    }
}

static void zeroed_and_garbled_blocks_are_not_read(void) {
    victim small = choose(ring(12, PLAIN), "traces/1.evt");
    spoil_blocks(&small, 30, false);
    spoil_blocks(&small, 200, true);
    release(&small);
    victim large = choose(ring(STEPS_FOR_THREE_CHUNKS, PLAIN), "traces/1.evt");
    spoil_blocks(&large, 4, false);
    spoil_blocks(&large, 8, true);
    release(&large);
}

/* Garbage that reads as one long record, up to `end`. */
static void swallow(const victim *file, size_t first, size_t end) {
    tc_bytes bytes = {0};
    TC_APPEND(bytes, file->sound.items, file->sound.count);
    bytes.items[first] = 100;
    bytes.items[first + 1] = (uint8_t)(end - first - 2);
    tc_test_store(file->path, bytes.items, bytes.count);
    TC_RELEASE(bytes);
}

static void garbage_that_swallows_records_is_not_read(void) {
    victim file = choose(ring(3, PLAIN), "traces/1.evt");
    const tc_test_record *records = file.records.items;
    for (size_t i = 0; i < file.records.count; i += 5) {
        const size_t at = records[i].begin, past_the_end = at + 250;
        swallow(&file, at, i + 12 < file.records.count ? records[i + 12].begin : past_the_end);
        CU_ASSERT(expect_damage(&file, "corrupt", at) <= events_before(&file, at));
    }
    release(&file);
}

static void garbage_that_swallows_definitions_is_noticed(void) {
    victim file = choose(ring(1, PLAIN), "traces.def");
    tc_test_records records =
        tc_test_list_records(file.sound.items, file.sound.count, CHUNK, TC_DEFINITION_FILE);
    for (size_t i = 0; i + 3 < records.count; i += 3) {
        swallow(&file, records.items[i].begin, records.items[i + 3].begin);
        expect_damage(&file, "corrupt", i);
    }
    TC_RELEASE(records);
    release(&file);
}

static tc_test_record first_send(const victim *file) {
    for (size_t i = 0; i < file->records.count; i++)
        if (file->records.items[i].kind == TC_KIND_SEND) return file->records.items[i];
    abort();
}

static void a_record_that_cannot_be_decoded_ends_its_file(void) {
    victim file = choose(ring(2, PLAIN), "traces/1.evt");
    const tc_test_record send = first_send(&file);
    file.sound.items[send.fields] = 9; /* No integer has so many bytes. */
    tc_test_store(file.path, file.sound.items, file.sound.count);
    CU_ASSERT_EQUAL(expect_damage(&file, "corrupt", 0), events_before(&file, send.begin));
    tc_test_result *result = tc_test_check_path(file.anchor, (tc_test_options){0});
    const json_t *files = json_object_get(result->report.findings.items->details, "files");
    CU_ASSERT_EQUAL(json_integer_value(json_object_get(json_array_get(files, 0), "bytes")),
                    (json_int_t)file.sound.count);
    tc_test_result_free(result);
    release(&file);
}

static void cut_local_definitions_lose_only_their_location(void) {
    victim file = choose(ring(1, PLAIN), "traces/1.def");
    const uint64_t its_events = tc_test_rank(file.trace, 1)->events;
    for (size_t size = 0; size < file.sound.count; size++) {
        tc_test_store(file.path, file.sound.items, size);
        CU_ASSERT_EQUAL(expect_damage(&file, "truncated", size), -its_events);
    }
    release(&file);
}

static void cut_definitions_and_anchors_lose_no_event(void) {
    static const char *const names[] = {"traces.def", "traces.otf2"};
    for (size_t i = 0; i < TC_LENGTH(names); i++) {
        victim file = choose(ring(1, PLAIN), names[i]);
        /* libotf2 itself never reads the last byte of an anchor. */
        const size_t needed = file.sound.count - (i ? 2 : 0);
        for (size_t size = 0; size < needed; size += i || tc_test_scaled(1) > 1 ? 1 : 11) {
            tc_test_store(file.path, file.sound.items, size);
            CU_ASSERT_EQUAL(expect_damage(&file, "truncated", size), 0);
            if (size % 4) continue;
            overwrite(&file, size, file.sound.count, NULL);
            CU_ASSERT_EQUAL(expect_damage(&file, NULL, size), 0);
        }
        tc_test_remove(file.path);
        CU_ASSERT_EQUAL(expect_damage(&file, "missing", 0), 0);
        release(&file);
    }
}

static void a_fault_in_the_sound_part_still_fails(void) {
    tc_test_trace *trace = ring(2, PLAIN);
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 2, .tag = 99});
    tc_test_finish(trace);
    const char *path = tc_test_file(trace, "traces/1.evt");
    tc_test_cut(path, tc_test_size(path) / 2);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_EQUAL(result->report.exit_status, 1);
    CU_ASSERT_FALSE(result->report.complete);
    CU_ASSERT_EQUAL(result->report.summary.pending_sends, 1);
    CU_ASSERT_EQUAL_FATAL(result->report.findings.count, 2);
    CU_ASSERT_STRING_EQUAL(tc_test_finding(result, "pending-send")->ranks, "0");
    CU_ASSERT_STRING_EQUAL(tc_test_finding(result, "damaged-archive")->ranks, "1");
    tc_test_result_free(result);
}

static void the_finding_gives_the_place_and_the_last_call_path(void) {
    victim file = choose(ring(1, PLAIN), "traces/1.evt");
    const tc_test_record send = first_send(&file);
    tc_test_store(file.path, file.sound.items, send.end + 3);
    tc_test_result *result = tc_test_check_path(file.anchor, (tc_test_options){0});
    json_t *expected =
        json_pack("{s:[{s:s, s:I, s:I, s:i, s:I, s:[s, s], s:s}]}", "files", "path", file.path,
                  "bytes", (json_int_t)send.end + 3, "whole_bytes", (json_int_t)send.end, "rank", 1,
                  "events", (json_int_t)events_before(&file, send.end), "last_call_path", "main",
                  "MPI_Bsend", "last_communication", "MPI_Bsend to rank 2, tag 7, 8 bytes");
    CU_ASSERT(json_equal(result->report.findings.items->details, expected));
    json_decref(expected);
    tc_test_result_free(result);
    release(&file);
}

static int status_without(tc_test_trace *trace, const char *const *names, size_t count) {
    tc_test_finish(trace);
    for (size_t i = 0; i < count; i++)
        tc_test_remove(tc_test_file(trace, names[i]));
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    const int status = result->report.exit_status;
    CU_ASSERT_EQUAL(tc_test_finding(result, "damaged-archive") != NULL, status == 3);
    tc_test_result_free(result);
    return status;
}

static tc_test_trace *one_message(const char *creator) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2, .creator = creator});
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.peer = 0});
    return trace;
}

static void local_definitions_may_be_absent_only_if_none_were_written(void) {
    static const char *const names[] = {"traces/0.def", "traces/1.def"};
    CU_ASSERT_EQUAL(status_without(one_message(NULL), names, 1), 3);
    CU_ASSERT_EQUAL(status_without(one_message(NULL), names, 2), 0);
    CU_ASSERT_EQUAL(status_without(one_message("Score-P 8.4"), names, 2), 3);
}

static void an_event_file_may_be_absent_only_if_it_is_known_to_be_empty(void) {
    static const char *const name = "traces/4294967297.evt";
    for (int declares_events = 0; declares_events < 2; declares_events++) {
        tc_test_trace *trace = one_message(NULL);
        tc_test_new_thread(trace, 1);
        if (!declares_events) tc_test_rank(trace, 0)->events = tc_test_rank(trace, 1)->events = 0;
        CU_ASSERT_EQUAL(status_without(trace, &name, 1), declares_events ? 0 : 3);
    }
}

TC_TEST_MAIN(TC_TEST(every_cut_of_an_event_file_keeps_the_whole_events),
             TC_TEST(cuts_of_one_thread_keep_the_other_threads),
             TC_TEST(cuts_around_chunk_boundaries_keep_the_whole_events),
             TC_TEST(a_zeroed_tail_loses_at_most_one_whole_event),
             TC_TEST(zeroed_and_garbled_blocks_are_not_read),
             TC_TEST(garbage_that_swallows_records_is_not_read),
             TC_TEST(garbage_that_swallows_definitions_is_noticed),
             TC_TEST(a_record_that_cannot_be_decoded_ends_its_file),
             TC_TEST(cut_local_definitions_lose_only_their_location),
             TC_TEST(cut_definitions_and_anchors_lose_no_event),
             TC_TEST(a_fault_in_the_sound_part_still_fails),
             TC_TEST(the_finding_gives_the_place_and_the_last_call_path),
             TC_TEST(local_definitions_may_be_absent_only_if_none_were_written),
             TC_TEST(an_event_file_may_be_absent_only_if_it_is_known_to_be_empty))
