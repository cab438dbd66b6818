#pragma once

#include <cstdint>
#include <errand/pid.hpp>
#include <string>
#include <vector>

#include "process/process.hpp"

namespace errand::detail {

// A process's place in the order of birth, from 1. Zero is nobody.
using Serial = std::uint32_t;

// The processes of one run, living and ended.
class Cast {
 public:
  struct Member {
    Process* record = nullptr;  // Null once it has ended.
    Pid real_pid;               // The record's own, which it gets back then.
    std::string label;
  };

  // No two runs have the same bits, so a Pid that is kept from one names nobody in the next.
  explicit Cast(std::uint64_t run_bits) noexcept : run_bits_(run_bits) {}

  Serial add(Process& record) {
    members_.push_back({&record, record.id, record.label ? *record.label : ""});
    return size();
  }

  Serial size() const noexcept { return static_cast<Serial>(members_.size()); }
  Member& operator[](Serial serial) noexcept { return members_[serial - 1]; }

  Pid pid_of(Serial serial) const noexcept { return Pid::from_bits(run_bits_ | serial); }
  // Zero for a Pid from outside this run.
  Serial serial_of(Pid pid) const noexcept {
    const std::uint64_t serial = pid.bits() ^ run_bits_;
    return serial <= size() ? static_cast<Serial>(serial) : 0;
  }

  // `label <sim.3>`.
  std::string name_of(Pid pid) {
    const Serial serial = serial_of(pid);
    return serial == 0 || (*this)[serial].label.empty() ? to_string(pid) : (*this)[serial].label + ' ' + to_string(pid);
  }

 private:
  std::uint64_t run_bits_;
  std::vector<Member> members_;
};

}  // namespace errand::detail
