/* Prints which of two calls it has, as its weak references tell. No MPI has the second. It is built
 * as a program with no MPI, and as a module that is loaded with its MPI. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Finalize(void) __attribute__((weak));
int MPI_Grequest_start_polled(void) __attribute__((weak));

int main(void) {
    if (MPI_Init) MPI_Init(NULL, NULL);
    printf("%d %d\n", MPI_Finalize != NULL, MPI_Grequest_start_polled != NULL);
    return MPI_Finalize ? MPI_Finalize() : 0;
}
