#include "recorder/convert/symbols.h"
#include "base/text.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_plumbing(const char *path) {
    static const char *const prefixes[] = {
        "libc.so",     "libc-",   "libpthread",    "ld-linux",      "linux-vdso",
        "libmpi.",     "libmpi_", "libmpich",      "libmpifort",    "mca_",
        "libopen-pal", "libucs.", "recorder-for-", "libtracecheck-"};
    for (size_t i = 0; i < TC_LENGTH(prefixes); i++)
        if (tc_starts_with(file_name(path), prefixes[i])) return true;
    return false;
}

static void open_module(tc_module *module) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    module->was_tried = true;
    module->session = dwfl_begin(&callbacks);
    if (!module->session) return;
    Dwfl_Module *symbols = dwfl_report_elf(module->session, "", module->path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    const unsigned char *id = NULL;
    GElf_Addr place;
    const int length = symbols ? dwfl_module_build_id(symbols, &id, &place) : 0;
    if (!module->build_id_length || ((size_t)length == module->build_id_length &&
                                     memcmp(id, module->build_id, (size_t)length) == 0))
        module->symbols = symbols;
}

void tc_module_close(tc_module *module) {
    if (module->session) dwfl_end(module->session);
}

/* A machine with C++ programs has this library, and tracecheck need not depend on it. */
static char *demangle(const char *symbol) {
    static char *(*demangler)(const char *, char *, size_t *, int *);
    void *library = demangler ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library) *(void **)&demangler = dlsym(library, "__cxa_demangle");
    int status;
    return demangler ? demangler(symbol, NULL, NULL, &status) : NULL;
}

/* The name in the source. After a dot, compilers say how they specialized the function. */
static const char *readable(const char *symbol, tc_arena *arena) {
    const char *name = tc_format(arena, "%.*s", (int)strcspn(symbol, ".@"), symbol);
    const char *procedure = tc_starts_with(name, "__") ? strstr(name, "_MOD_") : NULL;
    if (procedure && procedure > name + 2)
        return tc_format(arena, "%.*s::%s", (int)(procedure - name - 2), name + 2, procedure + 5);
    char *plain = tc_starts_with(name, "_Z") ? demangle(name) : NULL;
    if (plain) name = tc_format(arena, "%s", plain);
    free(plain);
    return name;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return (uint32_t)value;
}

typedef struct {
    Dwarf_Die *unit;
    Dwarf_Addr address;
    tc_arena *arena;
    tc_source_frames *frames;
    size_t first;
} lookup;

static const char *whole_path(const lookup *at, const char *file) {
    const char *folder = text_of(at->unit, DW_AT_comp_dir);
    if (!file) return NULL;
    if (*file == '/' || !folder || *folder != '/') return tc_format(at->arena, "%s", file);
    return tc_format(at->arena, "%s/%s", folder, file + (tc_starts_with(file, "./") ? 2 : 0));
}

static void add_function(const lookup *at, Dwarf_Die *die) {
    Dwarf_Files *files;
    if (dwarf_tag(die) == DW_TAG_subprogram) at->frames->count = at->first;
    if (at->frames->count > at->first && dwarf_getsrcfiles(at->unit, &files, NULL) == 0) {
        tc_source_frame *caller = &TC_LAST(*at->frames);
        caller->file =
            whole_path(at, dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL));
        caller->line = number_of(die, DW_AT_call_line);
    }
    const char *symbol = text_of(die, DW_AT_linkage_name), *name = text_of(die, DW_AT_name);
    if (symbol && (!name || tc_starts_with(symbol, "_Z") || strstr(symbol, "_MOD_"))) name = symbol;
    int line = 0;
    dwarf_decl_line(die, &line);
    TC_PUSH(*at->frames,
            (tc_source_frame){.function = readable(name ? name : "(unnamed)", at->arena),
                              .function_file = whole_path(at, dwarf_decl_file(die)),
                              .function_line = (uint32_t)line});
}

/* A nested function, or a lambda, lies outside the addresses of the one that holds it. */
static bool find_functions(const lookup *at, Dwarf_Die *parent, unsigned depth) {
    enum { DEEPEST = 256 };
    Dwarf_Die die;
    if (depth == DEEPEST || dwarf_child(parent, &die) != 0) return false;
    do {
        const int tag = dwarf_tag(&die);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&die, at->address) > 0) {
            add_function(at, &die);
            find_functions(at, &die, depth + 1);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && find_functions(at, &die, depth + 1)) return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

/* clang writes no table from addresses to units. */
static Dwarf_Die *find_unit(Dwfl_Module *symbols, uint64_t offset, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_addrdie(symbols, offset, bias);
    if (unit && dwarf_haspc(unit, offset - *bias) > 0) return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(symbols, unit, bias));)
        if (dwarf_haspc(unit, offset - *bias) > 0) break;
    return unit;
}

void *tc_unit_at(tc_module *module, uint64_t offset, uint64_t *address) {
    if (is_plumbing(module->path)) return NULL;
    if (!module->was_tried) open_module(module);
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module->symbols ? find_unit(module->symbols, offset, &bias) : NULL;
    *address = offset - bias;
    return unit;
}

void tc_resolve_address(tc_module *module, uint64_t offset, tc_arena *arena,
                        tc_source_frames *frames) {
    if (is_plumbing(module->path)) return;
    uint64_t address = 0;
    Dwarf_Die *unit = tc_unit_at(module, offset, &address);
    const lookup at = {unit, address, arena, frames, frames->count};
    if (!unit || !find_functions(&at, unit, 0)) {
        GElf_Off within = 0;
        GElf_Sym symbol = {0};
        const char *name = module->symbols ? dwfl_module_addrinfo(module->symbols, offset, &within,
                                                                  &symbol, NULL, NULL, NULL)
                                           : NULL;
        if (name && strcmp(name, "_start") == 0) return;
        /* No offset is added, since it would change a finding's fingerprint with each build. */
        TC_PUSH(*frames, (tc_source_frame){.function = name && within < symbol.st_size
                                                           ? readable(name, arena)
                                                           : tc_format(arena, "(in %s)",
                                                                       *module->path
                                                                           ? file_name(module->path)
                                                                           : "generated code")});
    }
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, at.address) : NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0) return;
    TC_LAST(*frames).file = whole_path(&at, dwarf_linesrc(row, NULL, NULL));
    TC_LAST(*frames).line = (uint32_t)line;
}
