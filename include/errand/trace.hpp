#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>

namespace errand {

// Records what every runtime of the program does, for https://ui.perfetto.dev: a track for each thread, a slice for
// each run of a process, an arrow for each message and reply, and marks for exits and restarts. Any thread or process
// may make one, at any time.
class [[nodiscard]] Trace {
 public:
  // Only the latest `max_events` are kept, in 96 bytes each and at most 200 more for a long label or reason. Throws
  // std::system_error if the file cannot be opened, std::invalid_argument unless `max_events` is from 1 to 10^8, and
  // std::logic_error if another Trace is running.
  explicit Trace(std::filesystem::path file, std::size_t max_events = 250'000);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  // Calls stop(), and reports a failure on stderr.
  ~Trace();

  // Ends the recording and writes the file, which blocks the thread. Throws std::system_error if that fails. Later
  // calls do nothing.
  void stop();

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace errand
