#include "diagnostics/source_names.h"
#include "harness.h"

static void check_function(const char *name, const char *file, uint32_t traits, const char *shown) {
    tc_arena arena = {0};
    const tc_region region = {.name = name, .file = file, .traits = traits};
    CU_ASSERT_STRING_EQUAL(tc_function_as_written(&arena, &region), shown);
    tc_arena_free(&arena);
}

static void check_file(const char *file, const char *shown) {
    tc_arena arena = {0};
    CU_ASSERT_STRING_EQUAL(tc_file_as_written(&arena, file), shown);
    tc_arena_free(&arena);
}

static void marked_names_need_no_file(void) {
    static const char *const names[][2] = {
        {"__clover_module_MOD_clover_exchange", "clover_module::clover_exchange"},
        {"__grid.halo_MOD_swap", "grid::swap"},
        {"__grid_MOD_swap.constprop.0", "grid::swap"},
        {"MAIN__", "main program"},
        {"grid_mp_swap_", "grid::swap"},
        {"_QMgridPswap", "grid::swap"},
        {"_QMgridShaloFswapPpack", "grid::halo::swap::pack"},
        {"_QPswap", "swap"},
        {"_QFPinner", "inner"},
        {"_QQmain", "main program"},
        {"!$omp do @a.prep.opari.F90:12", "!$omp do @a.F90:12"}};
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        check_function(names[i][0], NULL, 0, names[i][1]);
}

static void other_names_change_only_in_fortran(void) {
    static const char *const names[][2] = {{"swap_", "swap"},
                                           {"swap_IP_pack_", "swap::pack"},
                                           {"grid.swap_", "grid::swap"},
                                           {"grid_mp_swap_", "grid::swap"},
                                           {"pack.3", "pack"},
                                           {"swap_.isra.0", "swap"},
                                           {"MAIN_", "main program"}};
    for (size_t i = 0; i < TC_LENGTH(names); i++) {
        check_function(names[i][0], "src/a.F90", 0, names[i][1]);
        check_function(names[i][0], "src/a.c", 0, names[i][0]);
    }
}

static void lookalikes_stay(void) {
    static const char *const names[] = {
        "",       "_",        "__",        "_Q",      "_QP",  "_QuickSort", "_QMgrid",
        "__MOD_", "__a_MOD_", "__A_MOD_b", "a_MOD_b", "swap", "grid::swap", "!$omp barrier"};
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        check_function(names[i], "a.f90", 0, names[i]);
}

static void mpi_calls_get_the_name_of_the_standard(void) {
    check_function("mpi_comm_dup_", NULL, 1, "MPI_Comm_dup");
    check_function("shmem_put", NULL, 1, "shmem_put");
    check_function("mpi_setup", "a.c", 0, "mpi_setup");
}

static void temporary_files_become_their_originals(void) {
    check_file("src/clover.input.prep.opari.F90", "src/clover.f90");
    check_file("clover.input.prep.F", "clover.f");
    check_file("clover.prep.opari.F90", "clover.F90");
    check_file("grid_2_1700000000_421.input.prep.opari.cpp", "grid_2.cpp");
    check_file("grid.opari.c", "grid.c");
    static const char *const ordinary[] = {"grid.prep.c", "read.input.F90", "a.opari.d/grid",
                                           "a.opari.d/grid.c", ".opari.c"};
    for (size_t i = 0; i < TC_LENGTH(ordinary); i++)
        check_file(ordinary[i], ordinary[i]);
}

TC_TEST_MAIN(TC_TEST(marked_names_need_no_file), TC_TEST(other_names_change_only_in_fortran),
             TC_TEST(lookalikes_stay), TC_TEST(mpi_calls_get_the_name_of_the_standard),
             TC_TEST(temporary_files_become_their_originals))
