find_package(PkgConfig REQUIRED)
pkg_check_modules(Libdw REQUIRED IMPORTED_TARGET libdw)

# tracecheck reads raw folders too, so the converter is built with or without MPI.
file(GLOB converter_sources CONFIGURE_DEPENDS convert/*.c)
add_library(tracecheck_convert STATIC ${converter_sources} log/calls.c)
target_link_libraries(tracecheck_convert PUBLIC tracecheck_core PkgConfig::Libdw)

include(RecordedMpis)
pkg_check_modules(Libunwind IMPORTED_TARGET libunwind)
pkg_check_modules(Xxhash libxxhash)
if(NOT TRACECHECK_RUN OR NOT mpis OR NOT Libunwind_FOUND OR NOT Xxhash_FOUND)
  message(STATUS "No tracecheck-run: it needs an MPI, libunwind and xxHash")
  return()
endif()

# All that follows is loaded into the user's program, which has no sanitizer's runtime.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/recorders)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/recorders)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_library(tracecheck-preload MODULE preload/preload.c preload/weak_references.c log/calls.c)
target_include_directories(tracecheck-preload PRIVATE ..)
target_link_libraries(tracecheck-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_executable(start-rank preload/start_rank.c)
target_compile_definitions(start-rank PRIVATE TC_PRELOAD_NAME="libtracecheck-preload.so")
set(parts tracecheck-preload start-rank)

file(GLOB rank_sources CONFIGURE_DEPENDS rank/*.c)
foreach(mpi IN LISTS mpis)
  set(target recorder-for-${mpi})
  add_library(${target} MODULE ${rank_sources} log/calls.c)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "")
  target_include_directories(${target} PRIVATE ..)
  target_include_directories(${target} SYSTEM PRIVATE ${${mpi}_INCLUDES} ${Xxhash_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE ${${mpi}_LIBRARY} PkgConfig::Libunwind Threads::Threads
                                          ${CMAKE_DL_LIBS})
  list(APPEND parts ${target})
endforeach()

add_custom_target(recorders DEPENDS ${parts})
install(TARGETS ${parts} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tracecheck)
