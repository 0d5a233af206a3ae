/* The variables in a function's stack frame, through libdw. One thread at a time may use this. */
#ifndef TC_RECORDER_CONVERT_VARIABLES_H
#define TC_RECORDER_CONVERT_VARIABLES_H
#include "recorder/convert/symbols.h"

typedef enum { TC_OTHER_ELEMENTS, TC_INTEGER_ELEMENTS, TC_REAL_ELEMENTS } tc_element_kind;

typedef struct {
    const char *name;
    int64_t offset, size;
    bool is_from_bottom; /* The offset counts from the frame's lowest address, not its highest. */
    /* The variable itself, or the elements of an array. Characters may stand for anything. */
    tc_element_kind elements;
    bool is_unsigned;
    int64_t element_size;
    const char *element_name;
} tc_variable;

typedef struct {
    const tc_variable *items;
    size_t count;
} tc_variables;

/* Those of a fixed size and place that are in scope at `offset`. */
tc_variables tc_variables_at(tc_module *module, uint64_t offset, tc_arena *arena);

#endif
