add_library(tracecheck_cli STATIC
  communicators.c guess.c help.c old_outputs.c options.c output_file.c raw_folder.c run.c values.c)
target_link_libraries(tracecheck_cli PUBLIC tracecheck_core tracecheck_convert)

add_executable(tracecheck main.c progress_bar.c supervisor.c)
target_link_libraries(tracecheck PRIVATE tracecheck_cli)

if(MPI_C_FOUND)
  add_executable(tracecheck-mpi mpi_main.c mpi_transport.c)
  target_link_libraries(tracecheck-mpi PRIVATE tracecheck_cli MPI::MPI_C)
endif()

if(TARGET recorders)
  add_executable(tracecheck-run run_main.c job.c job_environment.c job_options.c log_watch.c
                                lookout.c process_status.c progress_bar.c supervisor.c
                                waking_time.c)
  target_link_libraries(tracecheck-run PRIVATE tracecheck_cli)
  add_dependencies(tracecheck-run recorders)
  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tracecheck)
  target_compile_definitions(tracecheck-run PRIVATE TC_RECORDERS_FROM_BIN="${from_bin}"
                                                    TC_PRELOAD_NAME="libtracecheck-preload.so")
endif()
