#include "recorder/log/calls.h"

#include <string.h>

const tc_call tc_calls[TC_CALL_COUNT] = {
#define CALL(name, roles, action, variant, kind, flags)                                            \
    {"MPI_" #name, roles, TC_DOES_##action, TC_##variant, TC_##kind, flags},
#include "recorder/log/calls.def"
#undef CALL
};

const tc_call *tc_call_named(const char *name) {
    for (size_t i = 0; strncmp(name, "MPI_", 4) == 0 && i < TC_CALL_COUNT; i++)
        if (strcmp(tc_calls[i].name, name) == 0) return &tc_calls[i];
    return NULL;
}

unsigned tc_collective_sides(tc_variant operation, bool is_inter, int64_t rank, int64_t root) {
    const bool is_root = is_inter ? root == TC_ROOT : root == rank;
    const bool is_leaf = !is_inter || root >= 0;
    switch (operation) {
    case TC_BARRIER:
        return 0;
    case TC_BCAST:
    case TC_SCATTER:
    case TC_SCATTERV:
        return (is_root ? TC_SEND_SIDE : 0) | (is_leaf ? TC_RECEIVE_SIDE : 0);
    case TC_GATHER:
    case TC_GATHERV:
    case TC_REDUCE:
        return (is_leaf ? TC_SEND_SIDE : 0) | (is_root ? TC_RECEIVE_SIDE : 0);
    default:
        return TC_SEND_SIDE | TC_RECEIVE_SIDE;
    }
}

tc_handle_kind tc_kind_of_role(const tc_call *call, char role) {
    static const uint8_t kinds[TC_ROLES] = {
        ['c'] = TC_COMM,     ['C'] = TC_COMM,     ['t'] = TC_DATATYPE, ['T'] = TC_DATATYPE,
        ['E'] = TC_DATATYPE, ['w'] = TC_DATATYPE, ['W'] = TC_DATATYPE, ['u'] = TC_GROUP,
        ['U'] = TC_GROUP,    ['o'] = TC_OPERATOR, ['y'] = TC_WINDOW,   ['Q'] = TC_REQUEST,
        ['A'] = TC_REQUEST,  ['f'] = TC_FILE,     ['i'] = TC_INFO,     ['M'] = TC_MESSAGE};
    return role == '<' || role == '=' ? call->kind : (tc_handle_kind)kinds[role % TC_ROLES];
}
