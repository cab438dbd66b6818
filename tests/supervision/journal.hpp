#pragma once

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

// A child that tells `journal` "+id" when it starts and "-id" when it ends, on a Quit or an Exit.
inline ChildSpec journalled(const std::string& id, Pid journal = self()) {
  return child(id,
               [id, journal] {
                 trap_exits(true);
                 send(journal, '+' + id);
                 const OnDestruction farewell{[&] { send(journal, '-' + id); }};
                 ready();
                 quit(receive([](const Quit& order) { return order.reason; },
                              [](const Exit& exit) { return exit.reason; }));
               })
      .await_ready(for_ever);
}

// The entries that are queued, or else the next `count`.
inline std::string read_journal(int count = -1) {
  std::string entries;
  for (; count != 0; --count) {
    const auto entry = receive<std::string>(count > 0 ? 60s : 0s);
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
