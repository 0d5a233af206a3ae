/* Runs the fuzz target without a fuzzer: on real files, and on seeded changes of them. */
#include "files.h"
#include "guards.h"
#include "harness.h"

#include <glob.h>

/* libotf2 leaks when it refuses an anchor. */
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer looks for this name.
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libopen-trace-format2\nleak:libotf2\n";
}
// NOLINTEND(bugprone-reserved-identifier)

static void expect_promises_kept(const char *path, const uint8_t *bytes, size_t size) {
    const char *broken = tc_broken_promise(bytes, size);
    if (broken) printf("\n%s: %s", path, broken);
    CU_ASSERT_PTR_NULL(broken);
}

static void try_with_changes(const char *pattern) {
    static const uint8_t telling[] = {0, 1, 2, 3, 5, 6, 12, 0x23, 0x42, 0x80, 0xff};
    glob_t found;
    CU_ASSERT_EQUAL_FATAL(glob(pattern, 0, NULL, &found), 0);
    uint64_t seed = 1;
    for (char **path = found.gl_pathv; *path; path++) {
        tc_bytes bytes = tc_test_load(*path);
        expect_promises_kept(*path, bytes.items, bytes.count);
        for (uint32_t round = 0; round < tc_test_scaled(60); round++) {
            uint8_t *byte = &bytes.items[tc_test_random(&seed, (uint32_t)bytes.count)];
            const uint8_t sound = *byte;
            *byte = telling[tc_test_random(&seed, TC_LENGTH(telling))];
            expect_promises_kept(*path, bytes.items, bytes.count);
            *byte = sound;
        }
        TC_RELEASE(bytes);
    }
    globfree(&found);
}

static void anchors(void) {
    try_with_changes(TC_TEST_TRACES "/*blocking/*.otf2");
}

static void event_and_definition_files(void) {
    try_with_changes(TC_TEST_TRACES "/*nonblocking/*/0.*");
}

static void inputs_that_once_failed(void) {
    try_with_changes(TC_TEST_TRACES "/../fuzz/regressions/*");
}

TC_TEST_MAIN(TC_TEST(anchors), TC_TEST(event_and_definition_files),
             TC_TEST(inputs_that_once_failed))
