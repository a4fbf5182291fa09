add_executable(simulate main.c agent.c scenario.c checks.c)
target_link_libraries(simulate PRIVATE monitor)
add_test(NAME simulation COMMAND simulate)
