/* random_trace SEED FOLDER writes the archive of a random program, with SEED % 4 planted faults. */
#include "harness.h"
#include "random_program.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    enum { MOST_FAULTS = 3 };
    if (argc != 3) {
        fprintf(stderr, "usage: random_trace SEED FOLDER\n");
        return 2;
    }
    uint64_t random = strtoull(argv[1], NULL, 10);
    const size_t count = random % (MOST_FAULTS + 1);
    tc_test_program program = tc_test_program_new(random);
    tc_test_fault faults[MOST_FAULTS];
    for (size_t f = 0; f < count; f++)
        faults[f] =
            tc_test_random_fault(&program, tc_test_random(&random, TC_FAULT_KINDS), &random);
    tc_test_trace_free(tc_test_write_program(&program, faults, count, argv[2]));
    tc_test_program_free(&program);
    return 0;
}
