/* Calls named MPIX_, which differ from MPI to MPI. */
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#if OMPI_MAJOR_VERSION > 4
#define MPIX_Bcast_init MPI_Bcast_init
#endif
#endif

int main(void) {
    int value = 1;
    MPI_Init(0, 0);
#ifdef OPEN_MPI
    int rank;
    MPI_Request request;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* Each rank takes itself for the root. */
    MPIX_Bcast_init(&value, 1, MPI_INT, rank, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent request. */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
#else
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Comm_agree(MPI_COMM_WORLD, &value);
#endif
    return MPI_Finalize();
}
