/* Scratch files, and the default budget. */
#include "harness.h"

#include "base/available_memory.h"
#include "base/pages.h"
#include "base/scratch.h"
#include "base/temporary.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static size_t count_unlike(const uint8_t *block, size_t size, uint8_t value) {
    size_t unlike = 0;
    for (size_t at = 0; at < size; at += 61)
        unlike += block[at] != value;
    return unlike;
}

static size_t scratch_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, "/#") || strstr(line, "/.tracecheck-");
    if (maps) fclose(maps);
    return count;
}

static void blocks_in_scratch_files_start_zeroed_stay_apart_and_are_given_back(void) {
    enum { SLOTS = 16, THREADS = 3 };
    tc_memory_set_budget(1 << 20, "/tmp");
    size_t wrong = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : wrong)
    for (uint64_t thread = 0; thread < THREADS; thread++) {
        uint8_t *blocks[SLOTS] = {0};
        size_t sizes[SLOTS] = {0};
        uint64_t seed = thread;
        for (uint32_t step = 0; step < tc_test_scaled(200); step++) {
            const uint32_t slot = tc_test_random(&seed, SLOTS);
            const uint8_t mark = (uint8_t)(1 + thread * SLOTS + slot);
            wrong += count_unlike(blocks[slot], sizes[slot], mark);
            tc_free(blocks[slot]);
            sizes[slot] = tc_test_random(&seed, 128U << step % 16);
            blocks[slot] = tc_alloc(sizes[slot], 1);
            wrong += count_unlike(blocks[slot], sizes[slot], 0);
            memset(blocks[slot], mark, sizes[slot]);
        }
        for (size_t slot = 0; slot < SLOTS; slot++)
            tc_free(blocks[slot]);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(tc_scratch_was_used());
    CU_ASSERT_EQUAL(scratch_mappings(), 1); /* The one that the next small block comes from. */
    tc_memory_lift_budget();
}

static void pages_past_the_budget_are_dropped_and_keep_their_contents(void) {
    enum { SIZE = 64 << 20, PATIENCE = 60000 };
    tc_memory_set_budget(1 << 20, "/tmp");
    uint8_t *block = tc_alloc(SIZE, 1);
    tc_scratch_configure("/tmp", UINT64_MAX);
    memset(block, 7, SIZE);
    const uint64_t wanted = tc_resident_bytes() - SIZE / 2;
    tc_scratch_configure("/tmp", wanted);
    for (int waited = 0; waited < PATIENCE && tc_resident_bytes() > wanted; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    CU_ASSERT(tc_resident_bytes() <= wanted);
    CU_ASSERT_EQUAL(count_unlike(block, SIZE, 7), 0);
    tc_free(block);
    tc_memory_lift_budget();
}

/* The memory that is available on a host with 1000 KiB, and these pairs of path and contents. */
static uint64_t available_with(const char *const *files) {
    tc_arena arena = {0};
    char root[] = "/tmp/tracecheck-test-XXXXXX";
    CU_ASSERT_PTR_NOT_NULL(mkdtemp(root));
    const char *const host[] = {"proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    1000 kB\n"};
    for (const char *const *pair = host; *pair; pair = pair == host ? files : pair + 2) {
        char *path = tc_format(&arena, "%s/%s", root, pair[0]);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "w");
        CU_ASSERT(file && fputs(pair[1], file) >= 0);
        if (file) fclose(file);
    }
    const uint64_t available = tc_available_memory(root);
    tc_temporary_remove(root);
    tc_arena_free(&arena);
    return available;
}

#define AVAILABLE(...) available_with((const char *const[]){__VA_ARGS__, NULL})
#define V1 "proc/self/cgroup", "5:cpu:/other\n4:memory:/job/step\n0::/\n"
#define V2 "proc/self/cgroup", "0::/job/step\n"
#define V1_LIMIT(group) ("sys/fs/cgroup/memory/" group "/memory.limit_in_bytes")

static void the_least_limit_of_a_group_and_its_ancestors_holds(void) {
    CU_ASSERT_EQUAL(AVAILABLE(V1, V1_LIMIT("job/step"), "9223372036854771712\n"), 1024000);
    CU_ASSERT_EQUAL(AVAILABLE(V1, V1_LIMIT("job/step"), "700\n", V1_LIMIT("job"), "500\n"), 500);
    CU_ASSERT_EQUAL(AVAILABLE(V1, V1_LIMIT("job/step"), "300\n", V1_LIMIT("other"), "1\n"), 300);
    CU_ASSERT_EQUAL(AVAILABLE(V1, V1_LIMIT("."), "400\n"), 400); /* As a container sees it. */
    CU_ASSERT_EQUAL(AVAILABLE(V2, "sys/fs/cgroup/job/step/memory.max", "max\n"), 1024000);
    CU_ASSERT_EQUAL(AVAILABLE(V2, "sys/fs/cgroup/job/step/memory.max", "max\n",
                              "sys/fs/cgroup/job/memory.max", "600\n"),
                    600);
    CU_ASSERT_EQUAL(AVAILABLE(V2, "sys/fs/cgroup/job/memory.high", "200\n"), 200);
    CU_ASSERT_EQUAL(AVAILABLE("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "9\n"), 9);
}

TC_TEST_MAIN(TC_TEST(blocks_in_scratch_files_start_zeroed_stay_apart_and_are_given_back),
             TC_TEST(pages_past_the_budget_are_dropped_and_keep_their_contents),
             TC_TEST(the_least_limit_of_a_group_and_its_ancestors_holds))
