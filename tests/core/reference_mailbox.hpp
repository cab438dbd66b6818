#pragma once

// One process's mailbox as the manual describes it: a list, searched from the front, with none of the runtime's lanes,
// tickets or heaps.

#include <algorithm>
#include <chrono>
#include <errand/drop_cause.hpp>
#include <errand/limits.hpp>
#include <functional>
#include <utility>
#include <vector>

namespace test::reference {

using errand::DropCause;
using errand::Overflow;

using Time = std::chrono::milliseconds;  // Since the process started.
inline constexpr Time never = Time::max();

struct Letter {
  int id = 0;  // The ticks of one timer share it.
  int type = 0;
  int key = 0;
  int shade = 0;
  bool essential = false;
  bool urgent = false;
  Time expiry = never;
  Time period{0};  // Not zero for a tick,
  Time due{0};     // whose multiples count from here.
};

// What came of a receive: the position of a clause and the message that it got, or else one of these and no message.
enum NoClause : int { no_match = -1, guard_threw = -2, after_ran = -3, deadline_ran = -4 };
struct Choice {
  int clause = no_match;
  int id = -1;

  bool operator==(const Choice&) const = default;
};

using Drops = std::vector<std::pair<int, DropCause>>;

// Thrown by a wait that ends the process.
struct Overflowed {};

class Mailbox {
 public:
  // The first clause that a letter fits, no_match or guard_threw.
  using Clauses = std::function<int(const Letter&)>;

  Mailbox(std::size_t room, Overflow overflow) : room_(room), overflow_(overflow) {}

  Time now() const { return now_; }
  std::size_t size() const { return queue_.size(); }
  std::size_t counted() const { return static_cast<std::size_t>(std::ranges::count_if(queue_, counts)); }
  bool overflowed() const { return overflowed_; }
  Drops take_drops() { return std::exchange(drops_, {}); }

  // When a message next comes due or expires.
  Time next_event() const {
    Time next = delayed_.empty() ? never : delayed_.front().due;
    for (const Letter& letter : queue_) next = std::min(next, letter.expiry);
    return next;
  }

  bool send(const Letter& letter) {
    catch_up();
    if (letter.expiry > now_) return admit(letter);
    drop(letter, DropCause::expired);
    return false;
  }

  // Equal times keep the order in which they were set. With no timer thread, even a message that is due at once is
  // limited only by the next send or wait.
  void delay(const Letter& letter) {
    delayed_.insert(std::ranges::upper_bound(delayed_, letter.due, {}, &Letter::due), letter);
  }

  bool cancel(int id) {
    const auto is_it = [id](const Letter& letter) { return letter.id == id; };
    return std::erase_if(delayed_, is_it) + std::erase_if(queue_, is_it) != 0;
  }

  void sleep_until(Time end) {
    for (wait_until(now_); now_ < end;) wait_until(std::min(end, next_event()));
  }

  Choice receive(const Clauses& clauses, Time after, Time deadline) {
    for (wait_until(now_);; wait_until(std::min({after, deadline, next_event()}))) {
      if (now_ >= deadline) return {deadline_ran};
      if (const Choice choice = take_first(clauses); choice.clause != no_match) return choice;
      if (now_ >= after) return {after_ran};
    }
  }

  bool holds_match(const Clauses& clauses) const {
    return std::ranges::any_of(queue_, [&](const Letter& letter) { return clauses(letter) != no_match; });
  }

  void end() {
    for (const Letter& letter : std::exchange(queue_, {})) drops_.emplace_back(letter.id, DropCause::dead);
    for (const Letter& letter : std::exchange(delayed_, {})) drops_.emplace_back(letter.id, DropCause::dead);
  }

 private:
  using Letters = std::vector<Letter>;

  static bool counts(const Letter& letter) { return !letter.urgent && !letter.essential; }

  void wait_until(Time time) {
    now_ = time;
    catch_up();
    if (overflowed_) throw Overflowed{};
  }

  void catch_up() {
    std::erase_if(queue_, [&](const Letter& letter) {
      if (letter.expiry <= now_) drops_.emplace_back(letter.id, DropCause::expired);
      return letter.expiry <= now_;
    });
    while (!delayed_.empty() && delayed_.front().due <= now_) admit(remove(delayed_, delayed_.begin()));
  }

  bool admit(const Letter& letter) {
    if (counts(letter) && counted() >= room_ && !evict_oldest()) {
      overflowed_ |= overflow_ == Overflow::exit;
      drop(letter, DropCause::full);
      return false;
    }
    queue_.insert(letter.urgent ? std::ranges::find(queue_, false, &Letter::urgent) : queue_.end(), letter);
    return true;
  }

  bool evict_oldest() {
    const auto oldest = std::ranges::find_if(queue_, counts);
    if (overflow_ != Overflow::drop_oldest || oldest == queue_.end()) return false;
    drop(remove(queue_, oldest), DropCause::full);
    return true;
  }

  Choice take_first(const Clauses& clauses) {
    for (auto position = queue_.begin(); position != queue_.end(); ++position) {
      const int clause = clauses(*position);
      if (clause == no_match) continue;
      if (clause == guard_threw) return {guard_threw};
      const Letter letter = remove(queue_, position);
      set_next_tick(letter);
      return {clause, letter.id};
    }
    return {};
  }

  void drop(const Letter& letter, DropCause cause) {
    drops_.emplace_back(letter.id, cause);
    set_next_tick(letter);
  }

  // The ticks that passed while this one was queued are skipped.
  void set_next_tick(Letter tick) {
    if (tick.period == Time::zero()) return;
    while (tick.due <= now_) tick.due += tick.period;
    delay(tick);
  }

  static Letter remove(Letters& letters, Letters::iterator position) {
    const Letter letter = *position;
    letters.erase(position);
    return letter;
  }

  std::size_t room_;
  Overflow overflow_;
  Time now_{0};
  bool overflowed_ = false;
  Letters queue_;    // In the order in which a receive tries them.
  Letters delayed_;  // In the order in which they come due.
  Drops drops_;
};

}  // namespace test::reference
