#include <cxxabi.h>

#include <array>
#include <deque>
#include <sstream>
#include <string_view>
#include <unordered_map>

#include "memory_model.hpp"
#include "scheduler/worker.hpp"

// Relacy replaces these with ones that take any block which outlives an execution for a leak. Out of line, the
// replacements in substitutes.cpp win.
// NOLINTBEGIN(readability-redundant-declaration, readability-inconsistent-declaration-parameter-name)
[[gnu::noinline]] void* operator new(std::size_t size);
[[gnu::noinline]] void* operator new[](std::size_t size);
[[gnu::noinline]] void operator delete(void* block) noexcept;
[[gnu::noinline]] void operator delete[](void* block) noexcept;
// NOLINTEND(readability-redundant-declaration, readability-inconsistent-declaration-parameter-name)

#include <relacy/relacy.hpp>
#undef new
#undef delete
#undef free

namespace model {
namespace {

using errand::detail::Worker;

constexpr std::size_t most_atomics = 128;

rl::debug_info info_of(const std::source_location& where) {
  return {where.function_name(), where.file_name(), where.line()};
}

rl::debug_info here(std::source_location where = std::source_location::current()) { return info_of(where); }

// One execution. Relacy's atomics have to be made before the threads start, so a cell is given one from a stock when it
// is first used. That holds how the cell differs from its value at that time.
struct Execution {
  struct Binding {
    rl::atomic<Word>* atomic;
    Word first_value;
  };

  ~Execution() {
    for (const auto& [address, member] : members) rl::ctx().var_dtor(member);
    for (void* block : freed) std::free(block);
  }
  Execution() {
    for (rl::atomic<Word>& atomic : stock) atomic.store(0, rl::mo_relaxed, here());
  }

  std::array<rl::atomic<Word>, most_atomics> stock;
  std::unordered_map<const void*, Binding> bindings;
  std::size_t bound = 0;
  std::unordered_map<const void*, rl::mutex> mutexes;
  std::deque<rl::var<int>> data;
  std::unordered_map<const void*, rl::var_data*> members;
  std::vector<void*> freed;
  std::int64_t nanoseconds = 1'000'000'000;
  std::unique_ptr<Scenario> scenario;
};

const std::function<std::unique_ptr<Scenario>()>* make_scenario = nullptr;
const Weakening* weakening = nullptr;
Execution* execution = nullptr;
int pauses = 1;
bool watches_members = false;

rl::memory_order order_of(const Access& access) {
  const bool weakened = access.operation == weakening->operation &&
                        std::string_view{access.where.function_name()}.find(weakening->function) != std::string::npos;
  switch (weakened ? std::memory_order::relaxed : access.order) {
    case std::memory_order::relaxed: return rl::mo_relaxed;
    case std::memory_order::acquire: return rl::mo_acquire;
    case std::memory_order::release: return rl::mo_release;
    case std::memory_order::acq_rel: return rl::mo_acq_rel;
    default: return rl::mo_seq_cst;
  }
}

// Around the model's own work, for which the linker may have picked instrumented copies of templates.
struct Bookkeeping {
  Bookkeeping() noexcept { pause(); }
  ~Bookkeeping() { resume(); }
};

// Keeps what belongs to a thread across a step that may run the others.
class ThreadState {
 public:
  ThreadState() noexcept {
    std::memcpy(exceptions_.data(), abi::__cxa_get_globals(), sizeof exceptions_);
    std::memset(abi::__cxa_get_globals(), 0, sizeof exceptions_);
    Worker::set_current(nullptr);
  }
  ~ThreadState() {
    std::memcpy(abi::__cxa_get_globals(), exceptions_.data(), sizeof exceptions_);
    Worker::set_current(worker_);
  }

 private:
  Worker* worker_ = Worker::current();
  std::array<void*, 2> exceptions_{};
};

Execution::Binding binding_of(Cell cell) {
  const Bookkeeping bookkeeping;
  const auto [entry, is_new] = execution->bindings.try_emplace(cell.address);
  if (is_new) entry->second = {&execution->stock.at(execution->bound++), cell.read()};
  return entry->second;
}

// Lets any thread run, and then does `operation` in one step.
template <class Operation>
Word step(Cell cell, Operation operation) {
  {
    const ThreadState state;
    rl::ctx().sched();
  }
  const rl::preemption_disabler indivisible{rl::ctx()};
  const auto [atomic, first_value] = binding_of(cell);
  const Word before = atomic->debug_value();
  const Word result = operation(*atomic, first_value);
  if (atomic->debug_value() != before) cell.write(atomic->debug_value() ^ first_value);
  return result ^ first_value;
}

template <rl::thread_id_t Threads>
struct Suite : rl::test_suite<Suite<Threads>, Threads> {
  void before() {
    pauses = 1;
    Worker::set_current(nullptr);
    execution = new Execution;
    execution->scenario = (*make_scenario)();
    pauses = 0;
  }
  void thread(unsigned index) { execution->scenario->run_thread(index); }
  void after() {
    pauses = 1;
    execution->scenario->finish();
    execution->scenario.reset();
    delete std::exchange(execution, nullptr);
  }
};

}  // namespace

// A failure leaves an execution at once, and Relacy then writes its history outside the model's threads.
bool is_active() noexcept { return pauses == 0 && rl::is_ctx() && rl::ctx().threadx_ != nullptr; }

void pause() noexcept { ++pauses; }

void resume() noexcept { --pauses; }

void forget(const void* address) noexcept {
  if (is_active()) execution->bindings.erase(address);
}

Word load(Cell cell, const Access& access) noexcept {
  if (!is_active()) return cell.read();
  return step(cell, [&](auto& atomic, Word) { return atomic.load(order_of(access), info_of(access.where)); });
}

void store(Cell cell, Word value, const Access& access) noexcept {
  if (!is_active()) return cell.write(value);
  step(cell, [&](auto& atomic, Word first) {
    atomic.store(value ^ first, order_of(access), info_of(access.where));
    return Word{};
  });
}

Word modify(Cell cell, const std::function<Word(Word)>& change, const Access& access) noexcept {
  if (!is_active()) {
    const Word old = cell.read();
    cell.write(change(old));
    return old;
  }
  return step(cell, [&](auto& atomic, Word first) {
    return atomic.exchange(change(atomic.debug_value() ^ first) ^ first, order_of(access), info_of(access.where));
  });
}

Word compare_exchange(Cell cell, Word expected, Word value, const Access& access) noexcept {
  if (!is_active())
    return modify(
        cell, [&](Word old) { return old == expected ? value : old; }, access);
  return step(cell, [&](auto& atomic, Word first) {
    Word seen = expected ^ first;
    atomic.compare_exchange_strong(seen, value ^ first, order_of(access), info_of(access.where));
    return seen;
  });
}

void touch(const void* address, bool writes) noexcept {
  if (!is_active() || !watches_members) return;
  const Bookkeeping bookkeeping;
  rl::var_data*& member = execution->members[address];
  if (member == nullptr) member = rl::ctx().var_ctor();
  rl::thread_info_base& thread = *rl::ctx().threadx_;
  if (!(writes ? member->store(thread) : member->load(thread))) {
    rl::ctx().fail_test("a plain member of the runtime", rl::test_result_data_race, here());
  }
}

bool hold_back(void* block) noexcept {
  if (!is_active()) return false;
  const Bookkeeping bookkeeping;
  execution->freed.push_back(block);
  return true;
}

bool wait(Cell cell, Word expected, bool has_limit) noexcept {
  yield();
  const ThreadState state;
  return cell.read() != expected ||
         binding_of(cell).atomic->wait(rl::ctx(), has_limit, false, here()) != rl::unpark_reason_timeout;
}

void wake_one(Cell cell) noexcept {
  if (!is_active()) return;
  const ThreadState state;
  rl::ctx().sched();
  if (const auto entry = execution->bindings.find(cell.address); entry != execution->bindings.end()) {
    entry->second.atomic->wake(rl::ctx(), 1, here());
  }
}

void lock(void* mutex) noexcept {
  const ThreadState state;
  execution->mutexes[mutex].lock(here());
}

void unlock(void* mutex) noexcept {
  const ThreadState state;
  execution->mutexes[mutex].unlock(here());
}

void yield() noexcept {
  const ThreadState state;
  rl::ctx().yield(1, here());
}

std::int64_t& nanoseconds() noexcept { return execution->nanoseconds; }

void check(bool holds, const char* fault, std::source_location where) {
  if (!holds) rl::ctx().fail_test(fault, rl::test_result_user_assert_failed, info_of(where));
}

Data::Data() : index_(execution->data.size()) { execution->data.emplace_back(0); }

void Data::set(int value, std::source_location where) const { execution->data[index_](info_of(where)) = value; }

int Data::get(std::source_location where) const { return execution->data[index_](info_of(where)); }

Verdict verify(const std::function<std::unique_ptr<Scenario>()>& make, std::size_t threads, Search search,
               const Weakening& weakened) {
  make_scenario = &make;
  weakening = &weakened;
  watches_members = search.watches_members;
  std::ostringstream history;
  std::ostringstream progress;
  rl::test_params parameters;
  parameters.output_stream = &history;
  parameters.progress_stream = &progress;
  parameters.search_type = search.preemptions < 0 ? rl::sched_random : rl::sched_bound;
  parameters.context_bound = static_cast<unsigned>(search.preemptions);
  parameters.iteration_count = search.random_executions;
  parameters.execution_depth_limit = 100'000;
  const bool passed = threads == 2 ? rl::simulate<Suite<2>>(parameters) : rl::simulate<Suite<3>>(parameters);
  pauses = 1;
  return {passed, parameters.stop_iteration, rl::test_result_str(parameters.test_result), history.str()};
}

}  // namespace model
