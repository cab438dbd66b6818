#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "process/records.hpp"

namespace errand::detail {

// The records of one runtime. At most `limit` are ever in circulation, which enforces max_processes with no counter
// for the workers to share.
//
// A record is unused (borrowed, but not yet circulating), free (in one shard's list, under that shard's lock) or
// taken. Each worker has a shard. Records move between shards under both their locks. They enter circulation under
// `mutex_`, which is taken before any shard's lock.
class ProcessTable {
 public:
  ProcessTable(System& system, std::size_t limit, unsigned shards);
  // No record may still be taken.
  ~ProcessTable();

  // Throws SpawnError at the limit.
  Process& take(unsigned worker);
  void release(Process& record, unsigned worker) noexcept;

  // Every record that has been taken so far is in one of these.
  std::vector<RecordChunk> chunks();

 private:
  struct alignas(cache_line) Shard {
    SpinLock lock;
    Atomic<Process*> free{nullptr};  // Read without the lock only as a hint.

    Process* pop() noexcept;
    void push(Process& record) noexcept;
  };

  Shard& shard_of(unsigned worker) noexcept { return shards_[worker < shards_.size() ? worker : 0]; }
  Process& restock_and_take(Shard& own);
  static void move_batch(Shard& from, Shard& to) noexcept;
  void circulate_batch(Shard& to, std::unique_lock<std::mutex>& lock);
  void add_chunk(std::unique_lock<std::mutex>& lock);
  Process* take_last_free() noexcept;

  std::vector<Shard> shards_;
  System& system_;
  std::size_t limit_;
  std::mutex mutex_;
  std::size_t circulating_ = 0;
  std::size_t used_ = 0;  // Records, counted chunk by chunk, and in each from its end.
  std::vector<RecordChunk> chunks_;
};

}  // namespace errand::detail
