#include "reader/format/unreadable.h"

#include <errno.h>
#include <string.h>

tc_status tc_refuse_unreadable(const char *path, int failure, tc_error *err) {
    const char *advice = failure == EACCES   ? ". Ask its owner for read access (chmod -R a+rX)"
                         : failure == EMFILE ? ". Raise ulimit -n, or use fewer --threads"
                         : failure == ENOENT ? ". Give an anchor file (*.otf2) or its folder"
                                             : "";
    return tc_fail(err, TC_BAD_INPUT, "cannot open `%s`: %s%s", path, strerror(failure), advice);
}

void tc_abandon_unreadable(const char *path, int failure) {
    tc_error err;
    tc_refuse_unreadable(path, failure, &err);
    tc_abandon("%s", err.message);
}
