/* Functions and lines for addresses, through libdw. One thread at a time may use this. */
#ifndef TC_RECORDER_CONVERT_SYMBOLS_H
#define TC_RECORDER_CONVERT_SYMBOLS_H
#include "base/array.h"

typedef struct {
    const char *function;
    const char *file; /* NULL without debugging information. */
    uint32_t line;
    const char *function_file;
    uint32_t function_line;
} tc_source_frame;

typedef TC_ARRAY(tc_source_frame) tc_source_frames;

typedef struct {
    const char *path, *build_id;
    size_t build_id_length;
    bool was_tried;
    struct Dwfl *session;
    struct Dwfl_Module *symbols; /* NULL if the file is gone, or was rebuilt since the run. */
} tc_module;

/* Appends the function at `offset` and those inlined there, outermost first. It appends none for
 * the code of MPI, of the C library and of the recorder. */
void tc_resolve_address(tc_module *module, uint64_t offset, tc_arena *arena,
                        tc_source_frames *frames);

/* The unit of debugging information for that code, and its address there, or NULL. It is libdw's
 * Dwarf_Die. */
void *tc_unit_at(tc_module *module, uint64_t offset, uint64_t *address);
void tc_module_close(tc_module *module);

#endif
