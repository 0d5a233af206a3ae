#include "recorder/convert/variables.h"
#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* An optimizer may put a nameless temporary where a variable will lie later. C has next to none. */
static bool places_are_certain(Dwarf_Die *unit) {
    const int language = dwarf_srclang(unit);
    if (language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
        language == DW_LANG_C11)
        return true;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    if (!producer || !tc_starts_with(producer, "GNU") || !strstr(producer, " -g")) return false;
    for (const char *option = producer; (option = strstr(option, " -O")); option++)
        if (option[3] != '0') return false;
    return true;
}

/* NULL unless the attribute is an expression of one operation. */
static const Dwarf_Op *sole_operation(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_attr(die, name, &attribute) &&
                   dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1
               ? operations
               : NULL;
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

typedef struct {
    Dwarf_Addr address;
    tc_arena *arena;
    bool has_base;
    tc_variable base; /* Where the function's offsets count from. */
    TC_ARRAY(tc_variable) found;
} search;

static void find_base(search *s, Dwarf_Die *function) {
    const Dwarf_Op *base = sole_operation(function, DW_AT_frame_base);
    s->base = (tc_variable){0};
    s->has_base = base && base->atom == DW_OP_call_frame_cfa;
#ifdef __x86_64__
    /* clang counts from rsp, or from rbp, which lies below the return address and its old value. */
    s->base.is_from_bottom = base && base->atom == DW_OP_reg7;
    s->base.offset = base && base->atom == DW_OP_reg6 ? -16 : 0;
    s->has_base |= s->base.is_from_bottom || s->base.offset;
#endif
}

static void describe_elements(search *s, Dwarf_Die type, tc_variable *variable) {
    enum { MOST_DIMENSIONS = 16 };
    for (int i = 0; i < MOST_DIMENSIONS && dwarf_tag(&type) == DW_TAG_array_type; i++)
        if (!type_of(&type, &type)) return;
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    variable->element_size = dwarf_bytesize(&type);
    if (dwarf_tag(&type) != DW_TAG_base_type || !dwarf_diename(&type) || variable->element_size < 2)
        return;
    if (encoding == DW_ATE_float) variable->elements = TC_REAL_ELEMENTS;
    if (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned)
        variable->elements = TC_INTEGER_ELEMENTS;
    variable->is_unsigned = encoding == DW_ATE_unsigned;
    variable->element_name = tc_format(s->arena, "%s", dwarf_diename(&type));
}

static void add_variable(search *s, Dwarf_Die *die) {
    const Dwarf_Op *place = sole_operation(die, DW_AT_location);
    Dwarf_Die type;
    Dwarf_Word size;
    if (!s->has_base || !place || place->atom != DW_OP_fbreg || !dwarf_diename(die) ||
        !type_of(die, &type) || dwarf_aggregate_size(&type, &size) != 0 || size > INT32_MAX)
        return;
    tc_variable variable = s->base;
    variable.name = tc_format(s->arena, "%s", dwarf_diename(die));
    variable.offset += (int32_t)place->number;
    variable.size = (int64_t)size;
    describe_elements(s, type, &variable);
    TC_PUSH(s->found, variable);
}

/* A nested function, or a lambda, lies outside the addresses of the one that holds it. */
static void search_scope(search *s, Dwarf_Die *scope, bool is_entered, unsigned depth) {
    enum { DEEPEST = 256 };
    Dwarf_Die die;
    if (depth == DEEPEST || dwarf_child(scope, &die) != 0) return;
    do {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            if (is_entered) add_variable(s, &die);
        } else if (dwarf_haspc(&die, s->address) > 0) {
            if (tag == DW_TAG_subprogram) find_base(s, &die);
            search_scope(s, &die, true, depth + 1);
        } else if (!is_entered && !s->has_base) {
            search_scope(s, &die, false, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

tc_variables tc_variables_at(tc_module *module, uint64_t offset, tc_arena *arena) {
    search s = {.arena = arena};
    Dwarf_Die *unit = tc_unit_at(module, offset, &s.address);
    if (unit && places_are_certain(unit)) search_scope(&s, unit, false, 0);
    const tc_variables variables = {
        tc_arena_copy(arena, s.found.items, s.found.count, sizeof(tc_variable)), s.found.count};
    TC_RELEASE(s.found);
    return variables;
}
