#include "diagnostics/writers/formats.h"

#include "diagnostics/writers/html.h"

#include <string.h>

const tc_output_format tc_formats[] = {
    {.name = "json", .write = tc_write_json},
    {.name = "text", .write = tc_write_text},
    {.name = "sarif", .write = tc_write_sarif},
    {.name = "junit", .write = tc_write_junit},
    {.name = "codequality", .write = tc_write_codequality},
    {.name = "prometheus", .write = tc_write_prometheus},
    {.name = "html", .write = tc_write_html, .needs_pictures = true},
};
const size_t tc_format_count = TC_LENGTH(tc_formats);

const tc_output_format *tc_format_named(const char *name) {
    for (size_t i = 0; i < tc_format_count; i++)
        if (strcmp(tc_formats[i].name, name) == 0) return &tc_formats[i];
    return NULL;
}
