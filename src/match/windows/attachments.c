#include "match/windows/attachments.h"

static int by_place(const void *a, const void *b) {
    const tc_attachment *x = a, *y = b;
    if (x->window != y->window) return TC_COMPARE(x->window, y->window);
    if (x->bytes.begin != y->bytes.begin) return TC_COMPARE(x->bytes.begin, y->bytes.begin);
    return TC_COMPARE(x->bytes.end, y->bytes.end);
}

tc_attachments tc_list_attachments(const tc_window_calls *calls) {
    tc_attachments list = {0};
    tc_map known = {0}, attached = {0}; /* Places in `list`, by bytes and by address. */
    for (const tc_window_call *call = calls->items; call < calls->items + calls->count; call++) {
        const uint64_t address = call->remark->value;
        const uint32_t window = call->remark->event.comm;
        if (call->action == TC_DETACHES) {
            const uint32_t place = tc_map_take(&attached, address, window);
            if (place < list.count) list.items[place].detached = call->remark;
        }
        if (call->action != TC_ATTACHES) continue;
        const uint64_t end =
            tc_saturating_add(address, tc_value_of(call->remark->values, TC_MPI_WINDOW_BYTES, 0));
        const uint32_t place = tc_map_number(&known, tc_mix(address) + end, window);
        if (place == list.count)
            TC_PUSH(list, (tc_attachment){.window = window,
                                          .bytes = {(int64_t)TC_MIN(address, INT64_MAX),
                                                    (int64_t)TC_MIN(end, INT64_MAX)}});
        assert(place < list.count);
        list.items[place].detached = NULL;
        *tc_map_at(&attached, address, window, place) = place;
    }
    tc_map_free(&known);
    tc_map_free(&attached);
    TC_SORT(list, by_place);
    for (tc_attachment *at = list.items; at < list.items + list.count; at++)
        at->reach = at > list.items && at[-1].window == at->window
                        ? TC_MAX(at[-1].reach, at->bytes.end)
                        : at->bytes.end;
    return list;
}

typedef struct {
    const tc_attachments *list;
    uint32_t window;
    uint64_t time;
    const tc_remark *detached;
} search;

/* The end of an attachment that holds the byte, or `address` if none does. */
static int64_t attached_until(search *s, int64_t address) {
    const tc_attachment *items = s->list->items;
    size_t i = 0;
    TC_BISECT(i, s->list->count,
              items[i].window != s->window ? items[i].window < s->window
                                           : items[i].bytes.begin <= address);
    s->detached = NULL;
    while (i-- > 0 && items[i].window == s->window && items[i].reach > address) {
        const tc_remark *detached = items[i].detached;
        if (items[i].bytes.end <= address) continue;
        if (!detached || detached->event.time >= s->time) return items[i].bytes.end;
        if (!s->detached || detached->event.time > s->detached->event.time) s->detached = detached;
    }
    return address;
}

/* How far attachments reach with no break from the start of `bytes`, until they hold all of it. */
static int64_t covered_until(search *s, tc_byte_range bytes) {
    for (int64_t at = bytes.begin, next;; at = next) {
        next = attached_until(s, at);
        if (next == at || next >= bytes.end) return next;
    }
}

/* The run, `count` times at a distance of `stride`. Those in one attachment take one step. */
static bool covers_strided(search *s, tc_byte_range run, int64_t stride, uint64_t count) {
    for (;;) {
        const int64_t until = covered_until(s, run);
        if (until < run.end) return false;
        const uint64_t covered = stride ? (uint64_t)((until - run.end) / stride) + 1 : count;
        if (covered >= count) return true;
        count -= covered;
        run.begin += (int64_t)covered * stride;
        run.end += (int64_t)covered * stride;
    }
}

bool tc_is_attached(const tc_attachments *attachments, const tc_placed_access *placed,
                    uint64_t time, const tc_remark **detached) {
    search s = {attachments, placed->access->event.comm, time, NULL};
    const tc_layout *layout = placed->layout;
    const tc_byte_range bounds = placed->bounds;
    if (covered_until(&s, bounds) >= bounds.end) return true;
    /* The gaps of a datatype need not be attached. Without its runs, only its ends are known. */
    bool is_attached = layout->run_count || (attached_until(&s, bounds.begin) > bounds.begin &&
                                             attached_until(&s, bounds.end - 1) >= bounds.end);
    for (size_t r = 0; is_attached && r < layout->run_count; r++)
        is_attached = covers_strided(&s, tc_lowest_run(placed, r), tc_stride_of(placed),
                                     placed->access->count);
    *detached = s.detached;
    return is_attached;
}
