#include <errand/observer.hpp>

int main() { return errand::Observer{{.port = 0}}.port() != 0 ? 0 : 1; }
