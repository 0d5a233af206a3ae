#include "mpi_transport.h"

#include "base/workers.h"

#include <mpi.h>
#include <string.h>

/* MPI counts in int, so each round moves at most this many bytes to and from one worker. */
#ifndef TC_ROUND_BYTES
#define TC_ROUND_BYTES (16 << 20)
#endif

static tc_transport transport;
static void (*failure_handler)(const tc_error *err);

/* Every exchange begins here, and a worker that fails comes here from wherever it is. So the others
 * meet it at their next exchange, and nobody waits for a worker that has gone. Returns the greatest
 * `value` of all workers. */
static uint64_t agree(uint64_t value, const tc_error *own_failure) {
    int64_t votes[] = {own_failure ? (int64_t)transport.count - transport.index : 0,
                       (int64_t)value};
    MPI_Allreduce(MPI_IN_PLACE, votes, 2, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (!votes[0]) return (uint64_t)votes[1];
    tc_error err = own_failure ? *own_failure : (tc_error){""};
    MPI_Bcast(err.message, sizeof err.message, MPI_CHAR, (int)(transport.count - votes[0]),
              MPI_COMM_WORLD);
    failure_handler(&err);
    return 0;
}

static void fail_together(const tc_error *err) {
    agree(0, err);
}

static size_t piece_of(size_t bytes, size_t done, size_t piece) {
    return TC_MIN(bytes - TC_MIN(bytes, done), piece);
}

/* All memory is set aside before the agreement that precedes its use, since allocating can fail. */
static void *exchange(const tc_parcel *parcels, size_t *arrived) {
    const size_t workers = transport.count;
    uint64_t *sizes = TC_NEW(uint64_t, 2 * workers), *incoming = sizes + workers;
    int *counts = TC_NEW(int, 4 * workers), *places = counts + workers;
    int *counts_in = places + workers, *places_in = counts_in + workers;
    size_t largest = 0, total_out = 0, total_in = 0, peers_out = 0, peers_in = 0;
    for (size_t w = 0; w < workers; w++) {
        sizes[w] = parcels[w].bytes;
        largest = TC_MAX(largest, parcels[w].bytes);
        total_out += parcels[w].bytes;
        peers_out += parcels[w].bytes > 0;
    }
    largest = (size_t)agree(largest, NULL);
    MPI_Alltoall(sizes, 1, MPI_UINT64_T, incoming, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    for (size_t w = 0; w < workers; w++) {
        total_in += arrived[w] = (size_t)incoming[w];
        peers_in += arrived[w] > 0;
    }
    const size_t room = TC_MAX(TC_ROUND_BYTES, workers);
    char *result = TC_NEW(char, total_in);
    char *out = TC_NEW(char, TC_MIN(total_out, room));
    char *in = TC_NEW(char, TC_MIN(total_in, room));
    /* Most workers talk to a few neighbours, so a round is divided among only those. */
    const size_t peers = (size_t)agree(TC_MAX(peers_out, peers_in), NULL);
    const size_t piece = room / TC_MAX(peers, 1);

    for (size_t done = 0; done < largest; done += piece) {
        for (int w = 0, at = 0, at_in = 0; w < (int)workers;
             at += counts[w], at_in += counts_in[w++]) {
            counts[w] = (int)piece_of(parcels[w].bytes, done, piece);
            counts_in[w] = (int)piece_of(arrived[w], done, piece);
            places[w] = at;
            places_in[w] = at_in;
            if (counts[w])
                memcpy(out + at, (const char *)parcels[w].start + done, (size_t)counts[w]);
        }
        MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts_in, places_in, MPI_BYTE,
                      MPI_COMM_WORLD);
        for (size_t w = 0, start = 0; w < workers; start += arrived[w++])
            if (counts_in[w])
                memcpy(result + start + done, in + places_in[w], (size_t)counts_in[w]);
    }
    tc_free(in);
    tc_free(out);
    tc_free(counts);
    tc_free(sizes);
    return result;
}

static void flip_top_bits(uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

/* Some MPI libraries compare unsigned integers as signed. So the values are shifted into the signed
 * range, where all agree. */
static void reduce(uint64_t *values, size_t count, tc_reduction how) {
    const MPI_Op operations[] = {
        [TC_SUM] = MPI_SUM, [TC_LEAST] = MPI_MIN, [TC_GREATEST] = MPI_MAX, [TC_ANY_BITS] = MPI_BOR};
    const size_t piece = TC_ROUND_BYTES / sizeof *values;
    const bool compares = how == TC_LEAST || how == TC_GREATEST;
    agree(0, NULL);
    if (compares) flip_top_bits(values, count);
    for (size_t done = 0; done < count; done += piece)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)piece_of(count, done, piece),
                      compares ? MPI_INT64_T : MPI_UINT64_T, operations[how], MPI_COMM_WORLD);
    if (compares) flip_top_bits(values, count);
}

static uint32_t count_on_host(void) {
    MPI_Comm host;
    int count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &count);
    MPI_Comm_free(&host);
    return (uint32_t)count;
}

void tc_mpi_connect(void (*on_failure)(const tc_error *err)) {
    int index, count;
    MPI_Comm_rank(MPI_COMM_WORLD, &index);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    transport = (tc_transport){(uint32_t)index, (uint32_t)count, count_on_host(), exchange, reduce};
    failure_handler = on_failure;
    tc_workers_use(&transport);
    tc_on_abandon(fail_together);
}
