# Each NAME.play is a table of short histories, acted out against the real judge, store and outbox.
add_executable(perform main.c evidence.c stage.c)
target_link_libraries(perform PRIVATE monitor)
file(GLOB plays CONFIGURE_DEPENDS *.play)
foreach(file IN LISTS plays)
  cmake_path(GET file STEM name)
  add_test(NAME unit/plays/${name} COMMAND perform ${file})
endforeach()
