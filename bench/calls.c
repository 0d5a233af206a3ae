/* Prints the CPU time of one MPI call in nanoseconds: calls PATTERN ROUNDS
 * One rank talks to itself, so that nothing but MPI and the recorder takes time. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { THREADS = 8, DEPTH = 50, LARGE = 1 << 20, CALLS_PER_ROUND = 4 };
static long rounds;
static int bytes = 8;

/* Threads that shared a communicator would mostly spin for each other. */
static void *exchange(void *own) {
    MPI_Comm comm = *(MPI_Comm *)own;
    char *out = calloc(2, (size_t)bytes);
    for (long i = 0; i < rounds; i++) {
        MPI_Request receive, send;
        MPI_Irecv(out + bytes, bytes, MPI_BYTE, 0, 0, comm, &receive);
        MPI_Isend(out, bytes, MPI_BYTE, 0, 0, comm, &send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
    }
    free(out);
    return NULL;
}

__attribute__((noinline)) static void descend(int depth) {
    volatile int is_back = 0;
    if (depth)
        descend(depth - 1);
    else
        exchange(&(MPI_Comm){MPI_COMM_WORLD});
    is_back = !is_back; /* Or the call would be a jump. */
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const int threads = strcmp(argv[1], "threads") == 0 ? THREADS : 0;
    int provided;
    MPI_Comm comms[THREADS];
    pthread_t workers[THREADS];
    rounds = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "large") == 0) bytes = LARGE;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    for (int i = 0; i < threads; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    const clock_t start = clock();
    for (int i = 0; i < threads; i++)
        pthread_create(&workers[i], NULL, exchange, &comms[i]);
    for (int i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    if (!threads) descend(strcmp(argv[1], "deep") == 0 ? DEPTH : 0);
    const double calls = (double)rounds * CALLS_PER_ROUND * (threads ? threads : 1);
    printf("nanoseconds %.1f\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / calls);
    for (int i = 0; i < threads; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
