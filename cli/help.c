#include "help.h"

#include "base/text.h"
#include "diagnostics/writers/terminal.h"

#include <string.h>

static const char usage[] =
    "Usage: tracecheck [OPTIONS] ARCHIVE\n"
    "\n"
    "Checks an OTF2 trace of an MPI program, and says what is wrong, where and why.\n"
    "ARCHIVE is a *.otf2 file, its folder, or the folder that a killed job left. It is only read.\n"
    "\n"
    "Reports:\n"
    "  --format FORMAT        text, json, sarif, junit, codequality, prometheus or html\n"
    "                         (default: text on a terminal, otherwise json)\n"
    "  --output FORMAT=FILE   also write this format to a file; repeatable\n"
    "  --pairs FILE           write every pair of send and receive as CSV\n"
    "  --mend DIR             write a copy with corrected clocks and cut files ended, to a new "
    "folder\n"
    "  --label KEY=VALUE      tell this test's reports from another's; repeatable\n"
    "  --source-root DIR      make source paths relative to DIR\n"
    "  --per-rank             add times, events and messages for each rank\n"
    "  --waits                say which calls wait, and whose work causes that\n"
    "  --examples N           examples kept for each finding (default: 3)\n"
    "  --color WHEN           auto, always or never\n"
    "  -v, --verbose          show every finding and example in the text report\n"
    "  -q, --quiet            write no summary and no progress to standard error\n"
    "\n"
    "Matching (COMM is a name, an id or `all`; repeatable):\n"
    "  --allow-overtaking COMM        the program set mpi_assert_allow_overtaking on COMM,\n"
    "                                 or you ask what would happen if it did\n"
    "  --deterministic-matching COMM  you promise that order gives the right pairs on COMM\n"
    "  --clock-tolerance TIME         clock errors up to TIME are only a note (default: 1ms)\n"
    "\n"
    "Gate:\n"
    "  --rule RULE=LEVEL              error, warning, note or off, for a rule, a family or a "
    "blame;\n"
    "                                 repeatable, and the last wins\n"
    "  --fail-on LEVEL                error (default), warning or never\n"
    "  --baseline FILE                excuse the findings of an earlier JSON report\n"
    "  --allow-incomplete[=RULE,...]  exit 0 in place of 3, if only these rules leave parts "
    "unchecked\n"
    "\n"
    "Resources:\n"
    "  --threads N            default: what OpenMP gives\n"
    "  --max-memory SIZE      use scratch files past this, such as 8G (default: what is "
    "available)\n"
    "  --scratch DIR          the folder for those files, on a disk (default: TMPDIR)\n"
    "\n"
    "Information:\n"
    "  --explain RULE         what a rule means and what to do; `all` for every rule\n"
    "  --list-rules           every rule, with its level\n"
    "  --list-communicators   the archive's communicators\n"
    "  -h, --help             this text\n"
    "  --version              the version\n"
    "\n"
    "Exit status: 0 pass, 1 fail, 2 nothing was checked, 3 some of it could not be checked.\n";

static void list_rules(FILE *out) {
    for (size_t r = 0; r < tc_rule_count; r++) {
        const tc_rule *rule = tc_rules[r];
        if (!r || rule->family != tc_rules[r - 1]->family)
            fprintf(out, "%s%s\n", r ? "\n" : "", tc_family_name(rule->family));
        const int column =
            fprintf(out, "  %-26s %-8s ", rule->id, tc_severity_name(rule->severity));
        tc_write_wrapped(out, rule->summary, (size_t)column, (size_t)column);
    }
    fputs("\nMore on one: tracecheck --explain RULE\n", out);
}

/* It is Markdown, so that the same text is the manual's page. */
static void explain(FILE *out, const tc_rule *rule, tc_arena *arena) {
    const char *blame = tc_blame_name(rule->blame);
    fprintf(out, "## %s\n\n", rule->id);
    tc_write_wrapped(out, tc_format(arena, "Fires when %s.", rule->summary), 0, 0);
    fprintf(out, "\n- Family: %s\n- Level: %s\n- Blame: %s\n- Count: %s\n",
            tc_family_name(rule->family), tc_severity_name(rule->severity), blame ? blame : "none",
            rule->counts);
    for (char *rest = tc_format(arena, "%s", rule->explanation); rest;) {
        fputc('\n', out);
        tc_write_wrapped(out, strsep(&rest, "\n"), 0, 0);
    }
}

static void explain_all(FILE *out, tc_arena *arena) {
    fputs("# Rules\n\nThis page is the output of `tracecheck --explain all`.\n\n"
          "| Rule | Family | Level | Fires when |\n| --- | --- | --- | --- |\n",
          out);
    for (size_t r = 0; r < tc_rule_count; r++)
        fprintf(out, "| [`%s`](#%s) | %s | %s | %s |\n", tc_rules[r]->id, tc_rules[r]->id,
                tc_family_name(tc_rules[r]->family), tc_severity_name(tc_rules[r]->severity),
                tc_rules[r]->summary);
    for (size_t r = 0; r < tc_rule_count; r++) {
        fputc('\n', out);
        explain(out, tc_rules[r], arena);
    }
}

void tc_write_help(FILE *out, const tc_options *options) {
    tc_arena arena = {0};
    if (options->command == TC_SHOW_VERSION)
        fputs("tracecheck " TC_VERSION "\n", out);
    else if (options->command == TC_LIST_RULES)
        list_rules(out);
    else if (options->command == TC_EXPLAIN && options->explained)
        explain(out, options->explained, &arena);
    else if (options->command == TC_EXPLAIN)
        explain_all(out, &arena);
    else
        fputs(usage, out);
    tc_arena_free(&arena);
}
