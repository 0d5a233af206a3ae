/* Runs each stage on one thread, and prints its name, its seconds, and how many of them lie outside
 * parallel regions. Those are what more cores cannot shorten. It needs gcc's OpenMP. */
#include "diagnostics/diagnose.h"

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

int main(int argc, char **argv) {
    tc_facts facts = {0};
    tc_trace *trace = &facts.trace;
    tc_report report = {0};
    tc_error err = {"usage: time-stages ANCHOR"};
    stage_began = omp_get_wtime();
    if (argc != 2 || tc_trace_open(argv[1], trace, &err) != TC_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    facts.tolerance = trace->definitions.ticks_per_second / 1000;
    tc_trace_read(trace, 3, 1);
    end_stage("reading");
    walk_files(trace);
    end_stage("guarding");
    tc_match_messages(trace, facts.tolerance, &facts.pairs);
    tc_match_collectives(trace, &facts.collectives);
    end_stage("matching");
    tc_replay_run(trace, &facts.pairs, &facts.collectives, &facts.replay);
    end_stage("replay");
    tc_analyze_timing(trace, &facts.pairs, &facts.collectives, facts.tolerance, &facts.timing);
    end_stage("timing");
    tc_diagnose(&facts, 3, NULL, &report);
    end_stage("rules");
    tc_report_free(&report);
    tc_facts_free(&facts);
    end_stage("freeing");
    return 0;
}
