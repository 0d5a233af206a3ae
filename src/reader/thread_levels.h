/* Finds the MPI calls that a process's level of thread support forbids. */
#ifndef TC_READER_THREAD_LEVELS_H
#define TC_READER_THREAD_LEVELS_H

#include "model/remarks.h"
#include "reader/definitions/definitions.h"

typedef enum {
    TC_THREAD_SINGLE,
    TC_THREAD_FUNNELED,
    TC_THREAD_SERIALIZED,
    TC_THREAD_MULTIPLE,
} tc_thread_level;

const char *tc_thread_level_name(tc_thread_level level);

/* `name` is TC_MPI_THREAD_REQUIRED or _PROVIDED. Where it is not known, all is allowed. */
tc_thread_level tc_thread_level_of(const tc_definitions *definitions, uint32_t process,
                                   tc_name name);

/* The lower of the two: another MPI library need give no more than the program asked for. */
tc_thread_level tc_thread_level_in_force(const tc_definitions *definitions, uint32_t process);

/* Whether calls of this thread can break its process's level, or show that another's do. */
bool tc_thread_is_watched(const tc_definitions *definitions, uint32_t location);

typedef struct {
    uint64_t entered, left, number;
    uint32_t location, path;
} tc_watched_call;

typedef TC_ARRAY(tc_watched_call) tc_watched_calls;

/* Empties `calls`, which are all those of the process's watched threads. Of the forbidden calls of
 * one thread and call path, the first `keep` become remarks. */
void tc_remark_on_thread_level(const tc_definitions *definitions, uint32_t process,
                               tc_watched_calls *calls, uint32_t keep, tc_remarks *remarks);

#endif
