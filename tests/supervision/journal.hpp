#pragma once

#include <deque>
#include <map>
#include <string>

#include "harness.hpp"

namespace test {

struct Quit {
  Reason reason;
};

inline Quit crash() { return {Reason::error("crash")}; }

template <class Exception>
Quit throwing(Exception exception) {
  return {Reason::error(std::make_exception_ptr(std::move(exception)))};
}

// Messages from different senders may overtake each other, so the entries are kept here, in the order of the events.
// A message only tells the reader that there is one more.
class Journals {
 public:
  void write(Pid reader, std::string entry) {
    {
      const std::lock_guard guard{mutex_};
      unread_[reader].push_back(std::move(entry));
    }
    send(reader, Written{});
  }

  std::size_t unread() {
    const std::lock_guard guard{mutex_};
    return unread_[self()].size();
  }

  std::optional<std::string> next() {
    if (!receive<Written>(60s)) return {};
    const std::lock_guard guard{mutex_};
    std::deque<std::string>& entries = unread_[self()];
    std::string entry = std::move(entries.front());
    entries.pop_front();
    return entry;
  }

 private:
  struct Written {};

  std::mutex mutex_;
  std::map<Pid, std::deque<std::string>> unread_;
};

inline Journals journals;

// A child that tells `journal` "+id" when it starts and "-id" when it ends, on a Quit or an Exit.
inline ChildSpec journalled(const std::string& id, Pid journal = self()) {
  return child(id,
               [id, journal] {
                 trap_exits(true);
                 journals.write(journal, '+' + id);
                 const OnDestruction farewell{[&] { journals.write(journal, '-' + id); }};
                 ready();
                 quit(receive([](const Quit& order) { return order.reason; },
                              [](const Exit& exit) { return exit.reason; }));
               })
      .await_ready(for_ever);
}

// The next `count` entries; by default, those that have been written so far.
inline std::string read_journal(std::size_t count = journals.unread()) {
  std::string entries;
  for (; count != 0; --count) {
    const auto entry = journals.next();
    if (!entry) break;
    entries += (entries.empty() ? "" : " ") + *entry;
  }
  return entries;
}

inline std::optional<ChildInfo> info_of(const SupervisorRef& tree, const std::string& id) {
  const std::vector<ChildInfo> children = tree.children();
  const auto found = std::ranges::find(children, id, &ChildInfo::id);
  return found != children.end() ? std::optional{*found} : std::nullopt;
}

inline Pid pid_of(const SupervisorRef& tree, const std::string& id) { return info_of(tree, id).value().pid.value(); }

// Ends a child, and returns once the supervisor has done all that it does at once. False if that was to end.
inline bool end_child(const SupervisorRef& tree, const std::string& id, const Quit& how = crash()) {
  const Pid pid = pid_of(tree, id);
  const Ref ref = monitor(pid);
  send(pid, how);
  await_down(ref);
  try {
    tree.children();
    return true;
  } catch (const CallError&) {
    return false;
  }
}

}  // namespace test
