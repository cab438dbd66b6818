find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp)
if(NOT RELACY_INCLUDE_DIR)
  message(FATAL_ERROR "The model check needs Relacy (Debian 12: relacy-dev)")
endif()

# The runtime's own sources, built against the shim.
get_target_property(runtime_sources errand SOURCES)
list(FILTER runtime_sources EXCLUDE REGEX "/(simulation|inspect|io)/[^/]*$|/(atomic|backoff|futex|block_cache).cpp$")
add_library(model_runtime OBJECT ${runtime_sources})
set_target_properties(model_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
target_include_directories(model_runtime PUBLIC shim . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(model_runtime PUBLIC Boost::context Threads::Threads)
# Relacy switches stacks with longjmp, which fortification takes for a fault.
target_compile_options(model_runtime PUBLIC -O1 -U_FORTIFY_SOURCE)

add_executable(model_check main.cpp plain_accesses.cpp relacy.cpp substitutes.cpp runtime.cpp structures.cpp)
set_target_properties(model_check PROPERTIES UNITY_BUILD OFF)  # Relacy's macros must stay in one file.
target_include_directories(model_check SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_link_libraries(model_check PRIVATE model_runtime)

# See plain_accesses.cpp.
set(report_accesses -fsanitize=thread --param=tsan-instrument-func-entry-exit=0)
target_compile_options(model_runtime PRIVATE ${report_accesses})
set_source_files_properties(runtime.cpp structures.cpp PROPERTIES COMPILE_OPTIONS "${report_accesses}")

foreach(function clock_gettime pthread_mutex_lock pthread_mutex_unlock __cxa_guard_acquire __cxa_guard_release)
  target_link_options(model_check PRIVATE LINKER:--wrap=${function})
endforeach()
