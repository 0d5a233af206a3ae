/* Files and folders that must not outlive the run, however it ends. */
#ifndef TC_BASE_TEMPORARY_H
#define TC_BASE_TEMPORARY_H

typedef struct {
    char paths[8][4096];
} tc_temporaries;

/* The list lives in `shared` from now on, so that another process can clean up after a crash. */
void tc_temporaries_list_in(tc_temporaries *shared);

void tc_temporary_add(const char *path);

/* Call after the path was renamed into its lasting place. */
void tc_temporary_forget(const char *path);

/* Removes the file or tree, without following links, and forgets it. */
void tc_temporary_remove(const char *path);
void tc_temporaries_remove_all(void);

#endif
