/* Each even rank sends to an odd one over an intercommunicator. */
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, local_rank, value = 0;
    MPI_Comm half, bridge;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Comm_rank(half, &local_rank);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 5, &bridge);
    if (rank % 2)
        MPI_Recv(&value, 1, MPI_INT, local_rank, 1, bridge, MPI_STATUS_IGNORE);
    else
        MPI_Send(&value, 1, MPI_INT, local_rank, 1, bridge);
    MPI_Finalize();
    return 0;
}
