// Interns names. The table is under one mutex. An entry removes itself when the last Name for it goes, unless a new
// entry has taken its text in the meantime.

#include <errand/name.hpp>
#include <mutex>
#include <ostream>
#include <unordered_map>

#include "supervision/name_entry.hpp"
#include "support/immortal.hpp"

namespace errand {
namespace {

using detail::NameEntry;

struct Table {
  std::mutex mutex;
  std::unordered_map<std::string, std::weak_ptr<NameEntry>> entries;
};

Table& table() {
  static Table& instance = detail::immortal([] { return Table{}; });
  return instance;
}

struct InternedEntry : NameEntry {
  explicit InternedEntry(std::string name) { text = std::move(name); }
  ~InternedEntry() override {
    const std::lock_guard guard{table().mutex};
    const auto found = table().entries.find(text);
    if (found != table().entries.end() && found->second.expired()) table().entries.erase(found);
  }
};

}  // namespace

Name::Name(std::string_view text) {
  const std::lock_guard guard{table().mutex};
  auto& [key, known] = *table().entries.try_emplace(std::string{text}).first;
  entry_ = known.lock();
  if (!entry_) known = entry_ = std::make_shared<InternedEntry>(key);
}

const std::string& Name::text() const noexcept { return entry_->text; }

std::ostream& operator<<(std::ostream& out, const Name& name) { return out << name.text(); }

}  // namespace errand
