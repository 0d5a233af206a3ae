/* Turns a call path into the names of its functions and a place in the source. */
#include "diagnostics/draft.h"
#include "diagnostics/source_names.h"

#include <inttypes.h>
#include <string.h>

static const char *relative_to_root(const tc_draft *draft, const char *file) {
    const char *root = draft->source_root;
    file = tc_file_as_written(draft->arena, file);
    if (!root) return file;
    if (tc_starts_with(file, root) && file[strlen(root)] == '/') file += strlen(root) + 1;
    while (tc_starts_with(file, "./"))
        file += 2;
    return file;
}

/* Where the function is at that moment. NULL where the trace does not say. */
static const tc_source *source_of(const tc_draft *draft, const tc_path *frame) {
    if (frame->source == TC_NONE) return NULL;
    const tc_source *source = &draft->definitions->sources.items[frame->source];
    return source->file && *source->file && source->line ? source : NULL;
}

/* Code from a library's header is inlined into the program, and is not where to look. */
static bool is_of_system(const char *file) {
    return tc_starts_with(file, "/usr/include/") || tc_starts_with(file, "/usr/lib/");
}

/* Takes the frames from the innermost outward. A loop or a library's frame has no source, and the
 * function around it may. */
static void consider_place(const tc_draft *draft, tc_example *example, const char *function,
                           const tc_region *region, const tc_source *source) {
    const char *file = source ? source->file : region->file;
    if (!example->function) example->function = function;
    if (!file || (example->file && (!is_of_system(example->file) || is_of_system(file)))) return;
    example->function = function;
    example->file = relative_to_root(draft, file);
    example->line = source ? source->line : region->line;
    example->is_own_line = source;
}

static const char *brief_source(const tc_draft *draft, const tc_source *source) {
    const char *file = tc_file_as_written(draft->arena, source->file), *slash = strrchr(file, '/');
    return TC_SAY(draft, "%s:%" PRIu32, slash ? slash + 1 : file, source->line);
}

/* Deep recursion would make a report as large as the depth squared, so its middle is left out. */
void tc_place_example(const tc_draft *draft, uint32_t path, tc_example *example) {
    enum { OUTERMOST = 32, INNERMOST = 224 };
    const tc_path *paths = draft->facts->trace.paths.list.items;
    const size_t depth = paths[path].depth;
    const bool is_cut = depth > OUTERMOST + INNERMOST + 1;
    example->depth = is_cut ? OUTERMOST + INNERMOST + 1 : depth;
    example->call_path = TC_ARENA_NEW(draft->arena, const char *, example->depth);
    example->call_lines = TC_ARENA_NEW(draft->arena, const char *, example->depth);
    const tc_source *of_call = NULL; /* An MPI call's own source is its caller's line. */
    for (size_t at = example->depth; at-- > 0; path = paths[path].parent) {
        if (is_cut && at == OUTERMOST) {
            example->call_path[at--] =
                TC_SAY(draft, "(%zu more calls)", depth - OUTERMOST - INNERMOST);
            while (paths[path].depth > OUTERMOST)
                path = paths[path].parent;
        }
        const tc_region *region = paths[path].region == TC_NONE
                                      ? NULL
                                      : &draft->definitions->regions.items[paths[path].region];
        example->call_path[at] =
            region ? tc_function_as_written(draft->arena, region) : "(undefined region)";
        const tc_source *own = source_of(draft, &paths[path]), *source = own ? own : of_call;
        const bool is_call = region && region->traits;
        of_call = is_call ? source : NULL;
        if (!region || is_call) continue;
        if (source) example->call_lines[at] = brief_source(draft, source);
        consider_place(draft, example, example->call_path[at], region, source);
    }
    if (of_call && !example->file) consider_place(draft, example, NULL, NULL, of_call);
}
