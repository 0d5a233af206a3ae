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

void tc_guess_consider(tc_guess *guess, const char *candidate) {
    enum { LONGEST = 48 };
    const size_t typed = strlen(guess->typed), length = strlen(candidate);
    if (length >= LONGEST || typed >= LONGEST) return;
    size_t row[LONGEST];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 1; i <= typed; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (guess->typed[i - 1] != candidate[j - 1]);
            diagonal = row[j];
            row[j] = TC_MIN(replaced, TC_MIN(row[j], row[j - 1]) + 1);
        }
    }
    const size_t distance = typed >= 3 && tc_starts_with(candidate, guess->typed) ? 1 : row[length];
    if (distance > length / 3 + 1 || (guess->nearest && distance >= guess->distance)) return;
    guess->nearest = candidate;
    guess->distance = distance;
}

const char *tc_guess_phrase(const tc_guess *guess, const char *prefix, tc_arena *arena) {
    return guess->nearest ? tc_format(arena, ". Did you mean `%s%s`?", prefix, guess->nearest)
                          : ".";
}
