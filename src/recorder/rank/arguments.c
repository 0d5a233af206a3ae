/* Logs a call's arguments as they were given, in terms that are the same for every MPI. */
#include "recorder/rank/recorder.h"

static int64_t logged_tag(int tag) {
    if (tag >= 0) return tag;
    return tag == MPI_ANY_TAG ? TC_ANY : (int64_t)tag - TC_SPECIAL_RANKS;
}

static int64_t logged_assertions(int given) {
    static const int modes[] = {MPI_MODE_NOCHECK, MPI_MODE_NOSTORE, MPI_MODE_NOPUT,
                                MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED};
    int64_t logged = 0;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (given & modes[i]) logged |= 1 << i;
        given &= ~modes[i];
    }
    return given ? logged | TC_MODE_INVALID : logged;
}

static bool is_receive_role(char role) {
    return role < 'a';
}

/* 0 for an array that MPI ignores at this rank, which may be junk. */
static int64_t collective_array_length(const tc_invocation *in, char role) {
    const tc_object *object = tc_find_object(TC_COMM, in->words[in->places['c']]);
    if (!tc_is_usable(object)) return 0;
    const tc_comm_facts *comm = &object->comm;
    if (in->call->variant == TC_REDUCE_SCATTER) return comm->size;
    const bool receives = is_receive_role(role);
    const unsigned sides = tc_collective_sides(in->call->variant, comm->remote_size, comm->rank,
                                               tc_logged_rank(tc_int(in, 'r')));
    if (!(sides & (receives ? TC_RECEIVE_SIDE : TC_SEND_SIDE))) return 0;
    if (!receives && tc_pointer(in, 'b') == MPI_IN_PLACE) return 0;
    if (in->call->flags & TC_IS_AMONG_NEIGHBOURS)
        return receives ? comm->sources : comm->destinations;
    return comm->remote_size ? comm->remote_size : comm->size;
}

TC_OUT_OF_LINE static void log_array(const tc_invocation *in, char role, const void *array) {
    int64_t length = in->call->action == TC_DOES_COLLECTIVE ? collective_array_length(in, role)
                     : tc_has(in, 'k')                      ? tc_int(in, 'k')
                                                            : tc_count(in, 'K');
    if (length < 0) length = 0;
    if (length && !array) length = TC_NO_ARRAY;
    tc_put(in->stream, length);
    const tc_handle_kind kind = tc_kind_of_role(in->call, role);
    const bool is_wide = role == 'h' || role == 'H' || in->call->flags & TC_IS_LARGE;
    for (int64_t i = 0; i < length; i++)
        tc_put(in->stream,
               kind ? tc_logged_handle(tc_find_object(kind, tc_handle_in(kind, array, (size_t)i)))
               : is_wide ? ((const int64_t *)array)[i]
                         : ((const int *)array)[i]);
}

static inline int64_t note_handle(tc_invocation *in, size_t place, tc_handle_kind kind,
                                  tc_word handle) {
    return tc_logged_handle(in->objects[place] = tc_find_object(kind, handle));
}

static int64_t note_pointed_handle(tc_invocation *in, size_t place, const void *pointer) {
    const tc_handle_kind kind = tc_kind_of_role(in->call, in->call->roles[place]);
    if (in->call->flags & TC_KEEPS_REQUEST) return note_handle(in, place, kind, in->words[place]);
    in->objects[place] = NULL;
    return pointer ? note_handle(in, place, kind, tc_handle_in(kind, pointer, 0)) : TC_NULL_POINTER;
}

static inline int64_t logged_scalar(tc_invocation *in, size_t place, char role) {
    const tc_word word = in->words[place];
    const void *pointer = (const void *)word;
    switch (role) {
    case 'b':
    case 'B':
        return pointer == MPI_IN_PLACE ? TC_IN_PLACE : (int64_t)word;
    case 'n':
    case 'N':
    case 'e':
    case 'J':
    case 'K':
        return in->call->flags & TC_IS_LARGE ? (int64_t)word : (int)word;
    case 'j':
    case 'k':
        return (int)word;
    case 'z':
    case 'Z':
        return (int64_t)word;
    case 'p':
    case 'P':
    case 'r':
        return tc_logged_rank((int)word);
    case 'g':
    case 'G':
        return logged_tag((int)word);
    case 'c':
    case 'C':
        return note_handle(in, place, TC_COMM, word);
    case 't':
    case 'T':
    case 'E':
        return note_handle(in, place, TC_DATATYPE, word);
    case 'o':
    case 'i':
    case 'y':
    case 'f':
    case 'u':
    case 'U':
        return note_handle(in, place, tc_kind_of_role(in->call, role), word);
    case 'Q':
    case 'M':
    case '<':
    case '=':
        return note_pointed_handle(in, place, pointer);
    case 'a':
        return logged_assertions((int)word);
    case 'L':
        return (int)word == MPI_LOCK_SHARED      ? TC_LOCK_SHARED
               : (int)word == MPI_LOCK_EXCLUSIVE ? TC_LOCK_EXCLUSIVE
                                                 : TC_LOCK_INVALID;
    case 'O':
        return (int)word == MPI_ORDER_FORTRAN;
    case 's':
    case 'S':
        return pointer || pointer == MPI_STATUS_IGNORE;
    default:
        return pointer != NULL;
    }
}

void tc_log_arguments(tc_invocation *in) {
    const char *roles = in->call->roles;
    _Static_assert((int)TC_MOST_ARGUMENTS <= TC_INTEGERS_AT_ONCE, "all scalars fit at once");
    uint8_t *at = tc_room(in->stream);
    for (size_t place = 0; roles[place]; place++) {
        const char role = roles[place];
        if (tc_is_array_role(role)) {
            in->stream->at = at;
            log_array(in, role, tc_pointer(in, role));
            at = tc_room(in->stream);
        } else if (role != '_') {
            at = tc_encode(at, logged_scalar(in, place, role));
        }
    }
    in->stream->at = at;
}

bool tc_arguments_are_sound(tc_invocation *in) {
    const char *roles = in->call->roles;
    for (size_t place = 0; roles[place]; place++) {
        const char role = roles[place];
        if (role == '_') continue;
        const int64_t value = logged_scalar(in, place, role);
        if (tc_kind_of_role(in->call, role) ? value != TC_UNKNOWN_HANDLE && value < TC_FIRST_ID
            : role == '*'                   ? !value
                                            : value < 0)
            return false;
    }
    return true;
}
