cmake_minimum_required(VERSION 3.25)
project(errand DESCRIPTION "Erlang's processes for C++" LANGUAGES CXX)
set(errand_VERSION 0.1.0)  # Given to project(), it would become that of a parent project that has none.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "errand runs on Linux only")
endif()

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "errand needs GCC 12 or Clang 16, or newer (Debian 12: g++ or clang-16), "
                      "but this is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG QUIET COMPONENTS context)
if(NOT Boost_FOUND)
  message(FATAL_ERROR "errand needs Boost 1.81 or newer with Boost.Context (Debian 12: libboost-context1.81-dev)")
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(tools/cmake/development.cmake)
endif()

add_subdirectory(runtime)

option(ERRAND_INSTALL "Add the rules for installing errand" ${PROJECT_IS_TOP_LEVEL})
if(ERRAND_INSTALL)
  include(tools/cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(tools/cmake/package.cmake)
  option(BUILD_TESTING "Build the tests, which need Catch2" ON)
  option(ERRAND_BUILD_TOOLS "Build the stress and benchmark tools even without the tests" OFF)
  set(ERRAND_SANITIZE_PROGRAMS "" CACHE STRING "A sanitizer for all but the library, as in a user's build")
  if(ERRAND_SANITIZE_PROGRAMS)
    add_compile_options(-fsanitize=${ERRAND_SANITIZE_PROGRAMS} -O1 -g1 -Wno-tsan)  # Asio has fences.
    add_link_options(-fsanitize=${ERRAND_SANITIZE_PROGRAMS})
  endif()
  add_subdirectory(examples)
  if(BUILD_TESTING OR ERRAND_BUILD_TOOLS)
    add_subdirectory(tools)
  endif()
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
