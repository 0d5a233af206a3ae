/* page_trace STORY FOLDER RANKS writes an archive for the tests of the HTML report. */
#include "details.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void story(tc_test_thread *thread, uint32_t ranks);

static tc_test_message to(uint32_t peer, uint32_t tag) {
    return (tc_test_message){.peer = peer, .tag = tag, .bytes = 8};
}

/* Every seventh rank computes longer, so that its neighbour waits. */
static void ring(tc_test_thread *thread, uint32_t ranks) {
    const uint32_t rank = thread->rank, next = (rank + 1) % ranks,
                   last = (rank + ranks - 1) % ranks;
    for (uint64_t step = 0; step < 4; step++) {
        const uint64_t start = (step + 2) * 2 * TC_MS, slow = 600 * TC_US, fast = 200 * TC_US;
        tc_test_isend(tc_test_at(thread, start + (rank % 7 ? fast : slow)), to(next, 1));
        tc_test_enter(thread, "MPI_Recv");
        thread->now = TC_MAX(thread->now, start + (last % 7 ? fast : slow)) + 50 * TC_US;
        tc_test_put_recv(thread, to(last, 1));
        tc_test_leave(thread, "MPI_Recv");
        tc_test_wait_send(thread, 0);
    }
}

/* The clock of the middle rank is 3 ms ahead. */
static void skewed(tc_test_thread *thread, uint32_t ranks) {
    if (thread->rank == ranks / 2) thread->skew = 3 * TC_MS;
    ring(thread, ranks);
}

/* Then the last rank sends one more message, to rank 1. */
static void stray(tc_test_thread *thread, uint32_t ranks) {
    skewed(thread, ranks);
    if (thread->rank == ranks - 1) tc_test_send(thread, to(1, 42));
}

static void deadlock(tc_test_thread *thread, uint32_t ranks) {
    tc_test_send(thread, to((thread->rank + 1) % ranks, 1));
    tc_test_recv(thread, to((thread->rank + ranks - 1) % ranks, 1));
}

/* Each rank enters a receive from the next, and never returns. */
static void stuck(tc_test_thread *thread, uint32_t ranks) {
    char peer[16];
    snprintf(peer, sizeof peer, "%u", (thread->rank + 1) % ranks);
    tc_test_call(thread, "MPI_Init");
    ring(thread, ranks);
    thread->line = 40;
    tc_test_enter(thread, "MPI_Recv");
    tc_test_detail(thread, "mpi_communicator", "0");
    tc_test_detail(thread, "mpi_peer", peer);
    tc_test_detail(thread, "mpi_tag", "2");
    tc_test_event(thread, "mpi_open_receive", "0");
    tc_test_rank_property(thread, "mpi_ending", "timeout");
}

/* Rank 20 gets least far. */
static void uneven(tc_test_thread *thread, uint32_t ranks) {
    ring(thread, ranks);
    if (thread->rank != 20) tc_test_call(tc_test_at(thread, 20 * TC_MS), "MPI_Barrier");
}

static void send_from(tc_test_thread *thread, const char *function, tc_test_message message) {
    tc_test_enter(thread, function);
    tc_test_send(thread, message);
    tc_test_leave(thread, function);
}

static void names(tc_test_thread *thread, uint32_t ranks) {
    tc_test_call(thread, "MPI_Comm_dup");
    if (thread->rank) return;
    tc_test_message message = to(1, 1);
    message.comm = tc_test_comm(thread->trace, "<img src=x onerror=alert(1)>`&amp;", ranks, NULL);
    send_from(thread, "</script><!--<script>{{data}}\"\\\033[31m\xff π", message);
}

/* A finding for each of 1,000 functions. Their names are long, and of the character that takes the
 * most room in the page. */
static void crowd(tc_test_thread *thread, uint32_t ranks) {
    enum { FUNCTIONS = 1000, DEPTH = 20, NAME_LENGTH = 3000 };
    char name[NAME_LENGTH + 16] = "";
    memset(name, '<', NAME_LENGTH);
    for (int depth = 0; depth < DEPTH; depth++)
        tc_test_enter(thread, name);
    for (int i = 0; thread->rank == 0 && i < FUNCTIONS; i++) {
        sprintf(name + NAME_LENGTH, "é%d", i);
        send_from(thread, name, to(ranks - 1, 1));
    }
    name[NAME_LENGTH] = 0;
    for (int depth = 0; depth < DEPTH; depth++)
        tc_test_leave(thread, name);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        story *write;
    } stories[] = {{"ring", ring},   {"skewed", skewed}, {"stray", stray}, {"deadlock", deadlock},
                   {"names", names}, {"crowd", crowd},   {"stuck", stuck}, {"uneven", uneven}};
    for (size_t s = 0; argc == 4 && s < TC_LENGTH(stories); s++) {
        if (strcmp(argv[1], stories[s].name) != 0) continue;
        const uint32_t ranks = (uint32_t)strtoul(argv[3], NULL, 10);
        tc_test_trace *trace = tc_test_trace_new(
            (tc_test_setup){.ranks = ranks,
                            .folder = argv[2],
                            .creator = stories[s].write == stuck ? TC_TEST_OWN_RECORDER : NULL});
        for (uint32_t rank = 0; rank < ranks; rank++) {
            stories[s].write(tc_test_rank(trace, rank), ranks);
            tc_test_end_thread(tc_test_rank(trace, rank));
        }
        tc_test_trace_free(trace);
        return 0;
    }
    fputs("usage: page_trace STORY FOLDER RANKS\n", stderr);
    return 2;
}
