# Compiles one case of cases.cpp, and passes if that gives exactly one error, which contains EXPECTED.
execute_process(COMMAND ${COMPILE} -DCASE=${CASE} ERROR_VARIABLE output)
string(REGEX MATCHALL "error: [^\n;]*" errors "${output}")
list(REMOVE_ITEM errors "error: attempt to use a deleted function")  # Clang says that as well, of a call operator.
list(LENGTH errors count)
string(FIND "${output}" "${EXPECTED}" position)
if(NOT count EQUAL 1 OR position EQUAL -1)
  message(FATAL_ERROR "Expected one error with '${EXPECTED}', but got ${count}:\n${output}")
endif()
