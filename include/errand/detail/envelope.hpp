#pragma once

#include <cstdint>
#include <errand/detail/pooled.hpp>
#include <errand/drop_cause.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace errand::detail {

struct Envelope;
class Exchange;

// What the runtime can do with a message without knowing its type.
struct MessageOperations {
  void (*destroy)(Envelope*) noexcept = nullptr;
  Exchange* (*exchange)(Envelope&) noexcept = nullptr;  // Set for Call and Answer.
  void (*on_drop)(Envelope&, DropCause) noexcept = nullptr;
  std::size_t size = 0;
  bool is_request = false;
  bool internal = false;  // The library's own traffic, of which users hear nothing.
  bool essential = false;
};

// There is one per type in the whole program, shared libraries included, so addresses can be compared.
struct MessageType : MessageOperations {
  std::uint64_t bit;  // Its bit in a set of types. Several types may share one.
  std::string name;
};

// What must be checked, besides the clauses, before a message is handed out.
enum class Role : std::uint8_t {
  plain,
  request,     // Its caller may have given up.
  answer,      // It may have come because its time is up.
  down,        // Its monitor may have been removed.
  ticket,      // It only wraps the letter, which may have been taken back.
  scope_exit,  // Its scope has to learn that the owner saw it.
};

// The header of every message.
struct Envelope : Pooled {
  Envelope(const MessageType& message_type, Role message_role) noexcept : type(&message_type), role(message_role) {}

  Envelope* next = nullptr;
  const MessageType* type;
  Role role : 8;
  bool counted : 1 = false;  // Against its mailbox's limits. A ticket keeps its own flag.
  bool urgent : 1 = false;
  bool carried : 1 = false;      // By a simulation, which knows who sent it.
  std::uint64_t order : 52 = 0;  // Among the messages that a receive skipped.
};

void release_ticket(Envelope& ticket) noexcept;

struct DestroyEnvelope {
  void operator()(Envelope* envelope) const noexcept {
    envelope->role == Role::ticket ? release_ticket(*envelope) : envelope->type->destroy(envelope);
  }
};
using EnvelopePtr = std::unique_ptr<Envelope, DestroyEnvelope>;

// Specialised for the messages that belong to a call.
template <class T>
struct MessageTraits {
  using Subject = T;
  static constexpr Role role = Role::plain;
  static T* subject(T& message) noexcept { return std::addressof(message); }
};

template <class T>
const MessageType& message_type();

template <class T>
struct Letter : Envelope {
  template <class From>
  Letter(std::in_place_t /*tag*/, From&& from)
      : Envelope(message_type<T>(), MessageTraits<T>::role), value(std::forward<From>(from)) {}

  T value;
};

template <class T>
T& contents(Envelope& envelope) noexcept {
  return static_cast<Letter<T>&>(envelope).value;
}

template <class T, class From>
EnvelopePtr make_letter(From&& from) {
  return EnvelopePtr{new Letter<T>{std::in_place, std::forward<From>(from)}};
}

// Its address tells one executable or shared library from another.
[[gnu::visibility("hidden")]] inline char this_binary;

const MessageType& register_message_type(const std::type_info& info, const void* binary, MessageOperations operations);

template <class T>
concept Internal = requires { typename MessageTraits<T>::Subject::InternalMessage; };

template <class T>
concept Essential =
    Internal<T> || requires { requires std::bool_constant<MessageTraits<T>::Subject::essential>::value; };

template <class T>
constexpr MessageOperations operations_of() {
  using Traits = MessageTraits<T>;
  MessageOperations operations{.size = sizeof(Letter<T>),
                               .is_request = Traits::role == Role::request,
                               .internal = Internal<T>,
                               .essential = Essential<T>};
  operations.destroy = [](Envelope* envelope) noexcept { delete static_cast<Letter<T>*>(envelope); };
  if constexpr (Traits::role != Role::plain) {
    operations.exchange = [](Envelope& letter) noexcept { return Traits::exchange(contents<T>(letter)); };
  }
  if constexpr (requires(typename Traits::Subject& subject) { subject.on_drop(DropCause::dead); }) {
    operations.on_drop = [](Envelope& letter, DropCause cause) noexcept {
      if (auto* subject = Traits::subject(contents<T>(letter))) subject->on_drop(cause);
    };
  }
  return operations;
}

template <class T>
const MessageType& message_type() {
  static const MessageType& type = register_message_type(typeid(T), &this_binary, operations_of<T>());
  return type;
}

template <class T>
inline constexpr bool is_c_string = std::is_same_v<T, const char*> || std::is_same_v<T, char*>;

// The type under which an argument travels.
template <class T>
using SentAs = std::conditional_t<is_c_string<std::decay_t<T>>, std::string, std::decay_t<T>>;

}  // namespace errand::detail
