#include <algorithm>
#include <boost/core/demangle.hpp>
#include <errand/message.hpp>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "support/immortal.hpp"
#include "support/sanitizers.hpp"

namespace errand {
namespace {

// Equal names do not make these the same type. (Comparing type_info is no help: Clang's compare equal.)
bool is_private(std::string_view name) {
  const auto marks = {"(anonymous namespace)", ")::", "$_"};
  return std::ranges::any_of(marks, [&](const char* mark) { return name.find(mark) != std::string_view::npos; });
}

// Within one binary the linker has already merged the uses of each type, so a second registration of a name there is
// another type. From another binary it is the same type, whose symbols are hidden.
class Registry {
 public:
  const detail::MessageType& add(const std::string& name, const void* binary, detail::MessageOperations operations) {
    const std::lock_guard guard{mutex_};
    const detail::Unwatched unwatched;  // The local static that keeps the result publishes it.
    if (!is_private(name)) {
      for (auto [entry, end] = entries_.equal_range(name); entry != end; ++entry) {
        std::vector<const void*>& binaries = entry->second.binaries;
        if (entry->second.type.size != operations.size || std::ranges::count(binaries, binary) != 0) continue;
        binaries.push_back(binary);
        return entry->second.type;
      }
    }
    const std::uint64_t bit = std::uint64_t{1} << entries_.size() % 64;
    return entries_.emplace(name, Entry{{operations, bit, name}, {binary}})->second.type;
  }

 private:
  struct Entry {
    detail::MessageType type;
    std::vector<const void*> binaries;
  };

  std::mutex mutex_;
  std::multimap<std::string, Entry> entries_;
};

}  // namespace

const detail::MessageType& detail::register_message_type(const std::type_info& info, const void* binary,
                                                         MessageOperations operations) {
  static Registry& registry = immortal([] { return Registry{}; });
  return registry.add(boost::core::demangle(info.name()), binary, operations);
}

detail::Envelope& AnyMessage::envelope() const {
  if (!envelope_) throw std::logic_error{"errand: this AnyMessage has been moved away"};
  return *envelope_;
}

}  // namespace errand
