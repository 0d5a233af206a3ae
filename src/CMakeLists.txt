file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/recorder/(log|preload|rank|convert)/[a-z_]*\\.c$")
add_library(tracecheck_core STATIC ${sources})
target_include_directories(tracecheck_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tracecheck_core PUBLIC OTF2::OTF2 Jansson::Jansson OpenMP::OpenMP_C
                                             Threads::Threads ${CMAKE_DL_LIBS} m)

include(Embed)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/diagnostics/writers/page)
file(GLOB page_parts CONFIGURE_DEPENDS ${page}/*.css ${page}/*.js)
embed_text(tracecheck_core tc_page ${page}/page.html ${page_parts})

# Only a crash needs libgcc's unwinder, and loading it would slow every start.
target_link_options(tracecheck_core PUBLIC -static-libgcc)

add_subdirectory(recorder)
