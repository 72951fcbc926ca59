# The program needs no file beside it, so the installed tree can be moved anywhere.
install(TARGETS perflet)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/perflet)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The manual links to the examples.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(RELATIVE_PATH examples ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/perflet/examples)
file(CREATE_LINK ${examples} ${PROJECT_BINARY_DIR}/links/examples SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ TYPE DOC)

# The program writes its own man pages and completions.
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(
  OUTPUT ${manual}/bash/perflet
  COMMAND ${CMAKE_COMMAND} -DPERFLET=$<TARGET_FILE:perflet> -DFOLDER=${manual}
          -P ${CMAKE_CURRENT_LIST_DIR}/WriteManual.cmake
  DEPENDS perflet ${CMAKE_CURRENT_LIST_DIR}/WriteManual.cmake)
add_custom_target(manual ALL DEPENDS ${manual}/bash/perflet)

install(DIRECTORY ${manual}/man1 TYPE MAN)
install(FILES ${manual}/bash/perflet DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual}/zsh/_perflet DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The perflet authors")
set(CPACK_PACKAGE_DESCRIPTION [[
perflet is a profiler and tracer. A few lines of C pick events inside the
kernel, and perflet records them into standard perf.data. It reads, draws and
rewrites any perf.data.

clang is needed only to compile scriptlets and the filters of probes.]])
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1, libc6-dbg, less")
include(CPack)
