#pragma once

#include <errand/pid.hpp>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace errand {

namespace detail {
struct NameEntry;
}

// An address that outlasts any one process. Names with the same text are the same name. Each runtime binds it
// separately: a process or blocking job uses its own runtime's binding, and an ordinary thread the only one there is,
// or else gets a NameError. Keep a Name rather than make it again, since only making one looks up the text.
class Name {
 public:
  explicit Name(std::string_view text);
  // A move copies, so that no Name is ever empty.
  Name(const Name&) noexcept = default;
  Name& operator=(const Name&) noexcept = default;

  const std::string& text() const noexcept;
  bool operator==(const Name&) const noexcept = default;
  auto operator<=>(const Name& other) const noexcept { return text() <=> other.text(); }

  const std::shared_ptr<detail::NameEntry>& entry() const noexcept { return entry_; }

 private:
  std::shared_ptr<detail::NameEntry> entry_;
};

std::ostream& operator<<(std::ostream& out, const Name& name);

class NameError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Binds the name until the process ends. Throws NameError if the name is taken or the process has ended.
void register_name(const Name& name, Pid pid);
// Frees a name that register_name() bound. False if there was none; a supervised child's name stays.
bool unregister_name(const Name& name);
// Nothing if the name is unknown, or its supervised child is between two incarnations.
std::optional<Pid> whereis(const Name& name);

}  // namespace errand

template <>
struct std::hash<errand::Name> {
  std::size_t operator()(const errand::Name& name) const noexcept { return std::hash<std::string>{}(name.text()); }
};
