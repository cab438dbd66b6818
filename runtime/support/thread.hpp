#pragma once

#include <pthread.h>

#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace errand::detail {

// `name` has at most 15 characters. Throws std::system_error, naming the limits that may have been hit.
template <class Function>
std::thread start_thread(const char* name, Function function) {
  try {
    return std::thread{[name, function = std::move(function)] {
      pthread_setname_np(pthread_self(), name);
      function();
    }};
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), std::string{"cannot start the thread "} + name +
                                              ": check ulimit -u, ulimit -v and the cgroup's pids.max"};
  }
}

}  // namespace errand::detail
