/* The MPI calls that are recorded. A call's roles have one letter for each argument. They tell the
 * recorder how to log it, and the converter what it means:
 *
 *   b n t   send buffer, count, datatype      v d h w   arrays: counts, displacements, the same
 *   B N T   the same for a receive            V D H W   as MPI_Aint, and datatypes
 *   p g     destination or target, send tag   P G       source, receive tag
 *   r       root                              R         an array of ranks
 *   c C     communicators                     u U       groups
 *   o i     operator, info                    y f       window, file
 *   e E     target count and datatype         z Z       MPI_Aint or MPI_Count
 *   j       an int                            J         an int that large-count calls widen
 *   k       the length of the arrays          K         the same, widened likewise
 *   q Q A   a new request, an old one, many   s S       a status, many
 *   m M     a new message, an old one         l x X I   flag, index, count and indices, returned
 *   > <     a new handle, one to free         =         a pointer to a handle that stays
 *   a L O   assertions, lock type, order      F         an error handler
 *   *       a pointer that must not be null   $ _       a name, and what is of no interest */
#ifndef TC_RECORDER_LOG_CALLS_H
#define TC_RECORDER_LOG_CALLS_H
#include "recorder/log/format.h"

#include <stdbool.h>

enum { TC_MOST_ARGUMENTS = 13, TC_ROLES = 128 };

typedef enum {
    TC_DOES_INIT,
    TC_DOES_FINALIZE,
    TC_DOES_ABORT,
    TC_DOES_QUERY, /* Logged only if something is wrong with it. */
    TC_DOES_NOTHING,
    TC_DOES_UNKNOWN,
    TC_DOES_SET_HANDLER,
    TC_DOES_GET_HANDLER,
    TC_DOES_DESCRIBE, /* It gives a communicator its name or hints. */
    TC_DOES_MESSAGE,
    TC_DOES_PROBE,
    TC_DOES_MATCHED_RECEIVE,
    TC_DOES_START,
    TC_DOES_COMPLETE,
    TC_DOES_FREE_REQUEST,
    TC_DOES_CANCEL,
    TC_DOES_COLLECTIVE,
    TC_DOES_MAKE,
    TC_DOES_FREE,
    TC_DOES_COMMIT,
    TC_DOES_TRANSFER,
    TC_DOES_SYNCHRONIZE,
    TC_DOES_ATTACH,
    TC_DOES_FILE_ACCESS,
} tc_action;

/* What a call is within its action. The collectives are in OTF2's order. */
typedef enum {
    TC_BARRIER,
    TC_BCAST,
    TC_GATHER,
    TC_GATHERV,
    TC_SCATTER,
    TC_SCATTERV,
    TC_ALLGATHER,
    TC_ALLGATHERV,
    TC_ALLTOALL,
    TC_ALLTOALLV,
    TC_ALLTOALLW,
    TC_ALLREDUCE,
    TC_REDUCE,
    TC_REDUCE_SCATTER,
    TC_SCAN,
    TC_EXSCAN,
    TC_REDUCE_SCATTER_BLOCK,
    TC_PLAIN,
    /* Handles. */
    TC_DUPLICATE,
    TC_AMONG_MEMBERS, /* Only the new communicator's members make the call. */
    TC_BORROWED,      /* MPI hands out an object that it may have handed out before. */
    TC_CONTENTS,
    TC_RESIZED,
    TC_SUBARRAY,
    TC_DARRAY,
    TC_DYNAMIC,
    /* Windows. */
    TC_PUT,
    TC_GET,
    TC_ACCUMULATE,
    TC_FETCH,
    TC_SWAP,
    TC_FENCE,
    TC_LOCK,
    TC_UNLOCK,
    TC_FLUSH,
    TC_SYNC,
    TC_EXPOSE,
    TC_END_EXPOSURE,
    TC_ACCESS,
    TC_END_ACCESS,
} tc_variant;

enum {
    TC_IS_LARGE = 1 << 0,
    TC_IS_PERSISTENT = 1 << 1,
    TC_IS_PARTITIONED = 1 << 2,
    TC_IS_SYNCHRONOUS = 1 << 3,
    TC_IS_POLL = 1 << 4,
    TC_IS_AMONG_NEIGHBOURS = 1 << 5,
    TC_IS_COLLECTIVE = 1 << 6, /* Of file access. */
    TC_IS_SESSION = 1 << 7,
    TC_KEEPS_REQUEST = 1 << 8,
    TC_REPLACES = 1 << 9,
};

typedef struct {
    const char *name, *roles;
    tc_action action;
    tc_variant variant;
    tc_handle_kind kind; /* Of the handle that it makes or frees. */
    unsigned flags;
} tc_call;

typedef enum {
#define CALL(name, ...) TC_CALL_##name,
#include "recorder/log/calls.def"
#undef CALL
    TC_CALL_COUNT
} tc_call_id;

extern const tc_call tc_calls[TC_CALL_COUNT];

/* NULL for any other name. */
const tc_call *tc_call_named(const char *name);

enum { TC_SEND_SIDE = 1, TC_RECEIVE_SIDE = 2 };

/* The sides of a collective whose arguments count at this rank, apart from MPI_IN_PLACE. */
unsigned tc_collective_sides(tc_variant operation, bool is_inter, int64_t rank, int64_t root);

/* TC_NO_KIND unless the role is a handle, a pointer to an old one, or an array of them. */
tc_handle_kind tc_kind_of_role(const tc_call *call, char role);

static inline bool tc_is_array_role(char role) {
    return role == 'v' || role == 'V' || role == 'd' || role == 'D' || role == 'h' || role == 'H' ||
           role == 'w' || role == 'W' || role == 'R' || role == 'A';
}

#endif
