#include "waits/profiles.h"

#include "waits/search.h"
#include "waits/sums.h"

tc_profile tc_profile_new(size_t places) {
    return (tc_profile){TC_NEW(int64_t, places), TC_NEW(bool, places), TC_NEW(uint32_t, places + 1),
                        0};
}

void tc_profile_free(tc_profile *profile) {
    tc_free(profile->ticks);
    tc_free(profile->is_listed);
    tc_free(profile->places);
}

/* Adds what lies between two changes. `sign` is 1 or -1. */
static TC_INLINE void add_changes(tc_profile *profile, const tc_path_change *changes, size_t first,
                                  size_t last, uint64_t sign) {
    tc_profile own = *profile; /* So that it stays in registers. */
    for (size_t i = first; i < last; i++)
        tc_add_ticks(&own, changes[i].path, sign * (changes[i + 1].time - changes[i].time));
    profile->count = own.count;
}

tc_work tc_work_of(tc_path_log *log, tc_profile *empty) {
    tc_work work = {log->changes.items, .count = log->changes.count};
    *log = (tc_path_log){0};
    if (!work.count) return work;
    for (size_t i = 0; i < work.count; i++)
        if (!empty->is_listed[work.changes[i].path]) tc_add_ticks(empty, work.changes[i].path, 0);
    work.place_count = empty->count;
    work.places =
        memcpy(TC_NEW(uint32_t, empty->count), empty->places, empty->count * sizeof *work.places);
    /* The totals then take a quarter as much memory as the changes. */
    work.stride = 3 * work.place_count + 8;
    const size_t rows = (work.count - 1) / work.stride + 1;
    work.totals = TC_NEW(uint64_t, rows * work.place_count);
    for (size_t row = 1; row < rows; row++) {
        add_changes(empty, work.changes, (row - 1) * work.stride, row * work.stride, 1);
        for (size_t i = 0; i < work.place_count; i++)
            work.totals[row * work.place_count + i] = (uint64_t)empty->ticks[work.places[i]];
    }
    tc_clear_profile(empty);
    return work;
}

void tc_work_free(tc_work *work) {
    tc_free(work->changes);
    tc_free(work->places);
    tc_free(work->totals);
}

static void add_between(tc_profile *profile, const tc_work *work, size_t first, size_t last,
                        uint64_t sign) {
    if (last - first >= 2 * work->stride) {
        const size_t first_row = (first + work->stride - 1) / work->stride;
        const size_t last_row = last / work->stride;
        const uint64_t *before = &work->totals[first_row * work->place_count];
        const uint64_t *after = &work->totals[last_row * work->place_count];
        add_changes(profile, work->changes, first, first_row * work->stride, sign);
        for (size_t i = 0; i < work->place_count; i++)
            tc_add_ticks(profile, work->places[i], sign * (after[i] - before[i]));
        first = last_row * work->stride;
    }
    add_changes(profile, work->changes, first, last, sign);
}

void tc_add_stretch(tc_profile *profile, const tc_work *work, tc_stretch stretch, bool is_negative,
                    size_t *guess) {
    if (stretch.to <= stretch.from) return;
    const uint64_t sign = is_negative ? UINT64_MAX : 1;
    const tc_path_change *changes = work->changes;
    const size_t begin =
        tc_count_until(changes, sizeof *changes, work->count, stretch.from, *guess);
    const size_t end = tc_count_until(changes, sizeof *changes, work->count, stretch.to, begin);
    *guess = end;
    if (begin < end) {
        tc_add_ticks(profile, begin ? changes[begin - 1].path : TC_NO_PLACE,
                     sign * (changes[begin].time - stretch.from));
        add_between(profile, work, begin, end - 1, sign);
        stretch.from = changes[end - 1].time;
    }
    tc_add_ticks(profile, end ? changes[end - 1].path : TC_NO_PLACE,
                 sign * (stretch.to - stretch.from));
}
