/* Small random MPI programs, and a plain model of MPI to run them on. It shares no logic with the
 * product, so it can serve as the reference for the replay. */
#ifndef TC_TESTS_MPI_MODEL_H
#define TC_TESTS_MPI_MODEL_H

#include "outline.h"

enum { TC_MODEL_RANKS = 4, TC_MODEL_OPERATIONS = 64 };

/* TC_MODEL_LOOSE holds the ranks in reverse and allows overtaking. TC_MODEL_BRIDGE is an
 * intercommunicator between the even and the odd ranks. */
enum { TC_MODEL_LOOSE = 2, TC_MODEL_BRIDGE = 5 };

typedef struct {
    enum { TC_MODEL_SEND, TC_MODEL_RECEIVE, TC_MODEL_COLLECTIVE } kind;
    const char *name;                      /* Of the blocking call. */
    uint32_t rank, peer, comm, tag, bytes; /* `peer` is a world rank, or the root. */
    uint32_t first_member;                 /* A collective's members follow each other by rank. */
    uint32_t start, end;                   /* The rank's calls that post and complete it. */
} tc_model_operation;

typedef struct {
    const char *name; /* NULL where the call is named after its operation. */
    uint32_t entered, left;
} tc_model_call;

typedef struct {
    uint32_t ranks, count;
    tc_model_operation operations[TC_MODEL_OPERATIONS];
    uint32_t partners[TC_MODEL_OPERATIONS]; /* At first, those of matching in order. */
    uint32_t call_counts[TC_MODEL_RANKS];
    tc_model_call calls[TC_MODEL_RANKS][2 * TC_MODEL_OPERATIONS];
} tc_model;

void tc_model_generate(tc_model *model, uint64_t *seed);

/* Runs the program with its present partners, and times its calls. False if it deadlocks. With
 * `buffers` a call waits only where MPI demands that, and otherwise wherever MPI allows it. */
bool tc_model_run(tc_model *model, bool buffers);

bool tc_model_same_channel(const tc_model_operation *a, const tc_model_operation *b);

/* Checks the trace of the last run. Each receive has the length of its partner. */
tc_test_result *tc_model_check(const tc_model *model, tc_test_options options);

/* Prints the last run as a script. */
void tc_model_print(const tc_model *model);

#endif
