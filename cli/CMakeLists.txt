add_library(tracecheck_cli STATIC
  communicators.c guess.c help.c old_outputs.c options.c output_file.c run.c values.c)
target_link_libraries(tracecheck_cli PUBLIC tracecheck_core)

add_executable(tracecheck main.c progress_bar.c supervisor.c)
target_link_libraries(tracecheck PRIVATE tracecheck_cli)

if(MPI_C_FOUND)
  add_executable(tracecheck-mpi mpi_main.c mpi_transport.c)
  target_link_libraries(tracecheck-mpi PRIVATE tracecheck_cli MPI::MPI_C)
endif()
