# A user's project, built against an installed errand.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(errand REQUIRED)
add_executable(bank ../../examples/bank_account.cpp)
target_link_libraries(bank PRIVATE errand::errand)

add_executable(observed observed.cpp)
target_link_libraries(observed PRIVATE errand::observer)

get_target_property(flags errand::errand INTERFACE_COMPILE_OPTIONS)
if(NOT "-fstack-clash-protection" IN_LIST flags)
  message(FATAL_ERROR "errand::errand does not carry -fstack-clash-protection")
endif()
