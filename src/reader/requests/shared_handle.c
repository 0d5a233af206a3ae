#include "reader/requests/shared_handle.h"

#include "base/map.h"

static tc_record send_at(tc_pool_user user, uint32_t send) {
    return (tc_record){&user.sends->store, send};
}

/* A withdrawn send stays listed until it comes to the top. */
static bool has_open_send(tc_pool_user user) {
    tc_indices *open = &user.pool->open;
    while (open->count && tc_ending_of(send_at(user, TC_LAST(*open))) != TC_NEVER_ENDS)
        open->count--;
    return open->count;
}

static uint32_t pop(tc_indices *stack) {
    return stack->items[--stack->count];
}

static bool is_skipped(tc_indices *skipped, uint32_t request) {
    if (!skipped->count || TC_LAST(*skipped) != request) return false;
    skipped->count--;
    return true;
}

void tc_pool_add(tc_handle_pool *pool, uint32_t send) {
    pool->newest_is_null = false;
    pool->guessed.count = 0;
    if (!pool->open.count) pool->ids_lost = 0;
    if (!is_skipped(&pool->skipped_sends, send)) TC_PUSH(pool->open, send);
}

/* The counted sends are complete once no other request is open, or once they are just those whose
 * ids were given. Each completion is counted against the newest send, so equal sums show that. */
void tc_pool_settle(tc_pool_user user, const tc_event *at) {
    tc_handle_pool *pool = user.pool;
    if (pool->nulls.count || ((pool->mismatch || pool->ids_are_shifted) && has_open_send(user)))
        return;
    for (size_t i = 0; i < pool->counted.count; i++) {
        const uint32_t send = pool->counted.items[i].newest;
        const bool is_in_doubt = pool->mismatch && send < pool->in_doubt_end;
        tc_draft_record draft = tc_reopen_record(user.sends, send);
        tc_put_completion(&draft, at, tc_next_step(user.steps, at->entered),
                          is_in_doubt ? TC_ENDS_UNSEEN : pool->ending);
        tc_close_record(&draft);
        if (pool->nulls_were_guessed) TC_PUSH(pool->guessed, send);
    }
    pool->counted.count = pool->mismatch = 0;
    pool->nulls_were_guessed = pool->ids_are_shifted = false;
}

/* It does not say how many requests it ends. */
static void end_nulls_in_waitall(tc_handle_pool *pool, uint32_t traits) {
    if (!(traits & TC_CALL_ENDS_ALL) || !pool->nulls.count) return;
    pool->nulls.count = 0;
    pool->nulls_were_guessed = true;
}

bool tc_pool_complete(tc_pool_user user, uint32_t send, const tc_event *at, uint32_t traits) {
    tc_handle_pool *pool = user.pool;
    uint32_t newest;
    if (has_open_send(user)) {
        newest = pop(&pool->open);
    } else {
        /* The last free was for another request, then. */
        do {
            if (!pool->freed.count) return false;
            newest = pop(&pool->freed);
        } while (tc_ending_of(send_at(user, newest)) != TC_NEVER_ENDS);
    }
    /* If one of the calls does not block, any of the sends may have ended there. */
    if (!pool->counted.count || pool->ending == TC_ENDS_IN_WAIT_ALL)
        pool->ending = tc_ending_in(traits);
    TC_PUSH(pool->counted, (tc_counted_completion){newest, send});
    pool->mismatch += (uint64_t)newest - send;
    pool->ids_are_shifted |= send < pool->in_doubt_end || pool->ids_lost;
    end_nulls_in_waitall(pool, traits);
    tc_pool_settle(user, at);
    return true;
}

uint32_t tc_pool_withdraw_newest(tc_pool_user user) {
    return has_open_send(user) ? pop(&user.pool->open) : TC_NONE;
}

uint32_t tc_pool_withdraw(tc_pool_user user, uint32_t send) {
    tc_handle_pool *pool = user.pool;
    if (tc_ending_of(send_at(user, send)) != TC_NEVER_ENDS) return TC_NONE;
    for (size_t i = pool->counted.count; i-- > 0;) {
        tc_counted_completion *counted = &pool->counted.items[i];
        if (counted->newest != send) continue;
        const uint32_t other = tc_pool_withdraw_newest(user);
        if (other == TC_NONE) {
            *counted = pool->counted.items[--pool->counted.count];
        } else {
            counted->newest = other;
            pool->mismatch += (uint64_t)other - send;
        }
        break;
    }
    return send;
}

/* A wait that has nothing else to end shows that the MPI_Waitall before it ended a request on
 * MPI_PROC_NULL in place of a send. */
static void take_back_guess(tc_pool_user user) {

    tc_indices *guessed = &user.pool->guessed;
    while (guessed->count) {
        tc_draft_record send = tc_reopen_record(user.sends, pop(guessed));
        tc_erase(&send, TC_FIELD_ENDING);
        tc_put(&send, TC_FIELD_ENDING, TC_ENDS_UNSEEN);
        tc_close_record(&send);
    }
}

/* Programs free a request right after they start it. Any other free is judged at the end. */
static void free_newest(tc_pool_user user, uint32_t newest_send) {
    tc_handle_pool *pool = user.pool;
    if (pool->newest_is_null) {
        if (!pool->nulls.count) return;
        pool->nulls.count--;
        pool->newest_is_null = false;
        if (!has_open_send(user)) return;
        pool->ids_lost++;
        pool->in_doubt_end = user.sends->store.count;
    } else if (has_open_send(user) && TC_LAST(pool->open) == newest_send) {
        pool->open.count--;
        TC_PUSH(pool->freed, newest_send);
        pool->in_doubt_end = newest_send + 1;
    }
}

/* With no record there is no step at which they could wait. */
static void end_sends_unseen(tc_pool_user user, const tc_operation *wait) {
    tc_handle_pool *pool = user.pool;
    do {
        tc_add_field(user.sends, pop(&pool->open), TC_FIELD_ENDING, TC_ENDS_UNSEEN);
    } while (--pool->ids_lost && wait->traits & TC_CALL_ENDS_ALL && has_open_send(user));
    pool->ids_are_shifted = true;
    pool->in_doubt_end = user.sends->store.count;
    tc_pool_settle(user, &wait->event);
}

void tc_pool_note_empty_call(tc_pool_user user, const tc_operation *call, uint32_t newest_send) {
    tc_handle_pool *pool = user.pool;
    if (call->traits & TC_CALL_STARTS) {
        const uint32_t ordinal = pool->nulls_seen++;
        if (!is_skipped(&pool->skipped_nulls, ordinal)) TC_PUSH(pool->nulls, ordinal);
        pool->newest_is_null = true;
        pool->guessed.count = 0;
    } else if (call->traits & TC_CALL_FREES) {
        free_newest(user, newest_send);
        /* A free waits for nothing. */
        if (pool->counted.count) pool->ending = TC_ENDS_UNSEEN;
        tc_pool_settle(user, &call->event);
    } else if (call->traits & TC_CALL_WAITS && pool->nulls.count) {
        pool->nulls.count--;
        end_nulls_in_waitall(pool, call->traits);
        if (!(call->traits & TC_CALL_WAITS_FOR_ALL)) pool->ending = TC_ENDS_IN_WAIT_ANY;
        tc_pool_settle(user, &call->event);
    } else if (call->traits & TC_CALL_WAITS && pool->ids_lost && has_open_send(user)) {
        end_sends_unseen(user, call);
    } else if (call->traits & TC_CALL_WAITS) {
        take_back_guess(user);
    }
}

static int newest_first(const void *a, const void *b) {
    return TC_COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* Which sends never end? Counting leaves those that no later completion can be for. The ids leave
 * the newest if the handle was shared, so they are believed where they leave an older one, or where
 * both answers were started together and nothing tells them apart. */
static tc_indices sends_that_never_end(tc_pool_user user) {
    const tc_handle_pool *pool = user.pool;
    tc_indices by_count = {0}, by_id = {0};
    for (size_t i = 0; i < pool->open.count; i++)
        if (tc_ending_of(send_at(user, pool->open.items[i])) == TC_NEVER_ENDS)
            TC_PUSH(by_count, pool->open.items[i]);
    tc_map named = {0};
    uint32_t newest_named = 0;
    for (size_t i = 0; i < pool->counted.count; i++) {
        tc_map_number(&named, pool->counted.items[i].named, 0);
        newest_named = TC_MAX(newest_named, pool->counted.items[i].named);
    }
    for (size_t i = 0; i < by_count.count + pool->counted.count; i++) {
        const uint32_t send =
            i < by_count.count ? by_count.items[i] : pool->counted.items[i - by_count.count].newest;
        if (tc_map_get(&named, send, 0) == TC_NONE) TC_PUSH(by_id, send);
    }
    tc_map_free(&named);
    TC_SORT(by_count, newest_first);
    TC_SORT(by_id, newest_first);
    const bool believes_ids =
        by_id.count && by_id.count == by_count.count &&
        (TC_LAST(by_id) < newest_named || tc_step_before(send_at(user, TC_LAST(by_id))) ==
                                              tc_step_before(send_at(user, TC_LAST(by_count))));
    tc_free(believes_ids ? by_count.items : by_id.items);
    return believes_ids ? by_id : by_count;
}

static void release(tc_handle_pool *pool) {
    TC_RELEASE(pool->open);
    TC_RELEASE(pool->nulls);
    TC_RELEASE(pool->counted);
    TC_RELEASE(pool->freed);
    TC_RELEASE(pool->guessed);
    TC_RELEASE(pool->skipped_sends);
    TC_RELEASE(pool->skipped_nulls);
    *pool = (tc_handle_pool){0};
}

void tc_pool_begin_again(tc_pool_user user) {
    tc_handle_pool next = {.skipped_sends = sends_that_never_end(user)};
    while (user.pool->nulls.count)
        TC_PUSH(next.skipped_nulls, pop(&user.pool->nulls));
    release(user.pool);
    *user.pool = next;
}

void tc_pool_close(tc_pool_user user) {
    for (size_t i = 0; i < user.pool->counted.count; i++)
        tc_add_field(user.sends, user.pool->counted.items[i].newest, TC_FIELD_ENDING,
                     TC_ENDS_UNSEEN);
    release(user.pool);
}
