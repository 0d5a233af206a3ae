/* Writes the benchmark's archives: write-shape SHAPE FOLDER RANKS STEPS */
#include "shapes/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const bench_shape *const lists[] = {healthy_shapes, faulty_shapes, ordering_shapes,
                                           wildcard_shapes};

static const bench_shape *shape_named(const char *name) {
    for (size_t i = 0; i < TC_LENGTH(lists); i++)
        for (const bench_shape *shape = lists[i]; shape->name; shape++)
            if (strcmp(shape->name, name) == 0) return shape;
    return NULL;
}

static void print_usage(void) {
    fputs("usage: write-shape SHAPE FOLDER RANKS STEPS\nshapes:", stderr);
    for (size_t i = 0; i < TC_LENGTH(lists); i++)
        for (const bench_shape *shape = lists[i]; shape->name; shape++)
            fprintf(stderr, " %s", shape->name);
    fputc('\n', stderr);
}

static void write_thread(place at, const bench_shape *shape) {
    at.thread->skew = -shape->lag_per_rank * at.rank;
    tc_test_enter(at.thread, "main");
    for (at.step = 0; at.step < at.steps; at.step++)
        shape->write_step(&at);
    tc_test_leave(at.thread, "main");
    tc_test_end_thread(at.thread);
}

static tc_test_trace *archive;

static void write_mapping(OTF2_DefWriter *writer, OTF2_MappingType type, size_t count) {
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, count);
    for (size_t id = 0; id < count; id++)
        tc_test_require(OTF2_IdMap_AddIdPair(map, id, id));
    tc_test_require(OTF2_DefWriter_WriteMappingTable(writer, type, map));
    OTF2_IdMap_Free(map);
}

/* As Score-P writes them: id mappings, and a clock offset from the start and the end of the run.
 * They cost what real ones do, and change nothing. */
static void write_local_definitions(uint64_t location, OTF2_DefWriter *writer) {
    (void)location;
    write_mapping(writer, OTF2_MAPPING_STRING, archive->strings.count);
    write_mapping(writer, OTF2_MAPPING_REGION, archive->named[TC_TEST_REGIONS].count);
    write_mapping(writer, OTF2_MAPPING_COMM, archive->comms.count);
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, archive->earliest, 0, 0));
    tc_test_require(OTF2_DefWriter_WriteClockOffset(writer, archive->latest, 0, 0));
}

int main(int argc, char **argv) {
    const bench_shape *shape = argc == 5 ? shape_named(argv[1]) : NULL;
    if (!shape) {
        print_usage();
        return 2;
    }
    const uint32_t ranks = (uint32_t)strtoul(argv[3], NULL, 10),
                   steps = (uint32_t)strtoul(argv[4], NULL, 10);
    tc_test_trace *trace =
        tc_test_trace_new((tc_test_setup){.ranks = ranks,
                                          .folder = argv[2],
                                          .creator = shape->creator,
                                          .chunk_size = 1 << 20,
                                          .ranks_per_node = RANKS_PER_NODE,
                                          .mapped_ids = shape->define ? steps : 0});
    archive = trace;
    tc_test_on_local_definitions(trace, write_local_definitions);
    if (shape->define) shape->define(trace, ranks, steps);
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint32_t t = 0; t <= shape->more_threads; t++)
            write_thread((place){t ? tc_test_new_thread(trace, rank) : tc_test_rank(trace, rank),
                                 rank, ranks, 0, steps, t},
                         shape);
    tc_test_trace_free(trace);
    return 0;
}
