/* Groups the ranks that do the same, so that thousands of them read as a few lines. */
#ifndef TC_DIAGNOSTICS_LIKE_RANKS_H
#define TC_DIAGNOSTICS_LIKE_RANKS_H

#include "diagnostics/draft.h"

typedef struct {
    size_t first; /* The caller's own index of the first that was added. */
    tc_indices ranks;
} tc_like_ranks;

/* Starts as {0}. The groups are in the order of their first members. */
typedef struct {
    TC_ARRAY(tc_like_ranks) list;
    tc_map index;
} tc_like_groups;

/* Ranks are added in ascending order. Those with one key and subkey are alike. */
void tc_add_like_rank(tc_like_groups *groups, uint64_t key, uint32_t subkey, size_t index,
                      uint32_t rank);
void tc_like_groups_free(tc_like_groups *groups);

/* The label of the group's first rank, with the others: "waits, and so do ranks 1-9". */
const char *tc_with_the_others(const tc_draft *draft, const tc_like_ranks *group, const char *label,
                               const char *one, const char *several);

/* For `details`: the group's ranks, and the call and line at which they are. */
json_t *tc_json_of_group(const tc_draft *draft, const tc_like_ranks *group, const tc_event *place);

#endif
