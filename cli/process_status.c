#include "process_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tc_process_status tc_process_status_of(pid_t pid) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file) return (tc_process_status){0};
    const char *after_name = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    if (!after_name || strlen(after_name) < strlen(") S")) return (tc_process_status){0};
    return (tc_process_status){after_name[2], (pid_t)strtol(after_name + strlen(") S"), NULL, 10)};
}
