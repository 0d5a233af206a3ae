#include "waits/costs.h"

/* A process is held up if it waits at least this part of what another does for the same cause. */
enum { TRIFLE = 20 };

/* Each thread is walked from its last wait to its first. What is passed on to a range of waits is a
 * rate for each of their ticks, so it is noted only at the range's two ends. */
typedef struct {
    uint32_t next; /* One past the wait to be done. */
    bool is_ready;
    double rate;
} cursor;

typedef struct {
    tc_chains_of_waits *chains;
    cursor *cursors;
    uint32_t *owed; /* By wait: the ranges that end with it and are yet to be noted. */
    tc_indices ready;
    uint32_t done;
    double without_cause;
} walk;

static void make_ready(walk *w, uint32_t location) {
    if (!w->cursors[location].is_ready) TC_PUSH(w->ready, location);
    w->cursors[location].is_ready = true;
}

static void pass_on(walk *w, tc_wait_link *link, double weight) {
    tc_wait_link *links = w->chains->links;
    links[link->end - 1].sum += weight * link->passed;
    if (!links[link->first].is_first) links[link->first - 1].sum -= weight * link->passed;
    if (!--w->owed[link->end - 1] && link->end == w->cursors[link->cause].next)
        make_ready(w, link->cause);
}

static void do_next_wait(walk *w, uint32_t location) {
    tc_chains_of_waits *chains = w->chains;
    cursor *at = &w->cursors[location];
    const uint32_t number = chains->order[w->done++] = --at->next;
    tc_wait_link *link = &chains->links[number];
    at->rate += link->sum;
    const double weight = 1 + TC_MAX(at->rate, 0);
    if (link->passed > 0 && link->end > w->cursors[link->cause].next) {
        link->direct =
            (double)(chains->waited[number] - tc_waited_before(chains, location, number));
        link->passed = 0;
    }
    if (link->passed > 0) pass_on(w, link, weight);
    if (link->cause == TC_NONE)
        w->without_cause += weight * link->direct;
    else
        chains->charges.items[number].cost = weight * link->direct;
}

/* Coarse or wrong clocks can make waits seem to cause each other. The one that ends last is then
 * done early, and those that would pass time on to it keep that time. */
static uint32_t break_cycle(const walk *w) {
    const tc_chains_of_waits *chains = w->chains;
    uint32_t chosen = TC_NONE;
    uint64_t latest = 0;
    for (uint32_t location = 0; location < chains->trace->locations.count; location++) {
        const uint32_t left = w->cursors[location].next - chains->first_wait[location];
        if (!left || chains->waits[location][left - 1].until < latest) continue;
        latest = chains->waits[location][left - 1].until;
        chosen = location;
    }
    assert(chosen != TC_NONE);
    return chosen;
}

double tc_pass_costs_back(tc_chains_of_waits *chains) {
    const size_t locations = chains->trace->locations.count;
    walk w = {chains, TC_NEW(cursor, locations), .owed = TC_NEW(uint32_t, chains->count)};
    chains->order = TC_NEW(uint32_t, chains->count);
    for (uint32_t i = 0; i < chains->count; i++)
        if (chains->links[i].passed > 0) w.owed[chains->links[i].end - 1]++;
    for (uint32_t location = 0; location < locations; location++) {
        w.cursors[location].next = chains->first_wait[location + 1];
        make_ready(&w, location);
    }
    while (w.done < chains->count) {
        const uint32_t location = w.ready.count ? w.ready.items[--w.ready.count] : break_cycle(&w);
        cursor *at = &w.cursors[location];
        if (!at->is_ready) do_next_wait(&w, location);
        while (at->next > chains->first_wait[location] && !w.owed[at->next - 1])
            do_next_wait(&w, location);
        at->is_ready = false;
    }
    tc_free(w.cursors);
    tc_free(w.owed);
    TC_RELEASE(w.ready);
    return w.without_cause;
}

static double sum_before(const tc_wait_link *link) {
    return link->is_first ? 0 : link[-1].sum;
}

uint32_t tc_count_held_up(tc_chains_of_waits *chains, const tc_indices *charges) {
    tc_wait_link *links = chains->links;
    bool *is_charged = TC_NEW(bool, chains->count);
    for (size_t i = 0; i < charges->count; i++)
        is_charged[charges->items[i]] = true;
    /* A sum becomes all that the thread has waited so far because of the charges. */
    for (uint32_t i = chains->count; i-- > 0;) {
        tc_wait_link *link = &links[chains->order[i]];
        double sum = sum_before(link) + (is_charged[chains->order[i]] ? link->direct : 0);
        if (link->passed > 0)
            sum += link->passed * (links[link->end - 1].sum - sum_before(&links[link->first]));
        link->sum = sum;
    }
    const tc_trace *trace = chains->trace;
    double *waited = TC_NEW(double, trace->processes.count), most = 0;
    for (uint32_t location = 0; location < trace->locations.count; location++) {
        if (!chains->threads[location].wait_count) continue;
        double *own = &waited[tc_process_of(trace, location)];
        *own += links[chains->first_wait[location + 1] - 1].sum;
        most = TC_MAX(most, *own);
    }
    uint32_t count = 0;
    for (size_t p = 0; p < trace->processes.count; p++)
        count += waited[p] > most / TRIFLE;
    tc_free(waited);
    tc_free(is_charged);
    return count;
}
