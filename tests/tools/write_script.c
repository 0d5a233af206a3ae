/* write_script SCRIPT: writes that run as tracecheck-run would have recorded it, in a new folder
 * under TMPDIR, and prints the archive's path. See script.h and window_script.h. */
#include "builder_state.h"
#include "details.h"
#include "script.h"
#include "window_script.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    tc_test_trace *trace =
        strstr(argv[1], "Win_create")
            ? tc_test_window_script(argv[1])
            : tc_test_script_with((tc_test_setup){.creator = TC_TEST_OWN_RECORDER}, argv[1]);
    fputs(tc_test_finish(trace), stdout);
    trace->is_temporary = false;
    tc_test_trace_free(trace);
    return 0;
}
