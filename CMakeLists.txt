cmake_minimum_required(VERSION 3.20)
project(
  tracecheck
  VERSION 0.1.0
  DESCRIPTION "An offline validator for OTF2 traces of MPI programs"
  LANGUAGES C)

option(TRACECHECK_TESTS "Build the tests and the benchmark" OFF)
option(TRACECHECK_MPI "Build tracecheck-mpi, if MPI is found" ON)
option(TRACECHECK_RUN "Build tracecheck-run, if MPI, libunwind and xxHash are found" ON)
option(TRACECHECK_STRICT "Treat warnings as errors" OFF)
option(TRACECHECK_SANITIZE "Build with ASan and UBSan" OFF)
option(TRACECHECK_RACE_TESTS "Add the tests that need ThreadSanitizer" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(CompilerSettings)
include(GNUInstallDirs)
find_package(OTF2 3.0 REQUIRED)
find_package(Jansson 2.13 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
if(TRACECHECK_MPI)
  find_package(MPI COMPONENTS C)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(src)
add_subdirectory(cli)
include(Packaging)

if(TRACECHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
