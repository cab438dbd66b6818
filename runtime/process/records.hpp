#pragma once

// The program-wide array of process records, from which each runtime borrows chunks.
//
// A chunk is unborn, lent or spare, and the books are under one mutex. A segment's address is published with a release
// store before any Pid in it exists, and never changes.

#include <array>
#include <cstddef>
#include <span>

#include "process/process.hpp"
#include "process/simulator.hpp"
#include "values/pid_layout.hpp"

namespace errand::detail {

inline constexpr std::size_t records_per_chunk = 64;
inline constexpr std::size_t records_per_segment = std::size_t{1} << 15;

using RecordChunk = std::span<Process, records_per_chunk>;

inline constinit std::array<Atomic<Process*>, slot_count / records_per_segment> record_segments{};

// Null for the default Pid and for a simulated one. One comparison finds both.
inline Process* real_record_of(Pid pid) noexcept {
  if (static_cast<std::int64_t>(pid.bits()) <= 0) return nullptr;
  const std::uint32_t slot = slot_of(pid);
  // NOLINTNEXTLINE(bugprone-pointer-arithmetic-on-polymorphic-object): Process is final.
  return record_segments[slot / records_per_segment].load(acquire) + slot % records_per_segment;
}

// It may be null. Lock the record and compare its `id` before believing anything else in it.
inline Process* record_of(Pid pid) noexcept {
  Simulator* const simulator = Simulator::of_thread();
  return simulator != nullptr ? simulator->find(pid) : real_record_of(pid);
}

// Throws SpawnError or std::bad_alloc.
RecordChunk borrow_records();
void return_records(RecordChunk chunk) noexcept;

}  // namespace errand::detail
