# What `cmake --install` and `cpack` put where.

# A cluster's OTF2 lies outside the loader's path, and must be found without its module.
set(programs tracecheck)
if(TARGET tracecheck-mpi)
  list(APPEND programs tracecheck-mpi)
endif()
if(TARGET tracecheck-run)
  list(APPEND programs tracecheck-run)
  configure_file(share/tracecheck-run.1.in tracecheck-run.1 @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/tracecheck-run.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})

configure_file(share/tracecheck.1.in tracecheck.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tracecheck.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(
  FILES share/completions/tracecheck.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME tracecheck)
set(TRACECHECK_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
    CACHE STRING "Where the zsh completion goes, below the prefix")
install(
  FILES share/completions/tracecheck.zsh
  DESTINATION ${TRACECHECK_ZSH_DIR}
  RENAME _tracecheck)
if(TARGET tracecheck-run)
  install(
    FILES share/completions/tracecheck-run.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
    RENAME tracecheck-run)
  install(
    FILES share/completions/tracecheck-run.zsh
    DESTINATION ${TRACECHECK_ZSH_DIR}
    RENAME _tracecheck-run)
endif()
install(FILES share/tracecheck-report.schema.json share/grafana-dashboard.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/tracecheck)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tracecheck maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads an OTF2 archive in parallel, rematches its sends and receives, replays\nthem, and says what is wrong, where and why.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "otf2-tools, eztrace")
if(TARGET tracecheck-mpi)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mpi-default-bin)
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION})
# The patterns see whole paths, so they begin with the project's own folder.
string(REGEX REPLACE "[][.*+?^$(){}|]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build|\\.git)(/|$)" "/__pycache__/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
