#include "waits/chains.h"

#include "waits/search.h"

/* How far to look for the last meeting: among the communicators on which the waiter met all
 * members, and among its partner's waits. Beyond that, an earlier meeting stands in. */
enum { RECENT_COMMUNICATORS = 8, RECENT_WAITS = 32 };

typedef struct {
    uint64_t time;
    uint32_t with; /* A communicator, or a location plus 1. */
} meeting;

/* One per thread of this program. */
typedef struct {
    tc_chains_of_waits *chains;
    meeting *last_waited_for; /* By the location that was waited for. */
    uint32_t *misses;         /* By location: how far off the last guess among its waits was. */
    meeting recent[RECENT_COMMUNICATORS]; /* The latest comes first. */
    size_t recent_count;
} linker;

uint64_t tc_work_time(const tc_chains_of_waits *chains, uint32_t location, uint64_t time,
                      uint32_t *next) {
    const tc_waiting *waits = chains->waits[location];
    const uint32_t first = chains->first_wait[location];
    const uint32_t count = chains->first_wait[location + 1] - first;
    *next = TC_MAX(*next, first);
    const size_t ended =
        count ? tc_count_until(&waits->until, sizeof *waits, count, time, *next - first) : 0;
    *next = first + (uint32_t)ended;
    if (ended < count) time = TC_MIN(time, waits[ended].began);
    return time - tc_waited_before(chains, location, *next);
}

static bool is_member(const tc_comm *comm, uint32_t process) {
    return tc_group_rank(comm->group, process) != TC_NONE ||
           (comm->other_group && tc_group_rank(comm->other_group, process) != TC_NONE);
}

/* Two threads meet when one waits for the other, or in a collective in which all wait for all.
 * `ended` counts the partner's waits before it made its call. */
static uint64_t last_meeting(const linker *l, const tc_waiting *wait, uint32_t ended) {
    const tc_chains_of_waits *chains = l->chains;
    uint64_t met =
        TC_MIN(chains->threads[wait->location].begin, chains->threads[wait->cause].begin);
    const meeting waited = l->last_waited_for[wait->cause];
    if (waited.with == wait->location + 1) met = TC_MAX(met, waited.time);
    const uint32_t partner = tc_process_of(chains->trace, wait->cause);
    for (size_t i = 0; i < l->recent_count && l->recent[i].time > met; i++)
        if (is_member(&chains->trace->definitions.comms.items[l->recent[i].with], partner))
            met = l->recent[i].time;
    const tc_waiting *others = chains->waits[wait->cause];
    for (uint32_t i = ended; i && ended - i < RECENT_WAITS && others[i - 1].until > met; i--)
        if (others[i - 1].cause == wait->location) met = others[i - 1].until;
    return TC_MIN(met, wait->began);
}

static void remember(linker *l, const tc_waiting *wait) {
    if (wait->cause != TC_NONE)
        l->last_waited_for[wait->cause] = (meeting){wait->until, wait->location + 1};
    if (wait->meeting == TC_NO_MEETING) return;
    size_t at = 0;
    while (at < l->recent_count && l->recent[at].with != wait->meeting)
        at++;
    if (at == l->recent_count && at < RECENT_COMMUNICATORS) l->recent_count++;
    for (at = TC_MIN(at, RECENT_COMMUNICATORS - 1); at; at--)
        l->recent[at] = l->recent[at - 1];
    l->recent[0] = (meeting){wait->until, wait->meeting};
}

static void link_wait(linker *l, const tc_waiting *wait, uint32_t number) {
    const tc_chains_of_waits *chains = l->chains;
    const uint32_t waiter = wait->location, cause = wait->cause;
    const uint64_t length = wait->until - wait->began;
    tc_wait_link *link = &chains->links[number];
    tc_charge *charge = &chains->charges.items[number];
    *link =
        (tc_wait_link){length ? cause : TC_NONE, .is_first = number == chains->first_wait[waiter],
                       .direct = (double)length};
    *charge = (tc_charge){waiter, .cause = link->cause};
    if (link->cause == TC_NONE) return;

    const uint32_t guess =
        chains->first_wait[cause] + (uint32_t)tc_like_index(number - chains->first_wait[waiter],
                                                            chains->threads[waiter].wait_count,
                                                            chains->threads[cause].wait_count);
    link->end = guess + l->misses[cause];
    charge->late.to = tc_work_time(chains, cause, wait->cause_time, &link->end);
    l->misses[cause] = link->end - guess;
    link->first = link->end;
    const uint64_t met = last_meeting(l, wait, link->end - chains->first_wait[cause]);
    uint32_t own = number;
    charge->late.from = tc_work_time(chains, cause, met, &link->first);
    charge->early = (tc_stretch){tc_work_time(chains, waiter, met, &own),
                                 wait->began - tc_waited_before(chains, waiter, number)};
    if (link->first >= link->end) return;
    const uint64_t others =
        chains->waited[link->end - 1] - tc_waited_before(chains, cause, link->first);
    const uint64_t own_waits = wait->began - met - (charge->early.to - charge->early.from);
    if (others <= own_waits) return;
    const uint64_t passed = TC_MIN(others - own_waits, length);
    link->direct = (double)(length - passed);
    link->passed = (double)passed / (double)others;
}

static void number_waits(tc_chains_of_waits *chains) {
    const size_t locations = chains->trace->locations.count;
    uint64_t count = 0;
    for (size_t i = 0; i < locations; i++) {
        count += chains->threads[i].wait_count;
        if (count >= TC_NONE)
            tc_abandon("the run has more than 2^32 waits, which is the limit of --waits. Record a "
                       "shorter run");
        chains->first_wait[i + 1] = (uint32_t)count;
    }
    chains->count = (uint32_t)count;
}

tc_chains_of_waits tc_link_waits(const tc_trace *trace, const tc_thread *threads,
                                 const tc_waiting *const *waits) {
    const size_t locations = trace->locations.count;
    tc_chains_of_waits chains = {trace, threads, waits,
                                 .first_wait = TC_NEW(uint32_t, locations + 1)};
    number_waits(&chains);
    chains.waited = TC_NEW(uint64_t, chains.count);
    chains.links = TC_NEW(tc_wait_link, chains.count);
    (void)TC_SCRATCH(chains.charges, chains.count);
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (size_t location = 0; location < locations; location++) {
            uint64_t sum = 0, *waited = &chains.waited[chains.first_wait[location]];
            for (size_t i = 0; i < threads[location].wait_count; i++)
                waited[i] = sum += waits[location][i].until - waits[location][i].began;
        }
        linker l = {&chains, TC_NEW(meeting, locations), .misses = TC_NEW(uint32_t, locations)};
#pragma omp for schedule(dynamic) nowait
        for (size_t location = 0; location < locations; location++) {
            l.recent_count = 0;
            for (uint32_t i = 0; i < threads[location].wait_count; i++) {
                link_wait(&l, &waits[location][i], chains.first_wait[location] + i);
                remember(&l, &waits[location][i]);
            }
        }
        tc_free(l.last_waited_for);
        tc_free(l.misses);
    }
    return chains;
}

void tc_chains_free(tc_chains_of_waits *chains) {
    tc_free(chains->first_wait);
    tc_free(chains->waited);
    tc_free(chains->links);
    tc_free(chains->order);
    TC_RELEASE(chains->charges);
}
