/* The command line. */
#ifndef TC_CLI_OPTIONS_H
#define TC_CLI_OPTIONS_H

#include "check/settings.h"
#include "diagnostics/writers/formats.h"

enum { TC_MOST_OUTPUTS = 64 };

/* Of two that are asked for, the later in this list is carried out. */
typedef enum {
    TC_CHECK,
    TC_LIST_COMMUNICATORS,
    TC_EXPLAIN,
    TC_LIST_RULES,
    TC_SHOW_HELP,
    TC_SHOW_VERSION,
} tc_command;

typedef enum { TC_COLOR_AUTO, TC_COLOR_ALWAYS, TC_COLOR_NEVER } tc_color;

typedef struct {
    const tc_output_format *format;
    const char *path;
} tc_output_request;

typedef struct {
    tc_command command;
    const char *archive;
    const tc_rule *explained; /* NULL for all rules. */

    const tc_output_format *format; /* Of standard output. */
    TC_ARRAY(tc_output_request) outputs;
    const char *pairs_path, *mend_folder;
    bool quiet, verbose;
    tc_color color;

    tc_check_settings check;
    uint64_t max_memory;        /* 0 for what is available. */
    const char *scratch_folder; /* NULL for the default. */
    tc_arena arena;
} tc_options;

/* `on_terminal` says whether a person reads standard output. Free `*options` in either case. */
tc_status tc_parse_options(char **argv, bool on_terminal, tc_options *options, tc_error *err);
void tc_options_free(tc_options *options);

static inline bool tc_needs_archive(const tc_options *options) {
    return options->command == TC_CHECK || options->command == TC_LIST_COMMUNICATORS;
}

#endif
