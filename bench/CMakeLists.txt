file(GLOB shapes CONFIGURE_DEPENDS shapes/*.c)
add_executable(write-shape write_shape.c ${shapes})
target_link_libraries(write-shape PRIVATE trace_builder)

add_executable(bare-read bare_read.c)
target_link_libraries(bare-read PRIVATE tracecheck_core)

add_executable(time-stages time_stages.c)
target_link_libraries(time-stages PRIVATE tracecheck_core)
target_link_options(time-stages PRIVATE -Wl,--wrap=GOMP_parallel)

if(MPI_C_FOUND)
  add_library(count-exchanges MODULE count_exchanges.c)
  target_link_libraries(count-exchanges PRIVATE MPI::MPI_C)
  set_target_properties(count-exchanges PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
