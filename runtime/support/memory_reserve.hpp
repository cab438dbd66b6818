#pragma once

// Running out of memory throws std::bad_alloc from the call that needed it, which usually ends one process. Telling
// others of that end takes memory too, and must not fail, so some address space is kept back for it.

#include <new>

namespace errand::detail {

// Takes back what has been given up, if there is room again. It is cheap when nothing has.
void refill_memory_reserve() noexcept;
// Gives a piece of the reserve to the allocators. False if none is left.
bool spend_memory_reserve() noexcept;
// Gives others a moment to free some. After about five seconds of these it aborts the program.
void wait_for_memory(unsigned earlier_failures) noexcept;

// Repeats `step` until it gets its memory, or else returns `otherwise()`. A step that throws must be safe to repeat.
template <class Step, class Otherwise>
decltype(auto) insist(Step step, Otherwise otherwise) {
  for (;;) {
    try {
      return step();
    } catch (const std::bad_alloc&) {
      if (!spend_memory_reserve()) break;
    }
  }
  refill_memory_reserve();  // The step wanted more than all of it, and others may need less.
  return otherwise();
}

// For a step without which a process would wait for ever. Another thread may snatch all that the reserve gives up, and
// will most likely fail and free it soon.
template <class Step>
decltype(auto) insist(Step step) {
  for (unsigned failures = 0;; ++failures) {
    try {
      return step();
    } catch (const std::bad_alloc&) {
      if (!spend_memory_reserve()) wait_for_memory(failures);
    }
  }
}

// For a step that nobody depends on, and that may want far more than the reserve holds.
template <class Step>
void if_memory_allows(Step step) {
  try {
    step();
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace errand::detail
