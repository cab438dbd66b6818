find_package(Catch2 QUIET)
if(NOT Catch2_FOUND OR Catch2_VERSION VERSION_LESS 2.13)
  message(FATAL_ERROR "The tests need Catch2 2.13 or 3 (Debian 12: catch2). To build without them, pass -DBUILD_TESTING=OFF.")
endif()
include(Catch)
set(ERRAND_TEST_TIMEOUT 180 CACHE STRING "Seconds after which a test counts as hung")

foreach(program faults shortages)
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE errand::errand)
endforeach()

if(ERRAND_OBSERVER)
  add_executable(observed programs/observed.cpp)
  target_link_libraries(observed PRIVATE errand::observer)
endif()

# It replaces functions that a sanitizer or a shared errand keeps to itself.
if(NOT BUILD_SHARED_LIBS AND NOT ERRAND_SANITIZE_PROGRAMS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(failing_allocations programs/failing_allocations.cpp)
  target_link_libraries(failing_allocations PRIVATE errand::errand)
  add_test(NAME "no allocation that fails causes an abort or a deadlock" COMMAND failing_allocations)
endif()

# Loading errand into a running program must not use up the little room that glibc keeps for thread-locals.
add_library(late_plugin MODULE programs/late_plugin.cpp)
target_link_libraries(late_plugin PRIVATE errand::errand)
add_executable(load_plugin programs/load_plugin.cpp)
target_link_libraries(load_plugin PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME "a program without errand loads a plugin that uses it" COMMAND load_plugin $<TARGET_FILE:late_plugin>)

add_library(plugin SHARED programs/plugin.cpp)
target_link_libraries(plugin PRIVATE errand::errand)
set_target_properties(plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
find_package(OpenSSL QUIET)
if(NOT OpenSSL_FOUND)
  list(FILTER sources EXCLUDE REGEX "/tls_test.cpp$")
endif()
add_executable(tests support/main.cpp support/harness.cpp ${sources})
target_include_directories(tests PRIVATE . support ../runtime ../tools)
target_link_libraries(tests PRIVATE errand::errand plugin Catch2::Catch2 $<TARGET_NAME_IF_EXISTS:OpenSSL::SSL>)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(tests PRIVATE EMULATOR="${emulator}" CATCH_MAJOR_VERSION=${Catch2_VERSION_MAJOR}
  BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# The first has a private type that must share its name with another file's.
set_source_files_properties(core/send_test.cpp io/tls_test.cpp support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_precompile_headers(tests PRIVATE support/harness.hpp)
# These are nearly all Catch2's and Beast's code, which takes minutes to optimise.
set_source_files_properties(support/main.cpp io/tls_test.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
catch_discover_tests(tests PROPERTIES TIMEOUT ${ERRAND_TEST_TIMEOUT} SKIP_REGULAR_EXPRESSION test-skipped)
# Catch2 2 takes the exit status of a listing for the number of tests, so it would miss a program that cannot start.
add_test(NAME "the test program starts, and has tests" COMMAND tests --list-tests)
set_tests_properties("the test program starts, and has tests" PROPERTIES PASS_REGULAR_EXPRESSION "[1-9][0-9]+ test cases")

# These drive whole programs with real clients. Each is skipped if its client is not installed.
find_program(PYTHON python3)
if(PYTHON AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB scripts CONFIGURE_DEPENDS end_to_end/*_test.py)
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME "end to end: ${name}" COMMAND ${PYTHON} -B ${script})
    set_tests_properties("end to end: ${name}" PROPERTIES
      ENVIRONMENT BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} SKIP_RETURN_CODE 77 TIMEOUT ${ERRAND_TEST_TIMEOUT})
  endforeach()
endif()

option(ERRAND_MODEL_CHECK "Build the model check, which needs Relacy, GCC and no sanitizer" OFF)
if(ERRAND_MODEL_CHECK)
  add_subdirectory(model)
endif()

add_library(header_check OBJECT compile_errors/cases.cpp)
target_link_libraries(header_check PRIVATE errand::errand Boost::headers)

set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/cases.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compile_errors/cases.cpp)
file(STRINGS compile_errors/cases.cpp cases REGEX "CASE == ")
foreach(case IN LISTS cases)
  string(REGEX MATCH "CASE == ([0-9]+) +// (.*)" case "${case}")
  set(name "must not compile ${CMAKE_MATCH_1}: ${CMAKE_MATCH_2}")
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DCASE=${CMAKE_MATCH_1}
                                "-DEXPECTED=${CMAKE_MATCH_2}" -P ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/check.cmake)
  set_tests_properties(${name} PROPERTIES LABELS build TIMEOUT ${ERRAND_TEST_TIMEOUT})
endforeach()

add_executable(debuggee programs/debuggee.cpp)
target_link_libraries(debuggee PRIVATE errand::errand)
target_compile_options(debuggee PRIVATE -g2)  # Unlike -g, this overrides the -g1 of a sanitizer build.
