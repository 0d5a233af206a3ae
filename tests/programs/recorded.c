/* Programs to run under tracecheck-run, on two ranks or more: recorded NAME [ARGUMENT]
 * A comment that holds only a word marks a line that a test looks for. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
static int rank, size, left, right, out[256], in[256];
static const char *argument;

static void exchange(void) {
    MPI_Sendrecv(out, 1, MPI_INT, right, 1, in, 1, MPI_INT, left, 1, WORLD, IGNORE);
}

/* Each rank sends 26 messages. */
static void messages(void) {
    MPI_Request requests[20];
    MPI_Message message;
    exchange();
    for (int i = 0; i < 10; i++) {
        MPI_Irecv(in + i, 1, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &requests[i]);
        MPI_Isend(out, 1, MPI_INT, right, i, WORLD, &requests[10 + i]);
    }
    for (int i = 0, index; i < 20; i++)
        MPI_Waitany(20, requests, &index, IGNORE);
    MPI_Recv_init(in, 2, MPI_INT, left, 20, WORLD, &requests[0]);
    MPI_Ssend_init(out, 2, MPI_INT, right, 20, WORLD, &requests[1]);
    for (int i = 0; i < 14; i++) {
        MPI_Startall(2, requests);
        for (int done = 0; !done;)
            MPI_Testall(2, requests, &done, (MPI_Status[2]){0});
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    MPI_Isend(out, 3, MPI_INT, right, 21, WORLD, &requests[0]);
    MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &message, IGNORE);
    MPI_Imrecv(in, 3, MPI_INT, &message, &requests[1]);
    MPI_Irecv(in + 9, 1, MPI_INT, left, 99, WORLD, &requests[2]);
    MPI_Cancel(&requests[2]);
    MPI_Waitall(3, requests, (MPI_Status[3]){0});
}

static void groups(void) {
    MPI_Comm half, bridge, ring;
    MPI_Request request;
    MPI_Win window;
    MPI_File file;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 5, &bridge);
    MPI_Bcast(in, 1, MPI_INT, rank % 2 ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT, bridge);
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &ring);
    MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring, &request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know that call. */
    MPI_Wait(&request, IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 2, MPI_INT, right, 3, 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_iwrite_at(file, 4L * rank, out, 1, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
    MPI_Comm_free(&ring), MPI_Comm_free(&bridge), MPI_Comm_free(&half);
}

#if MPI_VERSION >= 4
/* Each rank sends 3 messages. */
static void newer(void) {
    MPI_Request requests[3];
    MPI_Isendrecv(out, 1, MPI_INT, right, 1, in, 1, MPI_INT, left, 1, WORLD, requests);
    MPI_Wait(requests, IGNORE);
    MPI_Sendrecv_c(out, 1, MPI_INT, right, 1, in, 1, MPI_INT, left, 1, WORLD, IGNORE);
    MPI_Psend_init(out, 2, 4, MPI_INT, right, 1, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 4, MPI_INT, left, 1, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Allreduce_init(out, in + 8, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[2]);
    MPI_Startall(3, requests);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(3, requests, (MPI_Status[3]){0});
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
}

/* On a ring of two, both neighbours are the other rank. With an argument, rank 1 sends too little.
 */
static void neighbours(void) {
    MPI_Comm ring;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    MPI_Comm_set_errhandler(ring, MPI_ERRORS_RETURN);
    const int count = argument && rank == 1 ? 2 : 3, counts[] = {3, 3}, places[] = {0, 3};
    MPI_Neighbor_allgatherv_init(out, count, MPI_INT, in, counts, places, MPI_INT, ring,
                                 MPI_INFO_NULL, &request);
    MPI_Start(&request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent request. */
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
    MPI_Comm_free(&ring);
}
#endif

/* Six of a long double's sixteen bytes are padding. */
static void padding(void) {
    static long double sent[8], received[4];
    MPI_Datatype every_other;
    MPI_Request request;
    MPI_Type_create_indexed_block(4, 1, (int[]){0, 2, 4, 6}, MPI_LONG_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Isend(sent, 1, every_other, right, 1, WORLD, &request);
    MPI_Recv(received, 4, MPI_LONG_DOUBLE, left, 1, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Type_free(&every_other);
}

static void *exchange_often(void *tag) {
    for (int i = 0, value; i < 50; i++)
        MPI_Sendrecv(out, 1, MPI_INT, right, *(int *)tag, &value, 1, MPI_INT, left, *(int *)tag,
                     WORLD, IGNORE);
    return NULL;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, exchange_often, &(int){1});
    exchange_often(&(int){2});
    pthread_join(thread, NULL);
}

/* Two columns interleave. With an argument they are the same column, and a send buffer changes. */
static void buffers(void) {
    MPI_Datatype column;
    MPI_Request requests[4];
    MPI_Type_vector(4, 1, 8, MPI_INT, &column); /* leaked */
    MPI_Type_commit(&column);
    MPI_Irecv(in, 1, column, left, 1, WORLD, &requests[0]);
    MPI_Irecv(in + (argument ? 8 : 1), 1, column, left, 2, WORLD, &requests[1]);
    MPI_Isend(out, 4, MPI_INT, right, 1, WORLD, &requests[2]);
    MPI_Isend(out + 4, 4, MPI_INT, right, 2, WORLD, &requests[3]);
    MPI_Wait(&requests[3], IGNORE);
    out[argument ? 2 : 6]++;
    MPI_Waitall(3, requests, (MPI_Status[3]){0});
}

static void contents(void) {
    MPI_Comm comm;
    MPI_Info info;
    MPI_Datatype spread;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_allow_overtaking", "true");
    MPI_Comm_dup_with_info(WORLD, info, &comm);
    MPI_Type_vector(2, 1, 2, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    for (int i = 0; i < 3 && rank == 0; i++)
        MPI_Send((int[]){i % 2, i, 7}, 1, spread, 1, 1, comm);
    for (int i = 0; i < 3 && rank == 1; i++)
        MPI_Recv(in, 8, MPI_INT, 0, 1, comm, IGNORE);
}

static void on_signal(int number) {
    (void)number;
    out[0]++;
}

/* Prints what a recorder could disturb. */
static void harm(void) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(WORLD, &handler);
    const int is_fatal = handler == MPI_ERRORS_ARE_FATAL;
    MPI_Errhandler_free(&handler);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int class = 0;
    MPI_Error_class(MPI_Send(out, 1, MPI_INT, size, 1, WORLD), &class);
    raise(SIGTERM);
    exchange();
    if (rank == 0) printf("%d %d %d %d\n", is_fatal, class == MPI_ERR_RANK, out[0], in[0]);
}

/* Under MPICH, the world's handler also serves objects for which none was set. */
static void fallback(void) {
    MPI_Comm copy;
    MPI_Win window;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    const int failures = !!MPI_Type_size(MPI_DATATYPE_NULL, in) +
                         !!MPI_Send(out, 1, MPI_INT, size, 1, copy) + !!MPI_Win_unlock(0, window);
    exchange();
    if (rank == 0) printf("%d\n", failures);
    fflush(stdout);
    MPI_Barrier(WORLD);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
    if (argument && rank == 1) MPI_Send(out, 1, MPI_INT, size, 1, copy); /* chosen */
    MPI_Barrier(WORLD);
    MPI_Win_free(&window);
    MPI_Comm_free(&copy);
}

/* Rank 1 sends the root too much, and the program goes on. */
static void truncated(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Gather(out, 1 + rank, MPI_INT, in, 1, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
}

/* The last rank finds no place in the grid. */
static void grid(void) {
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){size - 1}, (int[]){0}, 0, &line);
    exchange();
    if (line == MPI_COMM_NULL) return;
    MPI_Barrier(line);
    MPI_Comm_free(&line);
}

static void die(void) {
    exchange();
    MPI_Barrier(WORLD);
    if (rank == 1) {
        if (!strcmp(argument, "kill")) raise(SIGKILL);
        if (!strcmp(argument, "abort")) MPI_Abort(WORLD, 3);                           /* abort */
        if (!strcmp(argument, "exit")) exit(0);                                        /* exit */
        if (!strcmp(argument, "count")) MPI_Send(out, -1, MPI_INT, 0, 1, WORLD);       /* count */
        if (!strcmp(argument, "null")) MPI_Send(out, 1, MPI_INT, 0, 1, MPI_COMM_NULL); /* null */
        if (!strcmp(argument, "crash")) *(volatile int *)mmap(0, 1, 0, 0, -1, 0) = 0;  /* crash */
    }
    MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, IGNORE); /* hang */
}

/* Each rank counts the exchanges that have returned, in a file that outlasts it. */
static void endless(void) {
    const int file = open("counts", O_RDWR);
    volatile long *counts = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    for (counts[size + rank] = getpid();; counts[rank]++)
        exchange();
}

static void polls(void) {
    for (int i = 0, found; i < 20000; i++) {
        MPI_Iprobe(left, 1, WORLD, &found, IGNORE);
        MPI_Iprobe(left, 2, WORLD, &found, IGNORE);
    }
    MPI_Barrier(WORLD);
    exchange();
}

/* A limit on the size of files stands in for a full disk. */
static void full(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000});
    for (int i = 0; i < 20000; i++)
        MPI_Sendrecv(out, 1, MPI_INT, rank, 1, in, 1, MPI_INT, rank, 1, WORLD, IGNORE);
    if (rank == 0) puts("done");
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                 \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
#if MPI_VERSION >= 4
        CASE(newer),
        CASE(neighbours),
#endif
        CASE(messages),
        CASE(groups),
        CASE(threads),
        CASE(buffers),
        CASE(contents),
        CASE(harm),
        CASE(fallback),
        CASE(grid),
        CASE(truncated),
        CASE(padding),
        CASE(die),
        CASE(endless),
        CASE(polls),
        CASE(full)
    };
    int provided;
    if (argc < 2) return 2;
    argument = argv[2];
    if (!strcmp(argv[1], "harm")) signal(SIGTERM, on_signal);
    if (!strcmp(argv[1], "early")) MPI_Barrier(WORLD); /* early */
    MPI_Init_thread(&argc, &argv,
                    strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name)) cases[i].run();
    return MPI_Finalize();
}
