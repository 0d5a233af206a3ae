/* Misuses MPI with the argument `faulty` or `variables`, and makes nearly the same calls rightly
 * with any other. For 2 ranks. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>

static int rank, is_faulty;

static void mistype(void) {
    static struct {
        int id;
        float mass;
    } particle;
    const int lengths[] = {1, 1};
    const MPI_Aint offsets[] = {0, sizeof(int)};
    const MPI_Datatype parts[] = {MPI_INT, rank && is_faulty ? MPI_INT : MPI_FLOAT};
    MPI_Datatype type;
    MPI_Type_create_struct(2, lengths, offsets, parts, &type); /* leaked */
    MPI_Type_commit(&type);
    if (rank == 0)
        MPI_Send(&particle, 1, type, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&particle, 1, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* mistyped */
    if (!is_faulty) MPI_Type_free(&type);
}

static void share_buffers(void) {
    static int in[4], out[2];
    MPI_Request requests[2];
    MPI_Irecv(in, 2, MPI_INT, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&in[2 - is_faulty], 2, MPI_INT, !rank, 0, MPI_COMM_WORLD, &requests[1]); /* shared */
    for (int i = 0; i < 2; i++)
        MPI_Send(out, 2, MPI_INT, !rank, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

/* Each rank writes a column of rank 0's matrix. The window is smaller than the memory behind it. */
static void access_window(void) {
    static int memory[16], column[4];
    MPI_Datatype type;
    MPI_Win window;
    MPI_Type_vector(4, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_create(memory, 8 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(column, 4, MPI_INT, 0, is_faulty ? 0 : rank, 1, type, window); /* conflicting */
    MPI_Win_fence(0, window);
    MPI_Get(column, 4, MPI_INT, !rank, 4, 4, MPI_INT, window);
    MPI_Win_fence(is_faulty ? MPI_MODE_NOPRECEDE : 0, window); /* asserted */
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);
    MPI_Type_free(&type);
}

static void *synchronize(void *unused) {
    MPI_Barrier(MPI_COMM_WORLD); /* threaded */
    return unused;
}

static __attribute__((noinline)) void receive(int *into, int count) {
    MPI_Recv(into, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* overrun */
}

static void pass_variables(int are_wrong) {
    int row[8] = {0}, first = 1, second = 2;
    if (rank == 0) MPI_Send(row, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) receive(&row[4], 4 + are_wrong);
    double mean = 0;
    MPI_Bcast(&mean, 1, are_wrong ? MPI_FLOAT : MPI_DOUBLE, 0, MPI_COMM_WORLD); /* variable */

    MPI_Bcast(row, 8, are_wrong ? MPI_UNSIGNED : MPI_INT, 0, MPI_COMM_WORLD); /* signed */

    MPI_Datatype pair;
    MPI_Type_create_hvector(2, 1, (MPI_Aint)sizeof(int) - are_wrong, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Bcast(row, 1, pair, 0, MPI_COMM_WORLD); /* entries */
    MPI_Type_free(&pair);

    /* A datatype may join variables. */
    MPI_Aint offsets[2];
    MPI_Datatype both;
    MPI_Get_address(&first, &offsets[0]);
    MPI_Get_address(&second, &offsets[1]);
    offsets[1] -= offsets[0];
    offsets[0] = 0;
    MPI_Type_create_hindexed_block(2, 1, offsets, MPI_INT, &both);
    MPI_Type_commit(&both);
    MPI_Bcast(&first, 1, both, 0, MPI_COMM_WORLD);
    MPI_Type_free(&both);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    is_faulty = strcmp(mode, "faulty") == 0;
    int level;
    MPI_Init_thread(&argc, &argv, is_faulty ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mistype();
    share_buffers();
    access_window();
    pthread_t thread;
    pthread_create(&thread, NULL, synchronize, NULL);
    pthread_join(thread, NULL);
    pass_variables(strcmp(mode, "variables") == 0);
    return MPI_Finalize();
}
