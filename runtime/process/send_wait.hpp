#pragma once

#include <errand/send.hpp>
#include <memory>

#include "process/aftermath.hpp"
#include "process/limits.hpp"
#include "process/locked.hpp"

namespace errand::detail {

// One try at taking room in a mailbox. If there is none, it holds the caller's place among those who wait.
class Knock : public Pooled {
 public:
  enum class Result { gone, admitted, must_wait };

  explicit Knock(bool essential) noexcept : essential_(essential) {}
  ~Knock();

  // Each needs the lock under which the mailbox admits messages. The second returns how many it took back.
  void at(Locked& process, Aftermath& aftermath);
  std::size_t at(Pid target, const std::shared_ptr<Limits>& limits, Aftermath& aftermath);

 private:
  friend bool post_with_patience(class Door& door, TimeLimit limit, const UnsentLetter& letter, CallSite site);

  bool essential_;
  Result result_ = Result::gone;
  std::shared_ptr<Limits> limits_;
  bool holds_room_ = false;
  Pid target_;
  Room* full_room_ = nullptr;
  Instant next_expiry_ = never;
  Atomic<bool> woken_{false};
  WaitList::Entry for_room_;
  WaitList::Entry for_closing_;
};

// Where send_wait() sends to.
class Door {
 public:
  virtual void knock(Knock& knock, Aftermath& aftermath) = 0;
  virtual void post(EnvelopePtr letter, Aftermath& aftermath) = 0;

 protected:
  ~Door() = default;
};

bool post_with_patience(Door& door, TimeLimit limit, const UnsentLetter& letter, CallSite site);

}  // namespace errand::detail
