function(errand_set_up_library target)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # This header must come first, and so must a precompiled one.
  set(first ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/sanitizers.hpp)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_compile_options(${target} PRIVATE "SHELL:-include ${first}")
  else()
    target_precompile_headers(${target} PRIVATE ${first}
      <algorithm> <chrono> <deque> <functional> <list> <map> <memory> <mutex> <random> <sstream> <thread>
      <boost/container/small_vector.hpp> <boost/intrusive/list.hpp> <boost/intrusive/set.hpp>
      <boost/lockfree/queue.hpp>)
  endif()
  string(REGEX MATCH "^[0-9]+[.][0-9]+" minor_version ${errand_VERSION})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON
    VERSION ${errand_VERSION}
    SOVERSION ${minor_version})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/observer/[^/]*$")
add_library(errand ${sources})
add_library(errand::errand ALIAS errand)
errand_set_up_library(errand)
# Alone in their object files, these give way to a program's own Boost.JSON, and to a test's failing allocator.
set_source_files_properties(inspect/boost_json.cpp memory/block_cache.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_features(errand PUBLIC cxx_std_20)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
target_sources(errand PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${headers})
target_link_libraries(errand PUBLIC Threads::Threads Boost::headers PRIVATE Boost::context)

# The initial-exec model would be as fast, but a program could then load only a few plugins that contain errand.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(errand PRIVATE -mtls-dialect=gnu2)
endif()

# A program and its shared libraries may each link a static errand, and the dynamic linker then picks one copy of each
# object file. Link-time optimisation would blend those files, and leave two runtimes.
if(NOT BUILD_SHARED_LIBS)
  set_target_properties(errand PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(errand PRIVATE -fno-lto)
endif()

# Without this, a large frame could step over a stack's guard.
target_compile_options(errand PUBLIC -fstack-clash-protection)
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag("-Werror -fstack-clash-protection" ERRAND_PROBES_LARGE_FRAMES)
if(NOT ERRAND_PROBES_LARGE_FRAMES)
  message(WARNING "This compiler ignores -fstack-clash-protection, as Clang 16 does on AArch64, so a frame of over "
                  "64 KiB could step past a stack's guard. Use GCC, or a newer Clang.")
endif()
# A message's destructor lives in the library that first used its type, so that library must stay loaded.
target_link_options(errand PUBLIC LINKER:-z,nodelete)

option(ERRAND_OBSERVER "Build errand::observer, the web page about a running program" ${PROJECT_IS_TOP_LEVEL})
if(ERRAND_OBSERVER)
  add_subdirectory(observer)
endif()
