#include "diagnostics/like_ranks.h"

void tc_add_like_rank(tc_like_groups *groups, uint64_t key, uint32_t subkey, size_t index,
                      uint32_t rank) {
    const uint32_t number = tc_map_number(&groups->index, key, subkey);
    if (number == groups->list.count) TC_PUSH(groups->list, (tc_like_ranks){.first = index});
    tc_indices *ranks = &groups->list.items[number].ranks;
    if (!ranks->count || TC_LAST(*ranks) != rank) TC_PUSH(*ranks, rank);
}

void tc_like_groups_free(tc_like_groups *groups) {
    for (size_t g = 0; g < groups->list.count; g++)
        TC_RELEASE(groups->list.items[g].ranks);
    TC_RELEASE(groups->list);
    tc_map_free(&groups->index);
}

const char *tc_with_the_others(const tc_draft *draft, const tc_like_ranks *group, const char *label,
                               const char *one, const char *several) {
    const size_t others = group->ranks.count - 1;
    if (!others) return label;
    return TC_SAY(draft, "%s, and so %s %s", label, tc_plural(others, one, several),
                  tc_ranks_phrase(draft->arena, group->ranks.items + 1, others));
}

json_t *tc_json_of_group(const tc_draft *draft, const tc_like_ranks *group, const tc_event *place) {
    const tc_example example = tc_example_of(draft, place, NULL);
    return json_pack("{s:s, s:s?, s:s?, s:s?, s:o?, s:s?}", "ranks",
                     tc_range_list(draft->arena, group->ranks.items, group->ranks.count), "call",
                     tc_call_name(draft, place->path, NULL), "function", example.function, "file",
                     example.file, "line", example.line ? json_integer(example.line) : NULL,
                     "line_of", tc_line_of(&example));
}
