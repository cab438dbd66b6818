#include "process/signals.hpp"

#include <algorithm>
#include <errand/links.hpp>
#include <errand/process.hpp>
#include <mutex>

#include "process/current.hpp"
#include "process/delivery.hpp"

namespace errand::detail {
namespace {

using Fate = Process::Fate;
// Reasons are moved into one of these and destroyed outside the lock, since that may run an exception's destructor.
using LinkExits = decltype(Ties::link_exits);

void alert_to_doom(Locked& process, const Reason& reason) noexcept {
  process->raise_alert(Process::doomed);
  process.wake();
  if (is_simulated(process->id)) Simulator::of_thread()->note_signal(process->id, reason);
}

void enqueue_exit(Locked& process, Pid from, const Reason& reason, Role role = Role::plain) {
  if (!process.is_open()) return;
  EnvelopePtr letter = make_notice(Exit{from, reason});
  letter->role = role;
  dispatch(process, std::move(letter));
}

void deliver_link_exit(Locked& process, Pid from, const Reason& reason, Ref scope = {}) {
  if (process->traps_exits) {
    if (scope) insist([&] { process->ensure_ties().scope_of_queued_exit.emplace(from, scope); });
    enqueue_exit(process, from, reason, scope ? Role::scope_exit : Role::plain);
  } else if (reason != Reason::Kind::normal && process->fate == Fate::none) {
    insist([&] {
      Ties& ties = process->ensure_ties();
      ties.link_exits.try_emplace(from, Ties::LinkExit{ties.link_exits_seen++, reason, scope});
    });
    alert_to_doom(process, reason);
  }
}

const Reason& earliest(const LinkExits& exits) {
  return std::ranges::min_element(exits, {}, [](const auto& entry) { return entry.second.order; })->second.reason;
}

// Needs the lock.
void reprieve_if_clear(Process& self) {
  if (self.fate == Fate::none && self.ties->link_exits.empty()) self.clear_alert(Process::doomed);
}

// Returns false if `pid` has ended. Both halves appear at once, so the two ends always agree.
bool add_link(Process& self, Pid pid) {
  Process* const other = record_of(pid);
  if (other == nullptr || other == &self) return false;
  PooledSet<Pid> halves{self.id, pid};  // Allocated before either end changes.
  const std::scoped_lock guard{self.lock, other->lock};
  if (!other->is(pid)) return false;
  Ties& own = self.ensure_ties();
  Ties& theirs = other->ensure_ties();
  own.links.insert(halves.extract(pid));
  theirs.links.insert(halves.extract(self.id));
  return true;
}

}  // namespace

void doom(Locked& process, const Reason& reason) noexcept {
  if (process->fate != Fate::none) return;
  process->fate = Fate::pending;
  process->ending = {reason, true};
  alert_to_doom(process, reason);
}

Ending seal_fate(Process& self, const Reason& own) noexcept {
  LinkExits link_exits;
  Reason displaced;
  const std::lock_guard guard{self.lock};
  if (self.ties) link_exits.swap(self.ties->link_exits);
  if (!link_exits.empty()) {
    // They are recorded only until there is a fate, so they came first.
    displaced = std::exchange(self.ending.reason, earliest(link_exits));
    self.ending.by_signal = true;
  } else if (self.fate == Fate::none) {
    self.ending = {own, false};
  }
  self.fate = Fate::sealed;
  self.raise_alert(Process::doomed);
  return self.ending;
}

void send_exit_from(Pid from, Pid to, const Reason& reason) {
  keep_order_with(to);
  Locked process{to};
  if (!process) return;
  if (process->traps_exits) {
    enqueue_exit(process, from, reason);
  } else if (reason != Reason::Kind::normal || from == to) {
    doom(process, reason);
  }
}

void notify_links(Pid ended, const Ties& ties, const Reason& reason) noexcept {
  for (const Pid pid : ties.links) {
    keep_order_with(pid);
    // The peer's half decides: it is gone if the peer has unlinked since.
    Locked peer{pid};
    if (peer && peer->ties->links.erase(ended) != 0) deliver_link_exit(peer, ended, reason);
  }
}

void signal_scope_failure(Pid owner, Ref scope, Pid child, const Reason& reason) noexcept {
  if (Locked process{owner}) deliver_link_exit(process, child, reason, scope);
}

std::optional<Reason> withdraw_scope_failures(Process& self, Ref scope) noexcept {
  LinkExits withdrawn;
  const std::lock_guard guard{self.lock};
  if (!self.ties) return std::nullopt;
  LinkExits& exits = self.ties->link_exits;
  for (auto entry = exits.begin(); entry != exits.end();) {
    const auto candidate = entry++;
    if (candidate->second.scope == scope) withdrawn.insert(exits.extract(candidate));
  }
  reprieve_if_clear(self);
  return withdrawn.empty() ? std::nullopt : std::optional{earliest(withdrawn)};
}

Ref scope_of_queued_exit(Process& self, Pid child) noexcept {
  const std::lock_guard guard{self.lock};
  if (!self.ties) return {};
  const auto entry = self.ties->scope_of_queued_exit.find(child);
  return entry != self.ties->scope_of_queued_exit.end() ? entry->second : Ref{};
}

void forget_queued_exit(Process& self, Pid child) noexcept {
  const std::lock_guard guard{self.lock};
  self.ties->scope_of_queued_exit.erase(child);
}

}  // namespace errand::detail

namespace errand {

using detail::Locked;
using detail::Process;

bool alive(Pid pid) noexcept { return static_cast<bool>(Locked{pid}); }

void link(Pid pid) {
  Process& self = detail::require_process("link");
  if (pid == self.id || detail::add_link(self, pid)) return;
  // If they were linked already, the real reason is on its way.
  Locked locked{self};
  if (!self.ties || !self.ties->links.contains(pid)) detail::deliver_link_exit(locked, pid, Reason::noproc());
}

void unlink(Pid pid) {
  Process& self = detail::require_process("unlink");
  Process* const other = detail::record_of(pid);
  detail::LinkExits::node_type withdrawn;
  std::unique_lock own{self.lock, std::defer_lock};
  std::unique_lock<detail::SpinLock> theirs;
  if (other != nullptr && other != &self) {
    theirs = std::unique_lock{other->lock, std::defer_lock};
    std::lock(own, theirs);
  } else {
    own.lock();
  }
  if (!self.ties) return;
  if (self.ties->links.erase(pid) != 0 && other != nullptr && other->is(pid)) other->ties->links.erase(self.id);
  auto& exits = self.ties->link_exits;
  if (const auto exit = exits.find(pid); exit != exits.end() && !exit->second.scope) {
    withdrawn = exits.extract(exit);
  }
  detail::reprieve_if_clear(self);
}

bool trap_exits(bool trap) {
  const Locked self{detail::require_process("trap_exits")};
  return std::exchange(self->traps_exits, trap);
}

void send_exit(Pid pid, const Reason& reason) {
  detail::send_exit_from(detail::require_process("send_exit").id, pid, reason);
}

void kill(Pid pid) noexcept {
  detail::keep_order_with(pid);
  if (Locked process{pid}) detail::doom(process, Reason::killed());
}

void detail::prepare_to_quit(const Reason& reason) { seal_fate(require_process("quit"), reason); }

}  // namespace errand
