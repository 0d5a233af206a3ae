/* odd_archive SHAPE FOLDER: writes an archive that is near one of the limits, or has odd names. */
#include "builder.h"

#include "reader/events/scan.h"

#include <stdio.h>
#include <string.h>

static void write_ring(const char *folder, uint32_t ranks, uint32_t rounds) {
    tc_test_trace *trace = tc_test_trace_new((tc_test_setup){ranks, .folder = folder});
    for (uint32_t rank = 0; rank < ranks; rank++) {
        tc_test_thread *thread = tc_test_rank(trace, rank);
        for (uint32_t round = 0; round < rounds; round++)
            tc_test_sendrecv(thread, (tc_test_message){.peer = (rank + 1) % ranks},
                             (tc_test_message){.peer = (rank + ranks - 1) % ranks});
        tc_test_end_thread(thread);
    }
    tc_test_trace_free(trace);
}

/* One send that nobody receives, from within `depth` calls of the function. */
static void write_nested_send(const char *folder, const char *name, uint32_t depth) {
    tc_test_trace *trace =
        tc_test_trace_new((tc_test_setup){.ranks = 2, .folder = folder, .creator = name});
    tc_test_thread *thread = tc_test_rank(trace, 0);
    for (uint32_t i = 0; i < depth; i++)
        tc_test_enter(thread, name);
    tc_test_send(thread, (tc_test_message){.peer = 1, .comm = tc_test_comm(trace, name, 2, NULL)});
    for (uint32_t i = 0; i < depth; i++)
        tc_test_leave(thread, name);
    tc_test_call(tc_test_rank(trace, 1), "work");
    tc_test_trace_free(trace);
}

int main(int argc, char **argv) {
    const char *shape = argc == 3 ? argv[1] : "";
    if (strcmp(shape, "many-messages") == 0) {
        write_ring(argv[2], 2, 20000);
    } else if (strcmp(shape, "many-ranks") == 0) {
        write_ring(argv[2], 150, 1);
    } else if (strcmp(shape, "deep") == 0) {
        write_nested_send(argv[2], "descend", 100000);
    } else if (strcmp(shape, "too-deep") == 0) {
        write_nested_send(argv[2], "descend", TC_DEPTH_LIMIT);
    } else if (strcmp(shape, "odd-names") == 0) {
        write_nested_send(argv[2], "caf\xe9 \x1b[2J\n\x7f\xc2\x9b%s\xe2\x80\xa8\xe2\x82\xac", 1);
    } else {
        fputs("usage: odd_archive many-messages|many-ranks|deep|too-deep|odd-names FOLDER\n",
              stderr);
        return 2;
    }
    return 0;
}
