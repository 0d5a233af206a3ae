/* Sets the clocks of one conflict after another aside, until the rest agree. A clock that is right
 * is thus named only as the partner of one that drifts, and not along with all its neighbours. */
#include "timing/drift.h"

#include "base/map.h"

/* A search for one conflict may pass over all constraints, so the searches share this many steps.
 */
enum { BUDGET = 1 << 24 };

typedef struct {
    tc_path_graph graph;
    uint32_t clocks;
    bool *is_named;
    tc_indices *named;
} search;

static void name(search *s, uint32_t clock) {
    if (clock >= s->clocks || s->is_named[clock]) return;
    s->is_named[clock] = true;
    TC_PUSH(*s->named, clock);
    /* No value can rise through these any more. */
    for (size_t e = s->graph.starts[clock]; e < s->graph.starts[clock + 1]; e++)
        s->graph.edges[e].weight = -3 * TC_DIFFERENCE_LIMIT;
}

typedef struct {
    uint32_t a, b;
    bool conflict;
} two_way_link;

typedef TC_ARRAY(two_way_link) two_way_links;

/* Messages in both directions compare two clocks directly. */
static two_way_links find_links(const search *s) {
    two_way_links links = {0};
    tc_map upward = {0};
    const tc_constraint *edges = s->graph.edges;
    for (uint32_t e = 0; e < s->graph.starts[s->clocks]; e++) {
        if (edges[e].to >= s->clocks) continue;
        if (edges[e].from < edges[e].to) tc_map_at(&upward, edges[e].from, edges[e].to, e);
        const uint32_t back = tc_map_get(&upward, edges[e].to, edges[e].from);
        if (back != TC_NONE)
            TC_PUSH(links, (two_way_link){edges[e].to, edges[e].from,
                                          edges[e].weight + edges[back].weight > 0});
    }
    tc_map_free(&upward);
    return links;
}

static void name_direct_conflicts(search *s) {
    two_way_links links = find_links(s);
    bool *agrees = TC_NEW(bool, s->clocks);
    for (size_t i = 0; i < links.count; i++) {
        const two_way_link link = links.items[i];
        if (!link.conflict) agrees[link.a] = agrees[link.b] = true;
        if (!link.conflict || s->is_named[link.a] || s->is_named[link.b]) continue;
        name(s, link.a);
        name(s, link.b);
    }
    /* Its partners may all be taken, but nothing speaks for a clock that agrees with none. */
    for (size_t i = 0; i < links.count; i++) {
        if (!agrees[links.items[i].a]) name(s, links.items[i].a);
        if (!agrees[links.items[i].b]) name(s, links.items[i].b);
    }
    tc_free(agrees);
    TC_RELEASE(links);
}

/* Returns whether it found them all before the budget ran out. */
static bool name_cycles(search *s) {
    const size_t cost = s->graph.starts[s->graph.size] + s->graph.size;
    int64_t *values = TC_NEW(int64_t, s->graph.size);
    tc_indices cycle = {0};
    bool makes_progress = true;
    for (size_t searches = 4 + BUDGET / cost; searches && makes_progress; searches--) {
        for (uint32_t v = 0; v < s->graph.size; v++)
            values[v] = v < s->clocks ? 0 : TC_UNBOUNDED;
        cycle.count = 0;
        tc_raise_values(&s->graph, values, &cycle);
        const size_t before = s->named->count;
        for (size_t i = 0; i < cycle.count; i++)
            name(s, cycle.items[i]);
        makes_progress = s->named->count > before;
    }
    TC_RELEASE(cycle);
    tc_free(values);
    return !makes_progress;
}

void tc_find_drifting(const tc_constraints *system, int64_t slack, tc_indices *drifting) {
    drifting->count = 0;
    search s = {tc_path_graph_new(system, slack, false), system->clocks,
                TC_NEW(bool, system->clocks), drifting};
    name_direct_conflicts(&s);
    const bool found_all = name_cycles(&s);
    /* Where nearly all conflict, or too many to single out, the rest are no reference. */
    if (drifting->count && (!found_all || 8 * drifting->count > 7 * (size_t)s.clocks))
        for (size_t i = 0; i < system->list.count; i++) {
            name(&s, system->list.items[i].from);
            name(&s, system->list.items[i].to);
        }
    tc_sort_unique(drifting);
    tc_free(s.is_named);
    tc_path_graph_free(&s.graph);
}
