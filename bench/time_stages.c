/* Runs each stage on one thread, and prints its name, its seconds, and how many of them lie outside
 * parallel regions. Those are what more cores cannot shorten. It needs gcc's OpenMP. */
#include "check/check.h"

#include <omp.h>
#include <stdio.h>

static double in_parallel, stage_began;

/* The linker sends every parallel region through here. */
void region_itself(void (*body)(void *), void *data, unsigned threads,
                   unsigned flags) __asm__("__real_GOMP_parallel");
void time_region(void (*body)(void *), void *data, unsigned threads,
                 unsigned flags) __asm__("__wrap_GOMP_parallel");

__attribute__((used)) void time_region(void (*body)(void *), void *data, unsigned threads,
                                       unsigned flags) {
    const double began = omp_get_wtime();
    region_itself(body, data, threads, flags);
    in_parallel += omp_get_wtime() - began;
}

static void end_stage(const char *name) {
    const double seconds = omp_get_wtime() - stage_began;
    printf("%s %f %f\n", name, seconds, seconds - in_parallel);
    in_parallel = 0;
    stage_began = omp_get_wtime();
}

/* The part of reading that only guards against damage. */
static void walk_files(const tc_trace *trace) {
    tc_bytes buffer = {0};
    for (size_t i = 0; i < trace->definitions.locations.count; i++) {
        char path[TC_PATH_SIZE];
        tc_framing framing;
        tc_location_path(&trace->archive, trace->definitions.locations.items[i].id, TC_EVENT_FILE,
                         path);
        tc_walk_file(path, TC_EVENT_FILE, trace->archive.anchor.event_chunk, &buffer, &framing);
    }
    TC_RELEASE(buffer);
}

static void after_stage(tc_stage stage) {
    static const char *const names[] = {[TC_STAGE_READING] = "reading",
                                        [TC_STAGE_MATCHING] = "matching",
                                        [TC_STAGE_REPLAYING] = "replay",
                                        [TC_STAGE_TIMING] = "timing",
                                        [TC_STAGE_DIAGNOSING] = "rules"};
    end_stage(names[stage]);
}

int main(int argc, char **argv) {
    tc_check_settings settings = tc_default_settings();
    settings.threads = 1;
    tc_check check;
    tc_error err = {"usage: time-stages ANCHOR"};
    stage_began = omp_get_wtime();
    if (argc != 2 || tc_check_open(argv[1], &settings, &check, &err) != TC_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    check.after_stage = after_stage;
    tc_check_run(&check);
    walk_files(&check.facts.trace);
    end_stage("guarding");
    tc_check_free(&check);
    end_stage("freeing");
    return 0;
}
