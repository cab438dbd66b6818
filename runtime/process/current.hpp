#pragma once

#include <utility>

#include "process/process.hpp"
#include "scheduler/worker.hpp"

namespace errand::detail {

// Null on an ordinary thread.
inline Process* current_process() noexcept {
  const Worker* const worker = Worker::current();
  return worker != nullptr ? static_cast<Process*>(worker->task()) : nullptr;
}

// The runtime of the current process, blocking job or I/O callback. Null on any other thread.
System* current_system() noexcept;
void set_system_of_thread(System* system) noexcept;

[[noreturn]] void throw_outside_process(const char* call);

inline Process& require_process(const char* call) {
  Process* const process = current_process();
  if (process == nullptr) throw_outside_process(call);
  return *process;
}

// While one lives, a wait by the current process is a std::logic_error that names `place`.
class NoWaiting {
 public:
  explicit NoWaiting(const char* place, Process* process = current_process()) noexcept
      : process_(process), outer_(process != nullptr ? std::exchange(process->waits_forbidden_in, place) : nullptr) {}
  NoWaiting(const NoWaiting&) = delete;
  NoWaiting& operator=(const NoWaiting&) = delete;
  ~NoWaiting() {
    if (process_ != nullptr) process_->waits_forbidden_in = outer_;
  }

 private:
  Process* process_;
  const char* outer_;
};

}  // namespace errand::detail
