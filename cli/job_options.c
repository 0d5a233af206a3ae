#include "job_options.h"

#include "base/text.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

static bool is_option(const char *word, const char *name) {
    return tc_starts_with(word, name) && (!word[strlen(name)] || word[strlen(name)] == '=');
}

/* tracecheck's parser knows: it accepts any other option alone. */
static bool takes_next_word(char *option) {
    tc_options probe;
    tc_error ignored;
    const tc_status status =
        tc_parse_options((char *[]){"", option, "--", "archive", NULL}, true, &probe, &ignored);
    tc_options_free(&probe);
    return status != TC_OK && !strchr(option, '=');
}

static tc_status read_timeout(const char *value, double *seconds, tc_error *err) {
    char *unit;
    const double number = strtod(value, &unit);
    const double scale = strcmp(unit, "m") == 0 ? 60 : strcmp(unit, "h") == 0 ? 3600 : 0;
    *seconds = number * scale;
    if ((scale > 0 || tc_parse_time(value, seconds, err) == TC_OK) && *seconds > 0) return TC_OK;
    return tc_fail(err, TC_BAD_USAGE, "--timeout: `%s` is not a time such as 30s, 5m or 2h", value);
}

tc_status tc_parse_job_options(char **argv, tc_job_options *options, tc_error *err) {
    *options = (tc_job_options){0};
    TC_ARRAY(char *) passed = {0};
    TC_PUSH(passed, "tracecheck-run");
    TC_PUSH(passed, "archive"); /* For the parser, which insists on one. */
    const char *archive = NULL;
    tc_status status = TC_OK;
    char **next = argv + (*argv != NULL);
    while (status == TC_OK && *next && **next == '-' && strcmp(*next, "--") != 0) {
        char *option = *next++, *sign = strchr(option, '=');
        char *word =
            *next && !tc_starts_with(*next, "--") && takes_next_word(option) ? *next++ : NULL;
        const char *value = sign ? sign + 1 : word ? word : "";
        if (is_option(option, "--format")) {
            status = tc_fail(
                err, TC_BAD_USAGE,
                "--format: standard output belongs to the program. Use --output FORMAT=FILE");
        } else if (is_option(option, "--timeout")) {
            status = read_timeout(value, &options->timeout, err);
        } else if (is_option(option, "--archive")) {
            archive = value;
            if (!*value)
                status = tc_fail(err, TC_BAD_USAGE, "--archive needs the name of a new folder");
        } else {
            TC_PUSH(passed, option);
            if (word) TC_PUSH(passed, word);
        }
    }
    TC_PUSH(passed, NULL);
    options->command = next + (*next && strcmp(*next, "--") == 0);
    if (status == TC_OK) status = tc_parse_options(passed.items, true, &options->check, err);
    TC_RELEASE(passed);
    options->check.archive = archive;
    if (status == TC_OK && !*options->command && tc_needs_archive(&options->check))
        return tc_fail(err, TC_BAD_USAGE,
                       "give a command, as in: tracecheck-run mpirun -n 4 ./solver");
    return status;
}
