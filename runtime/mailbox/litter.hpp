#pragma once

#include <algorithm>
#include <cstddef>

namespace errand::detail {

// Decides when a queue is worth sweeping for messages that have been taken back. A sweep visits what the last one left
// and what has arrived since, so waiting for as much litter as was left keeps the cost per message constant.
class Litter {
 public:
  // True if it is time to sweep.
  bool add(std::size_t pieces = 1) noexcept { return (pieces_ += pieces) >= tolerated_; }
  std::size_t pieces() const noexcept { return pieces_; }

  void swept(std::size_t messages_left) noexcept {
    pieces_ = 0;
    tolerated_ = std::max(messages_left, least_tolerated);
  }

 private:
  static constexpr std::size_t least_tolerated = 64;

  std::size_t pieces_ = 0;
  std::size_t tolerated_ = least_tolerated;
};

}  // namespace errand::detail
