#include <errand/group.hpp>
#include <mutex>

#include "process/locked.hpp"

namespace errand {
namespace detail {

// Everything is under the mutex, which is taken before a process's lock. Publishers share a snapshot of the members,
// made on first use after a change, and send without the mutex.
class GroupState final : public Membership, public std::enable_shared_from_this<GroupState> {
 public:
  bool join(Pid pid) {
    Memberships membership{shared_from_this()};  // Allocated before anything changes.
    PooledSet<Pid> member{pid};
    const std::lock_guard guard{mutex_};
    const Locked process{pid};
    if (!process.is_open()) return false;
    process->ensure_ties().memberships.merge(membership);
    members_.merge(member);
    if (member.empty()) snapshot_.reset();
    return member.empty();
  }

  bool leave(Pid pid) noexcept {
    const std::lock_guard guard{mutex_};
    if (members_.erase(pid) == 0) return false;
    snapshot_.reset();
    if (const Locked process{pid}) process->ties->memberships.erase(shared_from_this());
    return true;
  }

  void on_closing(Pid pid) noexcept override { leave(pid); }

  std::size_t size() {
    const std::lock_guard guard{mutex_};
    return members_.size();
  }

  std::shared_ptr<const std::vector<Pid>> snapshot() {
    const std::lock_guard guard{mutex_};
    if (!snapshot_) snapshot_ = std::make_shared<const std::vector<Pid>>(members_.begin(), members_.end());
    return snapshot_;
  }

 private:
  std::mutex mutex_;
  PooledSet<Pid> members_;
  std::shared_ptr<const std::vector<Pid>> snapshot_;
};

}  // namespace detail

Group::Group() : state_(std::make_shared<detail::GroupState>()) {}

bool Group::join(Pid pid) const { return state_->join(pid); }

bool Group::leave(Pid pid) const { return state_->leave(pid); }

std::size_t Group::size() const { return state_->size(); }

std::shared_ptr<const std::vector<Pid>> Group::snapshot() const { return state_->snapshot(); }

}  // namespace errand
