cmake_minimum_required(VERSION 4.4)
project(noshow VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "dead-man's switch for scheduled and unattended agents")

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "noshow needs GCC 16, and this is ${CMAKE_C_COMPILER_VERSION}.")
endif()

option(NOSHOW_TESTS "Build the tests" OFF)
option(NOSHOW_SANITIZE "Build with ASan and UBSan" OFF)
option(NOSHOW_WERROR "Treat warnings as errors" ${NOSHOW_TESTS})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.88)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(GIT2 REQUIRED IMPORTED_TARGET libgit2>=1.5)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.40)
pkg_check_modules(LIBCONFIG REQUIRED IMPORTED_TARGET libconfig)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE NOSHOW_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla
                    -Wmissing-prototypes -Wwrite-strings -Wundef -Wno-missing-field-initializers
                    -fstack-protector-strong -fstack-clash-protection)
if(NOSHOW_WERROR)
  add_compile_options(-Werror)
endif()
if(NOSHOW_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
endif()
add_link_options(LINKER:-z,relro,-z,now)

add_subdirectory(base)
add_subdirectory(probes)
add_subdirectory(notifiers)
add_subdirectory(monitor)

include(GNUInstallDirs)
install(TARGETS noshow)
add_subdirectory(etc)
add_subdirectory(systemd)
include(etc/debian/package.cmake)

if(NOSHOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
