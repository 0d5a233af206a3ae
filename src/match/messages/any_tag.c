#include "match/messages/any_tag.h"

static bool takes_any_tag(const tc_trace *trace, tc_record receive) {
    return tc_assertions_of(trace, tc_comm_of(receive)) & TC_UNORDERED &&
           tc_context_at(&trace->definitions, tc_context_of(receive))->has_any_tag;
}

void tc_add_tag_chains(tc_chain_list *list, const tc_channel *all) {
    const tc_connection *connection = all->connection;
    const tc_inbox *inbox = connection->inbox;
    bool any = false;
    for (uint32_t j = 0; j < all->receive_count && !any; j++)
        any = takes_any_tag(connection->trace, tc_receive_at(all, j));
    if (!any) return;

    /* By send: its receive plus 1, and the next paired send with another tag. */
    uint32_t *taker = TC_NEW(uint32_t, connection->run->count);
    uint32_t *rival = TC_NEW(uint32_t, connection->run->count);
    for (uint32_t j = 0; j < all->receive_count; j++)
        if (inbox->partners[all->receives[j]])
            taker[inbox->partners[all->receives[j]] - 1] = all->receives[j] + 1;
    tc_map next_on_comm = {0};
    for (uint32_t i = connection->run->count; i-- > 0;) {
        if (!taker[i]) continue;
        const tc_record send = tc_run_at(connection->run, i);
        uint32_t *next = tc_map_at(&next_on_comm, tc_comm_of(send), 0, i);
        rival[i] = *next == i                                                        ? TC_NONE
                   : tc_tag_of(tc_run_at(connection->run, *next)) != tc_tag_of(send) ? *next
                                                                                     : rival[*next];
        *next = i;
    }
    for (uint32_t i = 0; i < connection->run->count; i++) {
        /* A receive that was posted earlier has the first claim on the rival. */
        if (!taker[i] || rival[i] == TC_NONE || taker[rival[i]] < taker[i] ||
            !takes_any_tag(connection->trace, tc_receive_in(inbox, taker[i] - 1)))
            continue;
        const uint32_t own = taker[i] - 1, other = taker[rival[i]] - 1;
        const tc_link links[] = {{i, own, own}, {rival[i], other, other}};
        tc_list_chain(list, connection, tc_arena_copy(list->arena, links, 2, sizeof *links), 2,
                      TC_SETTLES_TAGS);
    }
    tc_map_free(&next_on_comm);
    tc_free(rival);
    tc_free(taker);
}
