#include "reader/definitions/guessed_processes.h"

/* How a recorder packs rank and thread into a location id: rank = id / step % 2^32. */
static uint32_t rank_at_step(uint64_t id, uint64_t step) {
    return (uint32_t)(id / step);
}

/* The number of ranks if this step yields ranks 0, 1, 2, ... with none left out, or else 0. */
static size_t ranks_at_step(const tc_location_file *files, size_t count, uint64_t step) {
    tc_indices ranks = {0};
    for (size_t i = 0; i < count; i++)
        TC_PUSH(ranks, rank_at_step(files[i].id, step));
    tc_sort_unique(&ranks);
    const size_t found = ranks.count && TC_LAST(ranks) == ranks.count - 1 ? ranks.count : 0;
    TC_RELEASE(ranks);
    return found;
}

static bool holds_messages(const tc_archive *archive, uint64_t location) {
    char path[TC_PATH_SIZE];
    tc_location_path(archive, location, TC_EVENT_FILE, path);
    tc_bytes buffer = {0};
    tc_framing framing;
    tc_walk_file(path, TC_EVENT_FILE, archive->anchor.event_chunk, &buffer, &framing);
    TC_RELEASE(buffer);
    const uint64_t *of_kind = framing.of_kind;
    return of_kind[TC_KIND_SEND] || of_kind[TC_KIND_ISEND] || of_kind[TC_KIND_RECV] ||
           of_kind[TC_KIND_IRECV];
}

/* 0 when the files do not show it. Score-P counts ranks in the low half of an id, APEX in the high
 * half, and TAU and EZTrace leave room for threads between two ranks. */
static uint64_t guess_step(const tc_archive *archive, const tc_location_file *files, size_t count) {
    if (tc_archive_is_from_scorep(archive)) return 1;
    size_t threads = 1;
    while (threads < count && files[threads].id == files[threads - 1].id + 1)
        threads++;
    if (files[0].id != 0) return 0;
    if (threads == count) return 1;
    const uint64_t step = files[threads].id;
    /* With several ids on both sides of 2^32, either half could be the rank. Of 1 and 2^32, one is
     * then rank 1, and the other a second thread of rank 0, which seldom sends or receives. */
    if (step == UINT64_C(1) << 32 && ranks_at_step(files, count, 1) > 1) {
        const bool is_low_half = holds_messages(archive, 1);
        return is_low_half == holds_messages(archive, step) ? 0 : is_low_half ? 1 : step;
    }
    /* So small a step is likelier a rank that wrote no file. */
    return step >= 2 * count + 8 && ranks_at_step(files, count, step) ? step : 0;
}

void tc_guess_processes(const tc_archive *archive, tc_definitions *definitions) {
    tc_location_file *files;
    const size_t count = tc_list_location_files(archive->stem, ".evt", &definitions->arena, &files);
    uint64_t step = count ? guess_step(archive, files, count) : 0;
    for (size_t i = 0; step && i < count; i++)
        if (rank_at_step(files[i].id, step) >= TC_INDEX_LIMIT - 1) step = 0;
    definitions->ranks_known = step != 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t process = step ? rank_at_step(files[i].id, step) : (uint32_t)i;
        while (definitions->processes.count <= process)
            TC_PUSH(definitions->processes, (tc_process){.node = TC_NONE});
        TC_PUSH(definitions->locations, (tc_location){.id = files[i].id, .process = process});
    }
    tc_index_locations(definitions);
}
