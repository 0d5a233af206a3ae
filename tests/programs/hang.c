/* Rank 0 passes a value to rank 1. The tags differ, so the program hangs. */
#include <mpi.h>

int main(int argc, char **argv) {
    int rank;
    double edge = 1, halo = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Send(&edge, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&halo, 1, MPI_DOUBLE, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
