#include "diagnostics/wording.h"

#include "diagnostics/rule.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *tc_grouped(tc_arena *arena, uint64_t number) {
    if (number < 1000) return tc_format(arena, "%" PRIu64, number);
    return tc_format(arena, "%s,%03" PRIu64, tc_grouped(arena, number / 1000), number % 1000);
}

const char *tc_counted(tc_arena *arena, uint64_t count, const char *noun) {
    return tc_format(arena, "%s %s%s", tc_grouped(arena, count), noun, tc_plural(count, "", "s"));
}

const char *tc_duration(tc_arena *arena, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    double value = seconds < 0 ? -seconds : seconds;
    if (value == 0) return "0 s";
    size_t unit = 0;
    for (; value < 0.9995 && unit < 3; unit++)
        value *= 1000;
    return value < 999.5 ? tc_format(arena, "%.3g %s", value, units[unit])
                         : tc_format(arena, "%.0f %s", value, units[unit]);
}

const char *tc_range_list(tc_arena *arena, const uint32_t *ranks, size_t count) {
    enum { LONGEST_RANGE = 24 };
    size_t ranges = 0;
    for (size_t i = 0; i < count; i++)
        ranges += !i || ranks[i] != ranks[i - 1] + 1;
    char *text = tc_arena_alloc(arena, ranges * LONGEST_RANGE + 1, 1), *end = text;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        end += sprintf(end, first ? ",%" PRIu32 : "%" PRIu32, ranks[first]);
        if (last > first) end += sprintf(end, "-%" PRIu32, ranks[last]);
    }
    return text;
}

const char *tc_ranks_phrase(tc_arena *arena, const uint32_t *ranks, size_t count) {
    enum { LONGEST_LIST = 24 };
    const char *list = tc_range_list(arena, ranks, count);
    if (!count || strlen(list) > LONGEST_LIST) return tc_counted(arena, count, "rank");
    return tc_format(arena, "%s %s", tc_plural(count, "rank", "ranks"), list);
}
