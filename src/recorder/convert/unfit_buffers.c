/* Finds buffers that do not suit their counts and datatypes. One that lies on the stack is compared
 * with the variable that holds it. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

/* The predefined type of all its elements. NULL where it may be built from the addresses of several
 * variables, and so rightly reach beyond the first. */
static const tc_datatype *sole_element(const tc_datatype *type) {
    for (; !type->is_predefined; type = type->blocks->type)
        if (!type->blocks || type->block_count != 1 || type->blocks->offset ||
            (type->repeats > 1 && tc_ends_with(type->words, "bytes")))
            return NULL;
    return type;
}

static tc_element_kind kind_of(const tc_datatype *element) {
    static const char *const reals[] = {
        "MPI_FLOAT", "MPI_DOUBLE", "MPI_LONG_DOUBLE",     "MPI_REAL",
        "MPI_REAL4", "MPI_REAL8",  "MPI_DOUBLE_PRECISION"};
    static const char *const integers[] = {"MPI_SHORT", "MPI_LONG", "MPI_LONG_LONG",
                                           "MPI_LONG_LONG_INT"};
    const char *name = element->words;
    for (size_t i = 0; i < TC_LENGTH(reals); i++)
        if (strcmp(name, reals[i]) == 0) return TC_REAL_ELEMENTS;
    bool is_integer = tc_starts_with(name, "MPI_INT") || tc_starts_with(name, "MPI_UINT") ||
                      tc_starts_with(name, "MPI_UNSIGNED");
    for (size_t i = 0; i < TC_LENGTH(integers); i++)
        is_integer |= strcmp(name, integers[i]) == 0;
    return is_integer && element->size > 1 ? TC_INTEGER_ELEMENTS : TC_OTHER_ELEMENTS;
}

/* From the mildest. */
typedef enum { FITS, OTHER_SIGN, OVERRUN, OTHER_TYPE } misfit;

static misfit compare(const tc_variable *variable, int64_t room, const tc_buffer_use *buffer,
                      const tc_datatype *element) {
    const tc_element_kind kind = variable->elements ? kind_of(element) : TC_OTHER_ELEMENTS;
    if (kind && (kind != variable->elements || element->size != variable->element_size))
        return OTHER_TYPE;
    if (buffer->high - buffer->low > room) return OVERRUN;
    return kind == TC_INTEGER_ELEMENTS &&
                   variable->is_unsigned != tc_starts_with(element->words, "MPI_U")
               ? OTHER_SIGN
               : FITS;
}

static tc_stack_frame *frame_that_holds(const tc_call_site *site, int64_t address) {
    tc_stack_frame *frame = site->frames;
    if (!site->placed_frames || address < frame->bottom ||
        address >= frame[site->placed_frames - 1].top)
        return NULL;
    while (address >= frame->top)
        frame++;
    return frame->module == TC_NONE ? NULL : frame;
}

static void write_text(tc_process_state *p, const char *kind) {
    tc_with(p, TC_WITH_ARGUMENT, tc_string(p, kind));
    tc_write_text_event(p, TC_EVENT_INVALID_ARGUMENT, p->text.items);
}

static void blame(tc_process_state *p, misfit how, const tc_buffer_use *buffer,
                  const tc_variable *variable, int64_t room) {
    static const char *const kinds[] = {
        [OTHER_SIGN] = "variable-sign", [OVERRUN] = "overrun", [OTHER_TYPE] = "variable-type"};
    p->text.count = 0;
    if (how == OVERRUN)
        tc_append_text(&p->text, "the variable `%s` has %ld byte%s%s, and the call %s %ld",
                       variable->name, room, room == 1 ? "" : "s",
                       room < variable->size ? " from that address on" : "",
                       buffer->is_written ? "may write" : "reads", buffer->high - buffer->low);
    else
        tc_append_text(&p->text, "the variable `%s` holds %s, and is passed as %s", variable->name,
                       variable->element_name, sole_element(buffer->type)->words);
    write_text(p, kinds[how]);
}

/* Writes the misfit, unless it is milder than `least`. Variables of different scopes may share a
 * place, so the one that fits best counts. */
static misfit check_variable(tc_process_state *p, const tc_call_site *site,
                             const tc_buffer_use *buffer, misfit least) {
    tc_stack_frame *frame = frame_that_holds(site, buffer->address);
    const tc_datatype *element = frame ? sole_element(buffer->type) : NULL;
    if (!element || buffer->low != buffer->address || buffer->high < buffer->low) return FITS;
    if (!frame->variables)
        frame->variables = tc_catalog_variables(p->catalog, frame->module, frame->offset);
    const tc_variable *holder = NULL;
    misfit best = FITS;
    int64_t room = 0;
    for (size_t i = 0; i < frame->variables->count; i++) {
        const tc_variable *variable = &frame->variables->items[i];
        const int64_t begin = tc_plus(variable->is_from_bottom ? frame->bottom : frame->top,
                                      variable->offset),
                      end = tc_plus(begin, variable->size);
        if (buffer->low < begin || buffer->low >= end) continue;
        const misfit how = compare(variable, end - buffer->low, buffer, element);
        if (holder && how >= best) continue;
        holder = variable;
        best = how;
        room = end - buffer->low;
    }
    if (holder && best >= least) blame(p, best, buffer, holder, room);
    return best;
}

/* More bytes than its bounds have room for must share some. */
static bool check_entries(tc_process_state *p, const tc_buffer_use *buffer) {
    int64_t bytes, span;
    if (!buffer->is_written || __builtin_mul_overflow(buffer->count, buffer->type->size, &bytes) ||
        __builtin_sub_overflow(buffer->high, buffer->low, &span) || span <= 0 || bytes <= span)
        return false;
    p->text.count = 0;
    tc_append_text(&p->text,
                   "the receive datatype has entries that overlap: it puts %ld bytes into %ld",
                   bytes, span);
    write_text(p, "overlapping-type");
    return true;
}

bool tc_write_unfit_buffer(tc_process_state *p, const tc_logged_call *call,
                           const tc_entity *operation) {
    const tc_buffer_use *other_sign = NULL;
    for (size_t i = 0; i < operation->buffers.count; i++) {
        const tc_buffer_use *buffer = &operation->buffers.items[i];
        if (check_entries(p, buffer)) return true;
        const misfit how = check_variable(p, call->site, buffer, OVERRUN);
        if (how >= OVERRUN) return true;
        if (how == OTHER_SIGN && !other_sign) other_sign = buffer;
    }
    if (other_sign) check_variable(p, call->site, other_sign, OTHER_SIGN);
    return false;
}
