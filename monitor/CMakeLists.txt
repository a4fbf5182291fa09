file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(monitor STATIC ${sources})
target_link_libraries(monitor PUBLIC probes notifiers base PkgConfig::JANSSON
                              PRIVATE PkgConfig::SQLITE PkgConfig::LIBCONFIG m)

add_executable(noshow cli/main.c)
target_link_libraries(noshow PRIVATE monitor)

# The style sheet and the script become lists of bytes, which report/page/page.c includes.
foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${asset})
  file(READ report/page/${asset} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT assets/${asset}.inc CONTENT "${bytes}\n")
endforeach()
set_source_files_properties(report/page/page.c PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/assets)
