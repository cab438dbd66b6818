#include "process/debugger_map.hpp"

#include <cstddef>
#include <cstdint>

#include "process/records.hpp"
#include "scheduler/worker.hpp"

// These classes are not standard-layout, but without virtual bases their offsets are constant.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace errand::detail {
namespace {

// The script knows one layout of std::string, and leaves out labels that have another.
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
constexpr bool string_is_pointer_then_size = true;
#else
constexpr bool string_is_pointer_then_size = false;
#endif

// What else the script takes for granted.
static_assert(Process::Phase{} == Process::Phase::ended, "an unborn record is all zeros");
static_assert(sizeof(Process::phase) == 1 && sizeof(Process::parked) == 1 && sizeof(Process::hibernating) == 1 &&
              sizeof(Process::waiting_in) == 1);
static_assert(sizeof(Process::id) == 8 && sizeof(Process::label) == 8 && sizeof(Process::waiting_at) == 8);

}  // namespace

// Each member is one 64-bit word. `Map` in the script lists them in the same order; change both, and the version.
struct DebuggerMap {
  std::uint64_t version = 1;

  const void* segments = &record_segments;
  std::uint64_t segment_count = record_segments.size();
  std::uint64_t segment_stride = sizeof(record_segments[0]);
  std::uint64_t segment_length = records_per_segment;
  std::uint64_t record_size = sizeof(Process);

  std::uint64_t pid_slot_bits = slot_bits;
  std::uint64_t pid_generation_bits = generation_bits;
  const char* const* wait_names = detail::wait_names.data();
  std::uint64_t labels_are_readable = string_is_pointer_then_size;

  std::uint64_t id = offsetof(Process, id);
  std::uint64_t phase = offsetof(Process, phase);
  std::uint64_t parked = offsetof(Process, parked);
  std::uint64_t hibernating = offsetof(Process, hibernating);
  std::uint64_t fiber = offsetof(Process, fiber);
  std::uint64_t label = offsetof(Process, label);
  std::uint64_t waiting_in = offsetof(Process, waiting_in);
  std::uint64_t waiting_at = offsetof(Process, waiting_at);
  std::uint64_t fiber_resume_point = offsetof(Fiber, resume_point_);
  std::uint64_t worker_task = offsetof(Worker, task_);
};

// `used` keeps link-time optimisation from renaming it.
extern "C" [[gnu::used]] constinit const DebuggerMap errand_debugger_map{};

}  // namespace errand::detail
