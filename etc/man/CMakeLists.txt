find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(STATUS "lowdown was not found, so there will be no man pages")
  return()
endif()

# A page is its heading, NAME.SECTION.md in this folder, and then the given pages of docs/.
function(add_man_page name section)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/docs/ OUTPUT_VARIABLE sources)
  list(PREPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}.${section}.md)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section}.gz)
  add_custom_command(OUTPUT ${page} DEPENDS render ${sources} VERBATIM
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/render ${page} ${name} ${section}
                             ${PROJECT_VERSION} ${sources})
  target_sources(manual PRIVATE ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

add_custom_target(manual ALL)
add_man_page(noshow 1 commands.md)
add_man_page(noshow.conf 5 configuration.md channels.md)
