/* Calls that Debian 12's MPIs lack in part. Each rank of two sends one message. */
#include <mpi.h>

#define HAS_MPI_4_1 (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)

static void exchange(MPI_Comm comm) {
    static char room[1024];
    int rank, out = 1, in = 0;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_rank(comm, &rank);
    MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 0, comm, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, 1 - rank, 0, comm, &requests[1]);
#if HAS_MPI_4_1
    for (int is_done = 0; !is_done;)
        MPI_Request_get_status_all(2, requests, &is_done, statuses);
    out = in + 1; /* The buffer is the program's again. */
    MPI_Request flush;
    MPI_Comm_attach_buffer(comm, room, sizeof room);
    MPI_Comm_iflush_buffer(comm, &flush);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(comm, &(void *){0}, &in);
#endif
    (void)room;
    MPI_Waitall(2, requests, statuses);
}

int main(void) {
#ifdef MPI_SESSION_NULL
    MPI_Session session;
    MPI_Group all;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    exchange(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&all);
    return MPI_Session_finalize(&session);
#else
    MPI_Init(0, 0);
    exchange(MPI_COMM_WORLD);
    return MPI_Finalize();
#endif
}
