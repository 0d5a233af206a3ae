#include "reader/thread_levels.h"

#include <string.h>

const char *tc_thread_level_name(tc_thread_level level) {
    static const char *const names[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                        "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};
    return names[level];
}

tc_thread_level tc_thread_level_of(const tc_definitions *definitions, uint32_t process,
                                   tc_name name) {
    const char *text =
        tc_text_of(definitions, definitions->processes.items[process].properties, name);
    tc_thread_level level = TC_THREAD_SINGLE;
    while (level < TC_THREAD_MULTIPLE && strcmp(text, tc_thread_level_name(level)) != 0)
        level++;
    return level;
}

tc_thread_level tc_thread_level_in_force(const tc_definitions *definitions, uint32_t process) {
    const tc_thread_level required =
                              tc_thread_level_of(definitions, process, TC_MPI_THREAD_REQUIRED),
                          provided =
                              tc_thread_level_of(definitions, process, TC_MPI_THREAD_PROVIDED);
    return TC_MIN(required, provided);
}

bool tc_thread_is_watched(const tc_definitions *definitions, uint32_t location) {
    const uint32_t process = definitions->locations.items[location].process;
    const tc_process *defined = &definitions->processes.items[process];
    if (defined->location_count == 1 || !defined->properties.count) return false;
    const tc_thread_level level = tc_thread_level_in_force(definitions, process);
    return level == TC_THREAD_SERIALIZED ||
           (level < TC_THREAD_SERIALIZED && location != defined->first_location);
}

static int by_start(const void *a, const void *b) {
    const tc_watched_call *x = a, *y = b;
    if (x->entered != y->entered) return TC_COMPARE(x->entered, y->entered);
    if (x->location != y->location) return TC_COMPARE(x->location, y->location);
    return TC_COMPARE(x->number, y->number);
}

static tc_remark remark_on(const tc_watched_call *call, tc_remark_kind kind, uint64_t value) {
    return (tc_remark){.event = {.number = call->number,
                                 .time = call->entered,
                                 .entered = call->entered,
                                 .location = call->location,
                                 .path = call->path,
                                 .comm = TC_NONE,
                                 .peer = TC_NONE,
                                 .tag = TC_NONE,
                                 .kind = TC_OTHER_EVENT},
                       .value = value,
                       .kind = kind,
                       .context = TC_NONE,
                       .posted_path = TC_NONE};
}

void tc_remark_on_thread_level(const tc_definitions *definitions, uint32_t process,
                               tc_watched_calls *calls, uint32_t keep, tc_remarks *remarks) {
    if (!calls->count) return;
    const bool may_take_turns =
        tc_thread_level_in_force(definitions, process) == TC_THREAD_SERIALIZED;
    TC_SORT(*calls, by_start);
    tc_map kept = {0}, latest = {0};
    const tc_watched_call *longest = NULL;
    for (const tc_watched_call *call = calls->items; call < calls->items + calls->count; call++) {
        const tc_watched_call *open = longest;
        if (!longest || call->left > longest->left) longest = call;
        if (may_take_turns &&
            (!open || open->left <= call->entered || open->location == call->location))
            continue;
        uint32_t *so_far = tc_map_at(&kept, call->location, call->path, 0);
        uint32_t *place = tc_map_at(&latest, call->location, call->path, 0);
        if (*so_far == keep) {
            remarks->items[*place].value++;
            continue;
        }
        ++*so_far;
        *place = (uint32_t)remarks->count;
        TC_PUSH(*remarks, remark_on(call, TC_FORBIDDEN_CALL, 1));
        if (may_take_turns) TC_PUSH(*remarks, remark_on(open, TC_OVERLAPPED_CALL, 0));
    }
    tc_map_free(&kept);
    tc_map_free(&latest);
    TC_RELEASE(*calls);
}
