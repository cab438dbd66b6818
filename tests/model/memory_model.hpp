#pragma once

// Relacy, behind a few functions, since its headers redefine `new`, `errno` and the memory orders.
//
// Relacy runs the threads of a scenario one at a time, switches between them at atomic operations, and lets a load see
// any store that the C++ memory model allows. It reports a data race, a failed check, a deadlock or a livelock.

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <source_location>
#include <string>

namespace model {

// For the atomics shim and the substitutes.

using Word = std::uint64_t;

struct Cell {
  void* address;
  std::size_t size;

  Word read() const noexcept {
    Word word = 0;
    std::memcpy(&word, address, size);
    return word;
  }
  void write(Word word) const noexcept { std::memcpy(address, &word, size); }
};

struct Access {
  const char* operation;
  std::memory_order order;
  std::source_location where;
};

// False while a scenario is set up or torn down, when operations are plain.
bool is_active() noexcept;
// Between these, the calling thread is outside the model.
void pause() noexcept;
void resume() noexcept;

void forget(const void* address) noexcept;
Word load(Cell cell, const Access& access) noexcept;
void store(Cell cell, Word value, const Access& access) noexcept;
// These two return the old value.
Word modify(Cell cell, const std::function<Word(Word)>& change, const Access& access) noexcept;
Word compare_exchange(Cell cell, Word expected, Word value, const Access& access) noexcept;

// A plain access by the runtime's own code.
void touch(const void* address, bool writes) noexcept;
// Keeps a block until the execution ends, so that each address is one object. False outside an execution.
bool hold_back(void* block) noexcept;

// As the futex calls. A wait with a limit may time out at any moment, and is then false.
bool wait(Cell cell, Word expected, bool has_limit) noexcept;
void wake_one(Cell cell) noexcept;
void lock(void* mutex) noexcept;
void unlock(void* mutex) noexcept;
void yield() noexcept;

// The clock moves with each reading and each timeout.
std::int64_t& nanoseconds() noexcept;

// For scenarios.

void check(bool holds, const char* fault, std::source_location where = std::source_location::current());

// A plain variable: two accesses that nothing orders are a fault, unless both read. Copies are the same variable.
class Data {
 public:
  Data();

  void set(int value, std::source_location where = std::source_location::current()) const;
  int get(std::source_location where = std::source_location::current()) const;

 private:
  std::size_t index_;
};

// Made anew for each execution. It is leaked if that fails.
class Scenario {
 public:
  virtual ~Scenario() = default;
  virtual void run_thread(unsigned index) = 0;
  // Runs after all the threads.
  virtual void finish() {}
};

struct Search {
  // Tries every execution with at most this many preemptions; or, if it is negative, random ones.
  int preemptions = -1;
  unsigned random_executions = 0;
  // Whether races on the runtime's own plain members count too, besides those on Data. That is several times slower.
  bool watches_members = true;
};

// Makes one operation relaxed wherever `function` does it.
struct Weakening {
  std::string function;
  std::string operation;
};

struct Verdict {
  bool passed;
  std::uint64_t executions;
  std::string fault;
  std::string history;
};

// There may be two threads or three.
Verdict verify(const std::function<std::unique_ptr<Scenario>()>& make, std::size_t threads, Search search,
               const Weakening& weakened = {});

}  // namespace model
