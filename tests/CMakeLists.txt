find_library(CUNIT_LIBRARY cunit REQUIRED)
# The system's own interpreter comes first, since the distribution's modules are installed for it.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(trace_builder STATIC support/builder.c support/calls.c support/details.c)
target_include_directories(trace_builder PUBLIC support)
target_link_libraries(trace_builder PUBLIC tracecheck_core)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX "/(builder|calls|details)\\.c$")
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC trace_builder ${CUNIT_LIBRARY})
target_compile_definitions(test_support PUBLIC TC_TEST_TRACES="${CMAKE_CURRENT_SOURCE_DIR}/traces")

# unit/NAME_test.c is a CUnit program. tools/NAME.c is a program that the scripts in cli/ run.
file(GLOB programs CONFIGURE_DEPENDS unit/*_test.c tools/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(name MATCHES "^(.*)_test$")
    add_test(NAME ${CMAKE_MATCH_1} COMMAND ${name})
  endif()
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS cli/*_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "^(.*)_test$" "cli_\\1" test ${name})
  add_test(
    NAME ${test}
    COMMAND ${TEST_PYTHON} -B -m unittest --verbose ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(${test} PROPERTIES ENVIRONMENT
                                          "TRACECHECK_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()

if(TRACECHECK_RACE_TESTS)
  add_custom_target(race-programs DEPENDS tracecheck write-shape random_trace planted_race memory_test)
  # Archer tells ThreadSanitizer how OpenMP's threads synchronize. It lies beside libomp.
  get_filename_component(libomp ${OpenMP_omp_LIBRARY} REALPATH)
  get_filename_component(llvm_libraries ${libomp} DIRECTORY)
  find_library(ARCHER_LIBRARY archer HINTS ${llvm_libraries} REQUIRED)
  add_test(
    NAME races
    COMMAND ${TEST_PYTHON} -B -m unittest --verbose races
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(races PROPERTIES ENVIRONMENT
                       "TRACECHECK_BUILD=${PROJECT_BINARY_DIR};OMP_TOOL_LIBRARIES=${ARCHER_LIBRARY}")
  return()
endif()

if(NOT TARGET tracecheck-mpi)
  message(WARNING "There is no tracecheck-mpi, so its tests are disabled.")
  set_tests_properties(cli_mpi PROPERTIES DISABLED ON)
  return()
endif()
add_executable(tracecheck-mpi-small-rounds ../cli/mpi_main.c ../cli/mpi_transport.c)
target_link_libraries(tracecheck-mpi-small-rounds PRIVATE tracecheck_cli MPI::MPI_C)
target_compile_definitions(tracecheck-mpi-small-rounds PRIVATE TC_ROUND_BYTES=1024)
add_executable(tracecheck-mpi-starved ../cli/mpi_main.c ../cli/mpi_transport.c cli/starve.c)
target_link_libraries(tracecheck-mpi-starved PRIVATE tracecheck_cli MPI::MPI_C)
target_link_options(tracecheck-mpi-starved PRIVATE -Wl,--wrap=calloc)
set_target_properties(tracecheck-mpi-small-rounds tracecheck-mpi-starved
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
