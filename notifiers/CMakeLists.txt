file(GLOB sources CONFIGURE_DEPENDS *.c channels/*.c)
add_library(notifiers STATIC ${sources})
target_link_libraries(notifiers PUBLIC base PkgConfig::JANSSON)
