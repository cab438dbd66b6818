#include "process/last_words.hpp"

#include <cxxabi.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "process/current.hpp"
#include "process/signals.hpp"

namespace errand::detail {
namespace {

// Builds a line without allocating, as a signal handler must.
class FatalMessage {
 public:
  FatalMessage& operator<<(std::string_view text) noexcept {
    for (const char character : text.substr(0, longest_part)) {
      text_[size_++] = static_cast<unsigned char>(character) < ' ' ? '?' : character;
    }
    return *this;
  }

  FatalMessage& operator<<(std::uint32_t number) noexcept {
    size_ = static_cast<std::size_t>(std::to_chars(&text_[size_], &text_.back(), number).ptr - text_.data());
    return *this;
  }

  FatalMessage& operator<<(const Process& process) noexcept {
    if (is_simulated(process.id)) {
      *this << "process <sim." << static_cast<std::uint32_t>(process.id.bits()) << ">";
    } else {
      *this << "process <0." << slot_of(process.id) << "." << generation_of(process.id) << ">";
    }
    return process.label ? *this << " \"" << *process.label << "\"" : *this;
  }

  [[noreturn]] void abort() noexcept {
    text_[size_++] = '\n';
    std::ignore = write(STDERR_FILENO, text_.data(), size_);
    std::abort();
  }

 private:
  static constexpr std::size_t longest_part = 200;

  std::array<char, 1024> text_{};
  std::size_t size_ = 0;
};

// Changed under the mutex, and only while the handlers below are not installed.
constinit std::mutex words_mutex;
constinit unsigned users = 0;
constinit struct sigaction earlier_action {};
constinit std::terminate_handler earlier_terminate = nullptr;

// The kernel names no address when the frame for some other signal's handler does not fit on the stack.
bool has_overflowed(const Fiber& fiber, const siginfo_t& info, const ucontext_t& context) noexcept {
  if (info.si_code != SI_KERNEL && fiber.guard_contains(info.si_addr)) return true;
#if defined(__x86_64__)
  const auto stack_pointer = static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RSP]);
#else
  const std::uintptr_t stack_pointer = context.uc_mcontext.sp;
#endif
  const std::uintptr_t room = stack_pointer - reinterpret_cast<std::uintptr_t>(fiber.stack().data());
  return info.si_code == SI_KERNEL && std::cmp_less(room, sysconf(_SC_MINSIGSTKSZ));
}

// Does what the kernel would have done with the earlier action.
void pass_on(int signal, siginfo_t* info, void* context) {
  if (earlier_action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  const bool has_handler = earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN;
  if (!has_handler || (earlier_action.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  if (!has_handler) {
    // A fault at an address repeats on return, with that address intact. Any other signal has to be sent again.
    if (info->si_code <= 0 || info->si_code == SI_KERNEL) std::raise(signal);
    return;
  }
  pthread_sigmask(SIG_BLOCK, &earlier_action.sa_mask, nullptr);
  if ((earlier_action.sa_flags & SA_SIGINFO) != 0) return earlier_action.sa_sigaction(signal, info, context);
  earlier_action.sa_handler(signal);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const Process* const process = current_process();
  const Fiber* const fiber = process != nullptr ? Worker::current()->fiber() : nullptr;
  if (fiber != nullptr && has_overflowed(*fiber, *info, *static_cast<const ucontext_t*>(context))) {
    (FatalMessage{} << "errand: stack overflow in " << *process << ": its stack_size is " << process->stack_size
                    << " bytes; raise it in SpawnOptions or Options")
        .abort();
  }
  pass_on(signal, info, context);
}

[[noreturn]] void on_terminate() {
  // GCC does not always enter a handler for the exception before it calls std::terminate.
  const std::type_info* const thrown = std::current_exception() ? abi::__cxa_current_exception_type() : nullptr;
  const Process* const process = current_process();
  if (process != nullptr && process->fate == Process::Fate::sealed &&
      (thrown == nullptr || *thrown == typeid(Unwind))) {
    (FatalMessage{} << "errand: " << *process
                    << " was told to exit while it waited in a destructor or a noexcept function; "
                    << "put an errand::Uninterruptible guard before that wait")
        .abort();
  }
  earlier_terminate();
  std::abort();
}

}  // namespace

LastWords::LastWords() {
  const std::lock_guard guard{words_mutex};
  if (users++ != 0) return;
  struct sigaction action {};
  action.sa_sigaction = &on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction found {};
  sigaction(SIGSEGV, nullptr, &found);
  // Ours may have been put back by someone who replaced it for a while.
  if (found.sa_sigaction != &on_fault) earlier_action = found;
  sigaction(SIGSEGV, &action, nullptr);
  if (std::get_terminate() != &on_terminate) earlier_terminate = std::get_terminate();
  std::set_terminate(&on_terminate);
}

LastWords::~LastWords() {
  const std::lock_guard guard{words_mutex};
  if (--users != 0) return;
  struct sigaction found {};
  sigaction(SIGSEGV, nullptr, &found);
  if (found.sa_sigaction == &on_fault) sigaction(SIGSEGV, &earlier_action, nullptr);
  if (std::get_terminate() == &on_terminate) std::set_terminate(earlier_terminate);
}

}  // namespace errand::detail
