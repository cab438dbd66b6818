#include "supervision/children.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "process/current.hpp"
#include "supervision/plans.hpp"

namespace errand::detail {

Child& Children::add(SharedPlan plan, Addresses* lent_addresses) {
  if (by_id_.contains(plan->id)) reject_repeated_id(*plan);
  List added(1);
  Child& child = added.front();
  child.plan = std::move(plan);
  child.position = added.begin();
  child.order = added_++;
  child.lent_addresses = lent_addresses;
  if (lent_addresses == nullptr) child.own_addresses.emplace(*current_process()->system, *child.plan);
  if (!child.plan->id.empty()) by_id_.emplace(child.plan->id, &child);
  list_.splice(list_.end(), added);
  return child;
}

Child& Children::find(std::string_view id) const {
  if (Child* child = find_if_any(id)) return *child;
  throw std::invalid_argument{"errand: there is no child \"" + std::string{id} + '"'};
}

Child* Children::find_if_any(std::string_view id) const noexcept {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : nullptr;
}

void Children::remove(Child& child) noexcept {
  unschedule(child);
  child.addresses().release();
  by_id_.erase(child.plan->id);
  list_.erase(child.position);
}

void Children::schedule(Child& child, Instant due) {
  due = std::max(due, child.due.value_or(due));
  unschedule(child);
  due_.emplace(std::pair{due, child.order}, &child);
  child.due = due;
}

void Children::unschedule(Child& child) noexcept {
  if (child.due) due_.erase({*child.due, child.order});
  child.due.reset();
}

Child* Children::take_due() noexcept {
  if (const Instant due = next_due(); due != Instant{} && !reached(due)) return nullptr;
  Child& child = *due_.begin()->second;
  unschedule(child);
  return &child;
}

}  // namespace errand::detail
