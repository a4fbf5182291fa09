# Run by cpack on the installed tree, to make it what Debian expects.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
if(NOT EXISTS ${usr}/share/man)
  message(FATAL_ERROR "The package needs its man pages: install lowdown, and run cmake again")
endif()

file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)

set(changelog ${usr}/share/doc/noshow/changelog)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${changelog} "noshow (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
                        "  * The changes are in the git history.\n\n"
                        " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
file(CHMOD ${changelog} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
execute_process(COMMAND gzip -9n ${changelog} COMMAND_ERROR_IS_FATAL ANY)
