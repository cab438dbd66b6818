#pragma once

#include <concepts>
#include <errand/detail/call_site.hpp>
#include <errand/detail/mistakes.hpp>
#include <errand/message.hpp>
#include <errand/name.hpp>
#include <errand/pid.hpp>
#include <errand/time.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace errand {

// A Pid through which only the messages and requests Ts... compile.
template <class... Ts>
class Address {
 public:
  constexpr Address() noexcept = default;
  constexpr explicit Address(Pid pid) noexcept : pid_(pid) {}

  constexpr operator Pid() const noexcept { return pid_; }
  constexpr auto operator<=>(const Address&) const noexcept = default;

 private:
  Pid pid_;
};

namespace detail {

template <class To, class T>
inline constexpr bool accepts = std::is_convertible_v<const To&, Pid> || std::is_same_v<To, Name>;
template <class... Ts, class T>
inline constexpr bool accepts<Address<Ts...>, T> = (std::is_same_v<Ts, typename MessageTraits<T>::Subject> || ...);

// These take over the envelope.
bool post(Pid to, Envelope* envelope) noexcept;
bool post(const Name& to, Envelope* envelope);
bool post_urgent(Pid to, Envelope* envelope);
bool post_urgent(const Name& to, Envelope* envelope);

template <class T>
Envelope* seal(T&& message) {
  if constexpr (std::is_same_v<SentAs<T>, AnyMessage>) {
    Envelope* const envelope = std::forward<T>(message).release().release();
    envelope->carried = false;
    return envelope;
  } else {
    return make_letter<SentAs<T>>(std::forward<T>(message)).release();
  }
}

// A message that stays with its sender until there is room for it.
struct UnsentLetter {
  template <class T>
  static UnsentLetter of(T&& message) {
    using Pointer = std::remove_reference_t<T>*;
    bool essential = Essential<SentAs<T>>;
    if constexpr (std::is_same_v<SentAs<T>, AnyMessage>) essential = message.is_essential();
    return {std::addressof(message), essential, [](const void* from) {
              return detail::seal(std::forward<T>(*static_cast<Pointer>(const_cast<void*>(from))));
            }};
  }

  const void* message;
  bool essential;
  Envelope* (*seal)(const void* message);
};

bool post_when_room(Pid to, TimeLimit limit, const UnsentLetter& letter, CallSite site);
bool post_when_room(const Name& to, TimeLimit limit, const UnsentLetter& letter, CallSite site);

}  // namespace detail

namespace concepts {

// A Pid, a Name, or an Address that lists T.
template <class To, class T>
concept RecipientOf = detail::accepts<To, detail::SentAs<T>>;

}  // namespace concepts

// Never waits, and works from any thread. Messages from one sender to one receiver keep their order. False if the
// message was dropped at once, because the process has ended, the name is unknown or the mailbox is full.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send(const To& to, T&& message) {
  return detail::post(to, detail::seal(std::forward<T>(message)));
}

// The same, but the message goes ahead of all ordinary ones, and ignores limits. Urgent messages keep their order among
// themselves.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send_urgent(const To& to, T&& message) {
  return detail::post_urgent(to, detail::seal(std::forward<T>(message)));
}

// Waits for room in the mailbox, whatever its Overflow. False, with the message unmoved, if the time runs out, the
// receiver ends, or it is the caller itself and full.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send_wait(const To& to, T&& message, TimeLimit limit, detail::CallSite site = {}) {
  return detail::post_when_room(to, limit, detail::UnsentLetter::of(std::forward<T>(message)), site);
}

}  // namespace errand

template <class... Ts>
struct std::hash<errand::Address<Ts...>> : std::hash<errand::Pid> {};  // NOLINT(bugprone-std-namespace-modification)
