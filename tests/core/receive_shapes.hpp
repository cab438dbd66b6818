#pragma once

// The messages and the receives that the property tests draw from. Each receive is written twice: with errand's
// clauses, and as plain conditions for the reference.

#include <array>
#include <utility>

#include "harness.hpp"
#include "reference_mailbox.hpp"

namespace test::shapes {

using reference::Choice;
using reference::Letter;

// More than the 64 bits of the masks by which the runtime tells types apart.
inline constexpr int type_count = 70;
// Most messages are of the first few types, which most receives name.
inline constexpr int common_types = 4;
inline constexpr int essential_type = 3;

struct Tag {
  int key;
  int shade;

  bool operator==(const Tag&) const = default;
};

inline reference::Drops drops;

template <int Type>
struct Note {
  static constexpr bool essential = Type == essential_type;

  void on_drop(DropCause cause) const noexcept { drops.emplace_back(id, cause); }
  bool operator==(const Note& other) const { return tag == other.tag; }

  int id;
  Tag tag;
};

// Calls `use` with the letter's contents, as the type that it names.
template <int Types = type_count, class Use>
auto with_note(const Letter& letter, Use use) {
  static constexpr auto table = []<int... Type>(std::integer_sequence<int, Type...>) {
    return std::array{+[](Use& user, int id, Tag tag) { return user(Note<Type>{id, tag}); }...};
  }(std::make_integer_sequence<int, Types>{});
  return table.at(static_cast<std::size_t>(letter.type))(use, letter.id, {letter.key, letter.shade});
}

inline Letter read(const AnyMessage& any) {
  Letter letter;
  const auto read_as = [&]<int Type>(const Note<Type>* note) {
    if (note != nullptr) letter = {note->id, Type, note->tag.key, note->tag.shade};
    return note != nullptr;
  };
  [&]<int... Type>(std::integer_sequence<int, Type...>) {
    return (read_as(any.get_if<Note<Type>>()) || ...);
  }(std::make_integer_sequence<int, type_count>{});
  return letter;
}

// What varies between the receives of one shape.
struct Query {
  Letter like;  // Patterns take their values from it.
  std::optional<TimeLimit> after;
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

template <int Type>
auto take(int clause) {
  return [clause](Note<Type> note) { return Choice{clause, note.id}; };
}
inline auto take_any(int clause) {
  return [clause](const AnyMessage& any) { return Choice{clause, read(any).id}; };
}
inline Choice run_after() { return {reference::after_ran}; }
inline Choice run_deadline() { return {reference::deadline_ran}; }

template <class... Clauses>
Choice receive_with(const Query& query, Clauses... clauses) {
  if (query.after && query.deadline)
    return receive(deadline(*query.deadline, run_deadline), clauses..., after(*query.after, run_after));
  if (query.after) return receive(clauses..., after(*query.after, run_after));
  if (query.deadline) return receive(clauses..., deadline(*query.deadline, run_deadline));
  return receive(clauses...);
}

inline int first_of(std::initializer_list<bool> fits) {
  const auto* const first = std::ranges::find(fits, true);
  return first == fits.end() ? reference::no_match : static_cast<int>(first - fits.begin());
}

struct Poison {};

struct Shape {
  const char* name;
  Choice (*receive)(const Query& query);
  int (*clause_for)(const Letter& letter, const Letter& like);
};

inline const std::array<Shape, 11> all{{
    {"one type of many",
     [](const Query& query) {
       return with_note(query.like, [&]<int Type>(Note<Type>) {
         const auto point = query.deadline.value_or(std::chrono::steady_clock::time_point::max());
         return receive(take<Type>(0), after(query.after.value_or(for_ever), run_after), deadline(point, run_deadline));
       });
     },
     [](const Letter& letter, const Letter& like) { return first_of({letter.type == like.type}); }},

    {"several types",
     [](const Query& query) { return receive_with(query, take<66>(0), take<2>(1), take<3>(2), take<0>(3)); },
     [](const Letter& letter, const Letter&) {
       return first_of({letter.type == 66, letter.type == 2, letter.type == 3, letter.type == 0});
     }},

    {"guard",
     [](const Query& query) {
       return receive_with(query, when([&](const Note<0>& note) { return note.tag.key > query.like.key; }, take<0>(0)));
     },
     [](const Letter& letter, const Letter& like) { return first_of({letter.type == 0 && letter.key > like.key}); }},

    {"values",
     [](const Query& query) {
       const Tag tag{query.like.key, query.like.shade};
       return receive_with(query, when(Note<1>{0, tag}, take<1>(0)), when(Note<3>{0, tag}, take<3>(1)));
     },
     [](const Letter& letter, const Letter& like) {
       const bool equal = letter.key == like.key && letter.shade == like.shade;
       return first_of({letter.type == 1 && equal, letter.type == 3 && equal});
     }},

    {"fields, then _",
     [](const Query& query) {
       return receive_with(query, when(fields(_, fields(query.like.key, _)), take<1>(0)), when(_, take<1>(1)));
     },
     [](const Letter& letter, const Letter& like) {
       return first_of({letter.type == 1 && letter.key == like.key, letter.type == 1});
     }},

    {"a type, then a clause that it hides",
     [](const Query& query) {
       return receive_with(query, take<2>(0), when(fields(_, fields(query.like.key, _)), take<2>(1)));
     },
     [](const Letter& letter, const Letter&) { return first_of({letter.type == 2}); }},

    {"nested patterns, with a type named twice",
     [](const Query& query) {
       const auto is_odd = [](int number) { return number % 2 == 1; };
       return receive_with(query, when(field(&Note<0>::tag, field(&Tag::key, query.like.key)), take<0>(0)),
                           when(fields(is_odd, field(&Tag::shade, query.like.shade)), take<2>(1)),
                           when(field(&Note<0>::tag, fields(is_odd, query.like.shade)), take<0>(2)));
     },
     [](const Letter& letter, const Letter& like) {
       return first_of({letter.type == 0 && letter.key == like.key,
                        letter.type == 2 && letter.id % 2 == 1 && letter.shade == like.shade,
                        letter.type == 0 && letter.key % 2 == 1 && letter.shade == like.shade});
     }},

    {"a type, anything, and a type that it hides",
     [](const Query& query) { return receive_with(query, take<1>(0), take_any(1), take<0>(2)); },
     [](const Letter& letter, const Letter&) {
       return first_of({letter.type == 1, true});
     }},

    {"a guard on anything, then a type",
     [](const Query& query) {
       const auto has_key = [&](const AnyMessage& any) { return read(any).key == query.like.key; };
       return receive_with(query, when(has_key, take_any(0)), take<3>(1));
     },
     [](const Letter& letter, const Letter& like) {
       return first_of({letter.key == like.key, letter.type == 3});
     }},

    {"a guard that throws",
     [](const Query& query) {
       const auto touchy = [&](Tag tag) { return tag.key == query.like.key ? throw Poison{} : tag.shade == 0; };
       try {
         return receive_with(query, when(fields(_, fields(_, 1)), take<0>(0)), when(fields(_, touchy), take<0>(1)),
                             take<65>(2));
       } catch (const Poison&) {
         return Choice{reference::guard_threw};
       }
     },
     [](const Letter& letter, const Letter& like) -> int {
       if (letter.type == 0 && letter.shade != 1 && letter.key == like.key) return reference::guard_threw;
       return first_of(
           {letter.type == 0 && letter.shade == 1, letter.type == 0 && letter.shade == 0, letter.type == 65});
     }},

    {"a type that is never sent", [](const Query& query) { return receive_with(query, take<type_count>(0)); },
     [](const Letter&, const Letter&) -> int { return reference::no_match; }},
}};

}  // namespace test::shapes
