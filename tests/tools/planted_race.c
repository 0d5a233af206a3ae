/* Two threads add to one number: in a race, or with the argument `ordered` between barriers. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const int is_ordered = argc > 1 && strcmp(argv[1], "ordered") == 0;
    volatile int sum = 0;
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 1000; turn++) {
        if (!is_ordered || turn % 2 == omp_get_thread_num()) sum++;
#pragma omp barrier
    }
    printf("%d\n", sum);
    return 0;
}
