find_package(Boost 1.81 CONFIG QUIET COMPONENTS program_options)
if(NOT TARGET Boost::program_options)
  message(FATAL_ERROR "The tools need Boost.Program_options (Debian 12: libboost-program-options1.81-dev). "
                      "To build only the library and examples, pass -DBUILD_TESTING=OFF.")
endif()

add_library(tool_support INTERFACE)
target_include_directories(tool_support INTERFACE .)
target_link_libraries(tool_support INTERFACE Boost::program_options)

add_subdirectory(bench)
add_subdirectory(stress)
