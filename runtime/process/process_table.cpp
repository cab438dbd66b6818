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
  for (const RecordChunk chunk : chunks_) {
    assign(chunk, nullptr);
    return_records(chunk);
  }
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
  const std::lock_guard guard{mutex_};
  for (Shard& other : shards_) {
    if (own.free.load(relaxed) != nullptr) break;
    if (&other != &own && other.free.load(relaxed) != nullptr) move_batch(other, own);
  }
  for (;; circulate_batch(own)) {
    std::unique_lock lock{own.lock};
    if (Process* record = own.pop()) return *record;
    lock.unlock();
    if (circulating_ == limit_) break;
  }
  if (Process* record = take_last_free()) return *record;
  throw SpawnError{"errand::spawn: the runtime is at its limit, max_processes = " + std::to_string(limit_)};
}

void ProcessTable::move_batch(Shard& from, Shard& to) noexcept {
  const std::scoped_lock guard{from.lock, to.lock};
  for (std::size_t moved = 0; moved < records_per_chunk; ++moved) {
    Process* const record = from.pop();
    if (record == nullptr) return;
    to.push(*record);
  }
}

void ProcessTable::circulate_batch(Shard& to) {
  if (unused_.empty()) {
    if (chunks_.size() == chunks_.capacity()) chunks_.reserve(2 * chunks_.size() + 1);
    unused_ = chunks_.emplace_back(borrow_records());
    assign(chunks_.back(), &system_);
  }
  const std::lock_guard guard{to.lock};
  for (; !unused_.empty() && circulating_ < limit_; unused_ = unused_.first(unused_.size() - 1)) {
    if (is_worn_out(unused_.back())) continue;
    to.push(unused_.back());
    ++circulating_;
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
