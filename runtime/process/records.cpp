#include "process/records.hpp"

#include <sys/mman.h>

#include <errand/spawn.hpp>
#include <mutex>
#include <new>

#include "process/debugger_map.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

static_assert(sizeof(Process) == 320);

struct Books {
  std::mutex mutex;
  std::uint32_t slots_born = 0;
  Process* spare_chunks = nullptr;  // Linked through their first records.
};

constinit Books books;

Process* map_segment() {
  keep_debugger_map();
  constexpr std::size_t size = records_per_segment * sizeof(Process);
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc{};
  if (has_lsan()) __lsan_register_root_region(memory, size);
  return static_cast<Process*>(memory);
}

}  // namespace

RecordChunk borrow_records() {
  std::unique_lock lock{books.mutex};
  if (Process* spare = books.spare_chunks) {
    books.spare_chunks = spare->next_free;
    return RecordChunk{spare, records_per_chunk};
  }

  std::uint32_t slot = books.slots_born;
  if (slot == slot_count) throw SpawnError{"errand::spawn: the runtimes of this program have used up all pids"};
  Atomic<Process*>& segment = record_segments[slot / records_per_segment];
  if (segment.load(relaxed) == nullptr) segment.store(map_segment(), release);
  // NOLINTNEXTLINE(bugprone-pointer-arithmetic-on-polymorphic-object): Process is final.
  const RecordChunk chunk{segment.load(relaxed) + slot % records_per_segment, records_per_chunk};
  books.slots_born += records_per_chunk;
  lock.unlock();  // Before the page faults.
  for (Process& memory : chunk) (new (&memory) Process)->id = make_pid(slot++, 0);
  return chunk;
}

void return_records(RecordChunk chunk) noexcept {
  const std::lock_guard guard{books.mutex};
  chunk.front().next_free = std::exchange(books.spare_chunks, chunk.data());
}

}  // namespace errand::detail
