#include "process/monitors.hpp"

#include <errand/links.hpp>

#include "process/current.hpp"
#include "process/delivery.hpp"
#include "process/locked.hpp"
#include "process/roles.hpp"

namespace errand::detail {
namespace {

void send_down(Pid watcher, const Down& down) noexcept {
  EnvelopePtr letter = make_notice(down);
  letter->role = Role::down;
  post_or_discard(watcher, std::move(letter));
}

// False if the target has ended, so that a Down is queued or on its way.
bool remove_watcher(Pid target, Ref ref) noexcept {
  const Locked process{target};
  return process && process->ties->watchers.erase(ref) != 0;
}

}  // namespace

void notify_watchers(Pid ended, const Ties& ties, const Reason& reason) noexcept {
  for (const auto& [ref, watcher] : ties.watchers) send_down(watcher, {ref, ended, reason});
}

void stop_watching(const Extras& extras) noexcept {
  for (const auto& [ref, target] : extras.watching) remove_watcher(target, ref);
}

bool is_stale_down(const Process& self, Envelope& down) noexcept {
  return !self.extras->watching.contains(contents<Down>(down).ref);
}

void claim_down(Process& self, Envelope& down) noexcept { self.extras->watching.erase(contents<Down>(down).ref); }

}  // namespace errand::detail

namespace errand {

Ref monitor(Pid pid) {
  detail::Process& self = detail::require_process("monitor");
  const Ref ref = make_ref();
  detail::PooledMap<Ref, Pid> entry{{ref, pid}};  // Allocated first, so that a failure leaves no half of a monitor.
  detail::Extras& extras = self.ensure_extras();
  bool watched = false;
  if (const detail::Locked target{pid}) watched = target->ensure_ties().watchers.emplace(ref, self.id).second;
  if (!watched) detail::send_down(self.id, {ref, pid, Reason::noproc()});
  extras.watching.merge(entry);
  return ref;
}

void demonitor(Ref ref) {
  detail::Process& self = detail::require_process("demonitor");
  if (!self.extras) return;
  const auto entry = self.extras->watching.extract(ref);
  if (entry && !detail::remove_watcher(entry.mapped(), ref)) detail::note_stale(self, 1);
}

}  // namespace errand
