# Some tests cannot run under the sanitizers, such as those with a cap on memory.
set(NOSHOW_PLAIN ${PROJECT_BINARY_DIR}/noshow CACHE FILEPATH "A noshow built without sanitizers")
set(test_environment NOSHOW=${PROJECT_BINARY_DIR}/noshow NOSHOW_PLAIN=${NOSHOW_PLAIN})

# Each unit/LAYER/NAME.c is a GLib test program, linked with that layer and those below it.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*.c)
foreach(file IN LISTS unit_tests)
  cmake_path(GET file PARENT_PATH layer)
  cmake_path(GET file STEM name)
  add_executable(test-${name} unit/${file})
  target_link_libraries(test-${name} PRIVATE ${layer})
  target_compile_definitions(test-${name} PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
  set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit/${layer}/${name} COMMAND test-${name})
endforeach()

# Each e2e/test_NAME.py drives the built program against servers that it starts on loopback.
file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_tests)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "e2e/" label ${name})
  add_test(NAME ${label} COMMAND /usr/bin/python3 -B run_module.py ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(${label} PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77)
endforeach()

# Any other folder with a CMakeLists.txt adds its own tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS suites)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
