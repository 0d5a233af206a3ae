# Finds OTF2 by OTF2_ROOT, otf2-config or pkg-config, in that order, and defines OTF2::OTF2.
# It has no CMake package of its own, and Debian gives the library another name.

set(_otf2_hints)
find_program(OTF2_CONFIG otf2-config)
if(OTF2_CONFIG)
  execute_process(
    COMMAND ${OTF2_CONFIG} --cppflags
    OUTPUT_VARIABLE _otf2_compile
    ERROR_QUIET)
  execute_process(
    COMMAND ${OTF2_CONFIG} --ldflags
    OUTPUT_VARIABLE _otf2_link
    ERROR_QUIET)
  string(REGEX MATCHALL "-[IL][^ \n]+" _otf2_hints "${_otf2_compile} ${_otf2_link}")
  list(TRANSFORM _otf2_hints REPLACE "^-[IL]" "")
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(_otf2_pc QUIET otf2)
  list(APPEND _otf2_hints ${_otf2_pc_INCLUDE_DIRS} ${_otf2_pc_LIBRARY_DIRS})
endif()

find_path(OTF2_INCLUDE_DIR otf2/otf2.h HINTS ${_otf2_hints})
find_library(OTF2_LIBRARY NAMES otf2 open-trace-format2 NAMES_PER_DIR HINTS ${_otf2_hints})

if(EXISTS "${OTF2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h")
  file(STRINGS ${OTF2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h _otf2_line
       REGEX "^#define OTF2_VERSION[ \t]+\"")
  string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" OTF2_VERSION "${_otf2_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  OTF2
  REQUIRED_VARS OTF2_LIBRARY OTF2_INCLUDE_DIR
  VERSION_VAR OTF2_VERSION
  REASON_FAILURE_MESSAGE
    "tracecheck needs OTF2 ${OTF2_FIND_VERSION} or later, which also reads older archives. On Debian, install libopen-trace-format2-dev. On a cluster, load its module or pass -DOTF2_ROOT=PREFIX."
)

if(OTF2_FOUND AND NOT TARGET OTF2::OTF2)
  add_library(OTF2::OTF2 UNKNOWN IMPORTED)
  set_target_properties(
    OTF2::OTF2
    PROPERTIES IMPORTED_LOCATION ${OTF2_LIBRARY}
               INTERFACE_INCLUDE_DIRECTORIES ${OTF2_INCLUDE_DIR}
               INTERFACE_LINK_LIBRARIES m)
endif()
