add_executable(floor floor.c)
target_link_libraries(floor PRIVATE PkgConfig::CURL PkgConfig::JANSSON PkgConfig::SQLITE)
