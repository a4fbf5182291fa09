pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(probes STATIC ${sources})
target_link_libraries(probes PUBLIC base PkgConfig::JANSSON PRIVATE PkgConfig::GIT2 PkgConfig::ZLIB)
