#include "base/temporary.h"

#include "base/error.h"
#include "base/numbers.h"

#include <assert.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

static tc_temporaries private_list;
static tc_temporaries *list = &private_list;

void tc_temporaries_list_in(tc_temporaries *shared) {
    list = shared;
}

static char *find(const char *path) {
    for (size_t i = 0; i < TC_LENGTH(list->paths); i++)
        if (strcmp(list->paths[i], path) == 0) return list->paths[i];
    return NULL;
}

void tc_temporary_add(const char *path) {
    assert(*path); /* An empty path marks a free slot. */
    char *slot = find("");
    if (!slot || strlen(path) >= sizeof list->paths[0])
        tc_abandon("cannot keep track of the temporary path `%s`", path);
    memcpy(slot, path, strlen(path) + 1);
}

void tc_temporary_forget(const char *path) {
    char *slot = find(path);
    if (slot) slot[0] = '\0';
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void tc_temporary_remove(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    tc_temporary_forget(path);
}

void tc_temporaries_remove_all(void) {
    for (size_t i = 0; i < TC_LENGTH(list->paths); i++)
        if (list->paths[i][0]) tc_temporary_remove(list->paths[i]);
}
