add_executable(write-shape write_shape.c)
target_link_libraries(write-shape PRIVATE trace_builder)

add_executable(bare-read bare_read.c)
target_link_libraries(bare-read PRIVATE tracecheck_core)
