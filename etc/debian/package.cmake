# The .deb that `cpack` makes. Set CPACK_PACKAGE_CONTACT to name its maintainer.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "noshow maintainers <noshow@noshow.invalid>" CACHE STRING "Maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "noshow reads the commits, run logs, state files and transcripts that an agent
already leaves behind. It alerts a chat channel when a run is missing, stuck,
looping or retrying. It runs from a systemd timer on another host, and needs
nothing installed beside the agent.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# systemd loads a folder of credentials since version 251.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd (>= 251), ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS sqlite3)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/${script})
endforeach()

include(CPack)
