file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(monitor STATIC ${sources})
target_link_libraries(monitor PUBLIC probes notifiers base PkgConfig::JANSSON
                              PRIVATE PkgConfig::SQLITE PkgConfig::LIBCONFIG m)

add_executable(noshow cli/main.c)
target_link_libraries(noshow PRIVATE monitor)
