#include "options.h"

#include "base/text.h"
#include "guess.h"
#include "reader/trace.h"
#include "values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef tc_status option_reader(tc_options *options, const char *value, tc_error *err);

static tc_status find_format(tc_options *options, const char *name, const tc_output_format **format,
                             tc_error *err) {
    *format = tc_format_named(name);
    if (*format) return TC_OK;
    const char *names = tc_formats[0].name;
    for (size_t i = 1; i < tc_format_count; i++)
        names = tc_format(&options->arena, "%s, %s", names, tc_formats[i].name);
    return tc_fail(err, TC_BAD_USAGE, "`%s` is not one of %s", name, names);
}

/* The set of rules that a name can select. A blame selects findings, of any rule. */
static tc_status find_rules(tc_options *options, const char *name, bool groups_count,
                            uint64_t *rules, tc_error *err) {
    tc_guess guess = {.typed = name};
    *rules = 0;
    for (size_t r = 0; r < tc_rule_count; r++) {
        const tc_rule *rule = tc_rules[r];
        if (groups_count ? tc_name_selects(name, rule, rule->blame) : strcmp(name, rule->id) == 0)
            *rules |= tc_rule_bit(rule);
        if (groups_count) tc_guess_consider(&guess, tc_family_name(rule->family));
        if (groups_count && rule->blame) tc_guess_consider(&guess, tc_blame_name(rule->blame));
        tc_guess_consider(&guess, rule->id);
    }
    if (*rules) return TC_OK;
    return tc_fail(err, TC_BAD_USAGE, "`%s` is no rule%s%s See tracecheck --list-rules", name,
                   groups_count ? ", family or blame" : "",
                   tc_guess_phrase(&guess, "", &options->arena));
}

static tc_status read_format(tc_options *options, const char *value, tc_error *err) {
    return find_format(options, value, &options->format, err);
}

static tc_status check_output_path(const tc_options *options, const char *path, tc_error *err) {
    if (!*path) return tc_fail(err, TC_BAD_USAGE, "the file name is empty");
    if (strcmp(path, "-") == 0)
        return tc_fail(err, TC_BAD_USAGE,
                       "`-` is no file. For standard output, use --format or /dev/stdout");
    if (tc_ends_with(path, ".otf2") || tc_ends_with(path, ".def") || tc_ends_with(path, ".evt"))
        return tc_fail(err, TC_BAD_USAGE,
                       "`%s` names a file of an archive, and those are only read", path);
    bool is_taken = options->pairs_path && strcmp(options->pairs_path, path) == 0;
    for (size_t i = 0; i < options->outputs.count; i++)
        is_taken |= strcmp(options->outputs.items[i].path, path) == 0;
    if (is_taken && !tc_starts_with(path, "/dev/"))
        return tc_fail(err, TC_BAD_USAGE, "`%s` is given for two outputs", path);
    return TC_OK;
}

static tc_status read_output(tc_options *options, const char *value, tc_error *err) {
    tc_output_request request;
    const char *name;
    if (options->outputs.count == TC_MOST_OUTPUTS)
        return tc_fail(err, TC_BAD_USAGE, "there can be at most %d outputs", TC_MOST_OUTPUTS);
    tc_status status =
        tc_parse_assignment(value, "json=report.json", &options->arena, &name, &request.path, err);
    if (status == TC_OK) status = find_format(options, name, &request.format, err);
    if (status == TC_OK) status = check_output_path(options, request.path, err);
    if (status == TC_OK) TC_PUSH(options->outputs, request);
    return status;
}

static tc_status read_pairs(tc_options *options, const char *value, tc_error *err) {
    const tc_status status = check_output_path(options, value, err);
    options->pairs_path = value;
    return status;
}

static tc_status read_mend(tc_options *options, const char *value, tc_error *err) {
    if (!*value) return tc_fail(err, TC_BAD_USAGE, "the folder name is empty");
    if (options->mend_folder) return tc_fail(err, TC_BAD_USAGE, "there can be only one copy");
    options->mend_folder = value;
    return TC_OK;
}

static tc_status read_label(tc_options *options, const char *value, tc_error *err) {
    tc_label label;
    const tc_status status = tc_parse_assignment(tc_valid_utf8(&options->arena, value), "test=halo",
                                                 &options->arena, &label.key, &label.value, err);
    if (status != TC_OK) return status;
    size_t at = 0;
    while (at < options->check.labels.count &&
           strcmp(options->check.labels.items[at].key, label.key) != 0)
        at++;
    if (at == options->check.labels.count) TC_PUSH(options->check.labels, label);
    options->check.labels.items[at] = label;
    return TC_OK;
}

/* The folder need not exist here: the program may have been built elsewhere. */
static tc_status read_source_root(tc_options *options, const char *value, tc_error *err) {
    if (!*value) return tc_fail(err, TC_BAD_USAGE, "the folder name is empty");
    char *real = *value == '/' ? NULL : realpath(value, NULL);
    char *root = tc_valid_utf8(&options->arena, real ? real : value);
    free(real);
    while (tc_ends_with(root, "/"))
        root[strlen(root) - 1] = '\0';
    options->check.source_root = root;
    return TC_OK;
}

static tc_status read_examples(tc_options *options, const char *value, tc_error *err) {
    return tc_parse_count(value, 0, INT32_MAX, &options->check.examples, err);
}

static tc_status read_allow_overtaking(tc_options *options, const char *value, tc_error *err) {
    (void)err;
    TC_PUSH(options->check.declarations,
            (tc_declaration){"--allow-overtaking", value, TC_UNORDERED});
    return TC_OK;
}

static tc_status read_deterministic(tc_options *options, const char *value, tc_error *err) {
    (void)err;
    TC_PUSH(options->check.declarations,
            (tc_declaration){"--deterministic-matching", value, TC_PROMISED});
    return TC_OK;
}

static tc_status read_tolerance(tc_options *options, const char *value, tc_error *err) {
    return tc_parse_time(value, &options->check.clock_tolerance, err);
}

static tc_status read_rule(tc_options *options, const char *value, tc_error *err) {
    tc_level level;
    const char *severity;
    uint64_t rules;
    tc_status status = tc_parse_assignment(value, "pending-send=warning", &options->arena,
                                           &level.name, &severity, err);
    if (status == TC_OK) status = find_rules(options, level.name, true, &rules, err);
    if (status != TC_OK) return status;
    if (!tc_severity_named(severity, &level.severity))
        return tc_fail(err, TC_BAD_USAGE, "`%s` is not one of error, warning, note, off", severity);
    TC_PUSH(options->check.gate.levels, level);
    return TC_OK;
}

static tc_status read_fail_on(tc_options *options, const char *value, tc_error *err) {
    static const tc_severity levels[] = {TC_ERROR, TC_WARNING, TC_OFF};
    int choice;
    const tc_status status = tc_parse_choice(value, "error, warning, never", &choice, err);
    if (status == TC_OK) options->check.gate.fail_on = levels[choice];
    return status;
}

static tc_status read_baseline(tc_options *options, const char *value, tc_error *err) {
    if (options->check.baseline_path)
        return tc_fail(err, TC_BAD_USAGE, "there can be only one baseline");
    options->check.baseline_path = value;
    return TC_OK;
}

static tc_status read_allow_incomplete(tc_options *options, const char *value, tc_error *err) {
    if (!value) options->check.gate.allowed_incomplete = UINT64_MAX;
    for (char *rest = value ? tc_format(&options->arena, "%s", value) : NULL; rest;) {
        uint64_t rules;
        const tc_status status = find_rules(options, strsep(&rest, ","), true, &rules, err);
        if (status != TC_OK) return status;
        options->check.gate.allowed_incomplete |= rules;
    }
    return TC_OK;
}

static tc_status read_threads(tc_options *options, const char *value, tc_error *err) {
    return tc_parse_count(value, 1, 4096, &options->check.threads, err);
}

static tc_status read_max_memory(tc_options *options, const char *value, tc_error *err) {
    return tc_parse_size(value, &options->max_memory, err);
}

/* Or a typing error would show only once a large archive is half read. */
static tc_status read_scratch(tc_options *options, const char *value, tc_error *err) {
    if (!*value) return tc_fail(err, TC_BAD_USAGE, "the folder name is empty");
    if (access(tc_format(&options->arena, "%s/.", value), W_OK) != 0)
        return tc_fail(err, TC_BAD_USAGE, "cannot write to `%s`: %s", value, strerror(errno));
    options->scratch_folder = value;
    return TC_OK;
}

static tc_status read_explain(tc_options *options, const char *value, tc_error *err) {
    uint64_t rules;
    options->command = TC_EXPLAIN;
    options->explained = tc_rule_named(value);
    return strcmp(value, "all") == 0 ? TC_OK : find_rules(options, value, false, &rules, err);
}

static tc_status read_color(tc_options *options, const char *value, tc_error *err) {
    int choice;
    const tc_status status = tc_parse_choice(value, "auto, always, never", &choice, err);
    options->color = (tc_color)choice;
    return status;
}

/* An option either reads a value, or sets a flag, or names a command. */
typedef struct {
    const char *name;
    option_reader *read;
    size_t flag_at;
    tc_command command;
    bool value_is_optional;
} option;

static const option known_options[] = {
    {"format", .read = read_format},
    {"output", .read = read_output},
    {"pairs", .read = read_pairs},
    {"mend", .read = read_mend},
    {"label", .read = read_label},
    {"source-root", .read = read_source_root},
    {"per-rank", .flag_at = offsetof(tc_options, check.per_rank)},
    {"waits", .flag_at = offsetof(tc_options, check.waits)},
    {"examples", .read = read_examples},
    {"allow-overtaking", .read = read_allow_overtaking},
    {"deterministic-matching", .read = read_deterministic},
    {"clock-tolerance", .read = read_tolerance},
    {"rule", .read = read_rule},
    {"fail-on", .read = read_fail_on},
    {"baseline", .read = read_baseline},
    {"allow-incomplete", .read = read_allow_incomplete, .value_is_optional = true},
    {"threads", .read = read_threads},
    {"max-memory", .read = read_max_memory},
    {"scratch", .read = read_scratch},
    {"explain", .read = read_explain},
    {"list-rules", .command = TC_LIST_RULES},
    {"list-communicators", .command = TC_LIST_COMMUNICATORS},
    {"help", .command = TC_SHOW_HELP},
    {"version", .command = TC_SHOW_VERSION},
    {"quiet", .flag_at = offsetof(tc_options, quiet)},
    {"verbose", .flag_at = offsetof(tc_options, verbose)},
    {"color", .read = read_color},
};

/* Unlike getopt_long, this takes no abbreviation, which a new option could make ambiguous. */
static const option *find_option(tc_options *options, const char *argument, tc_error *err) {
    const char *name = strcmp(argument, "-h") == 0   ? "help"
                       : strcmp(argument, "-q") == 0 ? "quiet"
                       : strcmp(argument, "-v") == 0 ? "verbose"
                                                     : argument + strspn(argument, "-");
    const bool is_well_formed = name != argument + 1;
    tc_guess guess = {.typed = tc_format(&options->arena, "%.*s", (int)strcspn(name, "="), name)};
    for (size_t i = 0; i < TC_LENGTH(known_options); i++) {
        if (is_well_formed && strcmp(guess.typed, known_options[i].name) == 0)
            return &known_options[i];
        tc_guess_consider(&guess, known_options[i].name);
    }
    tc_fail(err, TC_BAD_USAGE, "unknown option `%s`%s See tracecheck --help", argument,
            tc_guess_phrase(&guess, "--", &options->arena));
    return NULL;
}

/* Reads the option at `*next`, and moves past it and its value. */
static tc_status read_option(tc_options *options, char ***next, tc_error *err) {
    const char *argument = *(*next)++, *sign = strchr(argument, '=');
    const option *found = find_option(options, argument, err);
    if (!found) return TC_BAD_USAGE;
    if (!found->read) {
        if (sign) return tc_fail(err, TC_BAD_USAGE, "--%s takes no value", found->name);
        if (found->flag_at) *((bool *)options + found->flag_at) = true;
        options->command = TC_MAX(options->command, found->command);
        return TC_OK;
    }
    const char *value = sign ? sign + 1 : NULL;
    if (!value && !found->value_is_optional) {
        if (!**next || tc_starts_with(**next, "--"))
            return tc_fail(err, TC_BAD_USAGE, "--%s needs a value. See tracecheck --help",
                           found->name);
        value = *(*next)++;
    }
    const tc_status status = found->read(options, value, err);
    return status == TC_OK ? TC_OK : tc_error_wrap(err, status, "--%s", found->name);
}

static tc_status read_archive(tc_options *options, const char *argument, tc_error *err) {
    if (!options->archive) {
        options->archive = argument;
        return TC_OK;
    }
    const char *rule = tc_rule_named(argument) ? argument : options->archive;
    if (options->check.gate.allowed_incomplete && tc_rule_named(rule))
        return tc_fail(err, TC_BAD_USAGE, "write --allow-incomplete=%s, with an equals sign", rule);
    return tc_fail(err, TC_BAD_USAGE, "give one archive at a time, not both `%s` and `%s`",
                   options->archive, argument);
}

static bool needs_pictures(const tc_options *options) {
    for (size_t i = 0; i < options->outputs.count; i++)
        if (options->outputs.items[i].format->needs_pictures) return true;
    return options->format && options->format->needs_pictures;
}

tc_status tc_parse_options(char **argv, bool on_terminal, tc_options *options, tc_error *err) {
    *options =
        (tc_options){.format = tc_format_named(on_terminal ? "text" : "json"),
                     .color = on_terminal || isatty(STDERR_FILENO) ? TC_COLOR_AUTO : TC_COLOR_NEVER,
                     .check = tc_default_settings()};
    tc_status status = TC_OK;
    bool options_ended = false;
    for (char **next = argv + (*argv != NULL); *next && status == TC_OK;) {
        if (options_ended || **next != '-' || !(*next)[1])
            status = read_archive(options, *next++, err);
        else if (strcmp(*next, "--") == 0)
            options_ended = *next++;
        else
            status = read_option(options, &next, err);
    }
    options->check.needs_pictures = needs_pictures(options);
    if (status == TC_OK && options->mend_folder && options->command == TC_LIST_COMMUNICATORS)
        return tc_fail(err, TC_BAD_USAGE,
                       "--mend needs the check, which --list-communicators skips");
    if (status == TC_OK && !options->archive && tc_needs_archive(options))
        return tc_fail(err, TC_BAD_USAGE,
                       "give an archive, as in: tracecheck traces.otf2. See tracecheck --help");
    return status;
}

void tc_options_free(tc_options *options) {
    TC_RELEASE(options->outputs);
    tc_settings_free(&options->check);
    tc_arena_free(&options->arena);
}
