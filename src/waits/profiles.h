/* How much of a stretch of one thread's work lies at each place.
 *
 * Stretches are given in work time: the common time, less all that the thread has waited so far. */
#ifndef TC_WAITS_PROFILES_H
#define TC_WAITS_PROFILES_H

#include "model/path_log.h"

typedef struct {
    uint64_t from, to;
} tc_stretch;

/* A sum of stretches, of which some may count as negative. */
typedef struct {
    int64_t *ticks; /* By place. */
    bool *is_listed;
    uint32_t *places; /* Those that were added to. */
    size_t count;
} tc_profile;

tc_profile tc_profile_new(size_t places);
void tc_profile_free(tc_profile *profile);

/* Garbled times may wrap around. */
static TC_INLINE void tc_add_ticks(tc_profile *profile, uint32_t place, uint64_t ticks) {
    profile->places[profile->count] = place;
    profile->count += !profile->is_listed[place];
    profile->is_listed[place] = true;
    profile->ticks[place] = (int64_t)((uint64_t)profile->ticks[place] + ticks);
}

static inline void tc_clear_profile(tc_profile *profile) {
    for (size_t i = 0; i < profile->count; i++) {
        profile->ticks[profile->places[i]] = 0;
        profile->is_listed[profile->places[i]] = false;
    }
    profile->count = 0;
}

/* One thread's work. The running totals make a long stretch as cheap as a short one. */
typedef struct {
    tc_path_change *changes; /* With work times, and with places for paths. */
    size_t count;
    uint32_t *places;
    size_t place_count, stride;
    uint64_t *totals; /* Before every `stride`-th change: the ticks at each of `places`. */
} tc_work;

/* Takes over the log's changes. `empty` is scratch space, and stays empty. */
tc_work tc_work_of(tc_path_log *log, tc_profile *empty);
void tc_work_free(tc_work *work);

/* `*guess` remembers where in this work the last stretch lay. */
void tc_add_stretch(tc_profile *profile, const tc_work *work, tc_stretch stretch, bool is_negative,
                    size_t *guess);

#endif
