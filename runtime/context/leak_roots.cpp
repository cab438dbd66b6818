// The list of stacks is under one mutex. It is used only in a program that has the sanitizer.

#include "context/leak_roots.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "support/immortal.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

struct Stack {
  std::span<void* const> words;
  void* const* fake_stack;
};

struct Roots {
  std::mutex mutex;
  std::map<const std::byte*, Stack> stacks;
};

Roots& roots();

// A frame that was moved is found by the pointer to it that the real stack keeps.
[[gnu::no_sanitize_address]] void add_moved_frames(void* const* word, void* const* top, void* fake_stack) noexcept {
  if (!has_lsan() || fake_stack == nullptr) return;
  for (; word != top; ++word) {
    void* begin = nullptr;
    void* end = nullptr;
    if (*word == nullptr || __asan_addr_is_in_fake_stack(fake_stack, *word, &begin, &end) == nullptr) continue;
    __lsan_register_root_region(begin, static_cast<std::size_t>(static_cast<char*>(end) - static_cast<char*>(begin)));
  }
}

// The sanitizer's own check was registered first, so it runs after this.
void before_leak_check() {
  const std::lock_guard guard{roots().mutex};
  for (const auto& [bottom, stack] : roots().stacks) {
    add_moved_frames(stack.words.data(), stack.words.data() + stack.words.size(), *stack.fake_stack);
  }
}

Roots& roots() {
  static Roots& instance = immortal([] { return std::atexit(before_leak_check), Roots{}; });
  return instance;
}

}  // namespace

void add_leak_root(std::span<std::byte> stack, void* const& fake_stack) noexcept {
  if (has_lsan()) __lsan_register_root_region(stack.data(), stack.size());
  if (!has_asan()) return;
  const std::lock_guard guard{roots().mutex};
  const std::span words{reinterpret_cast<void* const*>(stack.data()), stack.size() / sizeof(void*)};
  roots().stacks.emplace(stack.data(), Stack{words, &fake_stack});
}

void remove_leak_root(std::span<std::byte> stack) noexcept {
  if (has_lsan()) __lsan_unregister_root_region(stack.data(), stack.size());
  if (!has_asan()) return;
  const std::lock_guard guard{roots().mutex};
  roots().stacks.erase(stack.data());
}

}  // namespace errand::detail
