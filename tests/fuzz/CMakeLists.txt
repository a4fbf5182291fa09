file(GLOB sources CONFIGURE_DEPENDS *.c)

# libFuzzer needs clang and its own build of the libraries, which ./run makes.
if(NOT NOSHOW_FUZZ)
  add_library(fuzz-sources OBJECT ${sources}) # for the warnings and the linter
  target_link_libraries(fuzz-sources PRIVATE monitor)
  add_test(NAME fuzz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
  set_tests_properties(fuzz PROPERTIES ENVIRONMENT FUZZ_BUILD=${CMAKE_CURRENT_BINARY_DIR}/clang
                                       SKIP_RETURN_CODE 77)
  return()
endif()

foreach(file IN LISTS sources)
  cmake_path(GET file STEM name)
  add_executable(fuzz-${name} ${file})
  target_link_libraries(fuzz-${name} PRIVATE monitor)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz-config PRIVATE LINKER:--wrap=read_text_file,--wrap=g_getenv,--wrap=g_file_test)
