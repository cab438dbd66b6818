#include "context/context.hpp"

#include <cxxabi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "context/leak_roots.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

namespace fcontext = boost::context::detail;

#if defined(__x86_64__)
// jump_fcontext comes back with a jump, not a return. Called directly, it would leave an entry in the CPU's return
// predictor, and every return after it would be mispredicted. This stub enters it with a jump too.
[[gnu::naked, gnu::no_instrument_function]] __attribute__((no_stack_protector)) fcontext::transfer_t
call_without_prediction(void* /*to*/, void* /*data*/, decltype(&fcontext::jump_fcontext) /*function*/) {
  asm("lea 1f(%rip), %rax\n"
      "push %rax\n"  // Twice, to keep the stack aligned.
      "push %rax\n"
      "jmp *%rdx\n"
      "1: pop %rcx\n"
      "ret\n");
}

fcontext::transfer_t jump(void* to, Carrier* carrier) {
  // Hidden from the optimiser, which would otherwise believe that the stub touches no memory and few registers.
  auto* stub = &call_without_prediction;
  asm("" : "+r"(stub));
  return stub(to, carrier, &fcontext::jump_fcontext);
}
#else
fcontext::transfer_t jump(void* to, Carrier* carrier) { return fcontext::jump_fcontext(to, carrier); }
#endif

}  // namespace

Context::Context(std::span<std::byte> stack, Entry entry) noexcept : entry_(entry), stack_(stack) {
  resume_point_ = fcontext::make_fcontext(stack.data() + stack.size(), stack.size(), [](fcontext::transfer_t from) {
    auto& carrier = *static_cast<Carrier*>(from.data);
    carrier.arrive<true>(from.fctx, {});
    carrier.running().entry_(carrier);
  });
  if (has_tsan()) sanitizer_state_ = __tsan_create_fiber(0);
  add_leak_root(stack, sanitizer_state_);
}

Context::~Context() {
  if (entry_ == nullptr) return;
  if (has_tsan()) __tsan_destroy_fiber(sanitizer_state_);
  remove_leak_root(stack_);
  if (!has_asan()) return;
  // ASan frees a context's fake stack only when it is left for good, so pretend to enter it and leave.
  void* own_state = nullptr;
  const void* own_bottom = nullptr;
  std::size_t own_size = 0;
  __sanitizer_start_switch_fiber(&own_state, stack_.data(), stack_.size());
  __sanitizer_finish_switch_fiber(sanitizer_state_, &own_bottom, &own_size);
  __sanitizer_start_switch_fiber(nullptr, own_bottom, own_size);
  __sanitizer_finish_switch_fiber(own_state, nullptr, nullptr);
  __asan_unpoison_memory_region(stack_.data(), stack_.size());
}

void Carrier::check_platform() {
#if defined(__x86_64__)
  constexpr int arch_shstk_status = 0x5005;
  constexpr std::uint64_t arch_shstk_shstk = 1;
  std::uint64_t features = 0;
  if (syscall(SYS_arch_prctl, arch_shstk_status, &features) == 0 && (features & arch_shstk_shstk) != 0) {
    throw std::runtime_error{
        "errand cannot switch stacks under a hardware shadow stack; run with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK"};
  }
#endif
}

void Carrier::adopt_thread() noexcept {
  running_ = &home_;
  exceptions_ = abi::__cxa_get_globals();
  float_mode_ = FloatMode::current();
  sanitized_ = has_asan() || has_tsan();
  if (has_tsan()) home_.sanitizer_state_ = __tsan_get_current_fiber();
}

template <bool Sanitized>
Carrier& Carrier::leave_for(Context& next) noexcept {
  ExceptionState exceptions;
  std::memcpy(&exceptions, exceptions_, sizeof exceptions);
  const FloatMode float_mode = FloatMode::kept_by_boost ? FloatMode{} : FloatMode::current();
  target_ = &next;
  void* const resume_point = next.resume_point_;
  if (Sanitized && has_asan()) {
    __sanitizer_start_switch_fiber(&running_->sanitizer_state_, next.stack_.data(), next.stack_.size());
  }
  // ThreadSanitizer would count the return from any function of ours against the wrong fiber.
  if (Sanitized && has_tsan()) __tsan_switch_to_fiber(next.sanitizer_state_, 0);
  const fcontext::transfer_t from = Sanitized ? fcontext::jump_fcontext(resume_point, this) : jump(resume_point, this);
  auto& carrier = *static_cast<Carrier*>(from.data);
  carrier.arrive<Sanitized>(from.fctx, exceptions);
  if (!FloatMode::kept_by_boost) float_mode.restore();
  return carrier;
}

template Carrier& Carrier::leave_for<false>(Context& next) noexcept;
template Carrier& Carrier::leave_for<true>(Context& next) noexcept;

template <bool Sanitized>
inline void Carrier::arrive(void* resume_point_of_previous, const ExceptionState& exceptions) noexcept {
  if (Sanitized && has_asan()) {
    const void* bottom = nullptr;
    std::size_t size = 0;
    __sanitizer_finish_switch_fiber(target_->sanitizer_state_, &bottom, &size);
    if (running_ == &home_) home_.stack_ = {static_cast<std::byte*>(const_cast<void*>(bottom)), size};
  }
  running_->resume_point_ = resume_point_of_previous;
  running_ = target_;
  std::memcpy(exceptions_, &exceptions, sizeof exceptions);
}

}  // namespace errand::detail
