// A seed makes a script of operations on one mailbox, with the outcome that the reference predicts for each. A process
// then performs the script in virtual time, and must meet exactly those outcomes.

#include <map>
#include <random>
#include <sstream>

#include "harness.hpp"
#include "receive_shapes.hpp"
#include "reference_mailbox.hpp"

namespace test {
namespace {

using reference::Choice;
using reference::Letter;
using reference::never;
using reference::Time;

enum class Verb { send, send_urgent, send_expiring, send_after, send_every, cancel, sleep, receive, end };
constexpr std::array verb_names{"send",   "send_urgent", "send_expiring", "send_after", "send_every",
                                "cancel", "sleep",       "receive",       "end"};

struct Operation {
  Verb verb = Verb::end;
  Letter letter{};    // What to send or cancel, or what a receive's patterns look for.
  Time time = never;  // Of the send, the sleep or the `after`.
  Time deadline = never;
  bool as_point = false;  // Whether errand gets `time` as a time point or as a duration.
  std::size_t shape = 0;
};

struct Outcome {
  bool result = false;  // Of a send or a cancel. For the end, whether a full mailbox caused it.
  Choice choice{};
  std::chrono::nanoseconds time{};
  std::size_t quota_used = 0;
  reference::Drops drops{};

  bool operator==(const Outcome&) const = default;
};

struct Bounds {
  std::size_t capacity = SpawnOptions::unbounded;
  Overflow overflow = Overflow::drop_newest;
  std::size_t quota = 0;       // Zero for none.
  std::size_t neighbours = 0;  // How much of the quota another process holds throughout.
};

struct Script {
  Bounds bounds;
  std::vector<Operation> operations;
  std::vector<Outcome> outcomes;
  std::size_t deepest = 0;
};

std::ostream& operator<<(std::ostream& out, const Operation& operation) {
  const Letter& letter = operation.letter;
  out << verb_names.at(static_cast<std::size_t>(operation.verb));
  if (operation.verb == Verb::receive) out << " (" << shapes::all.at(operation.shape).name << ')';
  out << " #" << letter.id << " type " << letter.type << " tag " << letter.key << ',' << letter.shade;
  if (operation.time != never) out << " time " << operation.time.count() << " ms";
  if (operation.deadline != never) out << " deadline " << operation.deadline.count() << " ms";
  return out;
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  out << std::boolalpha << outcome.result << ", clause " << outcome.choice.clause << " #" << outcome.choice.id
      << ", at " << std::chrono::duration<double, std::milli>{outcome.time}.count() << " ms, quota "
      << outcome.quota_used;
  for (const auto& [id, cause] : outcome.drops) out << ", #" << id << ' ' << cause;
  return out;
}

// The order of the drops within one operation is not promised.
reference::Drops sorted(reference::Drops drops) {
  std::ranges::sort(drops);
  return drops;
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  // Unlike the standard distributions, this gives the same numbers with every library.
  template <std::integral Number>
  Number below(Number bound) {
    return static_cast<Number>(random_() % static_cast<std::uint64_t>(bound));
  }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return std::data(values)[below(values.size())];
  }

 private:
  std::mt19937_64 random_;
};

// Writes a script by playing it on the reference.
class Author {
 public:
  Author(Dice& dice, const Bounds& bounds)
      : dice_(dice),
        mailbox_(std::min(bounds.capacity, bounds.quota != 0 ? bounds.quota - bounds.neighbours : bounds.capacity),
                 bounds.overflow),
        script_{bounds, {}, {}} {}

  Script write(std::size_t length) && {
    try {
      while (script_.operations.size() < length) write_phase();
    } catch (const reference::Overflowed&) {
      return finish();
    }
    script_.operations.emplace_back();
    return finish();
  }

 private:
  // Each phase favours a few verbs, so that the mailbox fills, churns and drains instead of hovering around empty.
  void write_phase() {
    std::vector<Verb> verbs;
    for (const auto& [verb, weight] : {std::pair{Verb::send, 8U},
                                       {Verb::send_urgent, 2U},
                                       {Verb::send_expiring, 6U},
                                       {Verb::send_after, 6U},
                                       {Verb::send_every, 1U},
                                       {Verb::cancel, 6U},
                                       {Verb::sleep, 1U},
                                       {Verb::receive, 12U}}) {
      verbs.insert(verbs.end(), weight * dice_.one_of({0U, 1U, 1U, 8U}), verb);
    }
    verbs.push_back(Verb::receive);
    for (int left = dice_.one_of({10, 60, 300}); left > 0; --left) {
      const Operation& operation = script_.operations.emplace_back(draw(verbs[dice_.below(verbs.size())]));
      record(predict(operation));
    }
  }

  Operation draw(Verb verb) {
    Operation operation{.verb = verb, .letter = draw_letter(verb), .as_point = dice_.one_in(2)};
    if (verb == Verb::send_expiring || verb == Verb::send_after) {
      operation.time = dice_.one_in(4) ? mailbox_.now() + dice_.one_of<Time>({100ms, 1h}) : draw_time();
    }
    if (verb == Verb::sleep) operation.time = draw_time();
    if (verb == Verb::send_every) operation.time = mailbox_.now() + 1ms * (1 + dice_.below(30));
    if (verb == Verb::send_after || verb == Verb::send_every) timers_.push_back(operation.letter.id);
    if (verb == Verb::cancel) operation.letter.id = draw_timer();
    if (verb == Verb::receive) draw_receive(operation);
    return operation;
  }

  Letter draw_letter(Verb verb) {
    const bool common = verb == Verb::send_every || !dice_.one_in(3);
    const int type = dice_.below(common ? shapes::common_types : shapes::type_count);
    return {static_cast<int>(script_.operations.size()), type, dice_.below(8), dice_.below(3),
            type == shapes::essential_type};
  }

  // Times are coarse, and often those of the next event, since ties are where the rules of precedence show.
  Time draw_time() {
    const Time now = mailbox_.now();
    const Time next_event = std::min(mailbox_.next_event(), now + 20ms);
    return dice_.one_of({now, now, next_event, now + 1ms * dice_.below(4), now + 1ms * dice_.below(20)});
  }

  // Mostly a recent one, which is more likely to be live, and mostly for the last time.
  int draw_timer() {
    if (timers_.empty()) return -1;
    const std::size_t age = dice_.below(std::min(timers_.size(), dice_.one_of<std::size_t>({1, 8, 1000})));
    const auto timer = timers_.end() - 1 - static_cast<std::ptrdiff_t>(age);
    const int id = *timer;
    if (!dice_.one_in(8)) timers_.erase(timer);
    return id;
  }

  void draw_receive(Operation& operation) {
    operation.shape = dice_.below(shapes::all.size());
    // A due timer could evict the match, and leave a receive without a limit waiting for ever.
    const bool is_sure = mailbox_.next_event() > mailbox_.now() && mailbox_.holds_match(clauses_of(operation));
    if (is_sure && dice_.one_in(4)) return;
    if (dice_.one_in(3)) operation.deadline = draw_time();
    if (operation.deadline == never || dice_.one_in(2)) operation.time = draw_time();
  }

  static reference::Mailbox::Clauses clauses_of(const Operation& operation) {
    return [&](const Letter& letter) { return shapes::all.at(operation.shape).clause_for(letter, operation.letter); };
  }

  Outcome predict(const Operation& operation) {
    Letter letter = operation.letter;
    switch (operation.verb) {
      case Verb::send_urgent: letter.urgent = true; [[fallthrough]];
      case Verb::send_expiring: letter.expiry = operation.time; [[fallthrough]];
      case Verb::send: return {.result = mailbox_.send(letter)};
      case Verb::send_every: letter.period = operation.time - mailbox_.now(); [[fallthrough]];
      case Verb::send_after:
        letter.due = operation.time;
        mailbox_.delay(letter);
        break;
      case Verb::cancel: return {.result = mailbox_.cancel(letter.id)};
      case Verb::sleep: mailbox_.sleep_until(operation.time); break;
      case Verb::receive:
        return {.choice = mailbox_.receive(clauses_of(operation), operation.time, operation.deadline)};
      case Verb::end: break;
    }
    return {};
  }

  void record(Outcome outcome) {
    outcome.time = mailbox_.now();
    if (script_.bounds.quota != 0) outcome.quota_used = script_.bounds.neighbours + mailbox_.counted();
    outcome.drops = sorted(mailbox_.take_drops());
    script_.outcomes.push_back(std::move(outcome));
    script_.deepest = std::max(script_.deepest, mailbox_.size());
  }

  Script finish() {
    mailbox_.end();
    record({.result = mailbox_.overflowed()});
    return std::move(script_);
  }

  Dice& dice_;
  reference::Mailbox mailbox_;
  Script script_;
  std::vector<int> timers_;
};

// Performs a script on a real mailbox. It is made and run by the root of a simulation.
class Performer {
 public:
  explicit Performer(std::vector<Outcome>& outcomes) : outcomes_(outcomes) {}

  void run(const Script& script) {
    SpawnOptions options{.capacity = script.bounds.capacity, .overflow = script.bounds.overflow};
    if (script.bounds.quota != 0) {
      options.quota = quota_.emplace(script.bounds.quota);
      const Pid neighbour = spawn({.quota = quota_}, idle);
      for (std::size_t count = 0; count < script.bounds.neighbours; ++count) send(neighbour, Go{});
    }
    const auto body = [&] {
      trap_exits(true);
      for (const Operation& operation : script.operations) record(perform(operation));
    };
    const Reason reason = outcome_of(body, options);
    const bool overflowed = reason == Reason::error("its mailbox is full");
    if (!overflowed && reason != Kind::normal) throw ExitError{reason};
    record({.result = overflowed});
  }

 private:
  Outcome perform(const Operation& operation) {
    const Letter& letter = operation.letter;
    const Pid me = self();
    const TimeLimit limit = limit_of(operation);
    switch (operation.verb) {
      case Verb::send: return {shapes::with_note(letter, [&](auto note) { return send(me, note); })};
      case Verb::send_urgent: return {shapes::with_note(letter, [&](auto note) { return send_urgent(me, note); })};
      case Verb::send_expiring:
        return {shapes::with_note(letter, [&](auto note) { return send_expiring(me, limit, note); })};
      case Verb::send_after:
        timers_[letter.id] = shapes::with_note(letter, [&](auto note) { return send_after(me, limit, note); });
        break;
      case Verb::send_every:
        timers_[letter.id] =
            shapes::with_note<shapes::common_types>(letter, [&](auto note) { return send_every(me, limit, note); });
        break;
      case Verb::cancel: return {timers_[letter.id].cancel()};
      case Verb::sleep: operation.as_point ? sleep_until(start_ + operation.time) : sleep_for(limit.length()); break;
      case Verb::receive: return {.choice = shapes::all.at(operation.shape).receive(query_of(operation))};
      case Verb::end: quit();
    }
    return {};
  }

  TimeLimit limit_of(const Operation& operation) const {
    if (operation.time == never) return for_ever;
    const auto point = start_ + operation.time;
    return operation.as_point ? TimeLimit{point} : TimeLimit{point - now()};
  }

  shapes::Query query_of(const Operation& operation) const {
    shapes::Query query{operation.letter, {}, {}};
    if (operation.time != never) query.after = limit_of(operation);
    if (operation.deadline != never) query.deadline = start_ + operation.deadline;
    return query;
  }

  void record(Outcome outcome) {
    outcome.time = now() - start_;
    if (quota_) outcome.quota_used = quota_->used();
    outcome.drops = sorted(std::exchange(shapes::drops, {}));
    outcomes_.push_back(std::move(outcome));
  }

  std::chrono::steady_clock::time_point start_ = now();
  std::optional<Quota> quota_;
  std::map<int, Timer> timers_;
  std::vector<Outcome>& outcomes_;
};

// The first step at which the runtime departs from the script, with those before it. Empty if it never does.
std::string first_difference(std::uint64_t seed, const Script& script) {
  std::vector<Outcome> actual;
  std::string failure;
  shapes::drops.clear();
  try {
    // Ticks could keep a receive that has missed its message going for long.
    simulate(seed, {.max_steps = 100'000, .trace = nullptr, .runtime = {.log_level = LogLevel::off}},
             [&] { Performer{actual}.run(script); });
  } catch (const std::exception& error) {
    failure = error.what();
  }

  const auto [expected, found] = std::ranges::mismatch(script.outcomes, actual);
  if (expected == script.outcomes.end()) return found == actual.end() ? failure : "it outlived its last operation";
  std::ostringstream text;
  const auto step = static_cast<std::size_t>(expected - script.outcomes.begin());
  for (std::size_t index = step - std::min<std::size_t>(step, 12); index <= step; ++index) {
    text << index << ": " << script.operations[index] << " -> " << script.outcomes[index] << '\n';
  }
  text << "but the last gave ";
  found != actual.end() ? text << *found : text << failure;
  return text.str();
}

void check_scripts(long seeds, const std::function<Bounds(Dice&)>& draw_bounds) {
  std::size_t deepest = 0;
  for (std::uint64_t seed = 1; std::cmp_less_equal(seed, 10 + scaled(seeds)); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    const Bounds bounds = draw_bounds(dice);
    CAPTURE(bounds.capacity, bounds.overflow, bounds.quota, bounds.neighbours);
    // Short of the 10,000 steps without a rest after which a simulation's steps take time.
    const Script script = Author{dice, bounds}.write(dice.one_of<std::size_t>({100, 600, 2000}));
    const std::string difference = first_difference(seed, script);
    INFO(difference);
    REQUIRE(difference.empty());
    deepest = std::max(deepest, script.deepest);
  }
  if (!instrumented) CHECK(deepest >= 300);
}

std::size_t draw_room(Dice& dice) { return dice.one_of<std::size_t>({1, 2, 5, 20, 100, 300}); }

TEST_CASE("an unbounded mailbox does what a plain list does") {
  check_scripts(700, [](Dice&) { return Bounds{}; });
}

TEST_CASE("a mailbox with a capacity does what a plain list does, under each policy") {
  for (const Overflow overflow : {Overflow::drop_newest, Overflow::drop_oldest, Overflow::exit}) {
    check_scripts(500, [&](Dice& dice) { return Bounds{draw_room(dice), overflow}; });
  }
}

TEST_CASE("a mailbox that shares a quota does what a plain list does") {
  check_scripts(700, [](Dice& dice) {
    Bounds bounds{.overflow = dice.one_of({Overflow::drop_newest, Overflow::drop_oldest, Overflow::exit})};
    if (dice.one_in(2)) bounds.capacity = draw_room(dice);
    bounds.quota = draw_room(dice);
    bounds.neighbours = dice.one_of<std::size_t>({0, 1, bounds.quota / 2, bounds.quota});
    return bounds;
  });
}

}  // namespace
}  // namespace test
