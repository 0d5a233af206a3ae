/* At a stated limit all is well, and one past it the run ends with a message that names it. Limits
 * that would take gigabytes to reach are tried on the code that guards them. */
#include "harness.h"
#include "reader/events/call_stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FINE, NAMED_THE_LIMIT = 40, FAILED_OTHERWISE };

static const char *expected;

static void compare_message(const tc_error *err) {
    _exit(strstr(err->message, expected) ? NAMED_THE_LIMIT : FAILED_OTHERWISE);
}

static int outcome(void (*reach)(uint64_t size), uint64_t size, const char *message) {
    const pid_t child = fork();
    if (!child) {
        expected = message;
        tc_on_abandon(compare_message);
        reach(size);
        _exit(FINE);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static bool is_limit(void (*reach)(uint64_t size), uint64_t most, const char *message) {
    return outcome(reach, most, message) == FINE &&
           outcome(reach, most + 1, message) == NAMED_THE_LIMIT;
}

static void nest(uint64_t depth) {
    tc_call_stack stack = {0};
    while (depth--)
        tc_push_frame(&stack, (tc_frame){0});
}

static void count_records(uint64_t count) {
    tc_require_record_count(0, count);
}

/* As a worker that is one of 2^21 has them. */
static void add_paths(uint64_t count) {
    tc_paths paths;
    tc_paths_init(&paths);
    paths.mask = 1023;
    for (uint32_t region = 0; region < count; region++)
        tc_paths_intern(&paths, TC_EMPTY_PATH, region, TC_NONE);
}

static void add_ranks(uint64_t count) {
    tc_definitions definitions = {0};
    (void)TC_SCRATCH(definitions.processes, count);
    tc_index_locations(&definitions);
}

static void each_limit_is_where_it_is_said_to_be(void) {
    CU_ASSERT(is_limit(nest, 1000000, "more than 1000000 deep"));
    CU_ASSERT(is_limit(count_records, (1 << 30) - 1, "2^30 communication records"));
    CU_ASSERT(is_limit(add_paths, 1023, "more than 1023 different call paths"));
    CU_ASSERT_EQUAL(outcome(add_ranks, 16777215, "more than 16777214 locations or ranks"),
                    NAMED_THE_LIMIT);
    CU_ASSERT_EQUAL(outcome(add_ranks, 1000, ""), FINE);
}

TC_TEST_MAIN(TC_TEST(each_limit_is_where_it_is_said_to_be))
