#include "model/calls.h"

#include "base/numbers.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    SEND = TC_CALL_SENDS | TC_CALL_NULL_PEER,
    RECEIVE = TC_CALL_RECEIVES | TC_CALL_NULL_PEER,
    BOTH_HALVES = SEND | RECEIVE | TC_CALL_STANDARD | TC_CALL_OWES_RECORD,
};

/* Names without `mpi_`, each with a space on both sides. */
static const struct {
    uint32_t traits;
    const char *names;
} calls[] = {
    {TC_CALL_INIT, " init init_thread "},
    {TC_CALL_FINALIZE, " finalize "},
    {SEND | TC_CALL_BLOCKS | TC_CALL_STANDARD, " send rsend "},
    {SEND | TC_CALL_BLOCKS | TC_CALL_SYNCHRONOUS, " ssend "},
    {SEND | TC_CALL_BLOCKS, " bsend "},
    {SEND | TC_CALL_STARTS | TC_CALL_STANDARD, " isend irsend "},
    {SEND | TC_CALL_STARTS | TC_CALL_SYNCHRONOUS, " issend "},
    {SEND | TC_CALL_STARTS, " ibsend "},
    {RECEIVE | TC_CALL_BLOCKS, " recv "},
    {RECEIVE | TC_CALL_STARTS, " irecv "},
    {BOTH_HALVES | TC_CALL_BLOCKS | TC_CALL_EXCHANGES, " sendrecv sendrecv_replace "},
    {BOTH_HALVES, " isendrecv isendrecv_replace "},
    {RECEIVE | TC_CALL_OWES_RECORD, " mrecv imrecv "},
    {TC_CALL_WAITS | TC_CALL_WAITS_FOR_ALL, " wait "},
    {TC_CALL_WAITS | TC_CALL_WAITS_FOR_ALL | TC_CALL_ENDS_ALL, " waitall "},
    {TC_CALL_WAITS, " waitany waitsome "},
    {TC_CALL_TESTS, " test testany testsome "},
    {TC_CALL_TESTS | TC_CALL_ENDS_ALL, " testall "},
    {TC_CALL_PROBES, " probe mprobe "},
    {TC_CALL_FREES, " request_free "},
    {TC_CALL_CANCELS, " cancel "},
    {TC_CALL_OWES_RECORD, " pready pready_range pready_list "},
    {TC_CALL_OWES_RECORD | TC_CALL_NULL_PEER,
     " put get accumulate get_accumulate rput rget raccumulate rget_accumulate fetch_and_op "
     "compare_and_swap "},
    {TC_CALL_PART_OF_GROUP, " comm_create_group comm_create_from_group "},
    {TC_CALL_BRIDGES, " intercomm_create "},
    {TC_CALL_MAKES_PERSISTENT | TC_CALL_STANDARD, " send_init rsend_init "},
    {TC_CALL_MAKES_PERSISTENT | TC_CALL_SYNCHRONOUS, " ssend_init "},
    {TC_CALL_MAKES_PERSISTENT, " bsend_init recv_init psend_init precv_init "},
    {TC_CALL_STARTS_PERSISTENT, " start startall "},
    {TC_CALL_STARTS_DUPLICATE, " comm_idup comm_idup_with_info "},
    {TC_CALL_MPI, " iprobe improbe comm_dup comm_split comm_create comm_free "},
};

static const char collectives[] =
    " barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv "
    "alltoallw allreduce reduce reduce_scatter reduce_scatter_block scan exscan ";

static bool lists(const char *names, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

static bool cut_suffix(char *name, const char *suffix) {
    if (!tc_ends_with(name, suffix)) return false;
    name[strlen(name) - strlen(suffix)] = '\0';
    return true;
}

static uint32_t traits_of(char *name) {
    const bool large_count = cut_suffix(name, "_c");
    for (size_t i = 0; i < TC_LENGTH(calls); i++) {
        if (!lists(calls[i].names, name)) continue;
        const bool moves_data = calls[i].traits & (TC_CALL_SENDS | TC_CALL_RECEIVES);
        return calls[i].traits | (large_count && moves_data ? TC_CALL_OWES_RECORD : 0);
    }
    /* A persistent collective shows only here. */
    const uint32_t traits =
        TC_CALL_OWES_RECORD | (cut_suffix(name, "_init") ? TC_CALL_MAKES_PERSISTENT : 0);
    const char *blocking = name + (name[0] == 'i');
    if (tc_starts_with(blocking, "neighbor_") && lists(collectives, blocking + strlen("neighbor_")))
        return traits | TC_CALL_NEIGHBOURS;
    return lists(collectives, blocking) ? traits : 0;
}

uint32_t tc_call_traits(const char *name, bool known_mpi) {
    /* TAU writes `MPI_Send()`, and Fortran wrappers `mpi_send_` or `mpi_send_f08_`. */
    char plain[48] = "";
    for (size_t i = 0; i + 1 < sizeof plain && (isalnum((unsigned char)name[i]) || name[i] == '_');
         i++)
        plain[i] = (char)tolower((unsigned char)name[i]);
    while (cut_suffix(plain, "_") || cut_suffix(plain, "_f08") || cut_suffix(plain, "_f08ts"))
        continue;
    const uint32_t traits = tc_starts_with(plain, "mpi_") ? traits_of(plain + 4) : 0;
    return traits || known_mpi ? traits | TC_CALL_MPI : 0;
}
