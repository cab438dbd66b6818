#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>

namespace errand {

// Names a process. A default or stale Pid is safe to use, even after its runtime has gone: it names a process that
// has ended, and no later process ever gets the same one.
class Pid {
 public:
  constexpr Pid() noexcept = default;

  // False for a default Pid. To learn whether the process still runs, use alive().
  constexpr explicit operator bool() const noexcept { return bits_ != 0; }
  constexpr auto operator<=>(const Pid&) const noexcept = default;

  // For storing a Pid as a number. Give from_bits only what bits() returned in this run of the program.
  constexpr std::uint64_t bits() const noexcept { return bits_; }
  static constexpr Pid from_bits(std::uint64_t bits) noexcept { return Pid{bits}; }

 private:
  constexpr explicit Pid(std::uint64_t bits) noexcept : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

// A value unlike any other in this run of the program. It tags monitors and requests.
class Ref {
 public:
  constexpr Ref() noexcept = default;

  constexpr explicit operator bool() const noexcept { return bits_ != 0; }
  constexpr auto operator<=>(const Ref&) const noexcept = default;
  constexpr std::uint64_t bits() const noexcept { return bits_; }

 private:
  friend Ref make_ref() noexcept;

  std::uint64_t bits_ = 0;
};

Ref make_ref() noexcept;

// "<node.slot.generation>" and "#Ref<number>"; under simulation, "<sim.number>" and "#Ref<sim.number>".
std::string to_string(Pid pid);
std::string to_string(Ref ref);
std::ostream& operator<<(std::ostream& out, Pid pid);
std::ostream& operator<<(std::ostream& out, Ref ref);

namespace detail {

// A simulated Pid or Ref has the top bit set, then the number of its run, and in the low half its number in that run.
// Nothing that a program can observe shows the run, or one seed would not give one outcome.
inline constexpr std::uint64_t simulated_bit = std::uint64_t{1} << 63;

constexpr std::uint64_t without_run(std::uint64_t bits) noexcept {
  return bits < simulated_bit ? bits : static_cast<std::uint32_t>(bits);
}

}  // namespace detail
}  // namespace errand

template <>
struct std::hash<errand::Pid> {
  std::size_t operator()(errand::Pid pid) const noexcept { return errand::detail::without_run(pid.bits()); }
};

template <>
struct std::hash<errand::Ref> {
  std::size_t operator()(errand::Ref ref) const noexcept { return errand::detail::without_run(ref.bits()); }
};
