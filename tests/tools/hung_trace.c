/* Writes the trace of a random program that was stopped, and may hang: hung_trace SEED FOLDER */
#include "details.h"
#include "hanging_model.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    tc_arena arena = {0};
    const uint64_t seed = strtoull(argv[1], NULL, 10);
    const tc_stopped_run run =
        tc_stop_random_program(seed, seed % 4 ? TC_STOP_AT_REST : TC_STOP_COMPUTING, &arena);
    tc_test_trace_free(tc_test_script_with(
        (tc_test_setup){.folder = argv[2], .creator = TC_TEST_OWN_RECORDER}, run.script));
    tc_arena_free(&arena);
    return 0;
}
