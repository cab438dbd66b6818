#include "process/process_table.hpp"

#include <errand/spawn.hpp>
#include <string>

namespace errand::detail {
namespace {

// One more process would repeat a Pid.
bool is_worn_out(const Process& record) { return generation_of(record.id) == last_generation; }

void assign(RecordChunk chunk, System* system) {
  for (Process& record : chunk) {
    const std::lock_guard guard{record.lock};
    record.system = system;
    record.first_generation = generation_of(record.id) + 1;
    record.arrivals = record.arrival_wraps = 0;
  }
}

void give_back(RecordChunk chunk) noexcept {
  assign(chunk, nullptr);
  return_records(chunk);
}

}  // namespace

Process* ProcessTable::Shard::pop() noexcept {
  Process* const record = free.load(relaxed);
  if (record != nullptr) free.store(record->next_free, relaxed);
  return record;
}

void ProcessTable::Shard::push(Process& record) noexcept {
  record.next_free = free.load(relaxed);
  free.store(&record, relaxed);
}

ProcessTable::ProcessTable(System& system, std::size_t limit, unsigned shards)
    : shards_(shards), system_(system), limit_(limit) {}

ProcessTable::~ProcessTable() {
  for (const RecordChunk chunk : chunks_) give_back(chunk);
}

Process& ProcessTable::take(unsigned worker) {
  Shard& own = shard_of(worker);
  std::unique_lock lock{own.lock};
  if (Process* record = own.pop()) return *record;
  lock.unlock();
  return restock_and_take(own);
}

void ProcessTable::release(Process& record, unsigned worker) noexcept {
  if (is_worn_out(record)) [[unlikely]] {
    const std::lock_guard guard{mutex_};
    --circulating_;
    return;
  }
  Shard& own = shard_of(worker);
  const std::lock_guard guard{own.lock};
  own.push(record);
}

std::vector<RecordChunk> ProcessTable::chunks() {
  const std::lock_guard guard{mutex_};
  return chunks_;
}

Process& ProcessTable::restock_and_take(Shard& own) {
  for (Shard& other : shards_) {
    if (own.free.load(relaxed) != nullptr) break;
    if (&other != &own && other.free.load(relaxed) != nullptr) move_batch(other, own);
  }
  for (;;) {
    std::unique_lock own_lock{own.lock};
    if (Process* record = own.pop()) return *record;
    own_lock.unlock();
    std::unique_lock lock{mutex_};
    if (circulating_ < limit_) {
      circulate_batch(own, lock);
    } else if (Process* record = take_last_free()) {
      return *record;
    } else {
      throw SpawnError{"errand::spawn: the runtime is at its limit, max_processes = " + std::to_string(limit_)};
    }
  }
}

void ProcessTable::move_batch(Shard& from, Shard& to) noexcept {
  const std::scoped_lock guard{from.lock, to.lock};
  for (std::size_t moved = 0; moved < records_per_chunk; ++moved) {
    Process* const record = from.pop();
    if (record == nullptr) return;
    to.push(*record);
  }
}

void ProcessTable::circulate_batch(Shard& to, std::unique_lock<std::mutex>& lock) {
  if (used_ == chunks_.size() * records_per_chunk) add_chunk(lock);
  const RecordChunk chunk = chunks_[used_ / records_per_chunk];
  const std::lock_guard guard{to.lock};
  for (std::size_t left = records_per_chunk - used_ % records_per_chunk; left > 0 && circulating_ < limit_; ++used_) {
    if (is_worn_out(chunk[--left])) continue;
    to.push(chunk[left]);
    ++circulating_;
  }
}

// Lets go of the mutex meanwhile, so that workers fault in their new records side by side.
void ProcessTable::add_chunk(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  const RecordChunk chunk = borrow_records();
  assign(chunk, &system_);
  lock.lock();
  try {
    chunks_.push_back(chunk);
  } catch (...) {
    give_back(chunk);
    throw;
  }
}

// Holds every lock at once, so that a spawn is refused only if at one moment nothing was free.
Process* ProcessTable::take_last_free() noexcept {
  for (Shard& shard : shards_) shard.lock.lock();
  Process* record = nullptr;
  for (Shard& shard : shards_) {
    if (record == nullptr) record = shard.pop();
    shard.lock.unlock();
  }
  return record;
}

}  // namespace errand::detail
