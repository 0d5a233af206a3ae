#include "diagnostics/rule.h"

#include <string.h>

const char *tc_severity_name(tc_severity severity) {
    static const char *const names[] = {"off", "note", "warning", "error"};
    return names[severity];
}

const char *tc_family_name(tc_family family) {
    static const char *const names[] = {"run",    "irregular", "pending", "range",
                                        "hazard", "coverage",  "archive"};
    return names[family];
}

const char *tc_blame_name(tc_blame blame) {
    static const char *const names[] = {NULL, "program", "recorder", "clocks", "files"};
    return names[blame];
}

bool tc_severity_named(const char *name, tc_severity *severity) {
    for (*severity = TC_OFF; *severity < TC_ERROR; ++*severity)
        if (strcmp(name, tc_severity_name(*severity)) == 0) return true;
    return strcmp(name, tc_severity_name(TC_ERROR)) == 0;
}

bool tc_name_selects(const char *name, const tc_rule *rule, tc_blame blame) {
    return strcmp(name, rule->id) == 0 || strcmp(name, tc_family_name(rule->family)) == 0 ||
           (blame != TC_NOBODY && strcmp(name, tc_blame_name(blame)) == 0);
}
