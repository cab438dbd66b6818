#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <list>
#include <optional>
#include <string_view>

#include "memory/pooled_containers.hpp"
#include "supervision/addresses.hpp"
#include "supervision/crew.hpp"
#include "supervision/restart_pacing.hpp"

namespace errand::detail {

// Running; due to start, now or after a delay; or down.
struct Child : Member {
  Addresses& addresses() noexcept { return own_addresses ? *own_addresses : *lent_addresses; }

  std::list<Child, PoolAllocator<Child>>::iterator position;
  std::uint64_t order = 0;
  std::optional<Addresses> own_addresses;
  Addresses* lent_addresses = nullptr;  // By the supervisor above, which outlives this one.
  std::optional<Instant> due;
  RestartDelay delay;
  std::size_t restarts = 0;
  bool held_down = false;  // By Directive::stop, which even a sibling's restart respects.
};

// A supervisor's children in start order, indexed by id and by when they are due to start.
class Children {
 public:
  using List = std::list<Child, PoolAllocator<Child>>;

  std::size_t size() const noexcept { return list_.size(); }
  List::iterator begin() noexcept { return list_.begin(); }
  List::iterator end() noexcept { return list_.end(); }

  // These two throw std::invalid_argument, naming the id.
  Child& add(SharedPlan plan, Addresses* lent_addresses);
  Child& find(std::string_view id) const;
  Child* find_if_any(std::string_view id) const noexcept;
  void remove(Child& child) noexcept;

  // Never brings a start forward, so that a backoff holds and later children keep their place behind it.
  void schedule(Child& child, Instant due);
  void unschedule(Child& child) noexcept;
  Instant next_due() const noexcept { return due_.empty() ? never : due_.begin()->first.first; }
  // Among children due at one time, the first in start order.
  Child* take_due() noexcept;

 private:
  List list_;
  std::uint64_t added_ = 0;
  boost::unordered_flat_map<std::string_view, Child*, std::hash<std::string_view>> by_id_;
  PooledMap<std::pair<Instant, std::uint64_t>, Child*> due_;
};

}  // namespace errand::detail
