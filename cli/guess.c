#include "guess.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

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
