file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulate ${sources})
target_link_libraries(simulate PRIVATE monitor)
add_test(NAME simulation COMMAND simulate)
