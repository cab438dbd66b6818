add_executable(bench bench.cpp catalogue.cpp chart.cpp contestants.cpp echo_load.cpp report.cpp)
target_link_libraries(bench PRIVATE tool_support)

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
add_executable(bench_errand ${workloads})
target_link_libraries(bench_errand PRIVATE errand::errand tool_support)
set(ping_pong "'${CMAKE_CXX_COMPILER}' -std=c++20 -O2 -I'${PROJECT_SOURCE_DIR}/include' -c -o /dev/null")
target_compile_definitions(bench_errand PRIVATE
  "COMPILE_PING_PONG=\"${ping_pong} '${PROJECT_SOURCE_DIR}/examples/ping_pong.cpp'\"")
add_executable(bench_errand_echo echo_server.cpp)
target_link_libraries(bench_errand_echo PRIVATE errand::errand)
add_executable(floor_echo peers/floor_echo.cpp)
target_link_libraries(floor_echo PRIVATE Boost::headers Threads::Threads)
add_dependencies(bench bench_errand bench_errand_echo floor_echo)
if(NOT ERRAND_SANITIZE_PROGRAMS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # It tells no sanitizer of its switches.
  add_executable(floor_hop peers/floor_hop.cpp)
  target_link_libraries(floor_hop PRIVATE Boost::context)
  add_dependencies(bench floor_hop)
endif()

# Each peer that is installed gets a program beside bench. The rest are left out.
set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(peers ${CMAKE_CURRENT_SOURCE_DIR}/peers)
set(erl "")

find_program(ERLC erlc)
if(ERLC)
  cmake_path(REPLACE_FILENAME ERLC erl OUTPUT_VARIABLE erl)
  set(modules ${peers}/peer_erlang.erl ${peers}/peer_erlang_wide.erl)
  add_custom_command(OUTPUT ${bin}/peer_erlang.beam DEPENDS ${modules} COMMAND ${ERLC} -o ${bin} ${modules} VERBATIM)
  add_custom_target(build_peer_erlang DEPENDS ${bin}/peer_erlang.beam)
  add_dependencies(bench build_peer_erlang)
endif()
target_compile_definitions(bench PRIVATE ERL_PROGRAM="${erl}")

find_program(GO go)
if(GO)
  add_custom_command(OUTPUT ${bin}/peer_go DEPENDS ${peers}/peer_go.go VERBATIM
                     COMMAND ${GO} build -o ${bin}/peer_go ${peers}/peer_go.go)
  add_custom_target(build_peer_go DEPENDS ${bin}/peer_go)
  add_dependencies(bench build_peer_go)
endif()

find_package(CAF 1.1 CONFIG QUIET COMPONENTS core)
if(CAF_FOUND)
  add_executable(peer_caf peers/peer_caf.cpp)
  target_link_libraries(peer_caf PRIVATE CAF::core)
  add_dependencies(bench peer_caf)
endif()

find_package(sobjectizer CONFIG QUIET)  # It accepts only an exact version.
if(sobjectizer_VERSION VERSION_GREATER_EQUAL 5.8)
  add_executable(peer_sobjectizer peers/peer_sobjectizer.cpp)
  target_link_libraries(peer_sobjectizer PRIVATE
    $<IF:$<TARGET_EXISTS:sobjectizer::StaticLib>,sobjectizer::StaticLib,sobjectizer::SharedLib>)
  add_dependencies(bench peer_sobjectizer)
endif()
