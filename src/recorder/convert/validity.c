/* What MPI forbids in a call's arguments, as far as the arguments alone show it. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

static bool has_no_operator(const tc_logged_call *call) {
    const tc_entity *operator= tc_handle(call, 'o');
    return operator&& operator->name && strcmp(operator->name, "MPI_NO_OP") == 0;
}

unsigned tc_sides_of(const tc_logged_call *call) {
    const tc_call *what = call->call;
    if (what->action == TC_DOES_TRANSFER && what->variant == TC_FETCH && has_no_operator(call))
        return TC_RECEIVE_SIDE;
    if (what->action != TC_DOES_COLLECTIVE) return TC_SEND_SIDE | TC_RECEIVE_SIDE;
    const tc_local_comm *comm = tc_comm_in(call, 'c');
    return comm ? tc_collective_sides(what->variant, comm->remote, comm->rank,
                                      tc_argument(call, 'r'))
                : 0;
}

static bool is_send_role(char role) {
    return role == 'b' || role == 'n' || role == 't' || role == 'v' || role == 'w' || role == 'd';
}

static bool is_receive_role(char role) {
    return role == 'B' || role == 'N' || role == 'T' || role == 'V' || role == 'W' || role == 'D';
}

static bool has_two_types(const tc_logged_call *call) {
    return tc_takes(call, 'T') || tc_takes(call, 'W');
}

static bool is_ignored(const tc_logged_call *call, char role) {
    if (!is_send_role(role) && !is_receive_role(role)) return false;
    const bool is_buffer = role == 'b' || role == 'B';
    if (call->call->variant == TC_BCAST || (!is_buffer && !has_two_types(call)))
        return !call->sides;
    if (!(call->sides & (is_send_role(role) ? TC_SEND_SIDE : TC_RECEIVE_SIDE))) return true;
    return !is_buffer && call->call->action == TC_DOES_COLLECTIVE &&
           tc_argument(call, is_send_role(role) ? 'b' : 'B') == TC_IN_PLACE;
}

static const char *name_of(const tc_logged_call *call, char role) {
    static const char *const names[TC_ROLES] = {['b'] = "send buffer",
                                                ['n'] = "send count",
                                                ['t'] = "send datatype",
                                                ['v'] = "array of send counts",
                                                ['w'] = "array of send datatypes",
                                                ['B'] = "receive buffer",
                                                ['N'] = "receive count",
                                                ['T'] = "receive datatype",
                                                ['V'] = "array of receive counts",
                                                ['W'] = "array of receive datatypes",
                                                ['d'] = "array of displacements",
                                                ['D'] = "array of displacements",
                                                ['h'] = "array of displacements",
                                                ['H'] = "array of displacements",
                                                ['p'] = "destination",
                                                ['g'] = "send tag",
                                                ['P'] = "source",
                                                ['G'] = "receive tag",
                                                ['r'] = "root",
                                                ['R'] = "array of ranks",
                                                ['c'] = "communicator",
                                                ['C'] = "communicator",
                                                ['u'] = "group",
                                                ['U'] = "group",
                                                ['o'] = "operator",
                                                ['i'] = "info object",
                                                ['y'] = "window",
                                                ['f'] = "file",
                                                ['e'] = "target count",
                                                ['E'] = "target datatype",
                                                ['k'] = "count",
                                                ['K'] = "count",
                                                ['q'] = "request",
                                                ['Q'] = "request",
                                                ['A'] = "array of requests",
                                                ['s'] = "status",
                                                ['S'] = "array of statuses",
                                                ['m'] = "message",
                                                ['M'] = "message",
                                                ['l'] = "flag",
                                                ['x'] = "index",
                                                ['X'] = "count of completions",
                                                ['I'] = "array of indices",
                                                ['>'] = "place for the new handle",
                                                ['<'] = "handle",
                                                ['='] = "datatype",
                                                ['*'] = "result",
                                                ['a'] = "assertion",
                                                ['L'] = "lock type"};
    const tc_call *what = call->call;
    if (role == 'p' && what->action != TC_DOES_MESSAGE) return "target";
    if (what->action == TC_DOES_MAKE) {
        if (role == 't') return "old datatype";
        if (role == 'w') return "array of datatypes";
        if (role == 'n') return tc_takes(call, 'K') ? "block length" : "count";
        if (role == 'v')
            return tc_takes(call, 'K') ? "array of block lengths" : "array of subsizes";
        if (role == 'B') return "base of the window";
    }
    const char *name = names[(int)role];
    const bool is_plain =
        name && tc_starts_with(name, "send ") &&
        (what->action == TC_DOES_QUERY ||
         (role == 'b' ? what->variant == TC_BCAST
                      : !has_two_types(call) && what->action == TC_DOES_COLLECTIVE));
    return is_plain ? name + strlen("send ") : name;
}

static const char *const kinds[TC_HANDLE_KINDS] = {
    [TC_COMM] = "communicator", [TC_DATATYPE] = "datatype", [TC_GROUP] = "group",
    [TC_OPERATOR] = "operator", [TC_WINDOW] = "window",     [TC_REQUEST] = "request",
    [TC_FILE] = "value",        [TC_INFO] = "value",        [TC_MESSAGE] = "value"};

typedef struct {
    tc_process_state *p;
    const tc_logged_call *call;
    char role;
} argument;

/* `what` follows the argument's name, and may hold one %ld. */
static bool blame(const argument *at, const char *kind, const char *what, int64_t number) {
    tc_text *text = &at->p->text;
    text->count = 0;
    const char *name = name_of(at->call, at->role), *hole = strstr(what, "%ld");
    if (name)
        tc_append_text(text, "the %s %s ", name,
                       tc_is_array_role(at->role) && number ? "has an entry that is" : "is");
    tc_append_text(text, "%.*s", hole ? (int)(hole - what) : (int)strlen(what), what);
    if (hole) tc_append_text(text, "%ld%s", number, hole + 3);
    tc_with(at->p, TC_WITH_ARGUMENT, tc_string(at->p, kind));
    tc_write_text_event(at->p, TC_EVENT_INVALID_ARGUMENT, text->items);
    return true;
}

static bool moves_data(const tc_call *call) {
    return call->action != TC_DOES_MAKE && call->action != TC_DOES_COMMIT &&
           call->action != TC_DOES_FREE && call->action != TC_DOES_QUERY;
}

static bool check_handle(const argument *at, tc_handle_kind kind, int64_t id) {
    static const char *const nulls[TC_HANDLE_KINDS] = {
        NULL,          "MPI_COMM_NULL",   "MPI_DATATYPE_NULL", "MPI_GROUP_NULL",
        "MPI_OP_NULL", "MPI_WIN_NULL",    "MPI_REQUEST_NULL",  "MPI_FILE_NULL",
        NULL,          "MPI_MESSAGE_NULL"};
    const tc_logged_call *call = at->call;
    const tc_action action = call->call->action;
    if (id == TC_NULL_HANDLE)
        return nulls[kind] && action != TC_DOES_COMPLETE && blame(at, kinds[kind], nulls[kind], 1);
    if (id == TC_NULL_POINTER) return blame(at, kinds[kind], "a null pointer", 1);
    if (id == TC_FREED_HANDLE)
        return blame(at, kinds[kind],
                     kind == TC_REQUEST ? "complete or freed already" : "freed already", 1);
    /* One that MPI accepts may come from an extension that is not recorded. */
    if (id == TC_UNKNOWN_HANDLE)
        return call->is_refused && blame(at, kinds[kind], "not one that MPI made", 1);
    if (kind != TC_DATATYPE && action != TC_DOES_START && action != TC_DOES_FREE) return false;
    const tc_entity *entity =
        tc_is_array_role(at->role) ? tc_find_entity(at->p, id) : tc_handle(call, at->role);
    if (!entity) return false;
    if (action == TC_DOES_FREE)
        return entity->name && kind != TC_GROUP &&
               blame(at, kinds[kind], "predefined, and cannot be freed", 1);
    if (action == TC_DOES_START)
        return (!entity->is_persistent && blame(at, "request", "not persistent", 1)) ||
               (entity->is_active && blame(at, "request", "active already", 1));
    return !entity->is_committed && moves_data(call->call) &&
           blame(at, "uncommitted", "not committed", 1);
}

static bool check_array(const argument *at) {
    const tc_logged_call *call = at->call;
    const char role = at->role;
    if (call->values.items[tc_argument(call, role)] == TC_NO_ARRAY)
        return blame(at, "pointer", "a null pointer", 0);
    const tc_values values = tc_array(call, role);
    const tc_values counts = tc_array(call, role == 'w' ? 'v' : 'V');
    const tc_handle_kind kind = tc_kind_of_role(call->call, role);
    const bool may_be_unused = kind == TC_DATATYPE && call->call->action == TC_DOES_COLLECTIVE;
    for (size_t i = 0; i < values.count; i++) {
        if (may_be_unused && i < counts.count && !counts.items[i]) continue;
        if (kind && check_handle(at, kind, values.items[i])) return true;
        if ((role == 'v' || role == 'V' || role == 'R') && values.items[i] < 0)
            return blame(at, role == 'R' ? "rank" : "count", "%ld", values.items[i]);
    }
    return false;
}

static bool check_rank(const argument *at, int64_t rank) {
    const tc_logged_call *call = at->call;
    const tc_local_comm *comm = tc_comm_in(call, tc_takes(call, 'y') ? 'y' : 'c');
    const char *kind = at->role == 'r' ? "root" : "rank";
    const bool is_inter_root = at->role == 'r' && (!comm || comm->remote);
    if (rank >= 0)
        return comm && rank >= comm->peers &&
               blame(at, kind, "%ld, and there is no such rank", rank);
    if (rank == TC_ANY) return at->role != 'P' && blame(at, kind, "MPI_ANY_SOURCE", 0);
    if (rank == TC_PROC_NULL)
        return at->role == 'r' && !is_inter_root && blame(at, kind, "MPI_PROC_NULL", 0);
    if (rank == TC_ROOT) return !is_inter_root && blame(at, kind, "MPI_ROOT", 0);
    return blame(at, kind, "%ld", rank + TC_SPECIAL_RANKS);
}

static bool may_be_in_place(const tc_logged_call *call, char role) {
    const tc_call *what = call->call;
    if (what->action != TC_DOES_COLLECTIVE || what->flags & TC_IS_AMONG_NEIGHBOURS ||
        what->variant == TC_BCAST || call->sides != (TC_SEND_SIDE | TC_RECEIVE_SIDE))
        return false;
    return (role == 'B') == (what->variant == TC_SCATTER || what->variant == TC_SCATTERV);
}

/* A null pointer is also MPI_BOTTOM, which goes with a type of absolute addresses. */
static bool check_buffer(const argument *at, int64_t address) {
    const tc_logged_call *call = at->call;
    const bool receives = at->role == 'B';
    if (address == TC_IN_PLACE)
        return !may_be_in_place(call, at->role) &&
               blame(at, "buffer", "MPI_IN_PLACE, which is not allowed here", 0);
    if (address) return false;
    if (call->call->kind == TC_WINDOW)
        return tc_argument(call, 'z') > 0 && blame(at, "buffer", "a null pointer", 0);
    if (tc_argument(call, receives && tc_takes(call, 'P') ? 'P' : 'p') == TC_PROC_NULL)
        return false;
    const tc_local_comm *comm = tc_comm_in(call, 'c');
    if (comm && receives && call->call->variant == TC_EXSCAN && !comm->rank) return false;
    if (comm && call->call->flags & TC_IS_AMONG_NEIGHBOURS && !comm->degrees[receives])
        return false;
    const bool has_own = receives && has_two_types(call);
    const tc_datatype *type = tc_type_in(call, has_own ? 'T' : 't');
    return type && type->size > 0 && !type->true_lb && tc_argument(call, has_own ? 'N' : 'n') > 0 &&
           blame(at, "buffer", "a null pointer", 0);
}

/* Open MPI and MPICH accept more than MPI allows, such as sums of MPI_CHAR. Those are left alone.
 */
static bool check_operator(const argument *at) {
    const tc_entity *operator= tc_handle(at->call, 'o');
    const tc_datatype *type = tc_type_in(at->call, 't');
    if (!operator) return false;
    if (at->call->call->action == TC_DOES_TRANSFER)
        return !operator->name &&
                blame(at, "operator", "the program's own, which one-sided calls do not allow", 0);
    if (!operator->name) return false;
    if (strcmp(operator->name, "MPI_REPLACE") == 0 || has_no_operator(at->call))
        return blame(at, "operator", "one that only one-sided calls allow", 0);
    return type && !type->is_predefined && type->blocks && at->call->is_refused &&
           blame(at, "operator", "predefined, but the datatype is not", 0);
}

static bool check_size(const argument *at, int64_t value) {
    const tc_call *what = at->call->call;
    if (at->role == 'J')
        return what->kind == TC_WINDOW && value <= 0 &&
               blame(at, "value", "the displacement unit is %ld", value);
    if (value >= 0) return false;
    if (what->action == TC_DOES_TRANSFER)
        return blame(at, "value", "the target displacement is %ld", value);
    return what->kind != TC_DATATYPE && blame(at, "value", "the size is %ld", value);
}

static bool check_argument(const argument *at, int64_t value) {
    switch (at->role) {
    case 'b':
    case 'B':
        return value <= 0 && check_buffer(at, value);
    case 'n':
    case 'N':
    case 'e':
    case 'k':
    case 'K':
        return value < 0 && blame(at, "count", "%ld", value);
    case 'p':
    case 'P':
    case 'r':
        return check_rank(at, value);
    case 'g':
    case 'G':
        if (value == TC_ANY) return at->role == 'g' && blame(at, "tag", "MPI_ANY_TAG", 0);
        return value < 0 && blame(at, "tag", "%ld", value + TC_SPECIAL_RANKS);
    case 'z':
    case 'J':
        return check_size(at, value);
    case 'a':
        return value & TC_MODE_INVALID && blame(at, "value", "not made of MPI_MODE_ constants", 0);
    case 'L':
        return value == TC_LOCK_INVALID &&
               blame(at, "value", "neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", 0);
    case 'S':
    case 'I':
        return !value && tc_argument(at->call, 'k') > 0 &&
               blame(at, "pointer", "a null pointer", 0);
    case '>':
    case 'q':
    case 's':
    case 'm':
    case 'l':
    case 'x':
    case 'X':
    case '*':
        return !value && at->call->call->variant != TC_CONTENTS &&
               blame(at, "pointer", "a null pointer", 0);
    default:
        if (tc_is_array_role(at->role)) return check_array(at);
        const tc_handle_kind kind = tc_kind_of_role(at->call->call, at->role);
        return kind &&
               (check_handle(at, kind, value) || (kind == TC_OPERATOR && check_operator(at)));
    }
}

bool tc_write_invalid_argument(tc_process_state *p, const tc_logged_call *call) {
    const bool may_ignore =
        call->call->action == TC_DOES_COLLECTIVE || call->call->action == TC_DOES_TRANSFER;
    for (size_t place = 0; call->site->roles[place]; place++) {
        const argument at = {p, call, call->site->roles[place]};
        if (!(may_ignore && is_ignored(call, at.role)) &&
            check_argument(&at, call->arguments[place]))
            return true;
    }
    return false;
}

bool tc_has_unknown_handle(const tc_logged_call *call) {
    if (!moves_data(call->call) || call->call->action < TC_DOES_MESSAGE) return false;
    for (const char *role = "cyftT"; *role; role++) {
        if (!tc_takes(call, *role)) continue;
        const tc_entity *entity = tc_handle(call, *role);
        if (entity ? !entity->comm && !entity->type : !is_ignored(call, *role)) return true;
    }
    return false;
}

const char *tc_call_in_words(tc_process_state *p, const tc_logged_call *call) {
    static const char *const special[] = {"any", "MPI_PROC_NULL", "MPI_ROOT"};
    p->text.count = 0;
    tc_append_text(&p->text, "%s", call->call->name);
    const char *joint = " with";
    for (const char *role = call->site->roles; *role; role++) {
        const int64_t value = tc_argument(call, *role);
        const tc_entity *entity = tc_handle(call, *role);
        const char *words = !entity ? NULL : entity->type ? entity->type->words : entity->name;
        const bool is_rank_or_tag = strchr("pPrgG", *role);
        if (is_ignored(call, *role) || (!words && !is_rank_or_tag && !strchr("nNekK", *role)))
            continue;
        if (is_rank_or_tag && value < 0 && value >= TC_ROOT) words = special[-value - 1];
        tc_append_text(&p->text, "%s %s ", joint, name_of(call, *role));
        if (words)
            tc_append_text(&p->text, "%s", words);
        else
            tc_append_text(&p->text, "%ld",
                           is_rank_or_tag && value < 0 ? value + TC_SPECIAL_RANKS : value);
        joint = ",";
    }
    return tc_valid_utf8(p->arena, p->text.items);
}
