#pragma once

// What receive() tells the runtime about its clauses.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <errand/detail/call_site.hpp>
#include <errand/detail/envelope.hpp>
#include <errand/time.hpp>
#include <span>

namespace errand::detail {

// One clause. A timeout clause names no type and is no catch-all.
struct Alternative {
  const MessageType* type = nullptr;
  bool catches_all = false;
  bool (*guard)(void* clauses, Envelope& envelope) = nullptr;
};

// The part of a receive that is the same each time it runs.
struct Signature {
  explicit Signature(std::span<const Alternative> clauses) noexcept;
  static const Signature& any() noexcept;

  std::span<const Alternative> alternatives;
  std::uint64_t type_bits = 0;
  bool catches_all = false;
};

struct ReceiveLimits {
  TimeLimit after = std::chrono::steady_clock::time_point::max();
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  std::size_t after_clause = 0;
  std::size_t deadline_clause = 0;
};

// The clause to run, and the message, which the caller now owns. There is none for a timeout clause.
struct Selection {
  static constexpr std::size_t hibernated = SIZE_MAX;
  static constexpr std::size_t must_unwind = SIZE_MAX - 1;  // The caller throws, since each frame makes that dearer.

  Envelope* envelope;
  std::size_t clause;
};

// Waits. The first is for a receive with no timeout clause.
Selection select(const Signature& signature, void* clauses, CallSite site);
Selection select(const Signature& signature, void* clauses, const ReceiveLimits& limits, CallSite site);

// What a server's receive remembers while it has no stack.
struct ServerWait {
  std::chrono::steady_clock::time_point due;
  CallSite site = CallSite::unknown();
  bool may_hibernate = true;
  bool in_pool = false;
};

// Like select(), but it drops the types that no clause names, and hibernates instead of waiting. The caller must then
// return to the runtime without touching the process, whose lock is still held.
Selection select(const Signature& signature, void* clauses, ServerWait& wait);
Selection select(const Signature& signature, void* clauses, const ReceiveLimits& limits, ServerWait& wait);

[[noreturn]] void throw_handler_returned();

}  // namespace errand::detail
