/* Call stacks. Unwinding takes microseconds, so each thread remembers the stacks that it has seen,
 * and knows one again by its return addresses still being in place. */
#ifndef TC_RECORDER_RANK_STACKS_H
#define TC_RECORDER_RANK_STACKS_H
#include "recorder/log/calls.h"
#include "recorder/rank/stream.h"

/* One MPI function, called through one stack. */
typedef struct tc_site {
    struct tc_site *next;
    const void *caller, *frame;
    uint64_t run_of_polls; /* The last in which it was logged. */
    uint32_t id, call, depth;
    struct {
        const uintptr_t *slot;
        uintptr_t address;
    } returns[];
} tc_site;

/* The modules that a stream has defined lately. */
typedef struct {
    uint64_t keys[2 * TC_MOST_FRAMES];
    uint32_t count;
} tc_modules;

/* Innermost first. A frame's slot holds its address, or is NULL. */
typedef struct {
    uintptr_t address, stack_pointer, offset;
    const uintptr_t *slot;
    uint32_t module;
} tc_unwound_frame;

typedef struct {
    uint32_t count;
    tc_unwound_frame frames[TC_MOST_FRAMES];
} tc_unwound_stack;

typedef struct {
    tc_site *buckets[1 << 12];
    uint32_t kept, defined;
    tc_modules modules;
    tc_unwound_stack latest;
} tc_sites;

/* Defines a new site in the stream. NULL if memory has run out. It lasts until the next call. */
tc_site *tc_site_of(tc_sites *sites, tc_stream *stream, tc_call_id call, const void *caller,
                    const void *frame);

/* Writes a record of this kind with the present stack. A signal handler may call it. */
void tc_put_ending(tc_stream *stream, tc_record_kind kind, int code);

/* Whether the code belongs to MPI or the recorder. MPI's language bindings count as the program. */
bool tc_is_inside_mpi(const void *code);

#endif
