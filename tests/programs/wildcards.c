/* Runs on three ranks, `faulty` or `correct`. Where a race has a harmful outcome, a file that MPI
 * knows nothing of keeps the run from it. */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, in[64], out[64];

static void announce(const char *name) {
    close(open(name, O_CREAT | O_WRONLY, 0600));
}

static void await(const char *name) {
    while (unlink(name) != 0)
        usleep(1000);
}

static void starving(void) {
    if (rank == 2) await("received");
    if (rank) MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
    if (rank) return;
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request); /* starving */
    MPI_Wait(&request, IGNORE);
    announce("received");
    MPI_Recv(in, 1, MPI_INT, 2, 1, WORLD, IGNORE);
}

static void mistyped(void) {
    if (rank == 2) await("typed");
    if (rank) MPI_Send(out, 1, rank == 1 ? MPI_INT : MPI_FLOAT, 0, 2, WORLD);
    if (rank) return;
    MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, IGNORE); /* mistyped */
    announce("typed");
    MPI_Recv(in, 1, MPI_FLOAT, MPI_ANY_SOURCE, 2, WORLD, IGNORE);
}

static void matched_probes(void) {
    if (rank) MPI_Send(out, 10 * rank, MPI_INT, 0, 3, WORLD);
    for (int i = 0, count; rank == 0 && i < 2; i++) {
        MPI_Message message;
        MPI_Status status;
        MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, &status); /* matched */
        MPI_Get_count(&status, MPI_INT, &count);
        MPI_Mrecv(in, count, MPI_INT, &message, IGNORE);
    }
}

static void probing_out_of_order(void) {
    for (int tag = 4; rank == 1 && tag <= 5; tag++)
        MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    if (rank) return;
    MPI_Probe(1, 5, WORLD, IGNORE); /* probing */
    for (int tag = 4; tag <= 5; tag++)
        MPI_Recv(in, 1, MPI_INT, 1, tag, WORLD, IGNORE);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests. */
static void ready(int is_early) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0 && !is_early) MPI_Irecv(in, 1, MPI_INT, 2, 6, WORLD, &request);
    if (!is_early) MPI_Barrier(WORLD);
    if (rank == 2) {
        MPI_Rsend_init(out, 1, MPI_INT, 0, 6, WORLD, &request);
        MPI_Start(&request); /* ready */
    }
    if (is_early) MPI_Barrier(WORLD);
    if (rank == 0 && is_early) MPI_Irecv(in, 1, MPI_INT, 2, 6, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    if (rank == 2) MPI_Request_free(&request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    const int is_faulty = strcmp(argv[1], "faulty") == 0;
    if (is_faulty) {
        starving();
        mistyped();
        probing_out_of_order();
    }
    matched_probes();
    ready(is_faulty);
    return MPI_Finalize();
}
