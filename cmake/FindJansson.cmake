# Finds jansson by Jansson_ROOT or pkg-config, and defines Jansson::Jansson.

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(_jansson_pc QUIET jansson)
endif()
find_path(Jansson_INCLUDE_DIR jansson.h HINTS ${_jansson_pc_INCLUDE_DIRS})
find_library(Jansson_LIBRARY jansson HINTS ${_jansson_pc_LIBRARY_DIRS})

if(EXISTS "${Jansson_INCLUDE_DIR}/jansson.h")
  file(STRINGS ${Jansson_INCLUDE_DIR}/jansson.h _jansson_line REGEX "^#define JANSSON_VERSION[ \t]+\"")
  string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" Jansson_VERSION "${_jansson_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  Jansson
  REQUIRED_VARS Jansson_LIBRARY Jansson_INCLUDE_DIR
  VERSION_VAR Jansson_VERSION
  REASON_FAILURE_MESSAGE
    "tracecheck needs jansson ${Jansson_FIND_VERSION} or later. On Debian, install libjansson-dev. Elsewhere, pass -DJansson_ROOT=PREFIX."
)

if(Jansson_FOUND AND NOT TARGET Jansson::Jansson)
  add_library(Jansson::Jansson UNKNOWN IMPORTED)
  set_target_properties(Jansson::Jansson PROPERTIES IMPORTED_LOCATION ${Jansson_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${Jansson_INCLUDE_DIR})
endif()
