#include "diagnostics/source_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
/* Fortran compilers write names in lower case, and keep capitals for their own marks. */
#define NAME "abcdefghijklmnopqrstuvwxyz_" DIGITS

static const char main_program[] = "main program";

static bool cut_suffix(char *text, const char *suffix) {
    if (!tc_ends_with(text, suffix) || !strcmp(text, suffix)) return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

/* Cuts an ending such as `_12`. */
static bool cut_number(char *text, char separator) {
    char *at = strrchr(text, separator);
    if (!at || at == text || !at[1] || at[1 + strspn(at + 1, DIGITS)]) return false;
    *at = '\0';
    return true;
}

static bool is_fortran_file(const char *file) {
    static const char *const extensions[] = {".f",   ".for", ".ftn", ".fpp", ".f77", ".f90",
                                             ".f95", ".f03", ".f08", ".f18", ".cuf"};
    const char *extension = file ? strrchr(file, '.') : NULL;
    for (size_t i = 0; extension && i < TC_LENGTH(extensions); i++)
        if (strcasecmp(extension, extensions[i]) == 0) return true;
    return false;
}

const char *tc_file_as_written(tc_arena *arena, const char *file) {
    if (!strstr(file, ".prep.") && !strstr(file, ".opari.")) return file;
    char *stem = tc_format(arena, "%s", file), *extension = strrchr(stem, '.');
    if (strchr(extension, '/')) return file;
    *extension++ = '\0';
    const bool is_instrumented = cut_suffix(stem, ".opari");
    const bool is_preprocessed = cut_suffix(stem, ".prep");
    const bool has_input = is_preprocessed && cut_suffix(stem, ".input");
    if (!is_instrumented && !has_input) return file;
    if (has_input && is_fortran_file(file)) {
        /* Score-P makes this copy only to put the extension in capitals. */
        for (char *at = extension; *at; at++)
            *at = (char)tolower((unsigned char)*at);
    } else if (has_input && cut_number(stem, '_')) {
        cut_number(stem, '_'); /* The time of compiling, in seconds and microseconds. */
    }
    return tc_format(arena, "%s.%s", stem, extension);
}

/* `_QMsolverFstepPinner`: each scope has a capital for its kind. NULL for any other name. */
static const char *from_flang(tc_arena *arena, const char *name) {
    if (!tc_starts_with(name, "_Q")) return NULL;
    const char *plain = "";
    for (const char *at = name + 2; *at && strchr("MSFP", *at);) {
        const char kind = *at++;
        const int length = (int)strspn(at, NAME);
        /* A main program may have no name. */
        if (length) plain = tc_format(arena, "%s%s%.*s", plain, *plain ? "::" : "", length, at);
        at += length;
        if (kind == 'P') return length && !*at ? plain : NULL;
    }
    return NULL;
}

/* `__solver_MOD_step`, or `__solver.part_MOD_step` in a submodule. NULL for any other name. */
static const char *from_gfortran(tc_arena *arena, const char *name) {
    if (!tc_starts_with(name, "__")) return NULL;
    const char *mark = strstr(name + 2, "_MOD_");
    if (!mark || !mark[strlen("_MOD_")] || name + strspn(name, NAME ".") != mark + 1) return NULL;
    const char *function = mark + strlen("_MOD_");
    const size_t module = TC_MIN(strcspn(name + 2, "."), (size_t)(mark - name - 2));
    /* The optimizer names its copies `step.constprop.0` and the like. */
    return tc_format(arena, "%.*s::%.*s", (int)module, name + 2, (int)strcspn(function, "."),
                     function);
}

/* `solver_mp_step_`, `step_IP_inner_`, and any compiler's `step_`. */
static const char *without_underscore(tc_arena *arena, const char *name) {
    char *plain = tc_format(arena, "%s", name);
    /* gfortran numbers a contained procedure, as the optimizer does its copies. */
    const bool is_numbered = cut_number(plain, '.');
    if (is_numbered) plain[strcspn(plain, ".")] = '\0';
    if (plain[strspn(plain, NAME "IP.")] || !isalpha((unsigned char)*plain)) return name;
    if (!cut_suffix(plain, "_")) return is_numbered ? plain : name;
    static const char *const marks[] = {"_mp_", "_IP_", "."};
    for (size_t i = 0; i < TC_LENGTH(marks); i++) {
        const char *mark = strstr(plain, marks[i]);
        if (mark && mark[strlen(marks[i])])
            plain =
                tc_format(arena, "%.*s::%s", (int)(mark - plain), plain, mark + strlen(marks[i]));
    }
    return plain;
}

static const char *mpi_call(tc_arena *arena, const char *name) {
    if (!tc_starts_with(name, "mpi_") || !isalpha((unsigned char)name[4])) return name;
    char *plain = tc_format(arena, "MPI_%c%s", toupper((unsigned char)name[4]), name + 5);
    while (cut_suffix(plain, "_")) {
    }
    return plain;
}

const char *tc_function_as_written(tc_arena *arena, const tc_region *region) {
    const char *name = region->name;
    if (region->traits) return mpi_call(arena, name);
    /* OPARI2's regions hold their file: `!$omp do @solver.F90:12`. */
    const char *line = tc_starts_with(name, "!$omp") ? strrchr(name, ':') : NULL;
    if (line)
        return tc_format(
            arena, "%s%s",
            tc_file_as_written(arena, tc_format(arena, "%.*s", (int)(line - name), name)), line);
    if (!strcmp(name, "MAIN__") || !strcmp(name, "_QQmain")) return main_program;
    const char *plain = from_flang(arena, name);
    if (!plain) plain = from_gfortran(arena, name);
    if (plain) return plain;
    /* A function in C may end in an underscore too. */
    const bool is_fortran = region->file ? is_fortran_file(region->file)
                                         : strstr(name, "_mp_") && tc_ends_with(name, "_");
    if (!is_fortran) return name;
    return strcmp(name, "MAIN_") ? without_underscore(arena, name) : main_program;
}
