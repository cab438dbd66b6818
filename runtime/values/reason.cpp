#include <cxxabi.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <cstdio>
#include <cstdlib>
#include <errand/reason.hpp>
#include <ostream>
#include <typeinfo>
#include <utility>

#include "support/immortal.hpp"

namespace errand {
namespace {

const std::string& name_of(Reason::Kind kind) {
  static const auto& names = detail::immortal([] {
    return std::array<std::string, 5>{"normal", "shutdown", "killed", "noproc", "error"};
  });
  return names[static_cast<std::size_t>(kind)];
}

// glibc ends a thread by unwinding it, with an exception that must reach the bottom of the thread's own stack.
void abort_if_thread_is_exiting() noexcept {
  try {
    throw;
  } catch (const abi::__forced_unwind&) {
    std::fputs("errand: a process or a blocking job called pthread_exit, or its thread was cancelled\n", stderr);
    std::abort();
  } catch (...) {
  }
}

}  // namespace

struct Reason::Details {
  std::string text;
  std::exception_ptr exception{};
  const std::type_info* exception_type = nullptr;
};

std::shared_ptr<const Reason::Details> Reason::details_of(std::string text) {
  return std::make_shared<Details>(Details{.text = std::move(text)});
}

Reason Reason::error(std::exception_ptr exception) {
  if (!exception) return Reason{Kind::error};
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const std::exception& caught) {
    return detail::current_error(&caught);
  } catch (...) {
    return detail::current_error(nullptr);
  }
}

Reason detail::current_error(const std::exception* caught) noexcept {
  // It is null for an exception of another language, which has no type to ask for.
  const std::exception_ptr exception = std::current_exception();
  if (!exception) abort_if_thread_is_exiting();
  const std::type_info* const type = exception ? abi::__cxa_current_exception_type() : nullptr;
  const char* const text = caught != nullptr ? caught->what() : "not a std::exception";
  const auto in_full = [&] {
    return Reason{Reason::Kind::error, std::make_shared<Reason::Details>(Reason::Details{text, exception, type})};
  };
  return insist(in_full, [] { return Reason{Reason::Kind::error}; });
}

void detail::rethrow(const Reason& reason) {
  if (const std::exception_ptr exception = reason.exception()) std::rethrow_exception(exception);
  throw ExitError{reason};
}

const std::string& Reason::what() const noexcept { return details_ ? details_->text : name_of(kind_); }

std::exception_ptr Reason::exception() const noexcept { return details_ ? details_->exception : nullptr; }

bool Reason::operator==(const Reason& other) const noexcept {
  return kind_ == other.kind_ && (kind_ != Kind::error || what() == other.what());
}

std::string to_string(const Reason& reason) {
  std::string text = name_of(reason.kind());
  if (!reason.details_) return text;
  if (const std::type_info* type = reason.details_->exception_type) text += ": " + boost::core::demangle(type->name());
  return text + ": " + reason.what();
}

std::ostream& operator<<(std::ostream& out, const Reason& reason) { return out << to_string(reason); }

std::ostream& operator<<(std::ostream& out, Reason::Kind kind) { return out << name_of(kind); }

ExitError::ExitError(Reason reason)
    : std::runtime_error("process exited: " + to_string(reason)), reason_(std::move(reason)) {}

}  // namespace errand
