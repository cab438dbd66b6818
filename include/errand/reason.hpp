#pragma once

#include <cstdint>
#include <exception>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <string>

namespace errand {

class Reason;

namespace detail {
// For the exception being handled, without throwing it again. `caught` is null unless it is a std::exception.
Reason current_error(const std::exception* caught) noexcept;
// Throws the reason's exception, or else an ExitError.
[[noreturn]] void rethrow(const Reason& reason);
}  // namespace detail

// Why a process ended. It is cheap to copy.
class Reason {
 public:
  enum class Kind : std::uint8_t {
    normal,    // Its body returned. This does not end linked processes.
    shutdown,  // It was asked to stop. This ends linked processes, but is not logged.
    killed,
    noproc,  // It had already ended when the link, monitor or call was made.
    error,
  };

  Reason() noexcept = default;

  static Reason normal() noexcept { return {}; }
  static Reason shutdown() noexcept { return Reason{Kind::shutdown}; }
  static Reason shutdown(std::string why) { return Reason{Kind::shutdown, details_of(std::move(why))}; }
  static Reason killed() noexcept { return Reason{Kind::killed}; }
  static Reason noproc() noexcept { return Reason{Kind::noproc}; }
  static Reason error(std::string what) { return Reason{Kind::error, details_of(std::move(what))}; }
  static Reason error(const char* what) { return error(std::string{what}); }
  static Reason error(std::exception_ptr exception);

  Kind kind() const noexcept { return kind_; }
  // The text it was given, the exception's what(), or else the name of its kind.
  const std::string& what() const noexcept;
  // The uncaught exception that ended the process, or null.
  std::exception_ptr exception() const noexcept;

  // Errors are equal when their texts are; other reasons, when their kinds are.
  bool operator==(const Reason& other) const noexcept;
  bool operator==(Kind kind) const noexcept { return kind_ == kind; }

 private:
  struct Details;
  friend Reason detail::current_error(const std::exception* caught) noexcept;
  friend std::string to_string(const Reason& reason);

  explicit Reason(Kind kind, std::shared_ptr<const Details> details = {}) noexcept
      : details_(std::move(details)), kind_(kind) {}

  static std::shared_ptr<const Details> details_of(std::string text);

  std::shared_ptr<const Details> details_;
  Kind kind_ = Kind::normal;
};

// For example "killed", "error: no route" or "error: std::out_of_range: vector::at".
std::string to_string(const Reason& reason);
std::ostream& operator<<(std::ostream& out, const Reason& reason);
std::ostream& operator<<(std::ostream& out, Reason::Kind kind);

// Reports that a process whose outcome was awaited, such as the root, was ended by a signal or by quit().
class ExitError : public std::runtime_error {
 public:
  explicit ExitError(Reason reason);

  const Reason& reason() const noexcept { return reason_; }

 private:
  Reason reason_;
};

}  // namespace errand
