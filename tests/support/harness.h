/* Checks an archive in this process, and runs CUnit tests. */
#ifndef TC_TESTS_HARNESS_H
#define TC_TESTS_HARNESS_H

#include "builder.h"
#include "check/check.h"

#include <CUnit/CUnit.h>

typedef struct {
    uint32_t threads;    /* Default: 1. */
    uint32_t examples;   /* Default: 3. */
    double tolerance;    /* In seconds. Default: 1 ms. Negative for none. */
    uint64_t assertions; /* TC_UNORDERED and TC_PROMISED, for every communicator. */
    bool waits;
} tc_test_options;

typedef struct {
    tc_status status;
    tc_error error; /* Why the archive was refused. Nothing else is set then. */
    tc_check check;
    tc_report report; /* That of `check`. */
    tc_check_settings settings;
} tc_test_result;

tc_test_result *tc_test_check_path(const char *path, tc_test_options options);

/* Finishes the archive, checks it, and frees it. */
tc_test_result *tc_test_check(tc_test_trace *trace, tc_test_options options);
void tc_test_result_free(tc_test_result *result);

/* The first finding of the rule, or NULL. */
const tc_finding *tc_test_finding(const tc_test_result *result, const char *rule);

/* The report in a format, or with "pairs" the CSV. Free it with free. */
char *tc_test_render(const tc_test_result *result, const char *format);

/* Whether every send and receive is counted once: as matched, pending or unchecked. */
bool tc_test_adds_up(const tc_summary *summary);

/* `usual` times the environment variable TC_TEST_ROUNDS, if that is set. */
uint32_t tc_test_scaled(uint32_t usual);

/* The next of a seeded sequence of numbers below `bound`. */
static inline uint32_t tc_test_random(uint64_t *state, uint32_t bound) {
    return (uint32_t)(tc_mix(*state += UINT64_C(0x9e3779b97f4a7c15)) % bound);
}

typedef struct {
    const char *name;
    void (*run)(void);
} tc_test_case;

#define TC_TEST(function)                                                                          \
    { #function, function }

/* Runs all the cases, or the one that the command line names. Returns the exit status. */
int tc_test_main(char **argv, const tc_test_case *cases, size_t count);

#define TC_TEST_MAIN(...)                                                                          \
    int main(int argc, char **argv) {                                                              \
        static const tc_test_case cases[] = {__VA_ARGS__};                                         \
        (void)argc;                                                                                \
        return tc_test_main(argv, cases, TC_LENGTH(cases));                                        \
    }

#endif
