#pragma once

namespace errand::detail {

// While any of these lives, the two faults that end the whole program name the process that caused them: a stack
// overflow, and an exit that reaches a destructor. Any other SIGSEGV or std::terminate goes to the earlier handler.
class LastWords {
 public:
  LastWords();
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();
};

}  // namespace errand::detail
