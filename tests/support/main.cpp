#define CATCH_CONFIG_RUNNER
#include "catch.hpp"

// This program and its plugin each link errand on purpose, so only copies that differ in size are a fault.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "detect_odr_violation=1"; }

int main(int argc, char** argv) { return Catch::Session{}.run(argc, argv); }
