/* Longest paths over constraints: the least values that satisfy them. */
#ifndef TC_TIMING_LONGEST_PATHS_H
#define TC_TIMING_LONGEST_PATHS_H

#include "base/array.h"

/* value[to] >= value[from] + weight */
typedef struct {
    uint32_t from, to;
    int64_t weight;
} tc_constraint;

typedef struct {
    TC_ARRAY(tc_constraint) list;
    uint32_t clocks, variables; /* The clocks come first. The other variables are only helpers. */
} tc_constraints;

#define TC_UNBOUNDED INT64_MIN

typedef struct {
    tc_constraint *edges; /* By `from`. */
    size_t *starts;
    uint32_t size;
} tc_path_graph;

/* With `reversed`, the paths bound the negated values. */
tc_path_graph tc_path_graph_new(const tc_constraints *system, int64_t slack, bool reversed);
void tc_path_graph_free(tc_path_graph *graph);

/* Raises `values`, which start as given or TC_UNBOUNDED, until every constraint holds. False when
 * they would rise forever. `cycle`, if given, then gets the variables that push each other up. */
bool tc_raise_values(const tc_path_graph *graph, int64_t *values, tc_indices *cycle);

#endif
