#include "values.h"

#include "base/numbers.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Plain decimals only: strtod would also take signs, hexadecimal and `nan`. */
static const char *parse_decimal(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    const size_t length = (size_t)(end - text);
    const bool plain =
        length && strchr("0123456789.", *text) && strspn(text, "0123456789.eE-+") >= length;
    return plain && *number < 1e18 ? end + strspn(end, " ") : NULL;
}

tc_status tc_parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *count,
                         tc_error *err) {
    char *end;
    const unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < least || number > most)
        return tc_fail(err, TC_BAD_USAGE, "`%s` is not a whole number from %u to %u", text, least,
                       most);
    *count = (uint32_t)number;
    return TC_OK;
}

tc_status tc_parse_time(const char *text, double *seconds, tc_error *err) {
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"\xc2\xb5s", 1e6}, {"ns", 1e9}};
    const char *unit = parse_decimal(text, seconds);
    if (unit && !*unit && *seconds == 0) return TC_OK;
    for (size_t i = 0; unit && i < TC_LENGTH(units); i++) {
        if (strcmp(unit, units[i].name) != 0) continue;
        *seconds /= units[i].per_second;
        return TC_OK;
    }
    return tc_fail(err, TC_BAD_USAGE,
                   "`%s` is not a time with a unit, such as 0, 500ns, 2us, 1.5ms or 1s", text);
}

tc_status tc_parse_size(const char *text, uint64_t *bytes, tc_error *err) {
    static const char prefixes[] = "KkMmGgTt";
    double number;
    const char *unit = parse_decimal(text, &number);
    const char *prefix = unit && *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        number *= (double)(UINT64_C(1024) << 10 * ((prefix - prefixes) / 2));
        unit += 1 + (unit[1] == 'i');
    }
    if (!unit || (*unit && strcasecmp(unit, "B") != 0) || number < 1 || number > 1e19)
        return tc_fail(err, TC_BAD_USAGE, "`%s` is not a size, such as 512M or 8G", text);
    *bytes = (uint64_t)number;
    return TC_OK;
}

tc_status tc_parse_choice(const char *text, const char *choices, int *choice, tc_error *err) {
    *choice = 0;
    for (const char *at = choices; *at; ++*choice) {
        const size_t length = strcspn(at, ",");
        if (strlen(text) == length && strncmp(at, text, length) == 0) return TC_OK;
        at += length + strspn(at + length, ", ");
    }
    return tc_fail(err, TC_BAD_USAGE, "`%s` is not one of %s", text, choices);
}

tc_status tc_parse_assignment(const char *text, const char *example, tc_arena *arena,
                              const char **key, const char **value, tc_error *err) {
    const char *sign = strchr(text, '=');
    if (!sign || sign == text)
        return tc_fail(err, TC_BAD_USAGE, "`%s` needs a name and a value, such as %s", text,
                       example);
    *key = tc_format(arena, "%.*s", (int)(sign - text), text);
    *value = sign + 1;
    return TC_OK;
}
