/* Calling contexts: call paths that the recorder has worked out, with what it knows of the call.
 * Unlike the ids of tc_paths, their indices mean the same on every worker. */
#ifndef TC_MODEL_CONTEXTS_H
#define TC_MODEL_CONTEXTS_H

#include "model/names.h"

/* A line of the program. */
typedef struct {
    const char *file;
    uint32_t line;
} tc_source;

typedef struct {
    uint32_t region, parent; /* `parent` is TC_NONE at the root. */
    uint32_t call;           /* The innermost context at or above it that is an MPI call. */
    uint32_t source;         /* The line at which the function is, or TC_NONE. */
    bool has_any_source, has_any_tag;
    tc_values properties; /* The arguments that repeat from call to call. */
} tc_context;

#endif
