file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stress ${sources})
target_link_libraries(stress PRIVATE errand::errand tool_support)
