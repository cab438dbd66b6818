#pragma once

#include <errand/detail/child_plan.hpp>
#include <memory>
#include <vector>

#include "supervision/post_box.hpp"

namespace errand::detail {

// The post boxes of a child and, if it is a supervisor, of all the children in its plan. They belong to the supervisor
// that was given the plan, so a name stays valid even while the nested supervisor above it restarts.
class Addresses {
 public:
  Addresses(System& system, const ChildPlan& plan) {
    if (plan.name || plan.keep_mailbox)
      box_ = std::make_shared<PostBox>(system, plan.name, plan.keep_mailbox, Limits::of(plan.options));
    nested_.reserve(plan.children.size());
    for (const SharedPlan& child : plan.children) nested_.emplace_back(system, *child);
  }
  Addresses(Addresses&&) noexcept = default;
  ~Addresses() {
    if (box_) box_->release();
  }

  PostBox* box() const noexcept { return box_.get(); }
  Addresses& nested(std::size_t index) noexcept { return nested_[index]; }

  // Throws NameError.
  void reserve() {
    if (box_) box_->reserve();
    for (Addresses& each : nested_) each.reserve();
  }

  void release() noexcept {
    if (box_) box_->release();
    for (Addresses& each : nested_) each.release();
  }

 private:
  std::shared_ptr<PostBox> box_;
  std::vector<Addresses> nested_;
};

}  // namespace errand::detail
