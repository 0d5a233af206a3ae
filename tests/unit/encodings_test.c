/* The reader takes every way in which OTF2 may write the same run. */
#include "files.h"
#include "outline.h"

#include "base/temporary.h"
#include "base/text.h"
#include "mend/mend.h"

#include <string.h>

enum { CHUNK = TC_SMALLEST_CHUNK };

static void reverse(uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        const uint8_t byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
    }
}

static uint8_t *swap_compressed(uint8_t *at) {
    const size_t size = *at == 0xff ? 0 : *at;
    reverse(at + 1, size);
    return at + 1 + size;
}

/* In a layout, `c` is a compressed integer, `b` a byte, `w` a word of 8 bytes, `n` a short list
 * and `s` a string. Fields past its end are compressed integers. */
static void swap_fields(uint8_t *at, const uint8_t *end, const char *layout) {
    for (; at < end && *layout != 's'; layout += *layout != '\0') {
        if (*layout == 'b') {
            at++;
        } else if (*layout == 'w') {
            reverse(at, 8);
            at += 8;
        } else {
            for (int count = 1 + (*layout == 'n' && *at ? at[1] : 0); count > 0; count--)
                at = swap_compressed(at);
        }
    }
}

typedef const char *layouts[256];

static void swap_file(const char *path, tc_file_kind kind, const layouts layout_of) {
    tc_bytes bytes = tc_test_load(path);
    tc_test_records records = tc_test_list_records(bytes.items, bytes.count, CHUNK, kind);
    for (size_t i = 0; i < records.count; i++) {
        const tc_test_record record = records.items[i];
        if (record.fields - record.begin > 2) reverse(bytes.items + record.begin + 2, 8);
        swap_fields(bytes.items + record.fields, bytes.items + record.end,
                    layout_of[record.kind] ? layout_of[record.kind] : "");
    }
    for (size_t start = 0; start < bytes.count; start += CHUNK) {
        bytes.items[start + 1] = TC_BIG_ENDIAN;
        swap_fields(bytes.items + start + 2, bytes.items + start + TC_CHUNK_HEADER_SIZE, "ww");
    }
    tc_test_store(path, bytes.items, bytes.count);
    TC_RELEASE(records);
    TC_RELEASE(bytes);
}

static void make_big_endian(tc_test_trace *trace) {
    static const layouts events = {[5] = "w", [6] = "ccb", [23] = "b"};
    static const layouts local = {[5] = "bcb", [6] = "wcw"};
    static const layouts global = {[10] = "cs",  [11] = "ccb",        [13] = "ccb",
                                   [14] = "ccb", [15] = "cccbccccbb", [18] = "ccbnbb"};
    swap_file(tc_test_file(trace, "traces/0.evt"), TC_EVENT_FILE, events);
    swap_file(tc_test_file(trace, "traces/1.evt"), TC_EVENT_FILE, events);
    swap_file(tc_test_file(trace, "traces/0.def"), TC_DEFINITION_FILE, local);
    swap_file(tc_test_file(trace, "traces/1.def"), TC_DEFINITION_FILE, local);
    swap_file(tc_test_file(trace, "traces.def"), TC_DEFINITION_FILE, global);
    tc_bytes anchor = tc_test_load(tc_test_finish(trace));
    anchor.items[1] = TC_BIG_ENDIAN;
    swap_fields(anchor.items + 12, anchor.items + 46, "wwbbww");
    tc_test_store(tc_test_finish(trace), anchor.items, anchor.count);
    TC_RELEASE(anchor);
}

enum { LOCAL_WORLD = 70000, CLOCK_ERROR = 5 * TC_MS };

/* The odd ranks have an id of their own for the world, and a clock that is behind. */
static void write_corrections(uint64_t location, OTF2_DefWriter *writer) {
    if (location % 2 == 0) return;
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_SPARSE, 1);
    OTF2_IdMap_AddIdPair(map, LOCAL_WORLD, TC_TEST_WORLD);
    OTF2_DefWriter_WriteMappingTable(writer, OTF2_MAPPING_COMM, map);
    OTF2_IdMap_Free(map);
    OTF2_DefWriter_WriteClockOffset(writer, 1, CLOCK_ERROR, 0);
    OTF2_DefWriter_WriteClockOffset(writer, UINT64_C(1) << 60, CLOCK_ERROR, 0);
}

/* Each even rank sends to the next one. */
static tc_test_trace *run_with_local_ids(uint32_t ranks, uint32_t messages, int64_t lag) {
    tc_test_trace *trace = tc_test_trace_new(
        (tc_test_setup){.ranks = ranks, .declared_length = 100 * (uint64_t)TC_MS});
    for (uint32_t rank = 0; rank < ranks; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        tc_test_message message = {rank ^ 1, 70000, UINT64_C(1) << 33, .is_numbered = true};
        message.comm = rank % 2 ? LOCAL_WORLD : TC_TEST_WORLD;
        thread->skew = rank % 2 ? -lag : 0;
        for (; message.number < messages; message.number++)
            (rank % 2 ? tc_test_recv : tc_test_send)(thread, message);
        tc_test_collect(thread,
                        (tc_test_collective){OTF2_COLLECTIVE_OP_BCAST, message.comm, .root = 1});
        tc_test_end_thread(thread);
    }
    return trace;
}

/* There are more locations than one libotf2 reader gets. */
static void ids_are_mapped_and_clocks_corrected(void) {
    for (int corrects = 0; corrects < 2; corrects++) {
        tc_test_trace *trace = run_with_local_ids(corrects ? 70 : 2, 3, CLOCK_ERROR);
        if (corrects) tc_test_on_local_definitions(trace, write_corrections);
        tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
        CU_ASSERT_EQUAL(result->report.summary.matched, corrects ? 105 : 0);
        CU_ASSERT_EQUAL(result->report.exit_status, corrects ? 0 : 1);
        tc_test_result_free(result);
    }
}

static char *all_output(const char *path, tc_arena *arena, uint64_t matched) {
    tc_test_result *result = tc_test_check_path(path, (tc_test_options){0});
    CU_ASSERT_EQUAL(result->report.summary.matched, matched);
    char *report = tc_test_render(result, "json"), *pairs = tc_test_render(result, "pairs");
    char *both = tc_format(arena, "%s%s", report, pairs);
    free(report);
    free(pairs);
    tc_test_result_free(result);
    return both;
}

enum { MESSAGES = 9000 };

static tc_test_trace *run_of_several_chunks(int64_t lag) {
    tc_test_trace *trace = run_with_local_ids(2, MESSAGES, lag);
    tc_test_on_local_definitions(trace, write_corrections);
    char text[301];
    snprintf(text, sizeof text, "%300s", "a record whose length takes 8 bytes");
    tc_test_string(trace, text);
    return trace;
}

static void a_big_endian_archive_gives_the_same_report(void) {
    tc_arena arena = {0};
    tc_test_trace *trace = run_of_several_chunks(CLOCK_ERROR);
    const char *little = all_output(tc_test_finish(trace), &arena, MESSAGES);
    make_big_endian(trace);
    CU_ASSERT_STRING_EQUAL(all_output(tc_test_finish(trace), &arena, MESSAGES), little);

    tc_test_cut(tc_test_file(trace, "traces/1.evt"), CHUNK + 100);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_EQUAL(result->report.exit_status, 3);
    CU_ASSERT(result->report.summary.matched > MESSAGES / 2);
    tc_test_result_free(result);
    tc_arena_free(&arena);
}

/* All that a check of the mended copy gives. The copy is removed. */
static char *output_after_mending(tc_test_trace *trace, tc_arena *arena, bool is_cut) {
    const char *folder = tc_test_file(trace, "mended");
    tc_test_result *before = tc_test_check_path(tc_test_finish(trace), (tc_test_options){0});
    CU_ASSERT(before->report.summary.early > 0);
    tc_mending mending;
    tc_error err;
    CU_ASSERT_EQUAL(tc_mend_prepare(&before->check.facts.trace, folder, &err), TC_OK);
    CU_ASSERT_EQUAL(tc_mend(&before->check.facts, &before->report, folder, &mending, &err), TC_OK);
    tc_test_result *after = tc_test_check_path(folder, (tc_test_options){0});
    CU_ASSERT(after->report.verdict == (is_cut ? TC_INCOMPLETE : TC_PASS) &&
              !after->report.summary.early);
    char *output = all_output(folder, arena, before->report.summary.matched);
    tc_test_result_free(after);
    tc_mending_free(&mending);
    tc_test_result_free(before);
    tc_temporary_remove(folder);
    return output;
}

/* The archive's own offsets mend half of the clock's error. */
static void a_big_endian_archive_is_mended_alike(void) {
    tc_arena arena = {0};
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        tc_test_trace *trace = run_of_several_chunks(2 * CLOCK_ERROR);
        tc_test_finish(trace);
        if (is_cut) tc_test_cut(tc_test_file(trace, "traces/1.evt"), CHUNK + 100);
        const char *little = output_after_mending(trace, &arena, is_cut);
        make_big_endian(trace);
        CU_ASSERT_STRING_EQUAL(output_after_mending(trace, &arena, is_cut), little);
        tc_test_trace_free(trace);
    }
    tc_arena_free(&arena);
}

/* Makes rank 0's file one record of this kind, at the time 1. */
static void store_one_record(tc_test_trace *trace, uint8_t kind) {
    enum { FIELDS = 20 };
    uint8_t bytes[64] = {
        TC_CHUNK_HEADER, TC_LITTLE_ENDIAN, 1, [10] = 1, [18] = TC_TEST_TIMESTAMP, 1, [27] = kind,
        FIELDS};
    size_t end = 29 + FIELDS;
    if (tc_test_is_bare(kind)) {
        bytes[28] = 0xff;
        end = 29;
    }
    bytes[end++] = 2;
    bytes[end++] = 1;
    tc_test_store(tc_test_file(trace, "traces/0.evt"), bytes, end);
}

/* OTF2 3.0 knows the kinds up to 88. */
static void every_kind_of_record_is_counted_and_has_its_time_checked(void) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 1});
    const char *anchor = tc_test_finish(trace);
    for (int kind = TC_TEST_FIRST_EVENT; kind < 256; kind += kind < 100 ? 1 : 31) {
        store_one_record(trace, (uint8_t)kind);
        tc_test_result *result = tc_test_check_path(anchor, (tc_test_options){0});
        const tc_finding *finding = tc_test_finding(result, "time-out-of-range");
        if (!finding) printf("\nkind %d was missed", kind);
        CU_ASSERT(finding && finding->count == 1 && result->report.events == 1);
        CU_ASSERT_PTR_NULL(tc_test_finding(result, "damaged-archive"));
        tc_test_result_free(result);
    }
    tc_test_trace_free(trace);
}

static void a_receive_of_a_kind_that_is_too_new_is_unrecorded(void) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_send(tc_test_rank(trace, 0), (tc_test_message){.peer = 1});
    tc_test_recv(tc_test_rank(trace, 1), (tc_test_message){.call = "MPI_Mrecv"});
    tc_test_finish(trace);
    tc_bytes bytes = tc_test_load(tc_test_file(trace, "traces/1.evt"));
    tc_test_records records = tc_test_list_records(bytes.items, bytes.count, CHUNK, TC_EVENT_FILE);
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i].kind == TC_KIND_RECV) bytes.items[records.items[i].begin] = 120;
    tc_test_store(tc_test_file(trace, "traces/1.evt"), bytes.items, bytes.count);
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT(tc_test_finds(result, "unrecorded-calls/newer-format 1 on 1"));
    CU_ASSERT_EQUAL(result->report.summary.unchecked, 1);
    tc_test_result_free(result);
    TC_RELEASE(records);
    TC_RELEASE(bytes);
}

static void write_long_records(tc_test_thread *thread, uint32_t count) {
    static const uint32_t arguments[5000];
    for (uint32_t i = 0; i < count; i++)
        OTF2_EvtWriter_ProgramBegin(thread->writer, NULL, tc_test_stamp(thread), 0,
                                    TC_LENGTH(arguments), arguments);
}

/* Long records leave long paddings, and a rewind takes back chunks that were already numbered. */
static void long_records_and_rewinds_are_no_damage(void) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){.ranks = 2});
    tc_test_thread *thread = tc_test_rank(trace, 0);
    write_long_records(thread, 70);
    const uint64_t kept = thread->events;
    OTF2_EvtWriter_StoreRewindPoint(thread->writer, 1);
    tc_test_send(thread, (tc_test_message){.peer = 1, .tag = 99});
    write_long_records(thread, 70);
    OTF2_EvtWriter_Rewind(thread->writer, 1);
    thread->events = kept;
    tc_test_send(thread, (tc_test_message){.peer = 1});
    write_long_records(thread, 70);
    tc_test_recv(tc_test_at(tc_test_rank(trace, 1), 2000), (tc_test_message){0});
    tc_test_result *result = tc_test_check(trace, (tc_test_options){0});
    CU_ASSERT_EQUAL(result->report.findings.count, 0);
    CU_ASSERT_EQUAL(result->report.events, 146);
    CU_ASSERT_EQUAL(result->report.summary.matched, 1);
    tc_test_result_free(result);
}

TC_TEST_MAIN(TC_TEST(ids_are_mapped_and_clocks_corrected),
             TC_TEST(a_big_endian_archive_gives_the_same_report),
             TC_TEST(a_big_endian_archive_is_mended_alike),
             TC_TEST(every_kind_of_record_is_counted_and_has_its_time_checked),
             TC_TEST(a_receive_of_a_kind_that_is_too_new_is_unrecorded),
             TC_TEST(long_records_and_rewinds_are_no_damage))
