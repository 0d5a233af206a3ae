/* Preloaded into tracecheck-mpi, this prints for each worker: its index, its peak memory in bytes,
 * the bytes that it got from other workers, the all-to-all rounds, and the reductions. */
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

static long long bytes, rounds, reductions;

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    int index, count;
    PMPI_Comm_rank(comm, &index);
    PMPI_Comm_size(comm, &count);
    for (int worker = 0; worker < count; worker++)
        bytes += worker == index ? 0 : recvcounts[worker];
    rounds++;
    return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    reductions++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Finalize(void) {
    int index;
    struct rusage usage;
    PMPI_Comm_rank(MPI_COMM_WORLD, &index);
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "worker %d %lld %lld %lld %lld\n", index, usage.ru_maxrss * 1024LL, bytes,
            rounds, reductions);
    return PMPI_Finalize();
}
