/* What the MPI standard says about each call, as far as the checks need it. */
#ifndef TC_MODEL_CALLS_H
#define TC_MODEL_CALLS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TC_CALL_MPI = 1 << 0, /* Time in it is time inside MPI. */
    TC_CALL_INIT = 1 << 1,
    TC_CALL_FINALIZE = 1 << 2,
    TC_CALL_SENDS = 1 << 3,
    TC_CALL_RECEIVES = 1 << 4,
    TC_CALL_BLOCKS = 1 << 5,      /* It returns only when its own operations are complete. */
    TC_CALL_STANDARD = 1 << 6,    /* Its send may wait for the receive. */
    TC_CALL_SYNCHRONOUS = 1 << 7, /* Its send does wait for the receive. */
    TC_CALL_WAITS = 1 << 8,
    TC_CALL_WAITS_FOR_ALL = 1 << 9,
    TC_CALL_TESTS = 1 << 10,
    TC_CALL_FREES = 1 << 11,
    TC_CALL_CANCELS = 1 << 12,
    TC_CALL_OWES_RECORD = 1 << 13, /* It moves data, and some recorders write nothing for it. */
    TC_CALL_NULL_PEER = 1 << 14,   /* With MPI_PROC_NULL it moves none. */
    TC_CALL_EXCHANGES = 1 << 15,   /* MPI_Sendrecv or MPI_Sendrecv_replace. */
    TC_CALL_NEIGHBOURS = 1 << 16,
    TC_CALL_PART_OF_GROUP = 1 << 17, /* Collective over only some of its communicator. */
    TC_CALL_BRIDGES = 1 << 18,       /* It makes an intercommunicator. */
    TC_CALL_PROBES = 1 << 19,        /* It blocks until a message is there. */
    TC_CALL_STARTS = 1 << 20,        /* MPI_Irecv, MPI_Isend and its other modes. */
    TC_CALL_ENDS_ALL = 1 << 21,      /* MPI_Waitall or MPI_Testall. */
    TC_CALL_MAKES_PERSISTENT = 1 << 22,
    TC_CALL_STARTS_PERSISTENT = 1 << 23,
    TC_CALL_STARTS_DUPLICATE = 1 << 24, /* MPI_Comm_idup. */
    TC_CALL_WATCHED = 1 << 30, /* No call's own: the reader adds it. See thread_levels.h. */
};

/* The traits of the region with this name, or 0 for a user function. Recorders differ in how they
 * spell names and whether they set the paradigm, so `known_mpi` is only a hint. */
uint32_t tc_call_traits(const char *name, bool known_mpi);

#endif
