#include "diagnostics/rule_list.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

#define ADDRESS(name) &tc_rule_##name,
const tc_rule *const tc_rules[] = {TC_EACH_RULE(ADDRESS)};
const size_t tc_rule_count = TC_LENGTH(tc_rules);
_Static_assert(TC_LENGTH(tc_rules) < 64, "a set of rules is one 64-bit mask");

const tc_rule *tc_rule_named(const char *id) {
    for (size_t i = 0; i < tc_rule_count; i++)
        if (strcmp(tc_rules[i]->id, id) == 0) return tc_rules[i];
    return NULL;
}

size_t tc_rule_index(const tc_rule *rule) {
    size_t index = 0;
    while (index < tc_rule_count && tc_rules[index] != rule)
        index++;
    return index;
}

uint64_t tc_rule_bit(const tc_rule *rule) {
    return UINT64_C(1) << tc_rule_index(rule);
}

const char *tc_rules_phrase(tc_arena *arena, uint64_t rules) {
    const char *text = "";
    for (size_t r = 0; r < tc_rule_count; r++)
        if (rules & tc_rule_bit(tc_rules[r]))
            text = tc_format(arena, "%s%s%s", text, *text ? ", " : "", tc_rules[r]->id);
    return text;
}
